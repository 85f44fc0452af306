//! Files and folders that a write makes for its own use. Each lies beside its target, so one rename puts it in place.

use rootbound_wit::tools::{Cause, WriteError};

use super::backend::OpenMode;
use super::error::FsError;
use super::file::File;
use super::permit::Writable;
use super::root::Root;
use super::stat::Kind;
use crate::path::{RelPath, RelPathBuf, RootPath};

/// Starts the name of every file that a write makes for its own use.
pub(super) const PREFIX: &str = ".rootbound-write-";

pub fn is_temporary(name: &str) -> bool {
    name.get(..PREFIX.len()).is_some_and(|start| start.eq_ignore_ascii_case(PREFIX))
}

pub fn temp_name(ending: &str) -> String {
    format!("{PREFIX}{ending}")
}

/// The file that the host makes when it locks a folder. The name never changes, so a dead process's is found without a
/// listing, whichever version it ran.
pub fn temp_path(folder: &RelPath) -> RelPathBuf {
    folder.join(&temp_name("draft"))
}

/// A file, a link, or a folder with all that it holds. Dropping it removes it.
///
/// A method that takes a path `below` acts on that path in the folder, or for the empty path on the entry itself.
pub struct TempFile<'a> {
    root: &'a Root,
    path: RelPathBuf,
    is_kept: bool,
}

impl<'a> TempFile<'a> {
    /// Takes over a name, whether anything is there yet or not.
    pub fn at(root: &'a Root, path: RelPathBuf) -> Self {
        assert!(is_temporary(path.name()));
        Self { root, path, is_kept: false }
    }

    /// Removes every entry of a folder whose name starts so.
    pub fn remove_all_named(root: &Root, folder: &RelPath, start: &str) {
        for (name, _) in root.list(folder).unwrap_or_default().entries {
            if name.starts_with(start) {
                drop(TempFile::at(root, folder.join(&name)));
            }
        }
    }

    /// Leaves it where it is.
    pub fn keep(mut self) {
        self.is_kept = true;
    }

    pub fn path(&self, below: &RelPath) -> RootPath {
        self.root.at(self.path.extended(below))
    }

    pub fn create_file(&self, below: &RelPath) -> Result<File, FsError> {
        self.root.open_as(&self.path.extended(below), OpenMode::Create)
    }

    pub fn create_folder(&self, below: &RelPath) -> Result<(), FsError> {
        self.root.dir.create_folder(self.path.extended(below).as_str())
    }

    pub fn create_link(&self, below: &RelPath, target: &str) -> Result<(), FsError> {
        self.root.dir.create_symlink(target, self.path.extended(below).as_str())
    }

    pub fn open_to_write(&self, below: &RelPath) -> Result<File, FsError> {
        self.root.open_as(&self.path.extended(below), OpenMode::Write)
    }

    /// Opens one that another write has made.
    pub fn open_to_read(root: &Root, path: &RelPath) -> Result<File, FsError> {
        assert!(is_temporary(path.name()));
        root.open_as(path, OpenMode::Read)
    }

    /// Tells writers in other hosts that its owner is alive.
    pub fn touch(&self) {
        _ = self.open_to_write(RelPath::ROOT).and_then(|file| file.0.touch());
    }

    /// Gives an entry this name, which takes it out of sight. It is not removed on drop.
    pub fn set_aside(&mut self, entry: &Writable) -> Result<(), FsError> {
        self.is_kept = true;
        self.root.rename(self.root.own(entry), &self.path)
    }

    /// Leaves it under another temporary name in its folder, and returns its path.
    pub fn keep_as(mut self, name: &str) -> Result<RootPath, FsError> {
        assert!(is_temporary(name));
        self.is_kept = true;
        let path = self.path.parent().join(name);
        self.root.rename(&self.path, &path)?;
        Ok(self.root.at(path))
    }

    pub fn replace(mut self, target: &Writable) -> Result<(), Cause> {
        self.root.rename(&self.path, self.root.own(target))?;
        self.is_kept = true;
        Ok(())
    }

    /// Fails if the target exists.
    pub fn publish(&mut self, target: &Writable) -> Result<(), Cause> {
        let (root, target) = (self.root, self.root.own(target));
        let has_old_name = if root.stat(&self.path)?.kind == Kind::Folder {
            root.rename(&self.path, target).map(|()| false)
        } else {
            root.link_or_rename(&self.path, root, target)
        };
        match has_old_name {
            Ok(has_old_name) => self.is_kept = !has_old_name,
            Err(FsError::Exists) => return Err(WriteError::Exists.into()),
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }
}

impl Drop for TempFile<'_> {
    fn drop(&mut self) {
        if !self.is_kept && self.root.remove(&self.path).is_err_and(|error| !error.is_absent()) {
            remove_folder(self.root, &self.path);
        }
    }
}

fn remove_folder(root: &Root, top: &RelPath) {
    let mut folders = vec![top.to_owned()];
    let mut emptied = 0;
    while let Some(folder) = folders.get(emptied).cloned() {
        for (name, kind) in root.list(&folder).unwrap_or_default().entries {
            if kind == Kind::Folder {
                folders.push(folder.join(&name));
            } else {
                _ = root.remove(&folder.join(&name));
            }
        }
        emptied += 1;
    }
    for folder in folders.iter().rev() {
        _ = root.dir.remove_empty_folder(folder.as_str());
    }
}
