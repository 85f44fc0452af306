//! Failures of the file system, as far as the code above tells them apart.

use rootbound_wit::tools::{Cause, PathError, WriteError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FsError {
    NotFound,
    /// A name on the way is a file.
    NotFolder,
    Exists,
    Denied,
    ReadOnlyFileSystem,
    Unsupported,
    SpecialFile,
    DiskFull,
    FileTooLarge,
    NameTooLong,
    CrossDevice,
    /// wasmtime says this for every error that WASI has no name for, and for crossing file systems too.
    Io,
    /// Carries a phrase.
    Other(&'static str),
}

impl FsError {
    pub fn is_absent(self) -> bool {
        matches!(self, Self::NotFound | Self::NotFolder)
    }

    pub fn is_refusal(self) -> bool {
        matches!(self, Self::Denied | Self::ReadOnlyFileSystem)
    }

    /// How FAT and some shared folders refuse a hard link.
    pub fn may_mean_no_links(self) -> bool {
        self.is_refusal() || self == Self::Unsupported
    }
}

impl From<FsError> for Cause {
    fn from(error: FsError) -> Self {
        let reason = match error {
            FsError::NotFound => return PathError::NotFound(Vec::new()).into(),
            FsError::SpecialFile => return PathError::SpecialFile.into(),
            FsError::NotFolder => "a name on the way is not a folder",
            FsError::Exists => "the name is taken",
            FsError::Denied => "permission denied",
            FsError::ReadOnlyFileSystem => "the file system is read-only",
            FsError::Unsupported => "the file system does not support this",
            FsError::DiskFull => "the disk is full",
            FsError::FileTooLarge => "the file may not grow so large",
            FsError::NameTooLong => "the name is too long",
            FsError::CrossDevice => return WriteError::OtherFileSystem.into(),
            FsError::Io => "an I/O error, a quota or a read-only file system",
            FsError::Other(reason) => reason,
        };
        Self::Io(reason.to_owned())
    }
}
