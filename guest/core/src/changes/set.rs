//! What is to change, and what each change expects to find.

use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use rootbound_wit::tools::Cause;
use rootbound_wit::{invalid, limits};

use super::content::Content;
use super::outline::Outline;
use super::services::ModeChange;
use super::tree::Tree;
use crate::fs::Writable;
use crate::path::RootPath;

/// Changes to different paths, which land together or not at all.
#[derive(Clone, Default)]
pub struct ChangeSet {
    changes: Vec<FileChange>,
    /// Folders to remove afterwards if they are empty, from the top down.
    pub(crate) spare_folders: Vec<Writable>,
}

#[derive(Clone)]
pub enum FileChange {
    /// Expects nothing at the path.
    Create {
        file: Writable,
        after: Content,
        executable: bool,
    },
    Modify {
        file: Writable,
        before: Content,
        after: Content,
        mode: Option<ModeChange>,
    },
    /// Expects `outline` at `from`, and nothing at `to`.
    Move {
        from: Writable,
        to: Writable,
        outline: Rc<Outline>,
    },
    /// Expects `copy` at the path or, if none is kept, `outline`.
    Delete {
        file: Writable,
        outline: Rc<Outline>,
        copy: Option<Rc<Tree>>,
    },
    /// Expects nothing at the path.
    Restore {
        file: Writable,
        copy: Rc<Tree>,
    },
}

/// Why a set of changes was not made.
#[derive(Debug)]
pub struct ChangeError {
    pub file: Box<RootPath>,
    pub cause: Cause,
}

impl ChangeSet {
    /// Fails if two changes touch one path, or one touches a folder that holds the path of another.
    pub fn new(mut changes: Vec<FileChange>) -> Result<Self, ChangeError> {
        if let Some(first) = changes.first() {
            limits::CHANGED_FILES
                .check(changes.len())
                .map_err(|cause| ChangeError::new(first.file(), cause))?;
        }
        let files = || changes.iter().flat_map(FileChange::files);
        let mut touched = HashSet::new();
        let twice = files().find(|file| !touched.insert((file.root, &*file.path)));
        let is_in_touched_folder = |file: &&Writable| {
            file.path.parent().steps().any(|folder| touched.contains(&(file.root, folder)))
        };
        if let Some(file) = twice.or_else(|| files().find(is_in_touched_folder)) {
            return Err(ChangeError::new(
                file,
                invalid("path", "names something that the call changes twice"),
            ));
        }
        // Only taking back a modification needs room on the disk. It lands by a rename that needs none, and so comes last.
        changes.sort_by_key(|change| matches!(change, FileChange::Modify { .. }));
        Ok(Self { changes, spare_folders: Vec::new() })
    }

    pub fn changes(&self) -> &[FileChange] {
        &self.changes
    }

    /// Every path that it names.
    pub fn files(&self) -> impl Iterator<Item = &Writable> {
        self.changes.iter().flat_map(FileChange::files)
    }

    /// Whether the test holds for the name of any file that it touches, at any depth.
    pub fn touches_name(&self, test: impl Fn(&str) -> bool) -> bool {
        let holds_name = |change: &FileChange| match change {
            FileChange::Move { outline, .. } | FileChange::Delete { outline, .. } => {
                outline.entries.iter().any(|(entry, _)| test(entry.path.name()))
            }
            FileChange::Restore { copy, .. } => copy.0.iter().any(|entry| test(entry.path.name())),
            FileChange::Create { .. } | FileChange::Modify { .. } => false,
        };
        self.files().any(|file| test(file.path.name())) || self.changes.iter().any(holds_name)
    }

    /// The folders whose entries it changes.
    pub(super) fn folders(&self) -> BTreeSet<RootPath> {
        self.files().map(|file| file.folder()).collect()
    }

    /// Stands for these changes, and for all that they expect to find.
    pub(super) fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.files().for_each(|file| RootPath::hash(file, &mut hasher));
        for change in &self.changes {
            let versions = match change {
                FileChange::Create { after, .. } => (0, after.fingerprint()),
                FileChange::Modify { before, after, .. } => {
                    (before.fingerprint(), after.fingerprint())
                }
                FileChange::Delete { copy: Some(copy), .. } => (copy.digest(), 0),
                FileChange::Move { outline, .. } | FileChange::Delete { outline, .. } => {
                    (outline.digest(), 0)
                }
                FileChange::Restore { copy, .. } => (0, copy.digest()),
            };
            versions.hash(&mut hasher);
        }
        hasher.finish()
    }
}

impl FileChange {
    /// The path that an error about this change names. For a move it is the source.
    pub fn file(&self) -> &Writable {
        let (Self::Create { file, .. }
        | Self::Modify { file, .. }
        | Self::Delete { file, .. }
        | Self::Restore { file, .. }
        | Self::Move { from: file, .. }) = self;
        file
    }

    /// Every path that it names.
    pub fn files(&self) -> impl Iterator<Item = &Writable> {
        let destination = if let Self::Move { to, .. } = self { Some(to) } else { None };
        [self.file()].into_iter().chain(destination)
    }

    /// The path at which it expects nothing.
    pub(super) fn new_file(&self) -> Option<&Writable> {
        match self {
            Self::Create { file, .. }
            | Self::Restore { file, .. }
            | Self::Move { to: file, .. } => Some(file),
            Self::Modify { .. } | Self::Delete { .. } => None,
        }
    }

    /// The name of the file whose mode and owner its temporary file must have.
    pub(super) fn replaced_name(&self) -> Option<&str> {
        matches!(self, Self::Modify { .. }).then(|| self.file().path.name())
    }
}

impl ChangeError {
    pub fn new(file: &RootPath, cause: impl Into<Cause>) -> Self {
        Self { file: Box::new(file.clone()), cause: cause.into() }
    }
}
