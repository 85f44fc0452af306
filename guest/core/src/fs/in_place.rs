//! Writes in a host that cannot make a temporary file with the target's mode.
//!
//! Only the original file has the mode, so it must end up at the path. It is linked aside, a copy stands
//! in for it while it is rewritten, and it is renamed back. A lease file keeps other writers out of the
//! folder, and tells the next one how to finish if this process dies.

use std::cell::Cell;
use std::time::{Duration, Instant, SystemTime};

use rootbound_wit::limits;
use rootbound_wit::tools::{Cause, WriteError};

use super::backend::OpenMode;
use super::error::FsError;
use super::file::File;
use super::permit::Writable;
use super::root::Root;
use super::stat::Kind;
use super::temp_file::{PREFIX, TempFile, temp_path};
use crate::path::{RelPath, RelPathBuf, RootPath};

/// A live writer touches its lease far more often than this.
const ABANDONED_AFTER: Duration = Duration::from_secs(3);

/// The right to write in one folder.
///
/// Its file holds `TOKEN/`, and then `IDENTITY/NAME/` for each copy that stands in for an original.
pub struct Lease<'a> {
    root: &'a Root,
    folder: RelPathBuf,
    /// `None` once it is closed. It is then opened for each use.
    file: Option<File>,
    /// Makes this writer's file names its own.
    token: u64,
    recorded_bytes: Cell<u64>,
    stand_ins: Cell<usize>,
    temp_files: Cell<usize>,
    /// Whether an original could not be put back. The lease then stays, for the next writer to finish.
    is_unfinished: Cell<bool>,
}

/// An original that has been linked aside to be rewritten. Dropping it puts it back with the old bytes.
pub struct Rewrite<'a> {
    lease: &'a Lease<'a>,
    original: RelPathBuf,
    target: &'a RelPath,
    is_finished: bool,
}

fn lease_path(folder: &RelPath) -> RelPathBuf {
    folder.join(&format!("{PREFIX}lease"))
}

fn own_path(folder: &RelPath, token: u64, role: &str, number: usize) -> RelPathBuf {
    match number {
        0 => folder.join(&format!("{PREFIX}{token}-{role}")),
        _ => folder.join(&format!("{PREFIX}{token}-{role}-{number}")),
    }
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64
}

impl<'a> Lease<'a> {
    /// `keep_others` is called while it waits.
    pub fn take(root: &'a Root, folder: &RelPath, keep_others: &dyn Fn()) -> Result<Self, Cause> {
        let started = Instant::now();
        let file = loop {
            keep_others();
            match root.open_as(&lease_path(folder), OpenMode::Create) {
                Err(FsError::Exists) => Self::wait_briefly(root, folder, started)?,
                created => break created?,
            }
        };
        let lease = Self {
            root,
            folder: folder.to_owned(),
            file: Some(file),
            token: now(),
            recorded_bytes: Cell::default(),
            stand_ins: Cell::default(),
            temp_files: Cell::default(),
            is_unfinished: Cell::default(),
        };
        lease.record(&format!("{}/", lease.token))?;
        // A host that makes temporary files is writing here. If it has only stalled, losing them makes it fail cleanly.
        let temp = temp_path(folder);
        while root.exists(&temp) {
            if is_abandoned(root, &temp) {
                drop(TempFile::at(root, temp.clone()));
            }
            lease.keep_alive();
            keep_others();
            sleep_briefly(started)?;
        }
        Ok(lease)
    }

    /// Whether a writer of any host is at work in a folder, or has died there with a lease.
    pub fn has_writer(root: &Root, folder: &RelPath) -> bool {
        let marker = temp_path(folder);
        Self::is_held(root, folder) || (root.exists(&marker) && !is_abandoned(root, &marker))
    }

    pub fn is_held(root: &Root, folder: &RelPath) -> bool {
        root.exists(&lease_path(folder))
    }

    /// Clears the lease if its writer has died. Fails once the wait that began at `started` has been too long.
    pub fn wait_briefly(root: &Root, folder: &RelPath, started: Instant) -> Result<(), Cause> {
        if is_abandoned(root, &lease_path(folder)) {
            clear_abandoned(root, folder);
        }
        Ok(sleep_briefly(started)?)
    }

    pub fn keep_alive(&self) {
        _ = self.with_file(|file| file.0.touch());
    }

