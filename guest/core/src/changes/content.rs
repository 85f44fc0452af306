//! The bytes of one version of a file.

use std::rc::Rc;

use crate::fs;

/// Cloning it is cheap.
#[derive(Clone)]
pub struct Content {
    bytes: Rc<dyn AsRef<[u8]>>,
    fingerprint: u64,
}

impl Content {
    pub fn new(bytes: Rc<dyn AsRef<[u8]>>) -> Self {
        Self { fingerprint: fs::fingerprint((*bytes).as_ref()), bytes }
    }

    pub fn bytes(&self) -> &[u8] {
        (*self.bytes).as_ref()
    }

    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }
}
