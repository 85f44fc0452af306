//! An inotify queue. An event is queued before the call that caused it returns.

use std::collections::HashSet;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

use super::quota::Quota;

/// Queues are rationed for each user too. A session takes two.
static QUEUES_LEFT: AtomicUsize = AtomicUsize::new(16);
/// After watches have run out, none is asked for during this time.
const PAUSE: Duration = Duration::from_secs(10);

pub struct Queue {
    inotify: OwnedFd,
    quota: Quota,
    watches: HashSet<i32>,
    ran_out: Option<Instant>,
}

impl Queue {
    pub fn new() -> Option<Self> {
        let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        let quota = Quota::new()?;
        let take_one = |left: usize| left.checked_sub(1);
        QUEUES_LEFT.try_update(Ordering::Relaxed, Ordering::Relaxed, take_one).ok()?;
        Some(Self { inotify, quota, watches: HashSet::new(), ran_out: None })
    }

    /// Reports names that come and go.
    pub fn watch_folder(&mut self, folder: &impl AsRawFd) -> Option<i32> {
        self.watch(folder, WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE)
    }

    /// Also reports that the file is opened, which is the only sign of a write through a memory map.
    pub fn watch_file(&mut self, file: &impl AsRawFd) -> Option<i32> {
        self.watch(file, WatchFlags::OPEN | WatchFlags::MODIFY)
    }

    pub fn has_room(&self) -> bool {
        self.ran_out.is_none_or(|time| time.elapsed() > PAUSE)
    }

    /// One file has one watch, however many names it has.
    fn watch(&mut self, open: &impl AsRawFd, flags: WatchFlags) -> Option<i32> {
        if !self.has_room() {
            return None;
        }
        let of_itself = WatchFlags::ATTRIB | WatchFlags::DELETE_SELF | WatchFlags::MOVE_SELF;
        // Going through the open file keeps a link that was swapped in from leading the watch elsewhere.
        let path = format!("/proc/self/fd/{}", open.as_raw_fd());
        let is_covered = self.quota.cover(self.watches.len() + 1);
        let watch =
            is_covered.then(|| inotify::add_watch(&self.inotify, path, flags | of_itself).ok());
        self.ran_out = watch.flatten().is_none().then(Instant::now);
        self.watches.extend(watch.flatten());
        watch.flatten()
    }

    pub fn unwatch(&mut self, watch: i32) {
        if self.watches.remove(&watch) {
            _ = inotify::remove_watch(&self.inotify, watch);
            self.quota.cover(self.watches.len());
            self.ran_out = None;
        }
    }

    /// Calls `each` with the watch of every event, and with the name if one came or went. False if events were lost.
    pub fn drain(&mut self, mut each: impl FnMut(i32, Option<&str>)) -> bool {
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let mut reader = inotify::Reader::new(&self.inotify, &mut buffer);
        let mut is_whole = true;
        loop {
            let event = match reader.next() {
                Ok(event) => event,
                Err(errno) => return is_whole && errno == Errno::AGAIN,
            };
            is_whole &= !event.events().contains(ReadFlags::QUEUE_OVERFLOW);
            match event.file_name() {
                Some(_) if event.events().contains(ReadFlags::ATTRIB) => {}
                name => each(event.wd(), name.map(|name| name.to_string_lossy()).as_deref()),
            }
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        QUEUES_LEFT.fetch_add(1, Ordering::Relaxed);
    }
}
