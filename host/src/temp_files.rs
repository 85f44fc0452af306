//! What WASI cannot do for a write: lock folders, and give a temporary file its target's mode and owner.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::{File, Permissions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::time::{Duration, Instant};

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use rootbound_wit::host::{TempFileError, TempFileRequest};
use rootbound_wit::limits;
use rustix::fs::{Access, AtFlags, Mode, OFlags};
use xattr::FileExt;

use crate::root::{OpenRoots, Roots};
use crate::threads;

const ACL: &str = "system.posix_acl_access";

/// The temporary files of one call. Its locks end when this is dropped, or with the process.
pub struct TempFiles<'a> {
    roots: &'a Roots,
    open: &'a OpenRoots,
    /// By root and path.
    folders: BTreeMap<(u32, String), LockedFolder>,
}

struct LockedFolder {
    dir: Dir,
    _lock: File,
    names: Vec<String>,
    /// The files being replaced. While one is open, the rename need not free its blocks.
    replaced: Vec<File>,
}

impl<'a> TempFiles<'a> {
    pub fn new(roots: &'a Roots, open: &'a OpenRoots) -> Self {
        Self { roots, open, folders: BTreeMap::new() }
    }

    pub fn release(&mut self) {
        self.folders.clear();
    }

    /// Fails with the position of the one that cannot be made.
    pub fn make(&mut self, wanted: &[TempFileRequest]) -> Result<(), (u32, TempFileError)> {
        // A call that plans again keeps its locks, so that no other writer changes its file a second time. If it must
        // hold another folder it starts over, since locks taken out of order could deadlock.
        if wanted.iter().any(|request| request.hold && !self.folders.contains_key(&key(request))) {
            self.release();
        }
        for (position, request) in (0..).zip(wanted) {
            if let Err(error) = self.make_one(request) {
                if request.hold {
                    self.release();
                }
                return Err((position, error));
            }
        }
        Ok(())
    }

    fn make_one(&mut self, request: &TempFileRequest) -> Result<(), TempFileError> {
        let TempFileRequest { folder: place, name, replaces, hold } = request;
        if self.roots.0.get(place.root as usize).is_none_or(|root| root.is_read_only) {
            return Err(TempFileError::ReadOnly);
        }
        let lock = || LockedFolder::lock(&self.open.0[place.root as usize].dir, &place.path);
        let folder = match self.folders.entry(key(request)) {
            Entry::Occupied(locked) => locked.into_mut(),
            Entry::Vacant(slot) if *hold => slot.insert(lock()?),
            Entry::Vacant(_) => &mut lock()?,
        };
        if *hold {
            folder.names.push(name.clone());
        }
        let replaced = folder.create(name, replaces.as_deref())?;
        folder.replaced.extend(replaced.filter(|_| *hold));
        Ok(())
    }
}

fn key(request: &TempFileRequest) -> (u32, String) {
    (request.folder.root, request.folder.path.clone())
}

impl LockedFolder {
    fn lock(root: &Dir, path: &str) -> Result<Self, TempFileError> {
        let dir =
            if path.is_empty() { root.try_clone() } else { root.open_dir(path) }.map_err(failed)?;
        let lock = dir.open(".").map_err(failed)?.into_std();
        let started = Instant::now();
        loop {
            match lock.try_lock() {
                Ok(()) => {
                    return Ok(Self { dir, _lock: lock, names: Vec::new(), replaced: Vec::new() });
                }
                Err(TryLockError::WouldBlock) if started.elapsed() > limits::LOCK_TIME => {
                    return Err(TempFileError::Busy);
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_micros(500)),
                Err(TryLockError::Error(_)) => return Err(TempFileError::Unsupported),
            }
        }
    }

    /// Returns the file that is replaced.
    fn create(&self, name: &str, replaces: Option<&str>) -> Result<Option<File>, TempFileError> {
        let target = replaces.map(|target| open_target(&self.dir, target)).transpose()?.flatten();
        let metadata = target.as_ref().map(File::metadata).transpose().map_err(failed)?;
        let mut options = OpenOptions::new();
        options
            .write(true)
            .create_new(true)
            .mode(metadata.as_ref().map_or(0o666, |target| target.mode() & 0o600));
        let file = self.dir.open_with(name, &options).or_else(|_| {
            // Under the lock, a file of that name is a dead process's.
            _ = self.dir.remove_file(name).or_else(|_| self.dir.remove_dir_all(name));
            self.dir.open_with(name, &options)
        });
        let file = file.map_err(failed)?.into_std();
        let Some((target, metadata)) = target.zip(metadata) else { return Ok(None) };
        let own = file.metadata().map_err(failed)?;
        if (own.uid(), own.gid()) != (metadata.uid(), metadata.gid())
            && fchown(&file, Some(metadata.uid()), Some(metadata.gid())).is_err()
        {
            // One's own file may have a group that one is not in. Only a write in place can keep that group.
            return Err(if own.uid() == metadata.uid() {
                TempFileError::Unsupported
            } else {
                TempFileError::ForeignOwner
            });
        }
        copy_attributes(&target, &file).map_err(failed)?;
        if own.mode() != metadata.mode() {
            file.set_permissions(Permissions::from_mode(metadata.mode())).map_err(failed)?;
        }
        Ok(Some(target))
    }
}

impl Drop for LockedFolder {
    /// A temporary file is still there if the guest was stopped while it wrote.
    fn drop(&mut self) {
        for name in &self.names {
            _ = self.dir.remove_file(name);
        }
        let replaced = std::mem::take(&mut self.replaced);
        if !replaced.is_empty() {
            threads::spawn(move || drop(replaced));
        }
    }
}

fn open_target(folder: &Dir, name: &str) -> Result<Option<File>, TempFileError> {
    if name.contains('/') || name == ".." {
        return Err(TempFileError::Io("not a file name".to_owned()));
    }
    let target = match rustix::fs::openat(
        folder,
        name,
        OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC,
        Mode::empty(),
    ) {
        Err(rustix::io::Errno::NOENT) => return Ok(None),
        other => File::from(other.map_err(|errno| failed(errno.into()))?),
    };
    // The mode is checked too, since the superuser may write anything.
    let is_refused = rustix::fs::accessat(folder, name, Access::WRITE_OK, AtFlags::EACCESS)
        == Err(rustix::io::Errno::ACCESS);
    if is_refused || target.metadata().map_err(failed)?.permissions().readonly() {
        Err(TempFileError::ReadOnly)
    } else {
        Ok(Some(target))
    }
}

fn copy_attributes(target: &File, temp_file: &File) -> io::Result<()> {
    // An access list inherited from the folder could open the new file to readers that the target shuts out.
    _ = temp_file.remove_xattr(ACL);
    // New content must not inherit the privileges of the old.
    for name in
        target.list_xattr().into_iter().flatten().filter(|name| name != "security.capability")
    {
        let copied = target
            .get_xattr(&name)
            .and_then(|value| temp_file.set_xattr(&name, &value.unwrap_or_default()));
        if name == ACL {
            copied?;
        }
    }
    Ok(())
}

fn failed(error: io::Error) -> TempFileError {
    TempFileError::Io(match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "the disk is full".to_owned(),
        ErrorKind::PermissionDenied => "permission denied".to_owned(),
        _ => error.to_string(),
    })
}
