//! Shares out the user's inotify watches. Editors need theirs, so all processes of rootbound together take half.
//!
//! A share is held by a lock on one byte of a file, which ends with its process.

use std::fs::File;
use std::os::fd::AsRawFd;

use crate::code_cache;

const SHARES: usize = 512;

pub struct Quota {
    locks: File,
    watches_per_share: usize,
    held: Vec<usize>,
}

impl Quota {
    pub fn new() -> Option<Self> {
        let of_user = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?;
        let path = code_cache::common_folder()?.join("watches");
        Some(Self {
            locks: File::options().append(true).create(true).open(path).ok()?,
            watches_per_share: of_user.trim().parse::<usize>().ok()? / 2 / SHARES,
            held: Vec::new(),
        })
    }

    /// Takes or gives back shares, and returns whether they cover this many watches.
    pub fn cover(&mut self, watches: usize) -> bool {
        while self.held.len().saturating_sub(2) * self.watches_per_share > watches {
            self.held.pop().inspect(|share| _ = self.set_lock(*share, libc::F_UNLCK));
        }
        if self.held.len() * self.watches_per_share < watches {
            let mut others = (0..SHARES).filter(|share| !self.held.contains(share));
            let free = others.find(|share| self.set_lock(*share, libc::F_WRLCK));
            self.held.extend(free);
        }
        self.held.len() * self.watches_per_share >= watches
    }

    /// The lock belongs to the open file, so two sessions in one process exclude each other too.
    #[allow(unsafe_code, reason = "no library wraps this kind of lock")]
    fn set_lock(&self, share: usize, kind: libc::c_int) -> bool {
        // SAFETY: all zeros is a valid `flock`, and the call only reads it.
        unsafe {
            let mut lock: libc::flock = std::mem::zeroed();
            (lock.l_type, lock.l_start, lock.l_len) = (kind as _, share as _, 1);
            libc::fcntl(self.locks.as_raw_fd(), libc::F_OFD_SETLK, &lock) == 0
        }
    }
}

#[test]
fn sessions_share_one_quota_and_give_it_back() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let session =
        || Quota { locks: file.reopen().unwrap(), watches_per_share: 10, held: Vec::new() };
    let most_of = |quota: &mut Quota| (1..).take_while(|watches| quota.cover(*watches)).count();
    let (mut first, mut second) = (session(), session());
    assert_eq!((most_of(&mut first), most_of(&mut second)), (10 * SHARES, 0));
    first.cover(980);
    assert_eq!(most_of(&mut second), 10 * (SHARES - 100));
    drop(first);
    assert_eq!(most_of(&mut session()), 1000);
}
