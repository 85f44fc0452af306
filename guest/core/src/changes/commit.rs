//! Makes every change of a set, or none.
//!
//! One file that is created or modified needs one rename, and so only its folder's lock. Anything else has a journal.

use std::collections::BTreeSet;

use rootbound_wit::tools::{Cause, WriteError};

use super::inverse::Inverse;
use super::journal::{Journal, lock_roots};
use super::locks::{Locks, Wanted};
use super::recover::{recover, take_back};
use super::set::{ChangeError, ChangeSet, FileChange};
use super::stage::{make_temp_files, tree_path};
use super::write::{Progress, sync_folders, write};
use crate::fs::{TempFile, Writable};
use crate::path::{RootId, RootPath};
use crate::pause::Host;
use crate::workspace::Workspace;

/// How often a write waits for another process's change of several files.
const ATTEMPTS: usize = 100;

/// A change that has landed. Dropping it frees the locks and removes what was deleted, so the history comes first.
pub struct Committed<'a> {
    pub inverse: Inverse<'a>,
    /// Modified files that had other hard links, which keep the old bytes.
    pub split_hard_links: Vec<RootPath>,
    landed: Landed<'a>,
}

struct Landed<'a> {
    locks: Locks<'a>,
    set: &'a ChangeSet,
    journal: Option<Journal>,
}

/// Is asked after the wait for the locks. Its error ends the write.
type IsAllowed<'a> = &'a dyn Fn() -> Result<(), ChangeError>;

/// The set must not be empty.
pub async fn commit<'a>(
    workspace: &'a Workspace,
    host: &'a Host,
    set: &'a ChangeSet,
    is_allowed: IsAllowed<'_>,
) -> Result<Committed<'a>, ChangeError> {
    let mut new_folders = Vec::new();
    for file in set.changes().iter().filter_map(FileChange::new_file) {
        new_folders.extend(workspace.root(file.root).missing_folders(file));
    }
    new_folders.sort_by(|a, b| RootPath::cmp(a, b));
    new_folders.dedup();
    let inverse = Inverse::of(workspace, set, &new_folders);
    let mut write = Commit { workspace, host, set, new_folders, progress: Progress::default() };
    let landed = match set.changes() {
        [only @ (FileChange::Create { .. } | FileChange::Modify { .. })] => {
            write.one_file(only, is_allowed).await
        }
        _ => write.with_journal(&inverse, is_allowed).await,
    };
    let landed = landed.inspect_err(|_| remove_empty_folders(workspace, &write.new_folders))?;
    let mut folders = set.folders();
    folders.extend(write.new_folders.iter().map(|folder| folder.folder()));
    sync_folders(&landed.locks, &folders).await;
    Ok(Committed { inverse, split_hard_links: write.progress.split_hard_links, landed })
}

struct Commit<'a> {
    workspace: &'a Workspace,
    host: &'a Host,
    set: &'a ChangeSet,
    /// From the top down.
    new_folders: Vec<Writable>,
    progress: Progress,
}

impl<'a> Commit<'a> {
    async fn one_file(
        &mut self,
        change: &FileChange,
        is_allowed: IsAllowed<'_>,
    ) -> Result<Landed<'a>, ChangeError> {
        let marker = [Wanted::marker(change.file(), change.replaced_name())];
        let lock = async || {
            self.make_folders()?;
            Locks::take(self.workspace, self.host, &marker).await
        };
        let mut locks = self.lock_without_journal(lock).await?;
        is_allowed()?;
        let temp_file = Vec::from_iter(locks.take_marker());
        write(&locks, self.set, temp_file, "", &mut self.progress).await?;
        Ok(Landed { locks, set: self.set, journal: None })
    }

    async fn with_journal(
        &mut self,
        inverse: &Inverse<'_>,
        is_allowed: IsAllowed<'_>,
    ) -> Result<Landed<'a>, ChangeError> {
        let roots = roots(self.set);
        let mut locks = self
            .lock_without_journal(async || lock_roots(self.workspace, self.host, &roots).await)
            .await?;
        let journal = Journal::write(&locks, &roots, inverse).await?;
        let outcome = async {
            self.make_folders()?;
            let temp_files = make_temp_files(&mut locks, self.set, &journal.tag).await?;
            is_allowed()?;
            write(&locks, self.set, temp_files, &journal.tag, &mut self.progress).await
        };
        match outcome.await {
            Ok(()) => Ok(Landed { locks, set: self.set, journal: Some(journal) }),
            Err(error) => {
                let landed = self.progress.has_begun.then_some(&journal);
                Err(abandon(&mut locks, self.set, landed, error).await)
            }
        }
    }

    /// Takes locks at a time when no other change has a journal in the set's roots.
    async fn lock_without_journal(
        &self,
        lock: impl AsyncFn() -> Result<Locks<'a>, ChangeError>,
    ) -> Result<Locks<'a>, ChangeError> {
        let is_free = |root: &RootId| matches!(Journal::read(self.workspace.root(*root)), Ok(None));
        for _ in 0..ATTEMPTS {
            let locks = lock().await?;
            if roots(self.set).iter().all(is_free) {
                return Ok(locks);
            }
            drop(locks);
            recover(self.workspace, self.host).await?;
        }
        Err(ChangeError::new(self.set.changes()[0].file(), WriteError::Busy))
    }

    fn make_folders(&self) -> Result<(), ChangeError> {
        for folder in &self.new_folders {
            self.workspace
                .root(folder.root)
                .make_folder(folder)
                .map_err(|error| ChangeError::new(folder, error))?;
        }
        Ok(())
    }
}

impl Committed<'_> {
    /// Takes the change back before anyone is told of it, and returns the error for that. It must hold a deletion.
    pub async fn revoke(mut self, reason: ChangeError) -> ChangeError {
        let journal = self.landed.journal.take();
        abandon(&mut self.landed.locks, self.landed.set, journal.as_ref(), reason).await
    }
}

impl Drop for Landed<'_> {
    fn drop(&mut self) {
        let workspace = self.locks.workspace;
        self.locks.release_folders();
        if let Some(Journal { tag, .. }) = &self.journal {
            roots(self.set).iter().for_each(|root| Journal::mark_done(workspace.root(*root)));
            for (position, change) in self.set.changes().iter().enumerate() {
                if let FileChange::Delete { file, .. } = change {
                    drop(TempFile::at(
                        workspace.root(file.root),
                        tree_path(tag, position, file).path,
                    ));
                }
            }
            roots(self.set).iter().for_each(|root| Journal::remove(workspace.root(*root)));
        }
        remove_empty_folders(workspace, &self.set.spare_folders);
    }
}

/// Ends a change that has a journal. `landed` is that journal, if any path may have changed.
async fn abandon(
    locks: &mut Locks<'_>,
    set: &ChangeSet,
    landed: Option<&Journal>,
    reason: ChangeError,
) -> ChangeError {
    if let Some(journal) = landed
        && take_back(locks, journal).await.is_err()
    {
        let sentence = "The change failed halfway, and could not be taken back. The next write tries again. Tell the user.";
        return ChangeError::new(&reason.file, Cause::Other(sentence.to_owned()));
    }
    roots(set).iter().for_each(|root| Journal::remove(locks.workspace.root(*root)));
    reason
}

fn roots(set: &ChangeSet) -> BTreeSet<RootId> {
    set.files().map(|file| file.root).collect()
}

/// Another writer may have filled one meanwhile, which then stays.
fn remove_empty_folders(workspace: &Workspace, folders: &[Writable]) {
    for folder in folders.iter().rev() {
        _ = workspace.root(folder.root).remove_empty_folder(folder);
    }
}
