//! A session's memory of the tree: listings with the rules applied, and a gram filter for each block of text.
//!
//! WASI cannot tell that a file was rewritten, so the index holds only what the host vouches for, and
//! reads a path only after the host has promised to report its changes. All else is scanned. The index
//! only narrows a search; every match comes from the file.

mod build;
mod narrow;
mod tree;

use rootbound_text::search::Filters;
use rootbound_wit::session::Disturbance;

use crate::fs;
use build::Building;
use tree::Node;

#[derive(Default)]
pub struct Index {
    root: Node,
    filters: Filters,
    building: Building,
    /// Whether there has been a search. A session that only reads and lists needs no index.
    is_wanted: bool,
}

impl Index {
    pub fn report(&mut self, disturbance: &Disturbance) {
        // A promise that was made before the change may have ended with it.
        self.building.abandon(&mut self.filters);
        match disturbance {
            Disturbance::Replaced(path) if path.is_empty() => {
                *self = Self { is_wanted: self.is_wanted, ..Self::default() }
            }
            Disturbance::Replaced(path) => {
                let (folder, name) = fs::split(path);
                if let Some(Node::Folder(folder)) = self.root.find(folder) {
                    folder.note_changed(name);
                }
                if let Some(node) = self.root.find(path) {
                    std::mem::take(node).release(&mut self.filters);
                }
            }
            Disturbance::Names(path) => {
                if let Some(Node::Folder(folder)) = self.root.find(path) {
                    folder.note_stale();
                }
            }
        }
    }

    /// The fingerprint of a file as it was when the last search began.
    pub fn fingerprint(&self, path: &str) -> Option<u64> {
        match self.root.get(path)? {
            Node::File(file) => Some(file.text.as_ref()?.fingerprint),
            _ => None,
        }
    }
}
