//! Takes back a change that failed or was killed between its first rename and its last.
//!
//! What each path holds tells how far the change got. A path that someone has changed since is left alone.

use std::collections::BTreeSet;
use std::time::Instant;

use rootbound_wit::tools::{Cause, ChangedFile, PathError, WriteError};

use super::inverse::{Place, Standing, Step};
use super::journal::{Journal, lock_roots};
use super::locks::Locks;
use super::set::{ChangeError, ChangeSet, FileChange};
use super::stage::{make_temp_files, remove_probe, tree_path};
use super::write::{Progress, sync_folders, write};
use crate::fs::{TempFile, temp_name};
use crate::path::{RelPathBuf, RootId, RootPath};
use crate::pause::Host;
use crate::workspace::Workspace;

/// What became of changes that were cut off.
#[derive(Default)]
pub struct Recovered {
    /// These are as before the change.
    pub restored: Vec<RootPath>,
    /// These have changed since or may not be written, and so stay as they are.
    pub left: Vec<RootPath>,
    /// Temporary paths that hold something which was being deleted, and could not go back.
    pub set_aside: Vec<RootPath>,
    pub completed: Vec<Completed>,
}

/// A change that had landed whole, and may be missing from the history.
pub struct Completed {
    pub files: Vec<ChangedFile>,
    pub roots: BTreeSet<RootId>,
    pub inverse: Vec<u8>,
}

/// Waits for a change of several files that is under way, and clears up after one that was killed.
pub async fn recover(workspace: &Workspace, host: &Host) -> Result<Recovered, ChangeError> {
    let writable =
        || workspace.scopes().iter().map(|scope| &*scope.root).filter(|root| !root.is_read_only);
    let roots: BTreeSet<_> =
        writable().filter(|root| Journal::may_be_in(root)).map(|root| root.id).collect();
    let mut recovered = Recovered::default();
    if roots.is_empty() {
        return Ok(recovered);
    }
    let mut locks = match lock_roots(workspace, host, &roots).await {
        Ok(locks) => locks,
        // A file that only has the journal's name must not stop every write.
        Err(_) if writable().all(|root| matches!(Journal::read(root), Ok(None))) => {
            return Ok(recovered);
        }
        Err(error) => return Err(error),
    };
    for root in roots.iter().map(|id| workspace.root(*id)) {
        let journal = Journal::read(root)
            .map_err(|cause| ChangeError::new(&root.at(RelPathBuf::default()), cause))?;
        if let Some(journal) = journal {
            Recovery::new(&mut locks, &journal, &mut recovered).run(false).await?;
        }
        Journal::remove(root);
    }
    Ok(recovered)
}

/// Takes back whatever has landed of the caller's own change.
pub(super) async fn take_back(locks: &mut Locks<'_>, journal: &Journal) -> Result<(), ChangeError> {
    Recovery::new(locks, journal, &mut Recovered::default()).run(true).await
}

struct Recovery<'a, 'w> {
    locks: &'a mut Locks<'w>,
    journal: &'a Journal,
    outcome: &'a mut Recovered,
    /// Those in which the change has temporary files.
    folders: BTreeSet<RootPath>,
}

impl<'a, 'w> Recovery<'a, 'w> {
    fn new(locks: &'a mut Locks<'w>, journal: &'a Journal, outcome: &'a mut Recovered) -> Self {
        let places = journal.inverse.steps.iter().flat_map(Step::places);
        let paths = places.filter_map(|place| journal.inverse.path(locks.workspace, place).ok());
        Self { folders: paths.map(|path| path.folder()).collect(), locks, journal, outcome }
    }

    /// A change that has landed everywhere stays, unless it `has_failed`. The user may have finished it by hand.
    async fn run(mut self, has_failed: bool) -> Result<(), ChangeError> {
        let (workspace, Journal { tag, inverse, is_done }) = (self.locks.workspace, self.journal);
        for folder in &self.folders {
            self.locks
                .wait_for_lease(folder, Instant::now())
                .map_err(|cause| ChangeError::new(folder, cause))?;
        }
        if !is_done {
            let (changes, is_whole) = self.inspect().await?;
            if is_whole && !has_failed {
                let roots = self.folders.iter().map(|folder| folder.root).collect();
                let files = inverse.changed_files(workspace);
                self.outcome.completed.push(Completed { files, roots, inverse: inverse.encode() });
            } else {
                self.write_back(changes).await?;
                self.bring_back_deleted()?;
                sync_folders(self.locks, &self.folders).await;
            }
        }
        self.remove_temp_files(tag);
        self.locks.release_folders();
        for folder in inverse.new_folders(workspace).iter().rev() {
            _ = workspace.root(folder.root).remove_empty_folder(folder);
        }
        Ok(())
    }

