//! What `stat` says of a file, and what follows from it.

use std::time::{Duration, SystemTime};

use rustix::fs::{FileType, Stat};

#[derive(Clone, Copy, PartialEq)]
pub struct Status {
    pub device: u64,
    inode: u64,
    kind: FileType,
    pub size: u64,
    /// In nanoseconds since 1970.
    pub modified: u64,
    /// Since 1970. No program can set it back.
    changed: Duration,
}

impl From<Stat> for Status {
    #[allow(clippy::unnecessary_cast, reason = "the types differ between systems")]
    fn from(stat: Stat) -> Self {
        let time = |seconds: i64, nanos: u32| Duration::new(seconds.max(0) as u64, nanos);
        Self {
            device: stat.st_dev as u64,
            inode: stat.st_ino as u64,
            kind: FileType::from_raw_mode(stat.st_mode),
            size: stat.st_size as u64,
            modified: time(stat.st_mtime as i64, stat.st_mtime_nsec as u32).as_nanos() as u64,
            changed: time(stat.st_ctime as i64, stat.st_ctime_nsec as u32),
        }
    }
}

impl Status {
    pub fn of(open: &std::fs::File) -> std::io::Result<Self> {
        Ok(rustix::fs::fstat(open)?.into())
    }

    pub fn is_file(&self) -> bool {
        self.kind == FileType::RegularFile
    }

    pub fn is_folder(&self) -> bool {
        self.kind == FileType::Directory
    }

    pub fn is_same_folder_as(&self, other: &Self) -> bool {
        self.is_folder()
            && (self.device, self.inode, self.kind) == (other.device, other.inode, other.kind)
    }

    /// The time since its last change.
    pub fn age(&self) -> Duration {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(self.changed)
    }

    /// Images that are built to be reproducible, and old file systems, have only whole seconds.
    pub fn has_fine_time(&self) -> bool {
        self.changed.subsec_nanos() != 0
    }

    /// Whether the next change will get another time. File systems date changes by a coarse clock.
    pub fn is_settled(&self) -> bool {
        self.age() > Duration::from_millis(if self.has_fine_time() { 20 } else { 2000 })
    }

    /// Stands for this version of this file. The device is left out, since its number may differ after a restart.
    pub fn key(&self) -> u64 {
        let parts = [self.inode, self.size, self.modified, self.changed.as_nanos() as u64];
        xxhash_rust::xxh3::xxh3_64(parts.map(u64::to_le_bytes).as_flattened())
    }
}
