//! A value that is made from files, and made again when one of them changes.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rootbound_wit::limits::Bound;
use rootbound_wit::session::OutsideFile;
use rootbound_wit::tools::Limit;

use crate::error::Error;
use crate::stamp::Stamp;

pub struct FromFiles<T>(Mutex<Option<(Sources, Arc<T>)>>);

/// The paths on which a value depends.
#[derive(Default)]
pub struct Sources {
    stamps: Vec<(PathBuf, Option<Stamp>)>,
    /// Whether one of them could change again and keep its stamp.
    is_unsettled: bool,
}

impl<T: PartialEq> FromFiles<T> {
    pub fn new() -> Self {
        Self(Mutex::new(None))
    }

    /// Returns the same allocation for as long as the value is the same.
    pub fn get<E>(&self, make: impl FnOnce(&mut Sources) -> Result<T, E>) -> Result<Arc<T>, E> {
        let mut last = self.0.lock();
        if let Some((_, value)) = last.as_ref().filter(|(sources, _)| sources.are_unchanged()) {
            return Ok(value.clone());
        }
        let mut sources = Sources::default();
        let fresh = make(&mut sources)?;
        let same = last.take().map(|(_, value)| value).filter(|value| **value == fresh);
        Ok(last.insert((sources, same.unwrap_or_else(|| Arc::new(fresh)))).1.clone())
    }
}

impl Sources {
    /// Whether something is at a path.
    pub fn exists(&mut self, path: &Path) -> bool {
        let stamp = Stamp::of(path);
        self.stamps.push((path.to_owned(), stamp));
        self.is_unsettled |= stamp.is_some_and(|stamp| !stamp.is_settled());
        stamp.is_some()
    }

    /// `None` unless the path is a regular file.
    pub fn read(&mut self, path: &Path, limit: Bound) -> Result<Option<OutsideFile>, Error> {
        if !self.exists(path) || !path.is_file() {
            return Ok(None);
        }
        let mut bytes = Vec::new();
        let read = std::fs::File::open(path)
            .and_then(|file| file.take(limit.maximum + 1).read_to_end(&mut bytes));
        read.and_then(|size| {
            limit.check(size).map_err(|_| io::Error::other(Limit::from(limit).to_string()))
        })
        .map_err(|source| Error::Open { path: path.to_owned(), source })?;
        Ok(Some(OutsideFile { path: path.display().to_string(), bytes }))
    }

    /// The paths in a folder, in order; none if it cannot be listed.
    pub fn list(&mut self, folder: &Path) -> Vec<PathBuf> {
        self.exists(folder);
        let mut paths: Vec<_> =
            folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        paths.sort();
        paths
    }

    fn are_unchanged(&self) -> bool {
        !self.is_unsettled && self.stamps.iter().all(|(path, stamp)| Stamp::of(path) == *stamp)
    }
}
