//! Opens for reading without waiting. wasmtime's own call waits for ever on a file that has become a named pipe.
//!
//! wasmtime still opens the folder, and so confines the path. Only one plain name in it is opened here, and no link.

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
    let opened = if folder.is_empty() {
        open_name(wasi.table.get(&base)?, name, wants_folder)?
    } else {
        // The final dot makes this fail at once if the folder has become a pipe.
        match wasi
            .open_at(
                Resource::new_borrow(base.rep()),
                lookup,
                format!("{folder}."),
                OpenFlags::DIRECTORY,
                access,
            )
            .await
        {
            Ok(folder) => open_name(&wasi.table.delete(folder)?, name, wants_folder)?,
            // A folder that may not be listed can still be passed through.
            Err(error) if matches!(error.downcast_ref(), Some(ErrorCode::Access)) => {
                return wasi.open_at(base, lookup, path, how, access).await;
            }
            Err(error) => return Err(error),
        }
    };
    Ok(wasi.table.push(opened)?)
}

fn open_name(folder: &Descriptor, name: &str, wants_folder: bool) -> Result<Descriptor, ErrorCode> {
    let Descriptor::Dir(folder) = folder else { return Err(ErrorCode::NotDirectory) };
    let mut flags =
        OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    flags.set(OFlags::DIRECTORY, wants_folder);
    let opened = rustix::fs::openat(&*folder.dir, name, flags, Mode::empty())
        .map_err(std::io::Error::from)?;
    // What is no regular file fails when it is read, which spares asking for the type of every file.
    Ok(match wants_folder {
        true => Descriptor::Dir(Dir::new(opened.into(), folder.perms, OpenMode::READ, true)),
        false => Descriptor::File(File::new(opened.into(), folder.perms, OpenMode::READ, true)),
    })
}
