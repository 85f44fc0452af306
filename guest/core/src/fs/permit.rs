//! Proof that the rules allow a file to be read or written. Only `rules` makes one, and `fs` demands it.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::path::RootPath;

/// A real path whose content may be read. It is serialised only between instances of this component.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Readable(RootPath);

/// A real path that may be read, written, moved and deleted.
#[derive(Clone, Debug, PartialEq)]
pub struct Writable(RootPath);

impl Readable {
    pub(crate) fn unchecked(path: RootPath) -> Self {
        Self(path)
    }
}

impl Writable {
    pub(crate) fn unchecked(path: RootPath) -> Self {
        Self(path)
    }

    pub fn readable(&self) -> Readable {
        Readable(self.0.clone())
    }

    /// From its own folder upwards, without the root. The rules have judged each on the way to this path.
    pub(crate) fn folders_above(&self) -> impl Iterator<Item = Self> {
        let folders = self.path.parent().steps().rev();
        folders.map(|folder| Self(RootPath { root: self.root, path: folder.to_owned() }))
    }
}

impl Deref for Readable {
    type Target = RootPath;

    fn deref(&self) -> &RootPath {
        &self.0
    }
}

impl Deref for Writable {
    type Target = RootPath;

    fn deref(&self) -> &RootPath {
        &self.0
    }
}
