//! Writes a set of changes whose folders are locked: stage every file, verify every file, then rename them all.
//!
//! At every instant a path holds all of its old bytes or all of its new ones.

use std::collections::BTreeSet;

use rootbound_wit::tools::{Cause, WriteError};

use super::locks::Locks;
use super::outline::Outline;
use super::services;
use super::set::{ChangeError, ChangeSet, FileChange};
use super::stage::{Staged, Stager, tree_path};
use super::tree::Tree;
use crate::fs::TempFile;
use crate::path::RootPath;

/// More files than this are synced together, if the host can.
const FEW_FILES: usize = 32;

/// What a write has done so far.
#[derive(Default)]
pub struct Progress {
    /// Whether any path may have changed.
    pub has_begun: bool,
    /// Modified files that had other hard links, which keep the old bytes.
    pub split_hard_links: Vec<RootPath>,
}

/// `temp_files` has one for each change, or under leases none. What is deleted is only set aside, at its [`tree_path`].
pub async fn write(
    locks: &Locks<'_>,
    set: &ChangeSet,
    temp_files: Vec<TempFile<'_>>,
    tag: &str,
    progress: &mut Progress,
) -> Result<(), ChangeError> {
    let (changes, host) = (set.changes(), locks.host);
    let Some(first) = changes.first() else { return Ok(()) };
    let failed = |change: &FileChange, cause: Cause| ChangeError::new(change.file(), cause);
    let files = |change: &FileChange| {
        if let FileChange::Restore { copy, .. } = change { copy.0.len() } else { 1 }
    };
    let syncs_together = host.services.sync && changes.iter().map(files).sum::<usize>() > FEW_FILES;
    let mut stager = Stager { locks, tag, syncs_together, modes: Vec::new() };
    let mut temp_files = temp_files.into_iter();
    let mut staged = Vec::new();
    for (position, change) in changes.iter().enumerate() {
        staged.push(
            stager
                .stage(position, change, temp_files.next())
                .await
                .map_err(|cause| failed(change, cause))?,
        );
    }
    // A disk most likely fills up with the copies, and until here no original has to be rewritten to take that back.
    for (change, ready) in changes.iter().zip(&staged) {
        if let (FileChange::Modify { after, .. }, Staged::Rewrite(rewrite)) = (change, ready)
            && let Err(cause) = rewrite.fill(after.bytes(), &|| locks.keep_alive())
        {
            // The last one may hold room that those before it need.
            staged.into_iter().rev().for_each(drop);
            return Err(failed(change, cause));
        }
    }
    services::set_modes(host, &stager.modes).await.map_err(|cause| failed(first, cause))?;
    if syncs_together {
        services::sync(host, &set.folders()).await.map_err(|cause| failed(first, cause))?;
    }

    // The checks come after the slow syncs, to leave another program the least time to slip in.
    for change in changes {
        locks.keep_alive();
        verify(locks, change, progress)?;
    }

    progress.has_begun = true;
    for (position, (change, ready)) in changes.iter().zip(staged).enumerate() {
        locks.keep_alive();
        let root = locks.workspace.root(change.file().root);
        let landed = match (ready, change) {
            (Staged::Rewrite(rewrite), _) => rewrite.finish(),
            (Staged::TempFile(temp_file), FileChange::Modify { file, .. }) => {
                temp_file.replace(file)
            }
            (Staged::TempFile(mut temp_file), _) => temp_file.publish(change.file()),
            (Staged::Nothing, FileChange::Move { from, to, .. }) => {
                root.move_entry(from, locks.workspace.root(to.root), to)
            }
            (Staged::Nothing, _) => {
                let mut aside = TempFile::at(root, tree_path(tag, position, change.file()).path);
                aside.set_aside(change.file()).map_err(Cause::from)
            }
        };
        landed.map_err(|cause| failed(change, cause))?;
    }
    Ok(())
}

/// Errors are dropped, since not every file system syncs folders.
pub async fn sync_folders(locks: &Locks<'_>, folders: &BTreeSet<RootPath>) {
    if locks.host.services.sync && folders.len() > FEW_FILES {
        _ = services::sync(locks.host, folders).await;
        return;
    }
    for folder in folders {
        locks.keep_alive();
        _ = locks.workspace.root(folder.root).sync_folder(&folder.path);
    }
}

fn verify(locks: &Locks, change: &FileChange, progress: &mut Progress) -> Result<(), ChangeError> {
    let file = change.file();
    let scope = locks.workspace.scope(file.root);
    let is_same = match change {
        FileChange::Modify { before, .. } => {
            let stat =
                scope.root.ensure_unchanged(file, before.bytes().len(), before.fingerprint());
            if stat.map_err(|cause| ChangeError::new(file, cause))?.links > 1 {
                progress.split_hard_links.push(RootPath::clone(file));
            }
            true
        }
        FileChange::Delete { copy: Some(copy), .. } => {
            Outline::read(scope, file).is_ok_and(|now| {
                !now.has_odd_names
                    && Tree::read(&scope.root, &now).is_ok_and(|now| now.digest() == copy.digest())
            })
        }
        FileChange::Delete { outline, .. } | FileChange::Move { outline, .. } => {
            Outline::read(scope, file).is_ok_and(|now| now.digest() == outline.digest())
        }
        FileChange::Create { .. } | FileChange::Restore { .. } => true,
    };
    if !is_same {
        return Err(ChangeError::new(file, WriteError::Changed));
    }
    let Some(new) = change.new_file() else { return Ok(()) };
    let there = locks.workspace.root(new.root);
    match change {
        _ if !there.exists(&new.path) => Ok(()),
        FileChange::Move { from, to, .. } if there.is_respelling(from, to) => Ok(()),
        FileChange::Move { .. } => Err(ChangeError::new(new, WriteError::DestinationTaken)),
        _ => Err(ChangeError::new(new, WriteError::Exists)),
    }
}
