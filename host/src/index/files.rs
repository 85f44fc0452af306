//! The files in the worker's slots, and which of them are quiet.
//!
//! A quiet file had no writer when it was last looked at, and the kernel has reported nothing of it since, not even that
//! it was opened. Only such a file is ruled out without a look at its status.

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::sync::Arc;

use super::lookup::{Cover, Lookup};
use super::segment::Segments;
use crate::file_status::Status;
use crate::file_systems::{FileSystems, has_writers};
use crate::root::OpenRoot;
use crate::siblings::Siblings;
use crate::watch::Queue;

/// How many files are open at once while they are looked at.
const BATCH: usize = 16;

pub struct Files {
    pub root: Arc<OpenRoot>,
    /// Set while the worker's tree is complete.
    pub rules: Option<u64>,
    slots: Vec<Slot>,
    /// For each slot, 0 unless its file is quiet.
    dates: Vec<u64>,
    /// For each slot, what `segments` hold of its file if that is quiet.
    covers: Vec<Cover>,
    segments: Segments,
    queue: Option<Queue>,
    slot_of_watch: HashMap<i32, usize>,
    /// Slots to be looked at.
    pending: VecDeque<usize>,
    /// Slots for which no watch was left, or whose files had a writer. A watch on a busy log could flood the queue.
    busy: Vec<usize>,
    file_systems: FileSystems,
}

#[derive(Default)]
struct Slot {
    path: Option<Arc<str>>,
    watch: Option<i32>,
    /// Of the file that the watch is on, when it was last quiet.
    key: u64,
    is_pending: bool,
}

/// The files that are to be indexed.
pub struct Listing {
    pub root: Arc<OpenRoot>,
    /// They hide none of these files.
    pub rules: u64,
    pub paths: Vec<Arc<str>>,
}

impl Files {
    /// Without a queue no file is ever quiet.
    pub fn new(root: Arc<OpenRoot>, queue: Option<Queue>) -> Self {
        Self {
            root,
            rules: None,
            slots: Vec::new(),
            dates: Vec::new(),
            covers: Vec::new(),
            segments: Segments::default(),
            queue,
            slot_of_watch: HashMap::new(),
            pending: VecDeque::new(),
            busy: Vec::new(),
            file_systems: FileSystems::default(),
        }
    }

    pub fn assign(&mut self, slot: usize, path: Option<String>) {
        if slot >= self.slots.len() {
            self.slots.resize_with(slot + 1, Slot::default);
            self.dates.resize(slot + 1, 0);
            self.covers.resize(slot + 1, Cover::None);
        }
        self.unwatch(slot);
        (self.slots[slot].path, self.slots[slot].key) = (path.map(Arc::from), 0);
        self.disturb(slot);
    }

    pub fn listing(&self) -> Option<Listing> {
        let paths = self.slots.iter().filter_map(|slot| slot.path.clone());
        Some(Listing { root: self.root.clone(), rules: self.rules?, paths: paths.collect() })
    }

    /// The dates of the quiet files in these slots, with 0 for the others. Also gives those, by position.
    pub fn dates(&mut self, slots: &[u32]) -> (Vec<u64>, Vec<(usize, Arc<str>)>) {
        self.drain();
        let date = |slot: &u32| self.dates.get(*slot as usize).copied().unwrap_or(0);
        let unquiet = slots.iter().enumerate().filter(|(_, slot)| date(slot) == 0);
        let with_path = |(position, slot): (usize, &u32)| {
            Some((position, self.slots.get(*slot as usize)?.path.clone()?))
        };
        (slots.iter().map(date).collect(), unquiet.filter_map(with_path).collect())
    }

    /// A bit for each slot.
    pub fn ruled_out(&mut self, lookup: &Lookup, with_binary: bool) -> Vec<u64> {
        self.drain();
        self.use_segments(&lookup.segments);
        let is_ruled_out = |cover: &Cover| lookup.rules_out(*cover, with_binary);
        let bits = |covers: &[Cover]| {
            covers.iter().rev().fold(0, |bits, cover| bits << 1 | u64::from(is_ruled_out(cover)))
        };
        self.covers.chunks(64).map(bits).collect()
    }

    /// The files below a folder that are not quiet, with their slots.
    pub fn unquiet(&self, folder: &str) -> Vec<(usize, Arc<str>)> {
        let slots = self.dates.iter().enumerate().filter(|(_, date)| **date == 0);
        let paths = slots.filter_map(|(slot, _)| Some((slot, self.slots[slot].path.as_ref()?)));
        let below = paths.filter(|(_, path)| path.starts_with(folder));
        below.map(|(slot, path)| (slot, path.clone())).collect()
    }

