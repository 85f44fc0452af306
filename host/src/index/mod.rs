//! Rules text out for a search, so that workers read little.
//!
//! It knows no rule. It reads only files that a worker names, and indexes only those in the leader's slots, which are in
//! the first root. Every match is still found by a worker, in the file.

mod blocks;
mod build;
mod files;
mod lookup;
mod pages;
mod search;
mod segment;
mod sift;
mod store;
mod upkeep;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use rootbound_wit::Dialect;
use rootbound_wit::host::TreeStep;

use crate::indexing::Indexing;
use crate::root::OpenRoot;
use crate::watch::Queue;
use files::Files;
pub use search::IndexSearch;
use segment::Segments;
use store::Store;
use upkeep::Upkeep;

/// On a busy machine the upkeep may be kept waiting with the files locked. A search then does without them.
const LONGEST_WAIT: Duration = Duration::from_millis(20);

pub struct Index {
    store: Option<Store>,
    /// With the rules under which they were made.
    segments: Mutex<Option<(u64, Segments)>>,
    files: Mutex<Option<Files>>,
    /// Of the files that searches had to read since the last build.
    missing_cost: AtomicU64,
    upkeep: Upkeep,
}

impl Index {
    /// Without a `cache` folder, nothing is saved.
    pub fn new(cache: Option<&Path>, root: &Path, dialect: Dialect) -> Self {
        Self {
            store: cache.map(|cache| Store::new(cache, root, dialect)),
            segments: Mutex::default(),
            files: Mutex::default(),
            missing_cost: AtomicU64::new(0),
            upkeep: Upkeep::default(),
        }
    }

    /// Forgets all slots, for a worker that begins its tree.
    pub fn start_tree(&self, root: Arc<OpenRoot>, indexing: Indexing) {
        let mut files = self.files.lock();
        // The old watches are given back first.
        *files = None;
        let queue = (indexing == Indexing::Watch).then(Queue::new).flatten();
        *files = Some(Files::new(root, queue));
        self.want_build();
    }

    pub fn follow_tree(&self, step: TreeStep) {
        let mut files = self.files.lock();
        let Some(files) = files.as_mut() else { return };
        step.slots.into_iter().for_each(|(slot, path)| files.assign(slot as usize, path));
        files.rules = step.complete;
    }

    /// For each slot, when its file was modified, or 0.
    pub fn dates(&self) -> Vec<u64> {
        self.if_free(Files::dates)
    }

    /// Keeps the files that a long search opens from filling the kernel's queue.
    pub fn drain_events(&self) {
        if let Some(Some(files)) = self.files.try_lock().as_deref_mut() {
            files.drain();
        }
    }

    fn if_free<T: Default>(&self, ask: impl FnOnce(&mut Files) -> T) -> T {
        let mut files = self.files.try_lock_for(LONGEST_WAIT);
        files.as_deref_mut().and_then(Option::as_mut).map(ask).unwrap_or_default()
    }

    fn note_missing(&self, cost: u64) {
        self.missing_cost.fetch_add(cost, Ordering::Relaxed);
    }

    fn segments(&self, rules: u64) -> Segments {
        let known = self.segments.lock().clone().filter(|(made_under, _)| *made_under == rules);
        let is_sound = |segments: &Segments| !segments.iter().any(|segment| segment.is_damaged());
        known.map(|(_, segments)| segments).filter(is_sound).unwrap_or_else(|| self.reload(rules))
    }

    /// Takes up what other processes have saved, and drops what is damaged or was made under other rules.
    fn reload(&self, rules: u64) -> Segments {
        let known = self.segments.lock().clone().filter(|(made_under, _)| *made_under == rules);
        let known = known.map(|(_, segments)| segments).unwrap_or_default();
        let saved = self.store.iter().flat_map(|store| store.load(rules, &known));
        let in_memory = known.iter().filter(|segment| segment.path.is_none()).cloned();
        let segments: Segments =
            saved.chain(in_memory).filter(|segment| !segment.is_damaged()).collect();
        *self.segments.lock() = Some((rules, segments.clone()));
        segments
    }

    fn publish(&self, rules: u64, segments: Segments) {
        *self.segments.lock() = Some((rules, segments.clone()));
        self.files.lock().iter_mut().for_each(|files| files.use_segments(&segments));
    }
}