    /// The changes that take back what has landed, but for deletions, and whether that is all of the change.
    ///
    /// A deletion is not whole until the history has its copy.
    async fn inspect(&mut self) -> Result<(Vec<FileChange>, bool), ChangeError> {
        let (workspace, inverse) = (self.locks.workspace, &self.journal.inverse);
        let mut changes = Vec::new();
        let mut has_both_names = false;
        for step in inverse.steps.iter().filter(|step| !matches!(step, Step::Restore { .. })) {
            self.locks.keep_alive();
            let Ok(path) = inverse.path(workspace, step.place()) else { continue };
            match inverse.standing(step, workspace, self.locks.host).await {
                Ok(Standing::Stands(change)) => {
                    has_both_names |=
                        matches!((step, &change), (Step::Move { .. }, FileChange::Delete { .. }));
                    changes.push(change);
                }
                Err(failure @ Cause::Io(_)) => return Err(ChangeError::new(&path, failure)),
                // A path that the rules hide is not named.
                Ok(Standing::Reverted) | Err(Cause::Path(PathError::Ignored(_))) => {}
                Ok(Standing::ChangedSince(_)) | Err(_) => self.outcome.left.push(path),
            }
        }
        let is_whole = changes.len() == inverse.steps.len() && !has_both_names;
        Ok((changes, is_whole))
    }

    /// A file that can no longer be written is left, so that it does not stop every later write.
    async fn write_back(&mut self, mut changes: Vec<FileChange>) -> Result<(), ChangeError> {
        let tag = format!("{}-back", self.journal.tag);
        while !changes.is_empty() {
            let (set, mut progress) = (ChangeSet::new(changes.clone())?, Progress::default());
            let Err(error) = self.write(&set, &tag, &mut progress).await else {
                self.outcome.restored.extend(set.files().map(|file| RootPath::clone(file)));
                break;
            };
            let is_refusal =
                matches!(error.cause, Cause::Write(refusal) if refusal != WriteError::Busy);
            let blamed =
                changes.iter().position(|change| change.files().any(|file| **file == *error.file));
            match blamed.filter(|_| is_refusal && !progress.has_begun) {
                Some(position) => _ = changes.remove(position),
                None => return Err(error),
            }
            self.outcome.left.push(*error.file);
        }
        Ok(())
    }

    async fn write(
        &mut self,
        set: &ChangeSet,
        tag: &str,
        progress: &mut Progress,
    ) -> Result<(), ChangeError> {
        // An earlier attempt may have been cut off too.
        self.remove_temp_files(tag);
        for file in set.changes().iter().filter_map(FileChange::new_file) {
            let root = self.locks.workspace.root(file.root);
            root.missing_folders(file).iter().for_each(|folder| _ = root.make_folder(folder));
        }
        let temp_files = make_temp_files(self.locks, set, tag).await?;
        write(self.locks, set, temp_files, tag, progress).await
    }

    fn bring_back_deleted(&mut self) -> Result<(), ChangeError> {
        let inverse = &self.journal.inverse;
        for (position, step) in inverse.steps.iter().enumerate() {
            if let Step::Restore { file, .. } = step
                && let Ok(path) = inverse.path(self.locks.workspace, file)
            {
                self.bring_back(position, file, &path)
                    .map_err(|cause| ChangeError::new(&path, cause))?;
            }
        }
        Ok(())
    }

    /// What was set aside may be the only copy, so it is kept even if it cannot go back.
    fn bring_back(&mut self, position: usize, place: &Place, path: &RootPath) -> Result<(), Cause> {
        let (workspace, Journal { tag, inverse, .. }) = (self.locks.workspace, self.journal);
        let (root, aside) = (workspace.root(path.root), tree_path(tag, position, path).path);
        let Ok(stat) = root.stat(&aside) else {
            remove_probe(root, &path.path, tag);
            return Ok(());
        };
        if root.identity(&path.path) == Ok(root.identity(&aside)?) {
            return Ok(());
        }
        let permit = inverse.permit(workspace, place, stat.kind).ok().flatten();
        let mut aside = TempFile::at(root, aside);
        match permit.filter(|_| !root.exists(&path.path)).map(|file| aside.publish(&file)) {
            Some(Ok(())) => self.outcome.restored.push(path.clone()),
            Some(Err(cause)) => {
                aside.keep();
                return Err(cause);
            }
            None => self
                .outcome
                .set_aside
                .push(aside.keep_as(&temp_name(&format!("kept-{tag}-{position}")))?),
        }
        Ok(())
    }

    fn remove_temp_files(&self, tag: &str) {
        for folder in &self.folders {
            let root = self.locks.workspace.root(folder.root);
            TempFile::remove_all_named(root, &folder.path, &temp_name(&format!("{tag}-")));
        }
    }
}
