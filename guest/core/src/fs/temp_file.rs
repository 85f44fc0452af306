//! Replaces a file atomically: a temporary file beside it is filled, synced and renamed.

use rootbound_wit::tools::Cause;

use super::backend::OpenMode;
use super::permit::Writable;
use super::root::Root;
use crate::path::{RelPath, RelPathBuf};

/// Starts the name of every file that a write makes for its own use.
pub(super) const PREFIX: &str = ".rootbound-write-";

pub fn is_temporary(name: &str) -> bool {
    name.get(..PREFIX.len()).is_some_and(|start| start.eq_ignore_ascii_case(PREFIX))
}

/// Where the host makes a folder's temporary files. The names never change, so a dead process's are found without a
/// listing, whichever version it ran.
pub fn temp_path(folder: &RelPath, number: usize) -> RelPathBuf {
    folder.join(&numbered(&format!("{PREFIX}draft"), number))
}

/// A folder's first file has no number.
pub(super) fn numbered(name: &str, number: usize) -> String {
    if number == 0 { name.to_owned() } else { format!("{name}-{number}") }
}

/// Dropping it removes it.
pub struct TempFile<'a> {
    root: &'a Root,
    path: RelPathBuf,
    is_renamed: bool,
}

impl<'a> TempFile<'a> {
    /// Takes over a file that the host or a lease has just made.
    pub fn at(root: &'a Root, path: RelPathBuf) -> Self {
        debug_assert!(is_temporary(path.name()));
        Self { root, path, is_renamed: false }
    }

    /// Removes what a dead process left in a folder, from this number on.
    pub fn remove_stale(root: &Root, folder: &RelPath, mut number: usize) {
        while root.remove(&temp_path(folder, number)).is_ok() {
            number += 1;
        }
    }

    pub fn fill(&self, bytes: &[u8], keep_alive: &dyn Fn()) -> Result<(), Cause> {
        let file = self.root.open_as(&self.path, OpenMode::Write)?;
        file.write_all(0, bytes, keep_alive)?;
        Ok(file.0.sync()?)
    }

    pub fn replace(mut self, target: &Writable) -> Result<(), Cause> {
        self.root.rename(&self.path, self.root.own(target))?;
        self.is_renamed = true;
        Ok(())
    }

    /// Fails if the target exists.
    pub fn create(mut self, target: &Writable) -> Result<(), Cause> {
        self.is_renamed = !self.root.link_or_rename(&self.path, self.root.own(target))?;
        Ok(())
    }
}

impl Drop for TempFile<'_> {
    fn drop(&mut self) {
        if !self.is_renamed {
            _ = self.root.remove(&self.path);
        }
    }
}
