//! Writes in a host that cannot make a draft with the target's mode.
//!
//! Only the original file has the mode, so it must end up at the path. It is linked aside, a copy stands
//! in for it while it is rewritten, and it is renamed back. A lease file keeps other writers out of the
//! folder, and tells the next one how to finish if this process dies.

use std::time::{Duration, Instant, SystemTime};

use rootbound_wit::limits;
use rootbound_wit::tools::ToolError;

use super::publish::{Old, SCRATCH, Stored, draft_path, ensure_unchanged, publish};
use super::{File, Kind, Root, join, split};

/// A live writer touches its lease far more often than this.
const ABANDONED_AFTER: Duration = Duration::from_secs(3);

/// The right to write in one folder.
pub(super) struct Lease<'a> {
    root: &'a Root,
    folder: &'a str,
    file: File,
    /// Makes this writer's file names its own.
    token: u64,
    is_unfinished: bool,
}

fn lease_path(folder: &str) -> String {
    join(folder, &format!("{SCRATCH}lease"))
}

fn scratch_path(folder: &str, token: u64, role: &str) -> String {
    join(folder, &format!("{SCRATCH}{token}-{role}"))
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64
}

impl<'a> Lease<'a> {
    pub fn take(root: &'a Root, folder: &'a str) -> Result<Self, ToolError> {
        let started = Instant::now();
        let file = loop {
            match root.create(&lease_path(folder)) {
                Err(fault) if fault.is_taken() => Self::wait_out(root, folder, started)?,
                created => break created?,
            }
        };
        let lease = Self { root, folder, file, token: now(), is_unfinished: false };
        lease.file.write_all(format!("{}/", lease.token).as_bytes(), || ())?;
        // A host that makes drafts is writing here. If it has only stalled, losing its draft makes it fail cleanly.
        let draft = draft_path(folder);
        while root.stat(&draft).is_ok()
            && !(is_abandoned(root, &draft) && root.remove(&draft).is_ok())
        {
            _ = lease.file.touch();
            pause(started)?;
        }
        Ok(lease)
    }

    pub fn is_held(root: &Root, folder: &str) -> bool {
        root.stat(&lease_path(folder)).is_ok()
    }

    /// Waits until nobody holds the folder's lease.
    pub fn wait_out(root: &Root, folder: &str, started: Instant) -> Result<(), ToolError> {
        loop {
            Self::clear_abandoned(root, folder);
            pause(started)?;
            if !Self::is_held(root, folder) {
                return Ok(());
            }
        }
    }

    pub fn write(mut self, path: &str, old: Option<Old>, new: &[u8]) -> Result<Stored, ToolError> {
        let root = self.root;
        let [copy, original] =
            ["copy", "original"].map(|role| scratch_path(self.folder, self.token, role));
        let alive = || _ = self.file.touch();
        let Some(old) = old else {
            return publish(root, root.create(&copy), &copy, path, None, new, alive);
        };
        // Rewriting the original would also change its other names, which may lie outside the root.
        if ensure_unchanged(root, path, old)?.links > 1 {
            return Err(ToolError::HardLinked);
        }
        root.open_for_writing(path)
            .map_err(|fault| if fault.is_refusal() { ToolError::ReadOnly } else { fault.into() })?;
        match root.link(path, &original) {
            Ok(()) => {}
            // A file system without hard links has no modes to keep either. One with them refuses others' files.
            Err(fault) if fault.may_mean_no_links() => {
                root.create(&copy)?;
                let has_links = root.link(&copy, &original).is_ok();
                _ = (root.remove(&copy), root.remove(&original));
                return if has_links {
                    Err(ToolError::ForeignOwner)
                } else {
                    publish(root, root.create(&copy), &copy, path, Some(old), new, alive)
                };
            }
            Err(fault) => return Err(fault.into()),
        }
        if let Err(error) = self.stand_in(&copy, path, old) {
            _ = (root.remove(&copy), root.remove(&original));
            return Err(error);
        }
        let rewritten =
            rewrite(root, &original, new, alive).and_then(|()| ensure_unchanged(root, path, old));
        let outcome = rewritten.and_then(|_| Ok(root.rename(&original, path)?));
        // If even the way back fails, the original and the lease stay, for the next writer to bring the mode back.
        self.is_unfinished = outcome.is_err() && restore(root, &original, path, alive).is_err();
        outcome.map(|()| Stored::default())
    }

