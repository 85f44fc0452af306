//! Without Unix modes and folder locks, the component writes as it does in any host.

use rootbound_wit::host::{TempFileError, TempFileRequest};

use crate::root::{OpenRoots, Roots};

pub struct TempFiles<'a>(std::marker::PhantomData<&'a Roots>);

impl<'a> TempFiles<'a> {
    pub fn new(_: &'a Roots, _: &'a OpenRoots) -> Self {
        Self(std::marker::PhantomData)
    }

    pub fn release(&mut self) {}

    pub fn make(&mut self, _: &[TempFileRequest]) -> Result<(), (u32, TempFileError)> {
        Err((0, TempFileError::Unsupported))
    }
}
