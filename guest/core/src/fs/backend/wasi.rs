//! `wasi:filesystem` through raw descriptors. `std::fs` is twice as slow, and loses the rest of a folder after one odd name.

use wasip2::filesystem::types::{
    Descriptor, DescriptorFlags, DescriptorStat, DescriptorType, ErrorCode, NewTimestamp,
    OpenFlags, PathFlags,
};

use super::{Grant, OpenMode};
use crate::fs::error::FsError;
use crate::fs::stat::{Kind, Names, Stat};

pub struct Dir(Descriptor);

/// An open file.
pub struct Handle(Descriptor);

impl Grant {
    /// The preopens. One that is called `.` gets the name of the current folder, if the host tells that.
    pub fn all() -> Vec<Self> {
        let grant = |(dir, name): (Descriptor, String)| {
            let current = if name == "." { wasip2::cli::environment::initial_cwd() } else { None };
            Self { dir: Dir(dir), name: current.unwrap_or(name) }
        };
        wasip2::filesystem::preopens::get_directories().into_iter().map(grant).collect()
    }
}

impl Dir {
    pub fn stat(&self, path: &str) -> Result<Stat, FsError> {
        Ok(self.0.stat_at(PathFlags::empty(), path)?.into())
    }

    pub fn identity(&self, path: &str) -> Result<u64, FsError> {
        let hash = self.0.metadata_hash_at(PathFlags::empty(), path)?;
        Ok(hash.lower ^ hash.upper.rotate_left(32))
    }

    pub fn read_link(&self, path: &str) -> Result<String, FsError> {
        Ok(self.0.readlink_at(path)?)
    }

    pub fn list(&self) -> Result<Names, FsError> {
        let stream = self.0.read_directory()?;
        let mut names = Names::default();
        loop {
            match stream.read_directory_entry() {
                Ok(Some(entry)) => names.entries.push((entry.name, entry.type_.into())),
                Ok(None) => return Ok(names),
                Err(ErrorCode::IllegalByteSequence) => names.not_utf8 += 1,
                Err(ErrorCode::NoEntry) => {}
                Err(code) => return Err(code.into()),
            }
        }
    }

    /// For reading only.
    pub fn open_folder(&self, path: &str) -> Result<Self, FsError> {
        Ok(Self(self.0.open_at(
            PathFlags::empty(),
            path,
            OpenFlags::DIRECTORY,
            DescriptorFlags::READ,
        )?))
    }

    /// Follows links, and can be written in if this folder can.
    pub fn open_root(&self, path: &str) -> Result<Self, FsError> {
        let open =
            |access| self.0.open_at(PathFlags::SYMLINK_FOLLOW, path, OpenFlags::DIRECTORY, access);
        let writable = open(DescriptorFlags::READ | DescriptorFlags::MUTATE_DIRECTORY);
        Ok(Self(writable.or_else(|_| open(DescriptorFlags::READ))?))
    }

    pub(in crate::fs) fn open_file(&self, path: &str, mode: OpenMode) -> Result<Handle, FsError> {
        let (how, access) = match mode {
            OpenMode::Read => (OpenFlags::empty(), DescriptorFlags::READ),
            OpenMode::Write => (OpenFlags::empty(), DescriptorFlags::WRITE),
            OpenMode::Create => (OpenFlags::CREATE | OpenFlags::EXCLUSIVE, DescriptorFlags::WRITE),
        };
        Ok(Handle(self.0.open_at(PathFlags::empty(), path, how, access)?))
    }

    pub fn rename(&self, from: &str, there: &Self, to: &str) -> Result<(), FsError> {
        Ok(self.0.rename_at(from, &there.0, to)?)
    }

    pub fn link(&self, existing: &str, there: &Self, new: &str) -> Result<(), FsError> {
        Ok(self.0.link_at(PathFlags::empty(), existing, &there.0, new)?)
    }

    pub fn create_symlink(&self, target: &str, path: &str) -> Result<(), FsError> {
        Ok(self.0.symlink_at(target, path)?)
    }

    pub fn remove_file(&self, path: &str) -> Result<(), FsError> {
        Ok(self.0.unlink_file_at(path)?)
    }

    pub fn create_folder(&self, path: &str) -> Result<(), FsError> {
        Ok(self.0.create_directory_at(path)?)
    }

    pub fn remove_empty_folder(&self, path: &str) -> Result<(), FsError> {
        Ok(self.0.remove_directory_at(path)?)
    }

    pub fn sync(&self) -> Result<(), FsError> {
        Ok(self.0.sync()?)
    }
}

impl Handle {
    /// Up to `len` bytes, and whether the file is known to end there.
    pub fn read_at(&self, offset: u64, len: usize) -> Result<(Vec<u8>, bool), FsError> {
        Ok(self.0.read(len as u64, offset)?)
    }

    /// Returns how many bytes were written.
    pub fn write_at(&self, offset: u64, bytes: &[u8]) -> Result<usize, FsError> {
        Ok(self.0.write(bytes, offset)? as usize)
    }

    pub fn stat(&self) -> Result<Stat, FsError> {
        Ok(self.0.stat()?.into())
    }

    pub fn set_size(&self, size: u64) -> Result<(), FsError> {
        Ok(self.0.set_size(size)?)
    }

    pub fn touch(&self) -> Result<(), FsError> {
        Ok(self.0.set_times(NewTimestamp::NoChange, NewTimestamp::Now)?)
    }

    pub fn sync(&self) -> Result<(), FsError> {
        Ok(self.0.sync()?)
    }
}

impl From<DescriptorType> for Kind {
    fn from(kind: DescriptorType) -> Self {
        match kind {
            DescriptorType::RegularFile => Self::File,
            DescriptorType::Directory => Self::Folder,
            DescriptorType::SymbolicLink => Self::Link,
            _ => Self::Special,
        }
    }
}

impl From<DescriptorStat> for Stat {
    fn from(stat: DescriptorStat) -> Self {
        let modified = stat.data_modification_timestamp.map_or(0, |time| {
            time.seconds.saturating_mul(1_000_000_000).saturating_add(time.nanoseconds.into())
        });
        Self { kind: stat.type_.into(), size: stat.size, links: stat.link_count, modified }
    }
}

impl From<ErrorCode> for FsError {
    fn from(code: ErrorCode) -> Self {
        match code {
            ErrorCode::NoEntry => Self::NotFound,
            ErrorCode::NotDirectory => Self::NotFolder,
            ErrorCode::Exist => Self::Exists,
            ErrorCode::Access | ErrorCode::NotPermitted => Self::Denied,
            ErrorCode::ReadOnly => Self::ReadOnlyFileSystem,
            ErrorCode::Unsupported => Self::Unsupported,
            ErrorCode::InvalidSeek | ErrorCode::NoSuchDevice => Self::SpecialFile,
            ErrorCode::InsufficientSpace | ErrorCode::Quota => Self::DiskFull,
            ErrorCode::FileTooLarge => Self::FileTooLarge,
            ErrorCode::NameTooLong => Self::NameTooLong,
            ErrorCode::CrossDevice => Self::CrossDevice,
            ErrorCode::Io => Self::Io,
            other => Self::Other(other.name()),
        }
    }
}
