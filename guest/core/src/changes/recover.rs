//! Takes back a change that failed or was killed between its first rename and its last.
//!
//! What each path holds tells how far the change got. A path that someone has changed since is left alone.

use std::collections::BTreeSet;
use std::time::Instant;

use rootbound_wit::tools::{Cause, UndoError};

use super::inverse::{Standing, Step};
use super::journal::{Journal, lock_roots};
use super::locks::Locks;
use super::set::{ChangeError, ChangeSet, FileChange};
use super::stage::{make_temp_files, remove_probe, tree_path};
use super::write::{Progress, sync_folders, write};
use crate::fs::{TempFile, Writable, temp_name};
use crate::path::{RelPathBuf, RootPath};
use crate::pause::Host;
use crate::workspace::Workspace;

/// Waits for a change of several files that is under way, and clears up after one that was killed.
///
/// Returns the paths that it has put back.
pub async fn recover(workspace: &Workspace, host: &Host) -> Result<Vec<RootPath>, ChangeError> {
    let writable =
        || workspace.scopes().iter().map(|scope| &*scope.root).filter(|root| !root.is_read_only);
    let roots: BTreeSet<_> =
        writable().filter(|root| Journal::may_be_in(root)).map(|root| root.id).collect();
    if roots.is_empty() {
        return Ok(Vec::new());
    }
    let mut locks = match lock_roots(workspace, host, &roots).await {
        Ok(locks) => locks,
        // A file that only has the journal's name must not stop every write.
        Err(_) if writable().all(|root| matches!(Journal::read(root), Ok(None))) => {
            return Ok(Vec::new());
        }
        Err(error) => return Err(error),
    };
    let mut restored = Vec::new();
    for root in roots.iter().map(|id| workspace.root(*id)) {
        let journal = Journal::read(root)
            .map_err(|cause| ChangeError::new(&root.at(RelPathBuf::default()), cause))?;
        if let Some(journal) = journal {
            restored.extend(take_back(&mut locks, &journal, false).await?);
        }
        Journal::remove(root);
    }
    Ok(restored)
}

/// Leaves a change that has landed everywhere as it is, unless it `has_failed`. Returns the paths that it has put back.
pub(super) async fn take_back(
    locks: &mut Locks<'_>,
    journal: &Journal,
    has_failed: bool,
) -> Result<Vec<RootPath>, ChangeError> {
    let (workspace, Journal { tag, inverse }) = (locks.workspace, journal);
    let places = inverse.steps.iter().flat_map(Step::places);
    let folders: BTreeSet<_> =
        places.filter_map(|place| Some(inverse.path(workspace, place).ok()?.folder())).collect();
    for folder in &folders {
        locks
            .wait_for_lease(folder, Instant::now())
            .map_err(|cause| ChangeError::new(folder, cause))?;
    }
    let found = inspect(locks, journal).await?;
    let mut restored = Vec::new();
    if has_failed || found.is_unfinished {
        let set = ChangeSet::new(found.changes)?;
        if !set.changes().is_empty() {
            let tag = format!("{tag}-back");
            // An earlier attempt may have been cut off too.
            remove_temp_files(workspace, &folders, &tag);
            for file in set.changes().iter().filter_map(FileChange::new_file) {
                let root = workspace.root(file.root);
                root.missing_folders(file).iter().for_each(|folder| _ = root.make_folder(folder));
            }
            let temp_files = make_temp_files(locks, &set, &tag).await?;
            write(locks, &set, temp_files, &tag, &mut Progress::default()).await?;
            restored.extend(set.files().map(|file| RootPath::clone(file)));
        }
        for (aside, file) in found.set_aside {
            let mut aside = TempFile::at(workspace.root(aside.root), aside.path);
            if let Err(cause) = aside.publish(&file) {
                aside.keep();
                return Err(ChangeError::new(&file, cause));
            }
            restored.push(RootPath::clone(&file));
        }
        sync_folders(locks, &folders).await;
    }
    remove_temp_files(workspace, &folders, tag);
    locks.release_folders();
    for folder in inverse.new_folders(workspace).iter().rev() {
        _ = workspace.root(folder.root).remove_empty_folder(folder);
    }
    Ok(restored)
}

#[derive(Default)]
struct Found {
    /// These take back what has landed.
    changes: Vec<FileChange>,
    /// What was deleted is at the first path, and goes back to the second.
    set_aside: Vec<(RootPath, Writable)>,
    /// Whether some part has not landed, or may not have.
    is_unfinished: bool,
}

async fn inspect(
    locks: &Locks<'_>,
    Journal { tag, inverse }: &Journal,
) -> Result<Found, ChangeError> {
    let workspace = locks.workspace;
    let mut found = Found::default();
    for (position, step) in inverse.steps.iter().enumerate() {
        locks.keep_alive();
        let path = match inverse.path(workspace, step.place()) {
            Ok(path) => path,
            Err(cause) => {
                found.is_unfinished |= matches!(cause, Cause::Undo(UndoError::OtherRoot(_)));
                continue;
            }
        };
        let root = workspace.root(path.root);
        if let Step::Restore { file, .. } = step {
            let aside = tree_path(tag, position, &path);
            if root.exists(&path.path) {
                remove_probe(root, &path.path, tag);
                found.is_unfinished = true;
            } else if let Ok(stat) = root.stat(&aside.path)
                && let Ok(Some(file)) = inverse.permit(workspace, file, stat.kind)
            {
                // It is set aside until the history has its copy.
                found.is_unfinished = true;
                found.set_aside.push((aside, file));
            }
            continue;
        }
        match inverse.standing(step, workspace, locks.host).await {
            Ok(Standing::Stands(change)) => {
                found.is_unfinished |=
                    matches!((step, &change), (Step::Move { .. }, FileChange::Delete { .. }));
                found.changes.push(change);
            }
            Ok(Standing::Reverted) => found.is_unfinished = true,
            Err(failure @ Cause::Io(_)) => return Err(ChangeError::new(&path, failure)),
            Ok(Standing::ChangedSince(_)) | Err(_) => {}
        }
    }
    Ok(found)
}

fn remove_temp_files(workspace: &Workspace, folders: &BTreeSet<RootPath>, tag: &str) {
    for folder in folders {
        TempFile::remove_all_named(
            workspace.root(folder.root),
            &folder.path,
            &temp_name(&format!("{tag}-")),
        );
    }
}
