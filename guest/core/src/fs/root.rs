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
    dir: Dir,
    /// Its absolute paths outside the sandbox, without a final slash. Results show the first.
    names: Vec<String>,
    /// Whether paths follow the rules of Windows.
    pub windows: bool,
    ignores_case: OnceCell<bool>,
}

/// Why no grant is the root. Each case but the first carries the names of the grants.
#[derive(Debug, PartialEq)]
pub enum NoRoot {
    NothingGranted,
    SeveralGranted(Vec<String>),
    NotGranted(Vec<String>),
}

/// Keeps the folder of one file open for the next.
#[derive(Default)]
pub struct OpenFolder(Option<(RelPathBuf, Dir)>);

impl Grant {
    /// The grant called `wanted`, or the folder of that name below one. Without a name, the only grant.
    pub fn choose(mut grants: Vec<Self>, wanted: Option<&str>) -> Result<Self, NoRoot> {
        let names: Vec<_> = grants.iter().map(|grant| grant.name.clone()).collect();
        let wanted = match wanted {
            _ if grants.is_empty() => return Err(NoRoot::NothingGranted),
            None if grants.len() == 1 => return Ok(grants.remove(0)),
            None => return Err(NoRoot::SeveralGranted(names)),
            Some(wanted) => wanted,
        };
        match names
            .iter()
            .position(|name| name.trim_end_matches('/') == wanted.trim_end_matches('/'))
        {
            Some(exact) => Ok(grants.swap_remove(exact)),
            None => grants
                .iter()
                .find_map(|grant| grant.narrow(wanted))
                .ok_or(NoRoot::NotGranted(names)),
        }
    }

    fn narrow(&self, folder: &str) -> Option<Self> {
        let own = self.name.trim_end_matches('/');
        let below = match folder.trim_end_matches('/') {
            absolute if folder.starts_with('/') => absolute.strip_prefix(own)?.strip_prefix('/')?,
            relative => relative,
        };
        let name = if below == "." {
            own.to_owned()
        } else {
            format!("{own}/{}", below.trim_start_matches("./"))
        };
        Some(Self { dir: self.dir.open_root(below).ok()?, name })
    }
}

impl Root {
    /// `aliases` are other absolute spellings of the grant's name.
    pub fn new(id: RootId, grant: Grant, aliases: &[String], windows: bool) -> Self {
        let names = [&grant.name]
            .into_iter()
            .chain(aliases)
            .map(|name| name.trim_end_matches('/').to_owned());
        Self { id, names: names.collect(), dir: grant.dir, windows, ignores_case: OnceCell::new() }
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

    /// Never replaces what is at `to`.
    pub(crate) fn move_file(&self, from: &Writable, to: &Writable) -> Result<(), Cause> {
        if self.link_or_rename(self.own(from), self.own(to))?
            && let Err(error) = self.delete(from)
        {
            _ = self.delete(to);
            return Err(error.into());
        }
        Ok(())
    }

    pub(crate) fn delete(&self, file: &Writable) -> Result<(), FsError> {
        self.remove(self.own(file))
    }

    /// Makes the missing folders above a file, and adds each to `made`.
    pub(crate) fn make_folders_for(
        &self,
        file: &Writable,
        made: &mut Vec<RootPath>,
    ) -> Result<(), FsError> {
        let folder = self.own(file).parent();
        if folder.is_root() || self.exists(folder) {
            return Ok(());
        }
        for step in folder.steps() {
            match self.dir.create_folder(step.as_str()) {
                Ok(()) => made.push(self.at(step.to_owned())),
                Err(FsError::Exists) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    pub(crate) fn remove_empty_folder(&self, folder: &RelPath) -> Result<(), FsError> {
        self.dir.remove_empty_folder(folder.as_str())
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
    pub(super) fn identity(&self, path: &RelPath) -> Result<u64, FsError> {
        self.dir.identity(dotted(path))
    }

    pub(super) fn read_link(&self, path: &RelPath) -> Result<String, FsError> {
        self.dir.read_link(path.as_str())
    }

    pub(super) fn open_as(&self, path: &RelPath, mode: OpenMode) -> Result<File, FsError> {
        Ok(File(self.dir.open_file(dotted(path), mode)?))
    }

    pub(super) fn rename(&self, from: &RelPath, to: &RelPath) -> Result<(), FsError> {
        self.dir.rename(from.as_str(), to.as_str())
    }

    /// Puts a file at a path that must be free. Unlike a rename, a link never replaces a file that appeared meanwhile.
    ///
    /// Returns whether the file still has its old name too.
    pub(super) fn link_or_rename(&self, from: &RelPath, to: &RelPath) -> Result<bool, Cause> {
        match self.link(from, to) {
            Ok(()) => Ok(true),
            Err(_) if self.exists(to) => Err(WriteError::Exists.into()),
            Err(error) if error.may_mean_no_links() => Ok(self.rename(from, to).map(|()| false)?),
            Err(error) => Err(error.into()),
        }
    }

    /// Gives a file a second name. Fails if the name is taken.
    pub(super) fn link(&self, existing: &RelPath, new: &RelPath) -> Result<(), FsError> {
        self.dir.link(existing.as_str(), new.as_str())
    }

    pub(super) fn remove(&self, path: &RelPath) -> Result<(), FsError> {
        self.dir.remove_file(path.as_str())
    }
}

/// System calls know the root as `.`.
fn dotted(path: &RelPath) -> &str {
    if path.is_root() { "." } else { path.as_str() }
}
