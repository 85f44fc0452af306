//! A cache of the first root's listings, with the rules applied.
//!
//! WASI cannot tell that a folder has changed, so the tree holds only what the host watches, and reads a path only
//! after the host has said that it will report its changes. Each file gets a slot, which is a number by which the host
//! says what it knows of that file. All else is scanned.

mod build;
mod narrow;
mod node;
mod slots;

use rootbound_wit::host::FsChange;

use crate::path::RelPath;
use build::Building;
pub(super) use narrow::narrow;
use node::Node;
use slots::Slots;

#[derive(Default)]
pub struct WatchedTree {
    root: Node,
    slots: Slots,
    building: Building,
    /// Whether there has been a search. A session that only reads and lists needs no tree.
    is_wanted: bool,
}

impl WatchedTree {
    pub fn report(&mut self, change: &FsChange) {
        // A watch that began before the change may have ended with it.
        self.building = Building::default();
        let (FsChange::Replaced(path) | FsChange::Names(path)) = change;
        let Some(path) = RelPath::parse(path) else { return };
        match change {
            FsChange::Replaced(_) => {
                if let Some(Node::Folder(folder)) = self.root.find(path.parent()) {
                    folder.note_changed(path.name());
                }
                if let Some(node) = self.root.find(path) {
                    std::mem::take(node).release(&mut self.slots);
                }
            }
            FsChange::Names(_) => {
                if let Some(Node::Folder(folder)) = self.root.find(path) {
                    folder.note_stale();
                }
            }
        }
    }
}
