//! What is to change, and what each change expects to find.

use std::collections::HashSet;

use rootbound_wit::invalid;
use rootbound_wit::tools::Cause;

use super::content::Content;
use crate::fs::Writable;
use crate::path::RootPath;

/// Changes to different files, which land together or not at all.
#[derive(Clone)]
pub struct ChangeSet(Vec<FileChange>);

#[derive(Clone)]
pub enum FileChange {
    /// Expects nothing at the path.
    Create {
        file: Writable,
        after: Content,
    },
    Modify {
        file: Writable,
        before: Content,
        after: Content,
    },
    /// Expects `content` at `from`, and nothing at `to`.
    Move {
        from: Writable,
        to: Writable,
        content: Content,
    },
    Delete {
        file: Writable,
        before: Content,
    },
}

/// Why a set of changes was not made.
#[derive(Debug)]
pub struct ChangeError {
    pub file: Box<RootPath>,
    pub cause: Cause,
}

impl ChangeSet {
    /// Fails if two changes touch one file, or a move leaves its root.
    pub fn new(mut changes: Vec<FileChange>) -> Result<Self, ChangeError> {
        let mut touched = HashSet::new();
        for change in &changes {
            for file in change.files() {
                if file.root != change.file().root {
                    return Err(ChangeError::new(file, invalid("path", "lies in another root")));
                }
                if !touched.insert(&**file) {
                    return Err(ChangeError::new(file, invalid("path", "is changed twice")));
                }
            }
        }
        // A deleted file cannot be brought back with its mode, so nothing that may fail comes after a deletion.
        changes.sort_by_key(|change| matches!(change, FileChange::Delete { .. }));
        Ok(Self(changes))
    }

    pub fn changes(&self) -> &[FileChange] {
        &self.0
    }

    /// The changes that take these back, once they are made.
    pub fn inverse(&self) -> Self {
        self.inverse_of_first(self.0.len())
    }

    pub(super) fn inverse_of_first(&self, count: usize) -> Self {
        let mut changes: Vec<_> =
            self.0[..count].iter().cloned().map(FileChange::inverse).collect();
        changes.sort_by_key(|change| matches!(change, FileChange::Delete { .. }));
        Self(changes)
    }
}

impl FileChange {
    /// The file that an error about this change names. For a move it is the source.
    pub fn file(&self) -> &Writable {
        let (Self::Create { file, .. }
        | Self::Modify { file, .. }
        | Self::Delete { file, .. }
        | Self::Move { from: file, .. }) = self;
        file
    }

    /// Every path that it touches.
    pub fn files(&self) -> impl Iterator<Item = &Writable> {
        let destination = if let Self::Move { to, .. } = self { Some(to) } else { None };
        [self.file()].into_iter().chain(destination)
    }

    /// What it expects at [`Self::file`].
    pub(super) fn before(&self) -> Option<&Content> {
        match self {
            Self::Create { .. } => None,
            Self::Modify { before, .. }
            | Self::Delete { before, .. }
            | Self::Move { content: before, .. } => Some(before),
        }
    }

    /// The path at which it expects nothing.
    pub(super) fn new_file(&self) -> Option<&Writable> {
        match self {
            Self::Create { file, .. } | Self::Move { to: file, .. } => Some(file),
            Self::Modify { .. } | Self::Delete { .. } => None,
        }
    }

    fn inverse(self) -> Self {
        match self {
            Self::Create { file, after } => Self::Delete { file, before: after },
            Self::Modify { file, before, after } => {
                Self::Modify { file, before: after, after: before }
            }
            Self::Move { from, to, content } => Self::Move { from: to, to: from, content },
            Self::Delete { file, before } => Self::Create { file, after: before },
        }
    }
}

impl ChangeError {
    pub fn new(file: &RootPath, cause: impl Into<Cause>) -> Self {
        Self { file: Box::new(file.clone()), cause: cause.into() }
    }
}
