//! Lets a guest read and make symbolic links whose target is absolute, which wasmtime refuses.
//!
//! Only the link's text passes. The sandbox still follows no such link, so the guest must find the target in a root.

use cap_std::fs::Dir;
use wasmtime::StoreContextMut;
use wasmtime::component::{Linker, Resource};
use wasmtime_wasi::filesystem::Descriptor;
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;
use wasmtime_wasi::{FsPerms, WasiView};

use crate::fast_reads::INTERFACE;

/// The linker must allow shadowing.
pub fn add_to_linker<T: WasiView>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    let mut types = linker.instance(INTERFACE)?;
    types.func_wrap(
        "[method]descriptor.readlink-at",
        |mut store: StoreContextMut<T>, (folder, path): (Resource<Descriptor>, String)| {
            Ok((read(store.data_mut().ctx().table.get(&folder)?, &path),))
        },
    )?;
    types.func_wrap(
        "[method]descriptor.symlink-at",
        |mut store: StoreContextMut<T>,
         (folder, target, path): (Resource<Descriptor>, String, String)| {
            Ok((create(store.data_mut().ctx().table.get(&folder)?, &target, &path),))
        },
    )
}

fn read(folder: &Descriptor, path: &str) -> Result<String, ErrorCode> {
    let target = open(folder, false)?.read_link_contents(path)?;
    target.into_os_string().into_string().or(Err(ErrorCode::IllegalByteSequence))
}

fn create(folder: &Descriptor, target: &str, path: &str) -> Result<(), ErrorCode> {
    Ok(open(folder, true)?.symlink_contents(target, path)?)
}

/// cap-std confines each path to the folder.
fn open(folder: &Descriptor, to_write: bool) -> Result<Dir, ErrorCode> {
    match folder {
        Descriptor::File(_) => Err(ErrorCode::NotDirectory),
        Descriptor::Dir(folder) if to_write && folder.perms != FsPerms::ReadWrite => {
            Err(ErrorCode::NotPermitted)
        }
        Descriptor::Dir(folder) => Ok(Dir::from_std_file(folder.dir.try_clone()?)),
    }
}
