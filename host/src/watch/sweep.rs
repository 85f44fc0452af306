//! Finds changes by comparing each path's change time, which no program can set back.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use cap_std::fs::{Dir, Metadata, MetadataExt};
use rootbound_wit::host::FsChange;

#[derive(Default)]
pub struct Sweep {
    /// The stamps of paths, by their folder.
    folders: HashMap<String, HashMap<Box<str>, Stamp>>,
    len: usize,
}

#[derive(PartialEq)]
struct Stamp {
    identity: (u64, u64, bool),
    size: u64,
    /// `None` if it was so recent that another change could get the same.
    changed: Option<Duration>,
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        let changed = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
        let tick = Duration::from_millis(if changed.subsec_nanos() == 0 { 2000 } else { 20 });
        let is_settled = SystemTime::UNIX_EPOCH.elapsed().is_ok_and(|now| now > changed + tick);
        Self {
            identity: (metadata.dev(), metadata.ino(), metadata.is_dir()),
            size: metadata.size(),
            changed: is_settled.then_some(changed),
        }
    }
}

impl Sweep {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn add(&mut self, path: &str, metadata: &Metadata) {
        let stamps = self.folders.entry(split(path).0.to_owned()).or_default();
        self.len += usize::from(stamps.insert(path.into(), Stamp::of(metadata)).is_none());
    }

    pub fn run(&mut self, root: &Dir, changes: &mut Vec<FsChange>) {
        self.folders.retain(|folder, stamps| {
            let folder = root.open_dir(folder).ok();
            stamps.retain(|path, stamp| {
                let now = folder
                    .as_ref()
                    .and_then(|folder| folder.symlink_metadata(split(path).1).ok())
                    .map(|now| Stamp::of(&now));
                match now {
                    Some(now) if now == *stamp && now.changed.is_some() => {}
                    // What lies in a folder has stamps of its own.
                    Some(now) if now.identity == stamp.identity && now.identity.2 => {
                        changes.push(FsChange::Names(path.to_string()));
                        *stamp = now;
                    }
                    _ => {
                        changes.push(FsChange::Replaced(path.to_string()));
                        self.len -= 1;
                        return false;
                    }
                }
                true
            });
            !stamps.is_empty()
        });
    }
}

/// The folder and the name, in the form that cap-std takes.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or((".", if path.is_empty() { "." } else { path }))
}
