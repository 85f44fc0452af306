//! Other systems report changes late, so nothing is watched through the kernel.

use std::os::fd::AsRawFd;

pub enum Queue {}

impl Queue {
    pub fn new() -> Option<Self> {
        None
    }

    pub fn watch_folder(&mut self, _: &impl AsRawFd) -> Option<i32> {
        match *self {}
    }

    pub fn watch_file(&mut self, _: &impl AsRawFd) -> Option<i32> {
        match *self {}
    }

    pub fn has_room(&self) -> bool {
        match *self {}
    }

    pub fn unwatch(&mut self, _: i32) {
        match *self {}
    }

    pub fn drain(&mut self, _: impl FnMut(i32, Option<&str>)) -> bool {
        match *self {}
    }
}
