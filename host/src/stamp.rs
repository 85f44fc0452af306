//! Tells cheaply that a file is as it was.

use std::path::Path;
use std::time::{Duration, SystemTime};

/// File systems date changes by a coarse clock, so a second change within this time may get the same stamp.
const CLOCK_STEP: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    size: u64,
    modified: SystemTime,
    /// The inode and the time of its last change, where the system has them.
    identity: (u64, i64, i64),
}

impl Stamp {
    /// `None` if nothing is there.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        #[cfg(unix)]
        let identity = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let identity = (0, 0, 0);
        Some(Self { size: metadata.len(), modified: metadata.modified().ok()?, identity })
    }

    /// Whether the next change will alter the stamp.
    pub fn is_settled(&self) -> bool {
        !self.modified.elapsed().is_ok_and(|age| age < CLOCK_STEP)
    }
}
