//! Changes as Linux reports them. An event is queued before the call that caused it returns.
//!
//! Each file has its own watch: a folder's misses a write through a hard link that lies elsewhere.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use cap_std::fs::Dir;
use rootbound_wit::host::FsChange;
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

/// Queues and watches are rationed for each user, and editors need theirs. This process takes no more than
/// a few queues and half of the watches.
static QUEUES_LEFT: AtomicUsize = AtomicUsize::new(8);
static WATCHES_LEFT: LazyLock<AtomicUsize> = LazyLock::new(|| {
    let ration = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches");
    AtomicUsize::new(ration.ok().and_then(|ration| ration.trim().parse().ok()).unwrap_or(0) / 2)
});

pub struct Events {
    queue: OwnedFd,
    /// The paths of each watch, parted by NUL. Hard links share one.
    paths: HashMap<i32, Box<str>>,
    /// Once set, no watch is added, so that no watched path lies in a folder whose names are not watched.
    is_full: bool,
}

fn take_one(left: &AtomicUsize) -> bool {
    left.try_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1)).is_ok()
}

impl Events {
    pub fn new() -> Option<Self> {
        let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        take_one(&QUEUES_LEFT).then(|| Self { queue, paths: HashMap::new(), is_full: false })
    }

    pub fn len(&self) -> usize {
        self.paths.len()
    }

    pub fn watch(&mut self, folder: &Dir, name: &str, path: &str, is_folder: bool) -> bool {
        let of_itself = WatchFlags::ATTRIB
            | WatchFlags::DELETE_SELF
            | WatchFlags::MOVE_SELF
            | WatchFlags::DONT_FOLLOW;
        let flags = match is_folder {
            true => {
                WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE | WatchFlags::ONLYDIR
            }
            // One event says all there is to know, so a busy log cannot flood the queue.
            false => WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE | WatchFlags::ONESHOT,
        };
        if self.is_full || !take_one(&WATCHES_LEFT) {
            self.is_full = true;
            return false;
        }
        // Going through the open folder keeps a link that was swapped in from leading the watch elsewhere.
        let watch = inotify::add_watch(
            &self.queue,
            format!("/proc/self/fd/{}/{name}", folder.as_raw_fd()),
            of_itself | flags,
        );
        match watch.map(|watch| self.paths.entry(watch)) {
            Ok(Entry::Vacant(new)) => {
                new.insert(path.into());
                return true;
            }
            Ok(Entry::Occupied(known)) if known.get().split('\0').any(|known| known == path) => {}
            Ok(Entry::Occupied(mut known)) => {
                _ = known.insert([known.get(), path].join("\0").into())
            }
            // A path that has vanished, or cannot be read, has nothing below it to watch.
            Err(errno) => {
                self.is_full = !matches!(errno, Errno::NOENT | Errno::ACCESS | Errno::NOTDIR)
            }
        }
        WATCHES_LEFT.fetch_add(1, Ordering::Relaxed);
        watch.is_ok()
    }

    pub fn drain(&mut self) -> Vec<FsChange> {
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let mut reader = inotify::Reader::new(&self.queue, &mut buffer);
        let (mut changes, mut is_lost) = (Vec::new(), false);
        loop {
            let event = match reader.next() {
                Ok(event) => event,
                Err(errno) => break is_lost |= errno != Errno::AGAIN,
            };
            is_lost |= event.events().contains(ReadFlags::QUEUE_OVERFLOW);
            match event.file_name() {
                Some(_) if event.events().contains(ReadFlags::ATTRIB) => {}
                Some(name) => {
                    for folder in
                        self.paths.get(&event.wd()).into_iter().flat_map(|paths| paths.split('\0'))
                    {
                        let separator = if folder.is_empty() { "" } else { "/" };
                        changes.push(FsChange::Replaced(format!(
                            "{folder}{separator}{}",
                            name.to_string_lossy()
                        )));
                        changes.push(FsChange::Names(folder.to_owned()));
                    }
                }
                None => {
                    let Some(paths) = self.paths.remove(&event.wd()) else { continue };
                    changes.extend(paths.split('\0').map(|path| FsChange::Replaced(path.into())));
                    _ = inotify::remove_watch(&self.queue, event.wd());
                    WATCHES_LEFT.fetch_add(1, Ordering::Relaxed);
                }
            }
        }
        if is_lost {
            log::debug!("change events were lost, so the index starts again");
            WATCHES_LEFT.fetch_add(self.paths.len(), Ordering::Relaxed);
            self.paths.drain().for_each(|(watch, _)| _ = inotify::remove_watch(&self.queue, watch));
            // Each removal queued an event of its own.
            while reader.next().is_ok() {}
            return vec![FsChange::Replaced(String::new())];
        }
        changes
    }
}

impl Drop for Events {
    fn drop(&mut self) {
        QUEUES_LEFT.fetch_add(1, Ordering::Relaxed);
        WATCHES_LEFT.fetch_add(self.paths.len(), Ordering::Relaxed);
    }
}

pub fn is_local(system: &rustix::fs::StatFs) -> bool {
    const EXT: u32 = 0xEF53;
    const XFS: u32 = 0x5846_5342;
    const BTRFS: u32 = 0x9123_683E;
    const F2FS: u32 = 0xF2F5_2010;
    const ZFS: u32 = 0x2FC1_2FC1;
    const BCACHEFS: u32 = 0xCA45_1A4E;
    const TMPFS: u32 = 0x0102_1994;
    const OVERLAY: u32 = 0x794C_7630;
    matches!(system.f_type as u32, EXT | XFS | BTRFS | F2FS | ZFS | BCACHEFS | TMPFS | OVERLAY)
}
