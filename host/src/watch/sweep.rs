//! Finds changes by comparing each path's change time, which no program can set back.

use std::collections::HashMap;

use cap_std::fs::Dir;
use rootbound_wit::host::FsChange;
use rustix::fs::{AtFlags, Stat, statat};

use crate::file_status::Status;

#[derive(Default)]
pub struct Sweep(HashMap<Box<str>, Seen>);

struct Seen {
    status: Status,
    /// Whether the next change would alter the status.
    was_settled: bool,
}

impl Seen {
    fn now(stat: Stat) -> Self {
        let status = Status::from(stat);
        Self { was_settled: status.is_settled(), status }
    }
}

impl Sweep {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn add(&mut self, path: &str, stat: Stat) {
        self.0.insert(path.into(), Seen::now(stat));
    }

    pub fn run(&mut self, root: &Dir, changes: &mut Vec<FsChange>) {
        self.0.retain(|path, seen| {
            // A link on the way may lead anywhere, but all that is learnt through it is that the path has changed.
            let stat =
                statat(root, if path.is_empty() { "." } else { path }, AtFlags::SYMLINK_NOFOLLOW);
            match stat.map(Seen::now) {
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
