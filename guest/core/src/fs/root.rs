//! A granted directory. The sandbox confines every call here to it.

use std::cell::OnceCell;

use rootbound_wit::tools::{Cause, WriteError};

use super::backend::{Dir, Grant, OpenMode};
use super::error::FsError;
use super::file::File;
use super::permit::{Readable, Writable};
use super::stat::{Kind, Names, Stat};
use crate::path::{RelPath, RelPathBuf, RootId, RootPath};

/// Its methods follow no link at the end of a path.
pub struct Root {
    pub id: RootId,
    pub(super) dir: Dir,
    /// Its absolute paths outside the sandbox, without a final slash. Results show the first.
    names: Vec<String>,
    /// Whether paths follow the rules of Windows.
    pub windows: bool,
    pub is_read_only: bool,
    ignores_case: OnceCell<bool>,
}

/// Keeps the folder of one file open for the next.
#[derive(Default)]
pub struct OpenFolder(Option<(RelPathBuf, Dir)>);

impl Root {
    /// `aliases` are other absolute spellings of the grant's name.
    pub fn new(id: RootId, grant: Grant, aliases: &[String], windows: bool) -> Self {
        let names = [&grant.name]
            .into_iter()
            .chain(aliases)
            .map(|name| name.trim_end_matches('/').to_owned());
        Self {
            id,
            names: names.collect(),
            dir: grant.dir,
            windows,
            is_read_only: false,
            ignores_case: OnceCell::new(),
        }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// A path from this root, as a result gives it, with the root's name in front.
    pub fn absolute(&self, path: &str) -> String {
        match self.names[0].as_str() {
            root if path.is_empty() && !root.is_empty() => root.to_owned(),
            root => format!("{root}/{path}"),
        }
    }

    /// A path from this root as a result gives it: relative in the first root, and absolute in any other.
    pub fn shown(&self, path: &str) -> String {
        if self.id == RootId::FIRST { path.to_owned() } else { self.absolute(path) }
    }

    /// Where another root is, if it lies inside this one.
    pub fn path_of<'a>(&self, other: &'a Self) -> Option<&'a RelPath> {
        RelPath::parse(self.below_name(&other.names[0])?).filter(|path| !path.is_root())
    }

    pub fn at(&self, path: RelPathBuf) -> RootPath {
        RootPath { root: self.id, path }
    }

    /// Whether names that differ in case are the same file here, as on macOS and Windows.
    pub(crate) fn ignores_case(&self) -> bool {
        *self.ignores_case.get_or_init(|| {
            let entries = self.list(RelPath::ROOT).unwrap_or_default().entries;
            let has_letter = |name: &String| name.contains(|c: char| c.is_ascii_alphabetic());
            let Some((name, _)) = entries.iter().find(|(name, _)| has_letter(name)) else {
                return false;
            };
            let is_listed = |other: &String| entries.iter().any(|(name, _)| name == other);
            [name.to_ascii_lowercase(), name.to_ascii_uppercase()]
                .iter()
                .any(|other| !is_listed(other) && self.exists(&RelPath::ROOT.join(other)))
        })
    }

    pub(crate) fn stat(&self, path: &RelPath) -> Result<Stat, FsError> {
        self.dir.stat(dotted(path))
    }

    pub(crate) fn exists(&self, path: &RelPath) -> bool {
        self.stat(path).is_ok()
    }

    pub(crate) fn is_file(&self, path: &RelPath) -> bool {
        self.stat(path).is_ok_and(|stat| stat.kind == Kind::File)
    }

    pub(crate) fn list(&self, folder: &RelPath) -> Result<Names, FsError> {
        self.dir.open_folder(dotted(folder))?.list()
    }

    /// The caller must know it to be a regular file, since opening a pipe may block.
    pub fn open(&self, file: &Readable) -> Result<File, FsError> {
        self.open_as(self.own(file), OpenMode::Read)
    }

    /// As [`Self::open`], but quicker for many files of one folder.
    pub(crate) fn open_sibling(
        &self,
        file: &Readable,
        last: &mut OpenFolder,
    ) -> Result<File, FsError> {
        let path = self.own(file);
        let folder = match last.0.take() {
            Some(open) if *open.0 == *path.parent() => open,
            _ => (path.parent().to_owned(), self.dir.open_folder(dotted(path.parent()))?),
        };
        let (_, folder) = last.0.insert(folder);
        Ok(File(folder.open_file(path.name(), OpenMode::Read)?))
    }

    /// Fails unless the path is still a regular file with this size and fingerprint.
    pub(crate) fn ensure_unchanged(
        &self,
        file: &Writable,
        size: usize,
        fingerprint: u64,
    ) -> Result<Stat, Cause> {
        let stat = match self.stat(self.own(file)) {
            Ok(stat) if stat.kind == Kind::File && stat.size == size as u64 => stat,
            Err(error) if !error.is_absent() => return Err(error.into()),
            _ => return Err(WriteError::Changed.into()),
        };
        if self.open(&file.readable())?.fingerprint()? == fingerprint {
            Ok(stat)
        } else {
            Err(WriteError::Changed.into())
        }
    }

    /// Never replaces a file at `to`, which lies in the root `there`.
    pub(crate) fn move_entry(
        &self,
        from: &Writable,
        there: &Self,
        to: &Writable,
    ) -> Result<(), Cause> {
        let (old, new) = (self.own(from), there.own(to));
        // A folder has no second name, and its rename replaces nothing but an empty folder.
        let moved = if self.stat(old)?.kind == Kind::Folder || self.is_respelling(from, to) {
            self.dir.rename(old.as_str(), &there.dir, new.as_str()).map(|()| false)
        } else {
            self.link_or_rename(old, there, new)
        };
        match moved {
            Ok(false) => Ok(()),
            Ok(true) => Ok(self.delete(from).inspect_err(|_| _ = there.delete(to))?),
            Err(FsError::Exists) => Err(WriteError::DestinationTaken.into()),
            Err(FsError::Io) => Err(WriteError::OtherFileSystem.into()),
            Err(error) => Err(error.into()),
        }
    }

    /// Whether `to` only seems to exist, because the file system takes it for `from` in other letter case.
    pub(crate) fn is_respelling(&self, from: &RootPath, to: &RootPath) -> bool {
        let is_listed = |names: Names| names.entries.iter().any(|(name, _)| name == to.path.name());
        from.root == to.root
            && from.path.parent() == to.path.parent()
            && from.path.name().to_lowercase() == to.path.name().to_lowercase()
            && !self.list(to.path.parent()).is_ok_and(is_listed)
    }

    pub(crate) fn delete(&self, file: &Writable) -> Result<(), FsError> {
        self.remove(self.own(file))
    }

    /// The folders above a file that are not there, from the top down.
    pub(crate) fn missing_folders(&self, file: &Writable) -> Vec<Writable> {
        let mut missing: Vec<_> =
            file.folders_above().take_while(|folder| !self.exists(&folder.path)).collect();
        missing.reverse();
        missing
    }

    /// Another writer may have made it meanwhile.
    pub(crate) fn make_folder(&self, folder: &Writable) -> Result<(), FsError> {
        match self.dir.create_folder(self.own(folder).as_str()) {
            Err(FsError::Exists) => Ok(()),
            outcome => outcome,
        }
    }

    pub(crate) fn remove_empty_folder(&self, folder: &Writable) -> Result<(), FsError> {
        self.dir.remove_empty_folder(self.own(folder).as_str())
    }

    pub(crate) fn sync_folder(&self, folder: &RelPath) -> Result<(), FsError> {
        self.dir.open_folder(dotted(folder))?.sync()
    }

    /// A permit for one root must not open the same path in another.
    pub(super) fn own<'a>(&self, permitted: &'a RootPath) -> &'a RelPath {
        assert_eq!(permitted.root, self.id);
        &permitted.path
    }

    /// Tells one file from another that took its name.
    pub(crate) fn identity(&self, path: &RelPath) -> Result<u64, FsError> {
        self.dir.identity(dotted(path))
    }

    pub(super) fn open_as(&self, path: &RelPath, mode: OpenMode) -> Result<File, FsError> {
        Ok(File(self.dir.open_file(dotted(path), mode)?))
    }

    pub(super) fn rename(&self, from: &RelPath, to: &RelPath) -> Result<(), FsError> {
        self.dir.rename(from.as_str(), &self.dir, to.as_str())
    }

    /// Puts a file at a path that must be free. Unlike a rename, a link never replaces a file that appeared meanwhile.
    ///
    /// Returns whether the file still has its old name too.
    pub(super) fn link_or_rename(
        &self,
        from: &RelPath,
        there: &Self,
        to: &RelPath,
    ) -> Result<bool, FsError> {
        match self.dir.link(from.as_str(), &there.dir, to.as_str()) {
            Ok(()) => Ok(true),
            Err(_) if there.exists(to) => Err(FsError::Exists),
            Err(error) if error.may_mean_no_links() => {
                self.dir.rename(from.as_str(), &there.dir, to.as_str()).map(|()| false)
            }
            Err(error) => Err(error),
        }
    }

    /// Gives a file a second name. Fails if the name is taken.
    pub(super) fn link(&self, existing: &RelPath, new: &RelPath) -> Result<(), FsError> {
        self.dir.link(existing.as_str(), &self.dir, new.as_str())
    }

    pub(super) fn remove(&self, path: &RelPath) -> Result<(), FsError> {
        self.dir.remove_file(path.as_str())
    }
}

/// System calls know the root as `.`.
fn dotted(path: &RelPath) -> &str {
    if path.is_root() { "." } else { path.as_str() }
}