    pub fn use_segments(&mut self, segments: &Segments) {
        if !Arc::ptr_eq(&self.segments, segments) {
            self.segments = segments.clone();
            for slot in (0..self.slots.len()).filter(|slot| self.dates[*slot] != 0) {
                self.covers[slot] = Cover::of(segments, self.slots[slot].key);
            }
        }
    }

    /// Takes in what the kernel has reported.
    pub fn drain(&mut self) {
        let mut touched = Vec::new();
        let Some(queue) = &mut self.queue else { return };
        if !queue.drain(|watch, _| touched.extend(self.slot_of_watch.get(&watch).copied())) {
            touched = (0..self.slots.len()).collect();
        }
        touched.into_iter().for_each(|slot| self.disturb(slot));
    }

    /// Has the busy files looked at again. Returns how many batches are waiting.
    pub fn retry_busy(&mut self) -> usize {
        self.drain();
        std::mem::take(&mut self.busy).into_iter().for_each(|slot| self.disturb(slot));
        self.pending.len().div_ceil(BATCH)
    }

    /// The next files for [`Self::look_at`].
    pub fn next_batch(&mut self) -> Vec<(usize, Arc<str>)> {
        let has_room = self.queue.as_ref().is_some_and(Queue::has_room);
        let mut batch = Vec::new();
        for number in self.pending.drain(..BATCH.min(self.pending.len())) {
            match &mut self.slots[number] {
                Slot { is_pending: false, .. } => {}
                Slot { path: Some(path), watch, .. } if has_room || watch.is_some() => {
                    batch.push((number, path.clone()))
                }
                slot => {
                    slot.is_pending = false;
                    self.busy.extend(slot.path.is_some().then_some(number));
                }
            }
        }
        batch
    }

    /// Finds which of these files are quiet. The order matters: whoever opens one after the queue is drained is reported,
    /// and whoever did before is still a writer, or has left a trace in the status.
    pub fn look_at(&mut self, opened: &[(usize, Arc<str>, Option<File>)]) {
        let mut watched = Vec::new();
        for (slot, path, file) in opened {
            let Some(now) = self.slots.get(*slot) else { continue };
            // The slot may have gone to another file while this one was being opened.
            if !now.path.as_ref().is_some_and(|now| Arc::ptr_eq(now, path)) {
                self.pending.push_back(*slot);
            } else if let Some(file) =
                file.as_ref().filter(|file| self.watch(*slot, file).is_some())
            {
                watched.push((*slot, path, file));
            } else {
                self.unwatch(*slot);
                self.slots[*slot].is_pending = false;
            }
        }
        self.drain();
        let root = self.root.clone();
        let mut siblings = Siblings::new(&root.dir);
        for (slot, path, file) in watched {
            self.slots[slot].is_pending = false;
            let writers = has_writers(file);
            // A file that was renamed before the drain has another key, and its path may lead to a new one.
            let is_at_path = |status: &Status| {
                status.key() == self.slots[slot].key
                    || siblings.status(path).is_ok_and(|at_path| at_path == *status)
            };
            match (writers, Status::of(file).ok().filter(is_at_path)) {
                (Some(false), Some(status)) => {
                    self.slots[slot].key = status.key();
                    self.dates[slot] = status.modified;
                    if status.modified != 0 {
                        self.covers[slot] = Cover::of(&self.segments, status.key());
                    }
                }
                (writers, _) => {
                    self.unwatch(slot);
                    self.busy.extend(writers.map(|_| slot));
                }
            }
        }
    }

    /// `None` if the file cannot be watched.
    fn watch(&mut self, slot: usize, file: &File) -> Option<()> {
        let status = Status::of(file).ok().filter(Status::is_file)?;
        if self.slots[slot].watch.is_some() && self.slots[slot].key == status.key() {
            return Some(());
        }
        self.unwatch(slot);
        self.file_systems.of(file, &status).filter(|system| system.shows_writers)?;
        let watch = self.queue.as_mut()?.watch_file(file)?;
        // Of several hard links to one file, only the first has the watch.
        if *self.slot_of_watch.entry(watch).or_insert(slot) != slot {
            return None;
        }
        self.slots[slot].watch = Some(watch);
        Some(())
    }

    fn unwatch(&mut self, slot: usize) {
        if let (Some(watch), Some(queue)) = (self.slots[slot].watch.take(), &mut self.queue) {
            self.slot_of_watch.remove(&watch);
            queue.unwatch(watch);
        }
    }

    fn disturb(&mut self, slot: usize) {
        (self.dates[slot], self.covers[slot]) = (0, Cover::None);
        if self.queue.is_some() && !std::mem::replace(&mut self.slots[slot].is_pending, true) {
            self.pending.push_back(slot);
        }
    }
}
