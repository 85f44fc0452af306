//! Other systems report changes late, so every path is swept.

use cap_std::fs::Dir;
use rootbound_wit::host::FsChange;

pub enum Events {}

impl Events {
    pub fn new() -> Option<Self> {
        None
    }

    pub fn len(&self) -> usize {
        match *self {}
    }

    pub fn watch(&mut self, _: &Dir, _: &str, _: &str, _: bool) -> bool {
        match *self {}
    }

    pub fn drain(&mut self) -> Vec<FsChange> {
        match *self {}
    }
}

#[cfg(target_os = "macos")]
pub fn is_local(system: &rustix::fs::StatFs) -> bool {
    system.f_fstypename.map(|c| c as u8).starts_with(b"apfs\0")
}

#[cfg(not(target_os = "macos"))]
pub fn is_local(_: &rustix::fs::StatFs) -> bool {
    false
}
