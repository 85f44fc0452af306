//! The numbers by which the tree and the host speak of files.

use rootbound_wit::limits;

use crate::path::RelPath;

#[derive(Default)]
pub struct Slots {
    count: u32,
    free: Vec<u32>,
    /// What the host has not been told yet. It must be told of a slot that was taken before the next search.
    pub news: Vec<(u32, Option<String>)>,
}

impl Slots {
    /// `None` if there are too many files.
    pub fn take(&mut self, file: &RelPath) -> Option<u32> {
        if self.free.is_empty() && (self.count as usize) < limits::INDEXED_PATHS {
            self.free.push(self.count);
            self.count += 1;
        }
        let slot = self.free.pop()?;
        self.news.push((slot, Some(file.to_string())));
        Some(slot)
    }

    pub fn release(&mut self, slot: u32) {
        self.free.push(slot);
        self.news.push((slot, None));
    }
}
