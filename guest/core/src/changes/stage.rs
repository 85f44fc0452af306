//! Makes each change ready to land by one rename, without changing what any path holds.

use rootbound_wit::tools::Cause;

use super::locks::{Locks, Wanted};
use super::outline::Outline;
use super::services::{self, ModeChange, PRIVATE_FILE, PRIVATE_FOLDER};
use super::set::{ChangeError, ChangeSet, FileChange};
use super::tree::{Node, Tree};
use crate::fs::{File, Kind, Rewrite, Root, TempFile, Writable, temp_name};
use crate::path::{RelPath, RootPath};

/// What is ready for one change.
pub enum Staged<'a> {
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

pub struct Stager<'a> {
    pub locks: &'a Locks<'a>,
    pub tag: &'a str,
    /// Whether the caller syncs all files at once.
    pub syncs_together: bool,
    /// To be set once every file is filled, since a mode may forbid writing.
    pub modes: Vec<(RootPath, u32)>,
}

impl<'a> Stager<'a> {
    pub async fn stage(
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
                    && let Some(rewrite) = lease.rewrite(file, old, &|| locks.keep_alive())?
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
                locks.wait_for_writers_in(outline)?;
                self.check_removable(outline).map(|()| Staged::Nothing)
            }
            FileChange::Move { outline, .. } => {
                locks.wait_for_writers_in(outline).map(|()| Staged::Nothing)
            }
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

/// Removes the file with which a dead writer was trying out one of the folders of a tree.
pub fn remove_probe(root: &Root, top: &RelPath, tag: &str) {
    let name = temp_name(&format!("{tag}-probe"));
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        for (entry, kind) in root.list(&folder).unwrap_or_default().entries {
            if entry == name {
                drop(TempFile::at(root, folder.join(&name)));
            } else if kind == Kind::Folder {
                folders.push(folder.join(&entry));
            }
        }
    }
}
