//! Cheaper versions of the WASI calls that a search makes most. Apart from `open-at`, which `open` explains, they
//! leave every path to wasmtime and only read descriptors that are open.
//!
//! wasmtime's own `read` clears a buffer each time and needs a second call to find the end of a file. Its
//! `read-directory` stats every entry, and its blocking calls enter an async runtime for nothing.

use std::ffi::CStr;
use std::os::fd::AsFd;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use rustix::fs::{AtFlags, FileType};
use wasmtime::StoreContextMut;
use wasmtime::component::{Linker, Resource, ResourceType};
use wasmtime_wasi::WasiView;
use wasmtime_wasi::filesystem::{Descriptor, WasiFilesystemView};
use wasmtime_wasi::p2::FsResult;

use wasmtime_wasi::p2::bindings::filesystem::types::{
    DescriptorFlags, DescriptorType, DirectoryEntry, ErrorCode, HostDescriptor, OpenFlags,
    PathFlags,
};

use crate::open::open_at;

/// The version that wasmtime-wasi defines. Under another name these would not take the place of its own.
pub const INTERFACE: &str = "wasi:filesystem/types@0.2.12";
const MOST_BYTES: u64 = 64 << 10;

type OpenAt = (Resource<Descriptor>, PathFlags, String, OpenFlags, DescriptorFlags);

struct Entries(std::vec::IntoIter<Result<DirectoryEntry, ErrorCode>>);

/// The linker must allow shadowing.
pub fn add_to_linker<T: WasiView>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    let mut types = linker.instance(INTERFACE)?;
    types.func_wrap(
        "[method]descriptor.read",
        |mut store: StoreContextMut<T>, (file, len, offset): (Resource<Descriptor>, u64, u64)| {
            Ok((match store.data_mut().ctx().table.get(&file)? {
                Descriptor::File(file) => {
                    read(&*file.file, len.min(MOST_BYTES) as usize, offset).map_err(code)
                }
                Descriptor::Dir(_) => Err(ErrorCode::BadDescriptor),
            },))
        },
    )?;
    types.func_wrap(
        "[method]descriptor.open-at",
        |mut store: StoreContextMut<T>, (folder, lookup, path, how, access): OpenAt| {
            at_once(open_at(store.data_mut().filesystem(), folder, lookup, path, how, access))
        },
    )?;
    types.func_wrap(
        "[method]descriptor.stat-at",
        |mut store: StoreContextMut<T>,
         (folder, lookup, path): (Resource<Descriptor>, PathFlags, String)| {
            at_once(store.data_mut().filesystem().stat_at(folder, lookup, path))
        },
    )?;
    types.resource(
        "directory-entry-stream",
        ResourceType::host::<Entries>(),
        |mut store, stream| {
            Ok(store
                .data_mut()
                .ctx()
                .table
                .delete(Resource::<Entries>::new_own(stream))
                .map(drop)?)
        },
    )?;
    types.func_wrap(
        "[method]descriptor.read-directory",
        |mut store: StoreContextMut<T>, (folder,): (Resource<Descriptor>,)| {
            let table = store.data_mut().ctx().table;
            let entries = match table.get(&folder)? {
                Descriptor::Dir(folder) => list(&*folder.dir).map_err(code),
                Descriptor::File(_) => Err(ErrorCode::NotDirectory),
            };
            Ok((match entries {
                Ok(entries) => Ok(table.push(entries)?),
                Err(code) => Err(code),
            },))
        },
    )?;
    types.func_wrap(
        "[method]directory-entry-stream.read-directory-entry",
        |mut store: StoreContextMut<T>, (stream,): (Resource<Entries>,)| {
            Ok((store.data_mut().ctx().table.get_mut(&stream)?.0.next().transpose(),))
        },
    )
}

/// wasmtime's own call, which never waits, since the sandbox lets it block.
fn at_once<T>(
    call: impl Future<Output = FsResult<T>>,
) -> wasmtime::Result<(Result<T, ErrorCode>,)> {
    match pin!(call).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(Ok(value)) => Ok((Ok(value),)),
        Poll::Ready(Err(error)) => Ok((Err(error.downcast()?),)),
        Poll::Pending => wasmtime::bail!("a file call did not block on its thread"),
    }
}

fn code(errno: rustix::io::Errno) -> ErrorCode {
    std::io::Error::from(errno).into()
}

/// Also says whether the file ended.
fn read(file: impl AsFd, len: usize, offset: u64) -> rustix::io::Result<(Vec<u8>, bool)> {
    let mut bytes = Vec::with_capacity(len);
    while bytes.len() < len {
        let at = offset.saturating_add(bytes.len() as u64);
        if rustix::io::pread(&file, rustix::buffer::spare_capacity(&mut bytes), at)? == 0 {
            return Ok((bytes, true));
        }
    }
    bytes.truncate(len);
    Ok((bytes, false))
}

fn list(folder: impl AsFd) -> rustix::io::Result<Entries> {
    let describe = |name: &CStr, kind: FileType| {
        let kind = match kind {
            FileType::Unknown => FileType::from_raw_mode(
                rustix::fs::statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW).map_err(code)?.st_mode,
            ),
            known => known,
        };
        let type_ = match kind {
            FileType::RegularFile => DescriptorType::RegularFile,
            FileType::Directory => DescriptorType::Directory,
            FileType::Symlink => DescriptorType::SymbolicLink,
            _ => DescriptorType::Unknown,
        };
        let name = name.to_str().map_err(|_| ErrorCode::IllegalByteSequence)?;
        Ok(DirectoryEntry { type_, name: name.to_owned() })
    };
    let mut entries = Vec::new();
    for_each_entry(&folder, |name, kind| {
        if !matches!(name.to_bytes(), b"." | b"..") {
            entries.push(describe(name, kind));
        }
    })?;
    Ok(Entries(entries.into_iter()))
}

/// It moves the descriptor's own position, which is safe since the component opens each folder to list it.
#[cfg(target_os = "linux")]
fn for_each_entry(
    folder: impl AsFd,
    mut each: impl FnMut(&CStr, FileType),
) -> rustix::io::Result<()> {
    rustix::fs::seek(&folder, rustix::fs::SeekFrom::Start(0))?;
    let mut buffer = [std::mem::MaybeUninit::uninit(); 32 << 10];
    let mut entries = rustix::fs::RawDir::new(folder, &mut buffer);
    while let Some(entry) = entries.next() {
        entry.map(|entry| each(entry.file_name(), entry.file_type()))?;
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn for_each_entry(
    folder: impl AsFd,
    mut each: impl FnMut(&CStr, FileType),
) -> rustix::io::Result<()> {
    let mut entries = rustix::fs::Dir::read_from(folder)?;
    entries.try_for_each(|entry| entry.map(|entry| each(entry.file_name(), entry.file_type())))
}
