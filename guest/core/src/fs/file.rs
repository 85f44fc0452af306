//! An open file.

use rootbound_wit::limits::Bound;
use rootbound_wit::tools::Cause;

use super::backend::Handle;
use super::error::FsError;
use super::stat::Stat;

/// The most that wasmtime returns from one read.
pub const READ_BYTES: usize = 64 << 10;
const WRITE_BYTES: usize = 1 << 20;

/// The fingerprint of a file that does not exist.
pub const ABSENT: u64 = 0;

/// Tells one version of a file from another.
pub fn fingerprint(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes)
}

pub struct File(pub(super) Handle);

impl File {
    /// Up to `len` bytes, at most [`READ_BYTES`]. Fewer come only at the end of the file.
    pub fn read(&self, offset: u64, len: usize) -> Result<Vec<u8>, FsError> {
        let (mut bytes, mut at_end) = self.0.read_at(offset, len)?;
        // A short read is nearly always the end. The probe is small, since hosts clear a buffer of its size.
        let mut step = 64;
        while !at_end && bytes.len() < len {
            let (more, end) =
                self.0.read_at(offset + bytes.len() as u64, step.min(len - bytes.len()))?;
            at_end = end || more.is_empty();
            bytes.extend(more);
            step = len;
        }
        Ok(bytes)
    }

    pub fn read_all(&self, limit: Bound) -> Result<Vec<u8>, Cause> {
        let size = self.stat()?.size;
        limit.check(size)?;
        let mut bytes = Vec::with_capacity(size as usize);
        self.for_each_piece(|piece| {
            bytes.extend_from_slice(piece);
            limit.check(bytes.len())
        })?;
        Ok(bytes)
    }

    pub fn fingerprint(&self) -> Result<u64, Cause> {
        let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
        self.for_each_piece(|piece| {
            hasher.update(piece);
            Ok(())
        })?;
        Ok(hasher.digest())
    }

    fn for_each_piece(
        &self,
        mut each: impl FnMut(&[u8]) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        for offset in (0..).step_by(READ_BYTES) {
            let piece = self.read(offset, READ_BYTES)?;
            each(&piece)?;
            if piece.len() < READ_BYTES {
                break;
            }
        }
        Ok(())
    }

    pub fn stat(&self) -> Result<Stat, FsError> {
        self.0.stat()
    }

    pub(crate) fn set_size(&self, size: u64) -> Result<(), FsError> {
        self.0.set_size(size)
    }

    pub(crate) fn sync(&self) -> Result<(), FsError> {
        self.0.sync()
    }

    /// Calls `keep_alive` between pieces.
    pub(crate) fn write_all(
        &self,
        offset: u64,
        bytes: &[u8],
        keep_alive: &dyn Fn(),
    ) -> Result<(), FsError> {
        let mut written = 0;
        while written < bytes.len() {
            let piece = &bytes[written..bytes.len().min(written + WRITE_BYTES)];
            match self.0.write_at(offset + written as u64, piece)? {
                0 => return Err(FsError::DiskFull),
                count => written += count,
            }
            keep_alive();
        }
        Ok(())
    }
}
