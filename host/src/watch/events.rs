//! Changes to folders as the kernel reports them.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;

use cap_std::fs::Dir;
use rootbound_wit::host::FsChange;

use super::mounts::Mounts;
use super::queue::Queue;

pub struct Events {
    queue: Queue,
    mounts: Mounts,
    /// By the folder's path with a final slash, which is empty for the root.
    watches: BTreeMap<String, i32>,
    /// A folder that is mounted twice has two paths.
    paths: HashMap<i32, Vec<String>>,
    /// Once set, no watch is added, so that no watched folder lies in one whose names are not watched.
    is_full: bool,
}

impl Events {
    pub fn new(root: &Dir) -> Option<Self> {
        Some(Self {
            queue: Queue::new()?,
            mounts: Mounts::new(root)?,
            watches: BTreeMap::new(),
            paths: HashMap::new(),
            is_full: false,
        })
    }

    pub fn len(&self) -> usize {
        self.watches.len()
    }

    pub fn watch(&mut self, folder: &File, path: &str) -> bool {
        let Some(watch) = (!self.is_full).then(|| self.queue.watch_folder(folder)).flatten() else {
            self.is_full = true;
            return false;
        };
        let path = with_slash(path);
        let before = self.watches.insert(path.clone(), watch);
        if before != Some(watch) {
            before.inspect(|before| self.release(*before, &path));
            self.paths.entry(watch).or_default().push(path);
        }
        true
    }

    pub fn drain(&mut self) -> Vec<FsChange> {
        let mut changes = Vec::new();
        let is_whole = self.queue.drain(|watch, name| {
            for folder in self.paths.get(&watch).into_iter().flatten() {
                let own_path = folder.trim_end_matches('/').to_owned();
                changes.extend(name.map(|name| FsChange::Replaced([folder, name].concat())));
                changes.push(match name {
                    Some(_) => FsChange::Names(own_path),
                    None => FsChange::Replaced(own_path),
                });
            }
        });
        if self.mounts.have_changed() || !is_whole {
            log::debug!("mounts have changed or events were lost, so the tree is listed again");
            changes = vec![FsChange::Replaced(String::new())];
            self.is_full = false;
        }
        for change in &changes {
            if let FsChange::Replaced(path) = change {
                self.forget(&with_slash(path));
            }
        }
        if self.watches.is_empty() {
            // Each watch that is given back queues an event, and so many could fill the queue again.
            self.queue.drain(|_, _| ());
        }
        changes
    }

    /// Gives back the watches at and below a path, which may have been moved anywhere.
    fn forget(&mut self, folder: &str) {
        let below = self.watches.range(folder.to_owned()..).map(|(path, _)| path);
        let below: Vec<_> = below.take_while(|path| path.starts_with(folder)).cloned().collect();
        for path in below {
            self.watches.remove(&path).inspect(|watch| self.release(*watch, &path));
        }
    }

    fn release(&mut self, watch: i32, path: &str) {
        let paths = self.paths.entry(watch).or_default();
        paths.retain(|known| known != path);
        if paths.is_empty() {
            self.paths.remove(&watch);
            self.queue.unwatch(watch);
        }
    }
}

fn with_slash(folder: &str) -> String {
    if folder.is_empty() { String::new() } else { format!("{folder}/") }
}
