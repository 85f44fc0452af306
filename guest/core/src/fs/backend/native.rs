//! cap-std, so that the code above can be tested in seconds, without a component.

use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::SystemTime;

use cap_std::fs::{FileType, Metadata, OpenOptions};

use super::{Grant, OpenMode};
use crate::fs::error::FsError;
use crate::fs::stat::{Kind, Names, Stat};

pub struct Dir(cap_std::fs::Dir);

/// An open file.
pub struct Handle(std::fs::File);

impl Grant {
    /// Grants the directory at `path` under `name`.
    pub fn open(path: &Path, name: &str) -> io::Result<Self> {
        let dir = cap_std::fs::Dir::open_ambient_dir(path, cap_std::ambient_authority())?;
        Ok(Self { dir: Dir(dir), name: name.to_owned() })
    }
}

impl Dir {
    pub fn stat(&self, path: &str) -> Result<Stat, FsError> {
        Ok(self.0.symlink_metadata(path)?.into())
    }

    pub fn identity(&self, path: &str) -> Result<u64, FsError> {
        Ok(inode_and_links(&self.0.symlink_metadata(path)?).0)
    }

    pub fn read_link(&self, path: &str) -> Result<String, FsError> {
        Ok(self.0.read_link_contents(path)?.to_string_lossy().into_owned())
    }

    pub fn list(&self) -> Result<Names, FsError> {
        let mut names = Names::default();
        for entry in self.0.entries()? {
            let entry = entry?;
            match entry.file_name().into_string() {
                Ok(name) => names.entries.push((name, entry.file_type()?.into())),
                Err(_) => names.not_utf8 += 1,
            }
        }
        Ok(names)
    }

    pub fn open_folder(&self, path: &str) -> Result<Self, FsError> {
        self.refuse_link(path)?;
        self.open_root(path)
    }

    pub fn open_root(&self, path: &str) -> Result<Self, FsError> {
        Ok(Self(self.0.open_dir(path)?))
    }

    pub(in crate::fs) fn open_file(&self, path: &str, mode: OpenMode) -> Result<Handle, FsError> {
        self.refuse_link(path)?;
        let mut options = OpenOptions::new();
        match mode {
            OpenMode::Read => options.read(true),
            OpenMode::Write => options.write(true),
            OpenMode::Create => options.write(true).create_new(true),
        };
        Ok(Handle(self.0.open_with(path, &options)?.into_std()))
    }

    fn refuse_link(&self, path: &str) -> Result<(), FsError> {
        match self.stat(path) {
            Ok(Stat { kind: Kind::Link, .. }) => Err(FsError::Other("it is a link")),
            _ => Ok(()),
        }
    }

    pub fn rename(&self, from: &str, there: &Self, to: &str) -> Result<(), FsError> {
        Ok(self.0.rename(from, &there.0, to)?)
    }

    pub fn link(&self, existing: &str, there: &Self, new: &str) -> Result<(), FsError> {
        Ok(self.0.hard_link(existing, &there.0, new)?)
    }

    #[cfg(unix)]
    pub fn create_symlink(&self, target: &str, path: &str) -> Result<(), FsError> {
        Ok(self.0.symlink_contents(target, path)?)
    }

    #[cfg(not(unix))]
    pub fn create_symlink(&self, _: &str, _: &str) -> Result<(), FsError> {
        Err(FsError::Unsupported)
    }

    pub fn remove_file(&self, path: &str) -> Result<(), FsError> {
        Ok(self.0.remove_file(path)?)
    }

    pub fn create_folder(&self, path: &str) -> Result<(), FsError> {
        Ok(self.0.create_dir(path)?)
    }

    pub fn remove_empty_folder(&self, path: &str) -> Result<(), FsError> {
        Ok(self.0.remove_dir(path)?)
    }

    pub fn sync(&self) -> Result<(), FsError> {
        Ok(self.0.open(".")?.sync_all()?)
    }
}

impl Handle {
    pub fn read_at(&self, offset: u64, len: usize) -> Result<(Vec<u8>, bool), FsError> {
        let mut bytes = Vec::new();
        (&self.0).seek(SeekFrom::Start(offset))?;
        let count = (&self.0).take(len as u64).read_to_end(&mut bytes)?;
        Ok((bytes, count < len))
    }

    pub fn write_at(&self, offset: u64, bytes: &[u8]) -> Result<usize, FsError> {
        (&self.0).seek(SeekFrom::Start(offset))?;
        Ok((&self.0).write(bytes)?)
    }

    pub fn stat(&self) -> Result<Stat, FsError> {
        Ok(Metadata::from_file(&self.0)?.into())
    }

    pub fn set_size(&self, size: u64) -> Result<(), FsError> {
        Ok(self.0.set_len(size)?)
    }

    pub fn touch(&self) -> Result<(), FsError> {
        Ok(self.0.set_modified(SystemTime::now())?)
    }

    pub fn sync(&self) -> Result<(), FsError> {
        Ok(self.0.sync_all()?)
    }
}

#[cfg(unix)]
fn inode_and_links(metadata: &Metadata) -> (u64, u64) {
    use cap_std::fs::MetadataExt;
    (metadata.ino(), metadata.nlink())
}

#[cfg(not(unix))]
fn inode_and_links(_: &Metadata) -> (u64, u64) {
    (0, 1)
}

impl From<FileType> for Kind {
    fn from(kind: FileType) -> Self {
        if kind.is_file() {
            Self::File
        } else if kind.is_dir() {
            Self::Folder
        } else if kind.is_symlink() {
            Self::Link
        } else {
            Self::Special
        }
    }
}

impl From<Metadata> for Stat {
    fn from(metadata: Metadata) -> Self {
        let since_1970 = metadata
            .modified()
            .ok()
            .and_then(|time| time.into_std().duration_since(SystemTime::UNIX_EPOCH).ok());
        Self {
            kind: metadata.file_type().into(),
            size: metadata.len(),
            links: inode_and_links(&metadata).1,
            modified: since_1970.unwrap_or_default().as_nanos() as u64,
        }
    }
}

impl From<io::Error> for FsError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound => Self::NotFound,
            ErrorKind::NotADirectory => Self::NotFolder,
            ErrorKind::AlreadyExists => Self::Exists,
            ErrorKind::PermissionDenied => Self::Denied,
            ErrorKind::ReadOnlyFilesystem => Self::ReadOnlyFileSystem,
            ErrorKind::Unsupported => Self::Unsupported,
            ErrorKind::NotSeekable => Self::SpecialFile,
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Self::DiskFull,
            ErrorKind::FileTooLarge => Self::FileTooLarge,
            ErrorKind::InvalidFilename => Self::NameTooLong,
            ErrorKind::CrossesDevices => Self::CrossDevice,
            _ => Self::Io,
        }
    }
}
