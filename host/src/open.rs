//! Opens for reading without waiting. wasmtime's own call waits for ever on a file that has become a named pipe.
//!
//! A path is confined by the kernel or by wasmtime. Without them only one plain name is opened, and no link.

use std::os::fd::OwnedFd;

use rustix::fs::{Mode, OFlags};
use wasmtime::component::Resource;
use wasmtime_wasi::OpenMode;
use wasmtime_wasi::filesystem::{Descriptor, Dir, File, WasiFilesystemCtxView};
use wasmtime_wasi::p2::FsResult;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    DescriptorFlags, ErrorCode, HostDescriptor, OpenFlags, PathFlags,
};

pub async fn open_at(
    mut wasi: WasiFilesystemCtxView<'_>,
    base: Resource<Descriptor>,
    lookup: PathFlags,
    path: String,
    how: OpenFlags,
    access: DescriptorFlags,
) -> FsResult<Resource<Descriptor>> {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    let wants_folder = how == OpenFlags::DIRECTORY;
    let is_plain_read = lookup == PathFlags::empty()
        && access == DescriptorFlags::READ
        && (wants_folder || how == OpenFlags::empty());
    if !is_plain_read || matches!(name, "" | "." | "..") {
        return wasi.open_at(base, lookup, path, how, access).await;
    }
    let Descriptor::Dir(start) = wasi.table.get(&base)? else {
        return Err(ErrorCode::NotDirectory.into());
    };
    let perms = start.perms;
    let mut flags =
        OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    flags.set(OFlags::DIRECTORY, wants_folder);
    let opened = if folder.is_empty() {
        open_name(start, name, flags)?
    } else if let Some(opened) = open_beneath(start, &path, flags) {
        opened
    } else {
        // The final dot makes this fail at once if the folder has become a pipe.
        let parent =
            wasi.open_at(base, lookup, format!("{folder}."), OpenFlags::DIRECTORY, access).await?;
        let Descriptor::Dir(parent) = wasi.table.delete(parent)? else {
            return Err(ErrorCode::NotDirectory.into());
        };
        open_name(&parent, name, flags)?
    };
    // What is no regular file fails when it is read, which spares asking for the type of every file.
    Ok(wasi.table.push(match wants_folder {
        true => Descriptor::Dir(Dir::new(opened.into(), perms, OpenMode::READ, true)),
        false => Descriptor::File(File::new(opened.into(), perms, OpenMode::READ, true)),
    })?)
}

fn open_name(folder: &Dir, name: &str, flags: OFlags) -> std::io::Result<OwnedFd> {
    Ok(rustix::fs::openat(&*folder.dir, name, flags, Mode::empty())?)
}

/// The call by which wasmtime itself has the kernel confine a path. `None` if it fails, for whatever reason.
#[cfg(target_os = "linux")]
fn open_beneath(start: &Dir, path: &str, flags: OFlags) -> Option<OwnedFd> {
    use rustix::fs::ResolveFlags;
    rustix::fs::openat2(
        &*start.dir,
        path,
        flags,
        Mode::empty(),
        ResolveFlags::BENEATH | ResolveFlags::NO_MAGICLINKS,
    )
    .ok()
}

#[cfg(not(target_os = "linux"))]
fn open_beneath(_: &Dir, _: &str, _: OFlags) -> Option<OwnedFd> {
    None
}
