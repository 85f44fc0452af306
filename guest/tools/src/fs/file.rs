//! An open file, and WASI's facts and errors in our terms.

use rootbound_wit::limits::Bound;
use rootbound_wit::tools::ToolError;
use wasip2::filesystem::types::{
    Descriptor, DescriptorStat, DescriptorType, ErrorCode, NewTimestamp,
};

/// The most that wasmtime returns from one read.
pub const READ_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault(pub(super) ErrorCode);

pub struct File(pub(super) Descriptor);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
    Special,
}

#[derive(Clone, Copy, Debug)]
pub struct Stat {
    pub kind: Kind,
    pub size: u64,
    pub links: u64,
    /// In nanoseconds since 1970.
    pub modified: u64,
}

impl File {
    /// Up to `len` bytes, at most [`READ_BYTES`]. Fewer come only at the end of the file.
    pub fn read(&self, offset: u64, len: usize) -> Result<Vec<u8>, Fault> {
        let read = |offset: u64, len: usize| self.0.read(len as u64, offset).map_err(Fault);
        let (mut bytes, mut at_end) = read(offset, len)?;
        // A short read is nearly always the end. The probe is small, since hosts clear a buffer of its size.
        let mut step = 64;
        while !at_end && bytes.len() < len {
            let (more, end) = read(offset + bytes.len() as u64, step.min(len - bytes.len()))?;
            at_end = end || more.is_empty();
            bytes.extend(more);
            step = len;
        }
        Ok(bytes)
    }

    pub fn read_all(&self, limit: Bound) -> Result<Vec<u8>, ToolError> {
        let size = self.stat()?.size;
        limit.check(size)?;
        let mut bytes = Vec::with_capacity(size as usize);
        self.for_each_piece(|piece| {
            bytes.extend_from_slice(piece);
            limit.check(bytes.len())
        })?;
        Ok(bytes)
    }

    pub fn fingerprint(&self) -> Result<u64, ToolError> {
        let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
        self.for_each_piece(|piece| {
            hasher.update(piece);
            Ok(())
        })?;
        Ok(hasher.digest())
    }

    fn for_each_piece(
        &self,
        mut each: impl FnMut(&[u8]) -> Result<(), ToolError>,
    ) -> Result<(), ToolError> {
        for offset in (0..).step_by(READ_BYTES) {
            let piece = self.read(offset, READ_BYTES)?;
            each(&piece)?;
            if piece.len() < READ_BYTES {
                break;
            }
        }
        Ok(())
    }

    pub fn stat(&self) -> Result<Stat, Fault> {
        self.0.stat().map(Stat::from).map_err(Fault)
    }

    /// Writes from the start, calling `alive` between pieces.
    pub(super) fn write_all(&self, bytes: &[u8], alive: impl Fn()) -> Result<(), Fault> {
        let mut written = 0;
        while written < bytes.len() {
            let piece = &bytes[written..bytes.len().min(written + (1 << 20))];
            match self.0.write(piece, written as u64).map_err(Fault)? {
                0 => return Err(Fault(ErrorCode::InsufficientSpace)),
                count => written += count as usize,
            }
            alive();
        }
        Ok(())
    }

    pub(super) fn set_size(&self, size: usize) -> Result<(), Fault> {
        self.0.set_size(size as u64).map_err(Fault)
    }

    pub(super) fn touch(&self) -> Result<(), Fault> {
        self.0.set_times(NewTimestamp::NoChange, NewTimestamp::Now).map_err(Fault)
    }

    pub(super) fn sync(&self) -> Result<(), Fault> {
        self.0.sync().map_err(Fault)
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

impl Fault {
    pub fn is_absent(self) -> bool {
        matches!(self.0, ErrorCode::NoEntry | ErrorCode::NotDirectory)
    }

    pub(super) fn is_taken(self) -> bool {
        self.0 == ErrorCode::Exist
    }

    /// How FAT and some shared folders refuse a hard link.
    pub(super) fn may_mean_no_links(self) -> bool {
        self.is_refusal() || self.0 == ErrorCode::Unsupported
    }

    pub(super) fn is_refusal(self) -> bool {
        matches!(self.0, ErrorCode::Access | ErrorCode::NotPermitted | ErrorCode::ReadOnly)
    }
}

impl From<Fault> for ToolError {
    fn from(fault: Fault) -> Self {
        let reason = match fault.0 {
            ErrorCode::NoEntry => return Self::NotFound(Vec::new()),
            ErrorCode::InvalidSeek | ErrorCode::NoSuchDevice => return Self::SpecialFile,
            ErrorCode::Access | ErrorCode::NotPermitted => "permission denied",
            ErrorCode::InsufficientSpace | ErrorCode::Quota => "the disk is full",
            ErrorCode::NameTooLong => "the name is too long",
            ErrorCode::ReadOnly => "the file system is read-only",
            ErrorCode::FileTooLarge => "the file may not grow so large",
            ErrorCode::Io => "an I/O error, a quota or a read-only file system",
            other => other.name(),
        };
        Self::Io(reason.to_owned())
    }
}
