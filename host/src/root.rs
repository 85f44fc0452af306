//! The one place where a root is opened. Guests, temporary files and watches all work through that handle.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::Dir;
use parking_lot::Mutex;

use crate::error::Error;

/// The roots of a session. Relative paths start at the first.
pub struct Roots(pub Vec<Root>);

/// The directories that were at the roots' paths when a call began.
#[derive(Clone)]
pub struct OpenRoots(pub Vec<Arc<OpenRoot>>);

/// A root's path, and the directory that was last found there.
pub struct Root {
    path: PathBuf,
    pub is_read_only: bool,
    open: Mutex<Arc<OpenRoot>>,
}

pub struct OpenRoot {
    pub dir: Dir,
    identity: (u64, u64),
}

impl Roots {
    /// Fails if the first is gone. Any other that is gone stays as it was, and so is found empty.
    pub fn current(&self) -> Result<OpenRoots, Error> {
        let mut open = vec![self.0[0].current()?];
        open.extend(
            self.0[1..]
                .iter()
                .map(|root| root.current().unwrap_or_else(|_| root.open.lock().clone())),
        );
        Ok(OpenRoots(open))
    }

    pub fn paths(&self) -> Vec<&Path> {
        self.0.iter().map(Root::path).collect()
    }
}

impl PartialEq for OpenRoots {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(own, other)| Arc::ptr_eq(own, other))
    }
}

impl Root {
    pub fn open(given: &Path) -> Result<Self, Error> {
        let open = || {
            let path = dunce::canonicalize(given)?;
            Ok(Self { open: Mutex::new(OpenRoot::at(&path)?), path, is_read_only: false })
        };
        open().map_err(|source| Error::Open { path: given.to_owned(), source })
    }

    /// With every link resolved.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The directory that is at the path now. It is the same allocation for as long as it is the same directory.
    pub fn current(&self) -> Result<Arc<OpenRoot>, Error> {
        self.reopen_if_replaced().map_err(|source| Error::Open { path: self.path.clone(), source })
    }

    fn reopen_if_replaced(&self) -> io::Result<Arc<OpenRoot>> {
        let now = identity(&self.path.symlink_metadata()?);
        let mut open = self.open.lock();
        if open.identity != now {
            let fresh = OpenRoot::at(&self.path)?;
            // The user granted this place, and not wherever a link that has appeared there may lead.
            let is_here = dunce::canonicalize(&self.path)? == self.path
                && fresh.identity == identity(&self.path.symlink_metadata()?);
            if !is_here {
                return Err(io::Error::other("a link has taken its place"));
            }
            *open = fresh;
        }
        Ok(open.clone())
    }
}

impl OpenRoot {
    fn at(path: &Path) -> io::Result<Arc<Self>> {
        let dir = Dir::open_ambient_dir(path, cap_std::ambient_authority())?;
        // A root that cannot be listed is refused now, and not by every tool.
        dir.entries()?;
        let identity = identity(&dir.try_clone()?.into_std_file().metadata()?);
        Ok(Arc::new(Self { dir, identity }))
    }
}

#[cfg(unix)]
fn identity(metadata: &std::fs::Metadata) -> (u64, u64) {
    use std::os::unix::fs::MetadataExt;
    (metadata.dev(), metadata.ino())
}

/// Windows does not let a directory be replaced while it is open.
#[cfg(not(unix))]
fn identity(_: &std::fs::Metadata) -> (u64, u64) {
    (0, 0)
}
