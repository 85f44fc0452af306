//! Without Unix modes and folder locks, the component writes as it does in any host.

use rootbound_wit::session::{Draft, DraftError};

use crate::sandbox::Grant;

pub struct Drafts;

impl Drafts {
    pub fn new(_: &Grant) -> Self {
        Self
    }

    pub fn release(&mut self) {}

    pub fn prepare(&mut self, _: &Draft) -> Result<(), DraftError> {
        Err(DraftError::Unsupported)
    }
}
