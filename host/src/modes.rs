//! What WASI cannot do for a change: read and set modes, and sync a whole file system.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;

use cap_std::fs::{Dir, MetadataExt, OpenOptions, OpenOptionsExt};
use rootbound_wit::host::Place;

use crate::root::{OpenRoots, Roots};

/// Starts the name of each file and folder that a write makes for its own use.
const TEMP_PREFIX: &str = ".rootbound-write-";
const SET_USER_ID: u32 = 0o4000;
const SET_GROUP_ID: u32 = 0o2000;

pub fn read(open: &OpenRoots, places: &[Place]) -> Vec<Option<u32>> {
    let mode = |place: &Place| {
        let metadata = open.0.get(place.root as usize)?.dir.symlink_metadata(&place.path).ok()?;
        (!metadata.is_symlink()).then(|| metadata.mode() & 0o7777)
    };
    places.iter().map(mode).collect()
}

/// Only for what the guest is still building. Returns whether all were set.
pub fn set(roots: &Roots, open: &OpenRoots, modes: &[(Place, u32)]) -> bool {
    modes.iter().all(|(Place { root, path }, mode)| {
        let is_writable = roots.0.get(*root as usize).is_some_and(|root| !root.is_read_only);
        let is_temporary = path.split('/').any(|name| name.starts_with(TEMP_PREFIX))
            && path.split('/').all(|name| name != "..");
        is_writable && is_temporary && set_one(&open.0[*root as usize].dir, path, *mode).is_ok()
    })
}

fn set_one(root: &Dir, path: &str, mode: u32) -> io::Result<()> {
    let mut options = OpenOptions::new();
    let file = root
        .open_with(path, options.read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK))?
        .into_std();
    let metadata = file.metadata()?;
    // No guest gives a program privileges.
    let refused = if metadata.is_dir() {
        0
    } else {
        (SET_USER_ID | SET_GROUP_ID) & !metadata.permissions().mode()
    };
    file.set_permissions(Permissions::from_mode(mode & 0o7777 & !refused))
}

/// Returns whether all that was written on the file systems of these folders is on the disk.
#[cfg(target_os = "linux")]
pub fn sync(open: &OpenRoots, folders: &[Place]) -> bool {
    let mut synced = std::collections::HashSet::new();
    folders.iter().all(|Place { root, path }| {
        let path = if path.is_empty() { "." } else { path };
        let Some(folder) = open.0.get(*root as usize).and_then(|root| root.dir.open(path).ok())
        else {
            return false;
        };
        folder.metadata().is_ok_and(|metadata| {
            !synced.insert(metadata.dev()) || rustix::fs::syncfs(&folder).is_ok()
        })
    })
}
