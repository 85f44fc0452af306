//! A cache of the first root's tree: listings with the rules applied, and a gram filter for each block of text.
//!
//! WASI cannot tell that a file was rewritten, so the index holds only what the host watches, and reads a path only
//! after the host has said that it will report its changes. All else is scanned. The index only narrows a search;
//! every match comes from the file.

mod build;
mod narrow;
mod tree;

use rootbound_text::search::Filters;
use rootbound_wit::host::FsChange;

use crate::path::{RelPath, RootId, RootPath};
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
    pub fn report(&mut self, change: &FsChange) {
        // A watch that began before the change may have ended with it.
        self.building.abandon(&mut self.filters);
        let (FsChange::Replaced(path) | FsChange::Names(path)) = change;
        let Some(path) = RelPath::parse(path) else { return };
        match change {
            FsChange::Replaced(_) if path.is_root() => {
                *self = Self { is_wanted: self.is_wanted, ..Self::default() }
            }
            FsChange::Replaced(_) => {
                if let Some(Node::Folder(folder)) = self.root.find(path.parent()) {
                    folder.note_changed(path.name());
                }
                if let Some(node) = self.root.find(path) {
                    std::mem::take(node).release(&mut self.filters);
                }
            }
            FsChange::Names(_) => {
                if let Some(Node::Folder(folder)) = self.root.find(path) {
                    folder.note_stale();
                }
            }
        }
    }

    /// The fingerprint of a file as it was when the last search began.
    pub(crate) fn fingerprint(&self, file: &RootPath) -> Option<u64> {
        match self.root.get(&file.path)? {
            Node::File(indexed) if file.root == RootId::FIRST => {
                Some(indexed.text.as_ref()?.fingerprint)
            }
            _ => None,
        }
    }
}
