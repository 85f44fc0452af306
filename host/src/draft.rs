//! What WASI cannot do for a write: lock a folder, and give a draft its target's mode and owner.

use std::fs::{File, Permissions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::time::{Duration, Instant};

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use rootbound_wit::limits;
use rootbound_wit::session::{Draft, DraftError};
use rustix::fs::{Access, AtFlags, Mode, OFlags};
use xattr::FileExt;

use crate::sandbox::Grant;

const ACL: &str = "system.posix_acl_access";

/// The drafts of one call. Its lock ends when this is dropped, or with the process.
pub struct Drafts<'a> {
    grant: &'a Grant,
    held: Option<Held>,
}

struct Held {
    path: String,
    folder: Dir,
    name: String,
    _lock: File,
    /// The file being replaced. While it is open, the rename need not free its blocks.
    replaced: Option<File>,
}

impl<'a> Drafts<'a> {
    pub fn new(grant: &'a Grant) -> Self {
        Self { grant, held: None }
    }

    pub fn release(&mut self) {
        self.held = None;
    }

    pub fn prepare(&mut self, draft: &Draft) -> Result<(), DraftError> {
        if self.grant.read_only {
            return Err(DraftError::ReadOnly);
        }
        // A call that found its file changed plans again and keeps the lock, so that it cannot lose twice.
        let held = match self.held.take().filter(|held| held.path == draft.folder) {
            Some(held) => held,
            None => self.lock(draft)?,
        };
        let Held { folder, replaced, .. } = self.held.insert(held);
        // Under the lock, any draft is a dead process's.
        _ = folder.remove_file(&draft.name);
        let target = open_target(folder, &draft.target)?;
        let metadata = target.as_ref().map(File::metadata).transpose().map_err(failed)?;
        let mode = metadata.as_ref().map_or(0o666, |target| target.mode() & 0o600);
        let file = folder
            .open_with(&draft.name, OpenOptions::new().write(true).create_new(true).mode(mode))
            .map_err(failed)?
            .into_std();
        let Some((target, metadata)) = target.zip(metadata) else { return Ok(()) };
        let own = file.metadata().map_err(failed)?;
        if (own.uid(), own.gid()) != (metadata.uid(), metadata.gid())
            && fchown(&file, Some(metadata.uid()), Some(metadata.gid())).is_err()
        {
            _ = folder.remove_file(&draft.name);
            // One's own file may have a group that one is not in. The portable write keeps the inode, and so that.
            return Err(if own.uid() == metadata.uid() {
                DraftError::Unsupported
            } else {
                DraftError::ForeignOwner
            });
        }
        copy_attributes(replaced.insert(target), &file).map_err(failed)?;
        match own.mode() == metadata.mode() {
            true => Ok(()),
            false => file.set_permissions(Permissions::from_mode(metadata.mode())).map_err(failed),
        }
    }

    fn lock(&self, draft: &Draft) -> Result<Held, DraftError> {
        let root = Dir::open_ambient_dir(&self.grant.root, cap_std::ambient_authority())
            .map_err(failed)?;
        let folder = if draft.folder.is_empty() {
            root
        } else {
            root.open_dir(&draft.folder).map_err(failed)?
        };
        let lock = folder.open(".").map_err(failed)?.into_std();
        let started = Instant::now();
        loop {
            match lock.try_lock() {
                Ok(()) => {
                    return Ok(Held {
                        path: draft.folder.clone(),
                        folder,
                        name: draft.name.clone(),
                        _lock: lock,
                        replaced: None,
                    });
                }
                Err(TryLockError::WouldBlock) if started.elapsed() > limits::LOCK_TIME => {
                    return Err(DraftError::Busy);
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_micros(500)),
                Err(TryLockError::Error(_)) => return Err(DraftError::Unsupported),
            }
        }
    }
}

impl Drop for Held {
    /// A draft is still there if the guest was stopped while it wrote.
    fn drop(&mut self) {
        _ = self.folder.remove_file(&self.name);
        if let Some(replaced) = self.replaced.take() {
            blocking::unblock(move || drop(replaced)).detach();
        }
    }
}

fn open_target(folder: &Dir, name: &str) -> Result<Option<File>, DraftError> {
    if name.contains('/') || name == ".." {
        return Err(DraftError::Io("not a file name".to_owned()));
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
        Err(DraftError::ReadOnly)
    } else {
        Ok(Some(target))
    }
}

fn copy_attributes(target: &File, draft: &File) -> io::Result<()> {
    // An access list inherited from the folder could open the draft to readers that the target shuts out.
    _ = draft.remove_xattr(ACL);
    // New content must not inherit the privileges of the old.
    for name in
        target.list_xattr().into_iter().flatten().filter(|name| name != "security.capability")
    {
        let copied = target
            .get_xattr(&name)
            .and_then(|value| draft.set_xattr(&name, &value.unwrap_or_default()));
        if name == ACL {
            copied?;
        }
    }
    Ok(())
}

fn failed(error: io::Error) -> DraftError {
    DraftError::Io(match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "the disk is full".to_owned(),
        ErrorKind::PermissionDenied => "permission denied".to_owned(),
        _ => error.to_string(),
    })
}
