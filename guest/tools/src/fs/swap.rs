//! Writes in a host that cannot make a draft with the target's mode.
//!
//! Only the original file has the mode, so it must end up at the path. It is linked aside, a copy stands
//! in for it while it is rewritten, and it is renamed back. A lease file keeps other writers out of the
//! folder, and tells the next one how to finish if this process dies.

use std::time::{Duration, Instant, SystemTime};

use rootbound_wit::limits;
use rootbound_wit::tools::ToolError;

use super::store::{Old, SCRATCH, ensure_unchanged, publish};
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
        loop {
            match root.create(&lease_path(folder)) {
                Ok(file) => {
                    let lease = Self { root, folder, file, token: now() };
                    lease.file.write_all(format!("{}/", lease.token).as_bytes(), || ())?;
                    // A draft that rootbound's own host left; that host holds none for so long unwritten.
                    let draft = join(folder, &format!("{SCRATCH}draft"));
                    if is_older(root, &draft, limits::CALL_TIME) {
                        _ = root.remove(&draft);
                    }
                    return Ok(lease);
                }
                Err(fault) if !fault.is_taken() => return Err(fault.into()),
                Err(_) if started.elapsed() > limits::LOCK_TIME => return Err(ToolError::Busy),
                Err(_) => {
                    Self::clear_abandoned(root, folder);
                    std::thread::sleep(Duration::from_millis(2));
                }
            }
        }
    }

    pub fn write(&self, path: &str, old: Option<Old>, new: &[u8]) -> Result<(), ToolError> {
        let root = self.root;
        let (copy, original) = (
            scratch_path(self.folder, self.token, "copy"),
            scratch_path(self.folder, self.token, "original"),
        );
        let alive = || _ = self.file.touch();
        let Some(old) = old else {
            return publish(root, root.create(&copy), &copy, path, None, new, alive);
        };
        ensure_unchanged(root, path, old)?;
        // Rewriting the original would also change its other names, which may lie outside the root.
        if root.stat(path)?.links > 1 {
            return Err(ToolError::HardLinked);
        }
        root.open_for_writing(path)
            .map_err(|fault| if fault.is_refusal() { ToolError::ReadOnly } else { fault.into() })?;
        if root.link(path, &original).is_err() {
            // A file system without hard links has no modes to keep either, but a full one refuses links too.
            let probe = root.create(&copy).and_then(|_| root.link(&copy, &original));
            _ = (root.remove(&copy), root.remove(&original));
            return match probe {
                Ok(()) => Err(ToolError::ForeignOwner),
                Err(_) => publish(root, root.create(&copy), &copy, path, Some(old), new, alive),
            };
        }
        let swapped = self.stand_in(&copy, path, old).and_then(|()| {
            let outcome = rewrite(root, &original, new, alive)
                .and_then(|()| ensure_unchanged(root, path, old));
            match outcome {
                Ok(()) => Ok(root.rename(&original, path)?),
                Err(error) => {
                    _ = restore(root, &original, path, alive);
                    Err(error)
                }
            }
        });
        _ = (root.remove(&copy), root.remove(&original));
        swapped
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
    pub fn clear_abandoned(root: &Root, folder: &str) {
        let lease = lease_path(folder);
        let claimed = scratch_path(folder, now(), "lease");
        if !is_older(root, &lease, ABANDONED_AFTER) {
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
            } else if !is_older(root, &lease, ABANDONED_AFTER) {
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
        _ = self.root.remove(&lease_path(self.folder));
    }
}

/// A time far in the future counts too, since no live writer set it.
fn is_older(root: &Root, path: &str, age: Duration) -> bool {
    root.stat(path).is_ok_and(|stat| u128::from(now().abs_diff(stat.modified)) > age.as_nanos())
}

fn rewrite(root: &Root, path: &str, bytes: &[u8], alive: impl Fn()) -> Result<(), ToolError> {
    let file = root.open_for_writing(path)?;
    file.write_all(bytes, alive)?;
    file.set_size(bytes.len())?;
    Ok(file.sync()?)
}

/// Brings the original back with what the path holds now, so that only the mode changes.
fn restore(root: &Root, original: &str, path: &str, alive: impl Fn()) -> Result<(), ToolError> {
    rewrite(root, original, &root.open_file(path)?.read_all(limits::CHANGED_FILE)?, alive)?;
    Ok(root.rename(original, path)?)
}
