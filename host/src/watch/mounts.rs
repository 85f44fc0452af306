//! Notices a file system that is mounted or unmounted below a root, of which inotify says nothing.

use std::fs::File;
use std::io::{Read, Seek};
use std::os::fd::AsRawFd;
use std::path::PathBuf;

use cap_std::fs::Dir;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

pub struct Mounts {
    table: File,
    /// As the table spells it.
    root: String,
    /// The lines of the table that name the root.
    known: String,
}

impl Mounts {
    pub fn new(root: &Dir) -> Option<Self> {
        let path: PathBuf =
            std::fs::read_link(format!("/proc/self/fd/{}", root.as_raw_fd())).ok()?;
        let escape = |c: char| match c {
            ' ' | '\t' | '\n' | '\\' => format!("\\{:03o}", u32::from(c)),
            _ => c.to_string(),
        };
        let mut mounts = Self {
            table: File::open("/proc/self/mountinfo").ok()?,
            root: path.to_string_lossy().chars().map(escape).collect(),
            known: String::new(),
        };
        mounts.known = mounts.read()?;
        Some(mounts)
    }

    /// Since the last call.
    pub fn have_changed(&mut self) -> bool {
        let mut table = [PollFd::new(&self.table, PollFlags::PRI)];
        if poll(&mut table, Some(&Timespec::default())) == Ok(0) {
            return false;
        }
        let Some(now) = self.read() else { return true };
        std::mem::replace(&mut self.known, now) != self.known
    }

    fn read(&mut self) -> Option<String> {
        let mut bytes = Vec::new();
        self.table.rewind().ok()?;
        self.table.read_to_end(&mut bytes).ok()?;
        let table = String::from_utf8_lossy(&bytes);
        Some(table.split_inclusive('\n').filter(|line| line.contains(&self.root)).collect())
    }
}
