//! Without Unix modes and folder locks, the component writes as it does in any host.

use rootbound_wit::host::{TempFileError, TempFileRequest};

use crate::root::OpenRoot;

pub struct TempFiles<'a>(std::marker::PhantomData<&'a OpenRoot>);

impl<'a> TempFiles<'a> {
    pub fn new(_: &'a OpenRoot, _: bool) -> Self {
        Self(std::marker::PhantomData)
    }

    pub fn are_held(&self) -> bool {
        false
    }

    pub fn release(&mut self) {}

    pub fn make(&mut self, _: &[TempFileRequest]) -> Result<(), (u32, TempFileError)> {
        Err((0, TempFileError::Unsupported))
    }
}