    /// A process may have fewer files open than a change has folders.
    pub fn close_file(&mut self) {
        self.file = None;
    }

    fn with_file(&self, act: impl FnOnce(&File) -> Result<(), FsError>) -> Result<(), FsError> {
        match &self.file {
            Some(file) => act(file),
            None => act(&self.root.open_as(&lease_path(&self.folder), OpenMode::Write)?),
        }
    }

    /// An empty file with the default mode.
    pub fn temp_file(&self) -> Result<TempFile<'a>, Cause> {
        let path = own_path(
            &self.folder,
            self.token,
            "new",
            self.temp_files.replace(self.temp_files.get() + 1),
        );
        self.root.open_as(&path, OpenMode::Create)?;
        Ok(TempFile::at(self.root, path))
    }

    /// Takes the original out of sight, to be given its new bytes. `None` on a file system without hard links, which has no
    /// modes to keep either.
    pub fn rewrite(
        &'a self,
        file: &'a Writable,
        (old, fingerprint): (&[u8], u64),
        keep_alive: &dyn Fn(),
    ) -> Result<Option<Rewrite<'a>>, Cause> {
        let (root, target) = (self.root, self.root.own(file));
        // Rewriting the original would also change its other names, which may lie outside the root.
        if root.ensure_unchanged(file, old.len(), fingerprint)?.links > 1 {
            return Err(WriteError::HardLinked.into());
        }
        match root.open_as(target, OpenMode::Write) {
            Err(error) if error.is_refusal() => return Err(WriteError::ReadOnly.into()),
            other => other?,
        };
        let [copy, original] = ["copy", "original"]
            .map(|role| own_path(&self.folder, self.token, role, self.stand_ins.get()));
        match root.link(target, &original) {
            Ok(()) => {}
            // A file system that has hard links refuses them only for other users' files.
            Err(error) if error.may_mean_no_links() => {
                root.open_as(&copy, OpenMode::Create)?;
                let has_links = root.link(&copy, &original).is_ok();
                _ = (root.remove(&copy), root.remove(&original));
                return if has_links { Err(WriteError::ForeignOwner.into()) } else { Ok(None) };
            }
            Err(error) => return Err(error.into()),
        }
        if let Err(error) = self.stand_in(&copy, file, (old, fingerprint), keep_alive) {
            _ = (root.remove(&copy), root.remove(&original));
            return Err(error);
        }
        Ok(Some(Rewrite { lease: self, original, target, is_finished: false }))
    }

    /// Puts a copy of the old bytes at the path, and records it in the lease.
    fn stand_in(
        &self,
        copy: &RelPath,
        file: &Writable,
        (old, fingerprint): (&[u8], u64),
        keep_alive: &dyn Fn(),
    ) -> Result<(), Cause> {
        let stand_in = self.root.open_as(copy, OpenMode::Create)?;
        stand_in.write_all(0, old, keep_alive)?;
        stand_in.0.sync()?;
        self.record(&format!("{}/{}/", self.root.identity(copy)?, file.path.name()))?;
        self.stand_ins.set(self.stand_ins.get() + 1);
        self.root.ensure_unchanged(file, old.len(), fingerprint)?;
        Ok(self.root.rename(copy, &file.path)?)
    }

    fn record(&self, fields: &str) -> Result<(), FsError> {
        let end = self.recorded_bytes.replace(self.recorded_bytes.get() + fields.len() as u64);
        self.with_file(|file| file.write_all(end, fields.as_bytes(), &|| ()))
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        if !self.is_unfinished.get() {
            _ = self.root.remove(&lease_path(&self.folder));
        }
    }
}

impl Rewrite<'_> {
    pub fn path(&self) -> RootPath {
        self.lease.root.at(self.original.clone())
    }

    pub fn fill(&self, bytes: &[u8], keep_alive: &dyn Fn()) -> Result<(), Cause> {
        overwrite(self.lease.root, &self.original, bytes, keep_alive)
    }

    pub fn finish(mut self) -> Result<(), Cause> {
        self.lease.root.rename(&self.original, self.target)?;
        self.is_finished = true;
        Ok(())
    }
}

impl Drop for Rewrite<'_> {
    fn drop(&mut self) {
        let Self { lease, original, target, is_finished } = self;
        if !*is_finished && restore(lease.root, original, target, &|| lease.keep_alive()).is_err() {
            lease.is_unfinished.set(true);
        }
    }
}

