//! Watches the folders and ignore files whose content a worker remembers, and reports every change to them.
//!
//! A folder is watched through the kernel where that is exact. All else is compared by its change time before each
//! search. On file systems where neither can be trusted, a path is not watched.

mod events;
mod mounts;
#[cfg_attr(not(target_os = "linux"), path = "no_queue.rs")]
mod queue;
#[cfg(target_os = "linux")]
mod quota;
mod sweep;

use std::sync::Arc;

use rootbound_wit::host::FsChange;
use rootbound_wit::limits;

use crate::file_status::Status;
use crate::file_systems::FileSystems;
use crate::indexing::Indexing;
use crate::root::OpenRoot;
use crate::siblings::Siblings;
use events::Events;
pub use queue::Queue;
use sweep::Sweep;

pub struct Watcher {
    root: Arc<OpenRoot>,
    events: Option<Events>,
    sweep: Sweep,
    file_systems: FileSystems,
}

impl Watcher {
    pub fn new(root: Arc<OpenRoot>, indexing: Indexing) -> Option<Self> {
        let events = if indexing == Indexing::Watch { Events::new(&root.dir) } else { None };
        Some(Self { root, events, sweep: Sweep::default(), file_systems: FileSystems::default() })
    }

    /// Says for each path whether it is watched from now on.
    pub fn watch(&mut self, paths: &[String]) -> Vec<bool> {
        let root = self.root.clone();
        let mut siblings = Siblings::new(&root.dir);
        paths.iter().map(|path| self.follow(&mut siblings, path).is_some()).collect()
    }

    fn follow(&mut self, siblings: &mut Siblings, path: &str) -> Option<()> {
        let followed = self.sweep.len() + self.events.as_ref().map_or(0, Events::len);
        let open = siblings.open(path).ok().filter(|_| followed < limits::INDEXED_PATHS)?;
        let status = Status::of(&open).ok()?;
        self.file_systems.of(&open, &status)?;
        let events = self.events.as_mut().filter(|_| status.is_folder());
        if !events.is_some_and(|events| events.watch(&open, path)) {
            self.sweep.add(path, status);
        }
        Some(())
    }

    /// Every change since the last call.
    pub fn drain(&mut self) -> Vec<FsChange> {
        let mut changes = self.events.as_mut().map(Events::drain).unwrap_or_default();
        self.sweep.run(&self.root.dir, &mut changes);
        changes
    }
}
