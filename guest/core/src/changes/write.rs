//! Writes a set of changes whose folders are locked: stage every file, verify every file, then rename them all.
//!
//! At every instant a path holds all of its old bytes or all of its new ones.

use std::collections::BTreeSet;

use rootbound_wit::tools::{Cause, WriteError};

use super::locks::{Locks, Wanted};
use super::outline::Outline;
use super::services::{self, ModeChange, PRIVATE_FILE, PRIVATE_FOLDER};
use super::set::{ChangeError, ChangeSet, FileChange};
use super::tree::{Node, Tree};
use crate::fs::{File, Kind, Rewrite, TempFile, Writable, temp_name};
use crate::path::{RelPath, RootPath};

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

/// What is ready for one change.
enum Staged<'a> {
    TempFile(TempFile<'a>),
    Rewrite(Rewrite<'a>),
    /// A move or a deletion needs no new bytes.
    Nothing,
}

/// Where the change at a position of a set builds a tree, or sets one aside. `tag` makes a write's names its own.
pub fn tree_path(tag: &str, position: usize, file: &RootPath) -> RootPath {
    sibling(file, &format!("{tag}-{position}-tree"))
}

fn sibling(file: &RootPath, ending: &str) -> RootPath {
    RootPath { root: file.root, path: file.path.parent().join(&temp_name(ending)) }
}

/// A temporary file for each change, if the host makes them. Making one also shows that its folder can be written.
pub async fn make_temp_files<'a>(
    locks: &mut Locks<'a>,
    set: &ChangeSet,
    tag: &str,
) -> Result<Vec<TempFile<'a>>, ChangeError> {
    let mut wanted = Vec::new();
    for (position, change) in set.changes().iter().enumerate() {
        let path = sibling(change.file(), &format!("{tag}-{position}"));
        wanted.push(Wanted { path, for_file: change.file(), replaces: change.replaced_name() });
    }
    for to in set.changes().iter().filter_map(|change| change.files().nth(1)) {
        wanted.push(Wanted {
            path: sibling(to, &format!("{tag}-{}", wanted.len())),
            for_file: to,
            replaces: None,
        });
    }
    let mut temp_files = locks.make_temp_files(&wanted).await?;
    temp_files.truncate(set.changes().len());
    Ok(temp_files)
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

struct Stager<'a> {
    locks: &'a Locks<'a>,
    tag: &'a str,
    syncs_together: bool,
    /// To be set once every file is filled, since a mode may forbid writing.
    modes: Vec<(RootPath, u32)>,
}

impl<'a> Stager<'a> {
    async fn stage(
        &mut self,
        position: usize,
        change: &'a FileChange,
        temp_file: Option<TempFile<'a>>,
    ) -> Result<Staged<'a>, Cause> {
        let locks = self.locks;
        locks.keep_alive();
        let file = change.file();
        let lease = locks.lease(&file.folder());
        let temp_file = || temp_file.map_or_else(|| lease.ok_or(Cause::Cancelled)?.temp_file(), Ok);
        match change {
            FileChange::Create { after, executable, .. } => {
                let temp_file = temp_file()?;
                self.fill(&temp_file.open_to_write(RelPath::ROOT)?, after.bytes())?;
                let path = temp_file.path(RelPath::ROOT);
                if *executable
                    && let Some(mode) = ModeChange::to_executable(locks.host, &path, true).await
                {
                    self.modes.push((path, mode.after));
                }
                Ok(Staged::TempFile(temp_file))
            }
            FileChange::Modify { before, after, mode, .. } => {
                let old = (before.bytes(), before.fingerprint());
                if let Some(lease) = lease
                    && let Some(rewrite) =
                        lease.rewrite(file, old, after.bytes(), &|| locks.keep_alive())?
                {
                    self.modes.extend(mode.map(|mode| (rewrite.path(), mode.after)));
                    return Ok(Staged::Rewrite(rewrite));
                }
                let temp_file = temp_file()?;
                self.fill(&temp_file.open_to_write(RelPath::ROOT)?, after.bytes())?;
                self.modes.extend(mode.map(|mode| (temp_file.path(RelPath::ROOT), mode.after)));
                Ok(Staged::TempFile(temp_file))
            }
            FileChange::Restore { copy, .. } => {
                let top = TempFile::at(
                    locks.workspace.root(file.root),
                    tree_path(self.tag, position, file).path,
                );
                self.build(&top, copy).await?;
                Ok(Staged::TempFile(top))
            }
            FileChange::Delete { outline, .. } => {
                self.check_removable(outline).map(|()| Staged::Nothing)
            }
            FileChange::Move { .. } => Ok(Staged::Nothing),
        }
    }

    fn fill(&self, file: &File, bytes: &[u8]) -> Result<(), Cause> {
        file.write_all(0, bytes, &|| self.locks.keep_alive())?;
        if !self.syncs_together {
            file.sync()?;
        }
        Ok(())
    }

    async fn build(&mut self, top: &TempFile<'_>, copy: &Tree) -> Result<(), Cause> {
        for entry in &copy.0 {
            self.locks.keep_alive();
            let file = match &entry.node {
                Node::Folder => top.create_folder(&entry.path).map(|()| None)?,
                Node::Link(target) => top.create_link(&entry.path, target).map(|()| None)?,
                Node::File(bytes) => Some((top.create_file(&entry.path)?, bytes)),
            };
            // Until the modes are back, nobody else may look inside.
            if entry.path.is_root() && entry.mode.is_some() {
                let private = if file.is_some() { PRIVATE_FILE } else { PRIVATE_FOLDER };
                services::set_modes(self.locks.host, &[(top.path(RelPath::ROOT), private)]).await?;
            }
            if let Some((file, bytes)) = file {
                self.fill(&file, bytes)?;
            }
        }
        for entry in copy.0.iter().rev() {
            let path = top.path(&entry.path);
            if entry.node.kind() == Kind::Folder && !self.syncs_together {
                _ = self.locks.workspace.root(path.root).sync_folder(&path.path);
            }
            self.modes.extend(entry.mode.map(|mode| (path, mode)));
        }
        Ok(())
    }

    /// A folder that cannot be written cannot be emptied, and by then it would be too late to refuse.
    fn check_removable(&self, outline: &Outline) -> Result<(), Cause> {
        let mut last: Option<&Writable> = None;
        for (entry, _) in &outline.entries[1..] {
            if last.replace(entry).is_some_and(|last| last.path.parent() == entry.path.parent()) {
                continue;
            }
            self.locks.keep_alive();
            let root = self.locks.workspace.root(entry.root);
            let probe = TempFile::at(root, sibling(entry, &format!("{}-probe", self.tag)).path);
            if probe.create_file(RelPath::ROOT).is_err_and(|error| error.is_refusal()) {
                let folder = self.locks.workspace.shown(&entry.folder());
                return Err(Cause::Io(format!("the folder {folder} is read-only")));
            }
        }
        Ok(())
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
