//! Watches paths, and reports every change to them, as the index needs.
//!
//! A path is watched through the kernel where that is exact, and is otherwise compared by its change time
//! before each search. On file systems where neither can be trusted, a path is not watched.

#[cfg_attr(not(target_os = "linux"), path = "no_events.rs")]
mod events;
mod sweep;

use std::collections::HashMap;
use std::sync::Arc;

use cap_std::fs::{Dir, MetadataExt};
use rootbound_wit::host::FsChange;
use rootbound_wit::limits;

use crate::indexing::Indexing;
use crate::root::OpenRoot;
use events::Events;
use sweep::{Sweep, split};

pub struct Watcher {
    root: Arc<OpenRoot>,
    events: Option<Events>,
    sweep: Sweep,
    /// Whether each device's file system is local.
    devices: HashMap<u64, bool>,
}

impl Watcher {
    pub fn new(root: Arc<OpenRoot>, indexing: Indexing) -> Option<Self> {
        let events = if indexing == Indexing::Watch { Events::new() } else { None };
        Some(Self { root, events, sweep: Sweep::default(), devices: HashMap::new() })
    }

    /// Says for each path whether it is watched from now on.
    pub fn watch(&mut self, paths: &[String]) -> Vec<bool> {
        let mut watched = Vec::with_capacity(paths.len());
        for siblings in paths.chunk_by(|a, b| split(a).0 == split(b).0) {
            let folder = self.root.dir.open_dir(split(&siblings[0]).0);
            watched.extend(
                siblings
                    .iter()
                    .map(|path| folder.as_ref().is_ok_and(|folder| self.follow(folder, path))),
            );
        }
        watched
    }

    fn follow(&mut self, folder: &Dir, path: &str) -> bool {
        let name = split(path).1;
        let followed = self.sweep.len() + self.events.as_ref().map_or(0, Events::len);
        let Some(metadata) =
            folder.symlink_metadata(name).ok().filter(|_| followed < limits::INDEXED_PATHS)
        else {
            return false;
        };
        if !*self.devices.entry(metadata.dev()).or_insert_with(|| is_local(folder, name)) {
            return false;
        }
        if !self
            .events
            .as_mut()
            .is_some_and(|events| events.watch(folder, name, path, metadata.is_dir()))
        {
            self.sweep.add(path, &metadata);
        }
        true
    }

    /// Every change since the last call.
    pub fn drain(&mut self) -> Vec<FsChange> {
        let mut changes = self.events.as_mut().map(Events::drain).unwrap_or_default();
        self.sweep.run(&self.root.dir, &mut changes);
        changes
    }
}

/// Network and shared-folder file systems miss changes made elsewhere, and cache change times.
fn is_local(folder: &Dir, name: &str) -> bool {
    use cap_std::fs::OpenOptionsExt;
    let mut options = cap_std::fs::OpenOptions::new();
    let file = folder.open_with(
        name,
        options.read(true).custom_flags(rustix::fs::OFlags::NONBLOCK.bits() as i32),
    );
    file.ok()
        .and_then(|file| rustix::fs::fstatfs(file).ok())
        .is_some_and(|system| events::is_local(&system))
}
