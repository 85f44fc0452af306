//! Without a real change time no path can be watched, so every search reads the files.

use std::sync::Arc;

use rootbound_wit::host::FsChange;

use crate::indexing::Indexing;
use crate::root::OpenRoot;

pub enum Watcher {}

impl Watcher {
    pub fn new(_: Arc<OpenRoot>, _: Indexing) -> Option<Self> {
        None
    }

    pub fn watch(&mut self, _: &[String]) -> Vec<bool> {
        match *self {}
    }

    pub fn drain(&mut self) -> Vec<FsChange> {
        match *self {}
    }
}
