//! Without a real change time no path can be vouched for, so every search reads the files.

use std::path::Path;

use rootbound_wit::session::Disturbance;

use crate::Indexing;

pub enum Watcher {}

impl Watcher {
    pub fn new(_: &Path, _: Indexing) -> Option<Self> {
        None
    }

    pub fn vouch(&mut self, _: &[String]) -> Vec<bool> {
        match *self {}
    }

    pub fn drain(&mut self) -> Vec<Disturbance> {
        match *self {}
    }
}