    /// Puts a copy of the old bytes at the path, and records it in the lease.
    fn stand_in(&self, copy: &str, path: &str, old: Old) -> Result<(), ToolError> {
        let file = self.root.create(copy)?;
        file.write_all(old.bytes, || _ = self.file.touch())?;
        file.sync()?;
        let record = format!("{}/{}/{}", self.token, self.root.identity(copy)?, split(path).1);
        self.file.write_all(record.as_bytes(), || ())?;
        ensure_unchanged(self.root, path, old)?;
        Ok(self.root.rename(copy, path)?)
    }

    /// Undoes the write of a process that died, if its lease is in this folder.
    fn clear_abandoned(root: &Root, folder: &str) {
        let lease = lease_path(folder);
        let claimed = scratch_path(folder, now(), "lease");
        if !is_abandoned(root, &lease) {
            return;
        }
        let is_file = |path: &str| {
            root.stat(path).is_ok_and(|stat| stat.kind == Kind::File && stat.links == 1)
        };
        let record = is_file(&lease)
            .then(|| root.open_file(&lease).ok()?.read(0, 1024).ok())
            .flatten()
            .unwrap_or_default();
        let record = String::from_utf8_lossy(&record);
        let mut fields = record.split('/');
        if let Some(token) = fields.next().and_then(|token| token.parse().ok()) {
            let original = scratch_path(folder, token, "original");
            let (identity, target) = (
                fields.next().and_then(|id| id.parse().ok()),
                join(folder, fields.next().unwrap_or_default()),
            );
            // A lease that came with a cloned repository cannot know the identity of a file made here.
            let stands_in =
                identity.is_some() && identity == root.identity(&target).ok() && is_file(&target);
            if stands_in && is_file(&original) {
                // The rename keeps a writer that was only stalled from finishing as well.
                if root.rename(&original, &claimed).is_err() {
                    return;
                }
                let alive = || _ = root.open_for_writing(&lease).and_then(|lease| lease.touch());
                _ = restore(root, &claimed, &target, alive);
            } else if !is_abandoned(root, &lease) {
                return;
            }
            _ = (
                root.remove(&claimed),
                root.remove(&original),
                root.remove(&scratch_path(folder, token, "copy")),
            );
        }
        _ = root.remove(&lease);
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        if !self.is_unfinished {
            _ = self.root.remove(&lease_path(self.folder));
        }
    }
}

/// A time far in the future counts too, since no live writer set it.
fn is_abandoned(root: &Root, path: &str) -> bool {
    root.stat(path)
        .is_ok_and(|stat| u128::from(now().abs_diff(stat.modified)) > ABANDONED_AFTER.as_nanos())
}

fn pause(started: Instant) -> Result<(), ToolError> {
    std::thread::sleep(Duration::from_millis(1));
    if started.elapsed() > limits::LOCK_TIME { Err(ToolError::Busy) } else { Ok(()) }
}

fn rewrite(root: &Root, path: &str, bytes: &[u8], alive: impl Fn()) -> Result<(), ToolError> {
    let file = root.open_for_writing(path)?;
    file.write_all(bytes, alive)?;
    file.set_size(bytes.len())?;
    Ok(file.sync()?)
}

/// Brings the original back with what the path holds now, so that only the mode changes.
fn restore(root: &Root, original: &str, path: &str, alive: impl Fn()) -> Result<(), ToolError> {
    let current = root.open_file(path)?.read_all(limits::CHANGED_FILE)?;
    // A full disk may refuse even to overwrite.
    if root.open_file(original)?.fingerprint()? != super::fingerprint(&current) {
        rewrite(root, original, &current, alive)?;
    }
    Ok(root.rename(original, path)?)
}
