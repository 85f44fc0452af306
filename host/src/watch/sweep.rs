//! Finds changes by comparing each path's change time, which no program can set back.

use std::collections::BTreeMap;

use cap_std::fs::Dir;
use rootbound_wit::host::FsChange;

use crate::file_status::Status;
use crate::siblings::Siblings;

#[derive(Default)]
pub struct Sweep(BTreeMap<Box<str>, Seen>);

struct Seen {
    status: Status,
    /// Whether the next change would alter the status.
    was_settled: bool,
}

impl Seen {
    fn now(status: Status) -> Self {
        Self { was_settled: status.is_settled(), status }
    }
}

impl Sweep {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn add(&mut self, path: &str, status: Status) {
        self.0.insert(path.into(), Seen::now(status));
    }

    pub fn run(&mut self, root: &Dir, changes: &mut Vec<FsChange>) {
        let mut siblings = Siblings::new(root);
        self.0.retain(|path, seen| {
            match siblings.status(path).map(Seen::now) {
                Ok(now) if now.status == seen.status && seen.was_settled => {}
                // What lies in a folder has a status of its own.
                Ok(now) if now.status.is_same_folder_as(&seen.status) => {
                    changes.push(FsChange::Names(path.to_string()));
                    *seen = now;
                }
                _ => {
                    changes.push(FsChange::Replaced(path.to_string()));
                    return false;
                }
            }
            true
        });
    }
}
