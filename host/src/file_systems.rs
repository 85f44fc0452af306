//! How far each kind of file system can be trusted to show its changes.
//!
//! A write through a shared memory map raises no event. It moves the change time only if its page was clean, and on
//! some file systems not even then.

use std::collections::HashMap;
use std::fs::File;
use std::sync::LazyLock;
use std::time::Duration;

use crate::file_status::Status;

/// A local one. Network and shared-folder file systems miss changes made elsewhere, and cache change times.
#[derive(Clone, Copy)]
pub struct FileSystem {
    /// Whether a file has pages that can be clean, so that the first write to one through a map moves the change time.
    dates_maps: fn(&File) -> bool,
    /// Whether a lease is refused for every file that is mapped for writing.
    pub shows_writers: bool,
}

/// By device.
#[derive(Default)]
pub struct FileSystems(HashMap<u64, Option<FileSystem>>);

impl FileSystems {
    /// `None` if it is not local.
    pub fn of(&mut self, open: &File, status: &Status) -> Option<FileSystem> {
        *self.0.entry(status.device).or_insert_with(|| kind(&rustix::fs::fstatfs(open).ok()?))
    }
}

impl FileSystem {
    /// Whether any later change to a file will alter its status.
    pub fn will_date_changes(self, file: &File, status: &Status) -> bool {
        if !status.has_fine_time() || !status.is_settled() || !(self.dates_maps)(file) {
            return false;
        }
        match has_writers(file) {
            Some(true) => false,
            Some(false) if self.shows_writers => true,
            _ => WRITE_BACK_TIME.is_some_and(|time| status.age() > time),
        }
    }
}

/// A file that has not changed for so long has no dirty page. It is twice what the kernel allows itself.
static WRITE_BACK_TIME: LazyLock<Option<Duration>> = LazyLock::new(|| {
    let setting = |name: &str| {
        let text = std::fs::read_to_string(format!("/proc/sys/vm/dirty_{name}_centisecs")).ok()?;
        text.trim().parse::<u64>().ok().filter(|time| *time > 0)
    };
    Some(2 * Duration::from_millis(10 * (setting("expire")? + setting("writeback")?)))
});

/// Whether anyone has the file open or mapped for writing. `None` if only its owner may ask.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "no library wraps leases")]
pub fn has_writers(file: &File) -> Option<bool> {
    const F_SETSIG: libc::c_int = 10;
    let set = |command, value: libc::c_int| {
        // SAFETY: these commands take a number, and touch no memory.
        unsafe { libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(file), command, value) == 0 }
    };
    // A writer that comes during the lease raises a signal. The usual one would end the process; this one is ignored.
    if set(F_SETSIG, libc::SIGURG) && set(libc::F_SETLEASE, libc::F_RDLCK) {
        set(libc::F_SETLEASE, libc::F_UNLCK);
        return Some(false);
    }
    (std::io::Error::last_os_error().kind() == std::io::ErrorKind::WouldBlock).then_some(true)
}

#[cfg(not(target_os = "linux"))]
pub fn has_writers(_: &File) -> Option<bool> {
    None
}

#[cfg(target_os = "linux")]
fn kind(system: &rustix::fs::StatFs) -> Option<FileSystem> {
    const EXT: u32 = 0xEF53;
    const XFS: u32 = 0x5846_5342;
    const BTRFS: u32 = 0x9123_683E;
    const F2FS: u32 = 0xF2F5_2010;
    const ZFS: u32 = 0x2FC1_2FC1;
    const BCACHEFS: u32 = 0xCA45_1A4E;
    const TMPFS: u32 = 0x0102_1994;
    const OVERLAY: u32 = 0x794C_7630;
    match system.f_type as u32 {
        EXT | XFS | BTRFS | F2FS | ZFS | BCACHEFS => {
            Some(FileSystem { dates_maps: |_| true, shows_writers: true })
        }
        TMPFS => Some(FileSystem { dates_maps: |_| false, shows_writers: true }),
        // A map holds the file beneath the overlay, and a lease sees only the one above.
        OVERLAY => Some(FileSystem { dates_maps: is_on_disk, shows_writers: false }),
        _ => None,
    }
}

/// An overlay hides what lies beneath it, but passes on the question where a file's blocks are. tmpfs has no answer.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "no library wraps this call")]
fn is_on_disk(file: &File) -> bool {
    const FS_IOC_FIEMAP: u32 = 0xC020_660B;
    // A `struct fiemap` that asks about the first byte, and has room for no extent.
    let mut request: [u64; 4] = [0, 1, 0, 0];
    // SAFETY: the kernel writes no more than that struct.
    unsafe {
        libc::ioctl(std::os::fd::AsRawFd::as_raw_fd(file), FS_IOC_FIEMAP as _, &mut request) == 0
    }
}

#[cfg(target_os = "macos")]
fn kind(system: &rustix::fs::StatFs) -> Option<FileSystem> {
    let is_apfs = system.f_fstypename.map(|c| c as u8).starts_with(b"apfs\0");
    is_apfs.then_some(FileSystem { dates_maps: |_| false, shows_writers: false })
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn kind(_: &rustix::fs::StatFs) -> Option<FileSystem> {
    None
}
