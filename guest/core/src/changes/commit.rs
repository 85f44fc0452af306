//! Writes a set of changes: lock the folders, stage every file, verify every file, then rename them all.
//!
//! At every instant a path holds all of its old bytes or all of its new ones.

use std::collections::BTreeSet;

use rootbound_wit::tools::{Cause, WriteError};

use super::locks::Locks;
use super::set::{ChangeError, ChangeSet, FileChange};
use crate::fs::{Lease, Rewrite, Root, TempFile};
use crate::path::RootPath;
use crate::pause::Host;
use crate::workspace::Workspace;

#[derive(Debug, Default)]
pub struct Committed {
    /// Modified files that had other hard links, which keep the old bytes.
    pub split_hard_links: Vec<RootPath>,
}

/// What is ready for one change.
enum Staged<'a> {
    TempFile(TempFile<'a>),
    Rewrite(Rewrite<'a>),
    /// A move or a deletion needs no new bytes.
    Nothing,
}

/// Makes every change or none. `is_allowed` is asked after the wait for the locks, and its error ends the write.
pub async fn commit(
    workspace: &Workspace,
    host: &Host,
    set: &ChangeSet,
    is_allowed: &dyn Fn() -> Result<(), ChangeError>,
) -> Result<Committed, ChangeError> {
    let mut done = Done::default();
    let mut outcome = apply(workspace, host, set, is_allowed, &mut done).await;
    if let Err(error) = &mut outcome
        && done.landed > 0
    {
        let inverse = set.inverse_of_first(done.landed);
        let mut undone = Done::default();
        _ = apply(workspace, host, &inverse, &|| Ok(()), &mut undone).await;
        let left = &inverse.changes()[undone.landed..];
        if !left.is_empty() {
            error.cause = half_done(left);
        }
    }
    // Errors are dropped: not every file system syncs folders, and another writer may have filled a new one.
    if outcome.is_ok() {
        let files = set.changes().iter().flat_map(FileChange::files).map(|file| &**file);
        let folders: BTreeSet<_> =
            files.chain(&done.new_folders).map(|file| (file.root, file.path.parent())).collect();
        for (root, folder) in folders {
            _ = workspace.root(root).sync_folder(folder);
        }
    } else {
        for folder in done.new_folders.iter().rev() {
            _ = workspace.root(folder.root).remove_empty_folder(&folder.path);
        }
    }
    outcome
}

/// Which files were left changed matters more than why the write failed.
fn half_done(left: &[FileChange]) -> Cause {
    let paths: Vec<_> = left.iter().map(|change| change.file().path.to_string()).collect();
    Cause::Other(format!(
        "The change failed halfway, and could not be taken back in: {}. Tell the user.",
        paths.join(", ")
    ))
}

/// What a write has done so far, to be synced or taken back.
#[derive(Default)]
struct Done {
    new_folders: Vec<RootPath>,
    /// How many changes are in place.
    landed: usize,
}

async fn apply(
    workspace: &Workspace,
    host: &Host,
    set: &ChangeSet,
    is_allowed: &dyn Fn() -> Result<(), ChangeError>,
    done: &mut Done,
) -> Result<Committed, ChangeError> {
    let changes = set.changes();
    if changes.is_empty() {
        return Ok(Committed::default());
    }
    let root_of = |change: &FileChange| workspace.root(change.file().root);
    let failed = |change: &FileChange, cause: Cause| ChangeError::new(change.file(), cause);
    for file in changes.iter().filter_map(FileChange::new_file) {
        let made = workspace.root(file.root).make_folders_for(file, &mut done.new_folders);
        made.map_err(|error| ChangeError::new(file, error))?;
    }
    let Locks { mut temp_files, leases } = Locks::take(workspace, host, set).await?;
    is_allowed()?;

    let keep_alive = || leases.values().for_each(Lease::keep_alive);
    let mut staged = Vec::new();
    for change in changes {
        let file = change.file();
        let ready = match leases.get(&(file.root, file.path.parent())) {
            Some(lease) => stage_under_lease(change, lease, &keep_alive),
            None => {
                stage(change, || temp_files.remove(&**file).ok_or(Cause::Cancelled), &keep_alive)
            }
        };
        staged.push(ready.map_err(|cause| failed(change, cause))?);
    }

    // The checks come after the slow syncs, to leave another program the least time to slip in.
    let mut committed = Committed::default();
    for change in changes {
        verify(root_of(change), change, &mut committed)?;
    }

    for (change, ready) in changes.iter().zip(staged) {
        land(root_of(change), change, ready).map_err(|cause| failed(change, cause))?;
        done.landed += 1;
    }
    Ok(committed)
}

fn stage<'a>(
    change: &FileChange,
    temp_file: impl FnOnce() -> Result<TempFile<'a>, Cause>,
    keep_alive: &dyn Fn(),
) -> Result<Staged<'a>, Cause> {
    let (FileChange::Create { after, .. } | FileChange::Modify { after, .. }) = change else {
        return Ok(Staged::Nothing);
    };
    let temp_file = temp_file()?;
    temp_file.fill(after.bytes(), keep_alive)?;
    Ok(Staged::TempFile(temp_file))
}

fn stage_under_lease<'a>(
    change: &'a FileChange,
    lease: &'a Lease<'a>,
    keep_alive: &dyn Fn(),
) -> Result<Staged<'a>, Cause> {
    if let FileChange::Modify { file, before, after } = change
        && let Some(rewrite) = lease.rewrite(
            file,
            (before.bytes(), before.fingerprint()),
            after.bytes(),
            keep_alive,
        )?
    {
        return Ok(Staged::Rewrite(rewrite));
    }
    stage(change, || lease.temp_file(), keep_alive)
}

fn verify(root: &Root, change: &FileChange, committed: &mut Committed) -> Result<(), ChangeError> {
    let file = change.file();
    if let Some(before) = change.before() {
        let stat = root.ensure_unchanged(file, before.bytes().len(), before.fingerprint());
        let links = stat.map_err(|cause| ChangeError::new(file, cause))?.links;
        if links > 1 && matches!(change, FileChange::Modify { .. }) {
            committed.split_hard_links.push(RootPath::clone(file));
        }
    }
    match change.new_file() {
        Some(new) if root.exists(&new.path) => Err(ChangeError::new(new, WriteError::Exists)),
        _ => Ok(()),
    }
}

fn land(root: &Root, change: &FileChange, staged: Staged) -> Result<(), Cause> {
    match (staged, change) {
        (Staged::Rewrite(rewrite), _) => rewrite.finish(),
        (Staged::TempFile(temp_file), FileChange::Create { file, .. }) => temp_file.create(file),
        (Staged::TempFile(temp_file), _) => temp_file.replace(change.file()),
        (Staged::Nothing, FileChange::Move { from, to, .. }) => root.move_file(from, to),
        (Staged::Nothing, _) => Ok(root.delete(change.file())?),
    }
}