/// Takes back the write of a process that died, whose lease is in this folder.
fn clear_abandoned(root: &Root, folder: &RelPath) {
    let lease = lease_path(folder);
    let record = read_lease(root, &lease).unwrap_or_default();
    let fields: Vec<_> = record.split('/').collect();
    if let Ok(token) = fields[0].parse() {
        let keep_alive =
            || _ = root.open_as(&lease, OpenMode::Write).and_then(|lease| lease.0.touch());
        let mut has_restored = false;
        for (number, [identity, name]) in fields[1..].as_chunks().0.iter().enumerate() {
            let original = own_path(folder, token, "original", number);
            let claimed = own_path(folder, token, "claimed", number);
            // A writer may have died while it cleared this lease.
            let was_claimed =
                is_sole_file(root, &claimed) && (has_restored || is_abandoned(root, &lease));
            let Some(target) = stand_in_at(root, folder, identity, name)
                .filter(|_| was_claimed || is_sole_file(root, &original))
            else {
                continue;
            };
            keep_alive();
            // The rename keeps a writer that was only stalled from finishing as well.
            if !was_claimed && root.rename(&original, &claimed).is_err() {
                return;
            }
            _ = restore(root, &claimed, &target, &keep_alive);
            _ = root.remove(&claimed);
            has_restored = true;
        }
        // Another writer has taken the lease meanwhile.
        if !has_restored && !is_abandoned(root, &lease) {
            return;
        }
        TempFile::remove_all_named(root, folder, &format!("{PREFIX}{token}-"));
    }
    drop(TempFile::at(root, lease));
}

fn read_lease(root: &Root, lease: &RelPath) -> Option<String> {
    if !is_sole_file(root, lease) {
        return None;
    }
    String::from_utf8(root.open_as(lease, OpenMode::Read).ok()?.read_all(limits::RULE_FILE).ok()?)
        .ok()
}

/// The path of a stand-in that is still in place. A lease that came with a cloned repository cannot know the
/// identity of a file made here.
fn stand_in_at(root: &Root, folder: &RelPath, identity: &str, name: &str) -> Option<RelPathBuf> {
    let target = folder.join(RelPath::parse(name).filter(|name| !name.is_root())?.as_str());
    (root.identity(&target).ok()? == identity.parse::<u64>().ok()? && is_sole_file(root, &target))
        .then_some(target)
}

/// Whether this is a regular file with no other name.
fn is_sole_file(root: &Root, path: &RelPath) -> bool {
    root.stat(path).is_ok_and(|stat| stat.kind == Kind::File && stat.links == 1)
}

/// A time far in the future counts too, since no live writer set it.
fn is_abandoned(root: &Root, path: &RelPath) -> bool {
    root.stat(path)
        .is_ok_and(|stat| u128::from(now().abs_diff(stat.modified)) > ABANDONED_AFTER.as_nanos())
}

/// Fails once the wait that began at `started` has been too long.
fn sleep_briefly(started: Instant) -> Result<(), WriteError> {
    std::thread::sleep(Duration::from_millis(1));
    if started.elapsed() > limits::LOCK_TIME { Err(WriteError::Busy) } else { Ok(()) }
}

fn overwrite(
    root: &Root,
    path: &RelPath,
    bytes: &[u8],
    keep_alive: &dyn Fn(),
) -> Result<(), Cause> {
    let file = root.open_as(path, OpenMode::Write)?;
    file.write_all(0, bytes, keep_alive)?;
    file.0.set_size(bytes.len() as u64)?;
    Ok(file.0.sync()?)
}

/// Brings the original back with what the path holds now, so that only the mode changes.
fn restore(
    root: &Root,
    original: &RelPath,
    path: &RelPath,
    keep_alive: &dyn Fn(),
) -> Result<(), Cause> {
    let current = root.open_as(path, OpenMode::Read)?.read_all(limits::CHANGED_FILE)?;
    // A full disk may refuse even to overwrite.
    if root.open_as(original, OpenMode::Read)?.fingerprint()? != super::file::fingerprint(&current)
    {
        overwrite(root, original, &current, keep_alive)?;
    }
    Ok(root.rename(original, path)?)
}
