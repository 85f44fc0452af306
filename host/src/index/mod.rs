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

use parking_lot::{Mutex, MutexGuard};
use rootbound_wit::Dialect;
use rootbound_wit::host::TreeStep;

use crate::indexing::{Indexing, SavedIndex};
use crate::root::OpenRoot;
use crate::siblings::Siblings;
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
    /// How many it may use at once.
    threads: usize,
    /// With the rules under which they were made.
    segments: Mutex<Option<(u64, Segments)>>,
    files: Mutex<Option<Files>>,
    /// What `files` has yet to take in. The leader adds to this, and so never waits for them.
    tree_steps: Mutex<Vec<TreeStep>>,
    /// The latest that a search or the tree has had.
    rules: AtomicU64,
    /// Of the files that searches had to read since the last build.
    missing_cost: AtomicU64,
    upkeep: Upkeep,
}

impl Index {
    /// Without a `cache` folder, nothing is saved.
    pub fn new(cache: Option<&Path>, root: &Path, dialect: Dialect, threads: usize) -> Self {
        Self {
            threads,
            store: cache.map(|cache| Store::new(cache, root, dialect)),
            segments: Mutex::default(),
            files: Mutex::default(),
            tree_steps: Mutex::default(),
            rules: AtomicU64::new(0),
            missing_cost: AtomicU64::new(0),
            upkeep: Upkeep::default(),
        }
    }

    /// Forgets all slots, for a worker that begins its tree.
    pub fn start_tree(&self, root: Arc<OpenRoot>, indexing: Indexing) {
        let mut files = self.files.lock();
        // The old watches are given back first.
        *files = None;
        self.tree_steps.lock().clear();
        let queue = (indexing == Indexing::Watch).then(Queue::new).flatten();
        *files = Some(Files::new(root, queue));
        self.want_build();
    }

    pub fn follow_tree(&self, step: TreeStep) {
        step.complete.inspect(|rules| self.rules.store(*rules, Ordering::Relaxed));
        self.tree_steps.lock().push(step);
    }

    /// Keeps the files that a long search opens from filling the kernel's queue.
    pub fn drain_events(&self) {
        self.with_files(self.files.try_lock(), Files::drain);
    }

    pub fn saved(&self) -> SavedIndex {
        let mut saved = SavedIndex::default();
        if let Some(store) = &self.store {
            (saved.folder, saved.failure) =
                (Some(store.folder.clone()), store.failure.get().cloned());
        }
        let Some(Some(listing)) = self.when_free(|files| files.listing()) else { return saved };
        let segments = self.loaded(listing.rules).unwrap_or_default();
        let mut siblings = Siblings::new(&listing.root.dir);
        let position_of =
            |path: &Arc<str>| segment::find(&segments, siblings.status(path).ok()?.key());
        let positions = listing.paths.iter().filter_map(position_of);
        let is_saved = |at: &segment::Position| segments[usize::from(at.segment)].path.is_some();
        SavedIndex {
            files: listing.paths.len(),
            saved_files: positions.filter(is_saved).count(),
            ..saved
        }
    }

    fn if_free<T: Default>(&self, ask: impl FnOnce(&mut Files) -> T) -> T {
        self.with_files(self.files.try_lock_for(LONGEST_WAIT), ask).unwrap_or_default()
    }

    /// Waits for the files. `None` if there is no tree.
    fn when_free<T>(&self, ask: impl FnOnce(&mut Files) -> T) -> Option<T> {
        self.with_files(Some(self.files.lock()), ask)
    }

    fn with_files<T>(
        &self,
        mut locked: Option<MutexGuard<Option<Files>>>,
        ask: impl FnOnce(&mut Files) -> T,
    ) -> Option<T> {
        let files = locked.as_deref_mut()?.as_mut()?;
        let steps = std::mem::take(&mut *self.tree_steps.lock());
        for step in steps {
            step.slots.into_iter().for_each(|(slot, path)| files.assign(slot as usize, path));
            files.rules = step.complete;
        }
        Some(ask(files))
    }

    fn note_missing(&self, cost: u64) {
        self.missing_cost.fetch_add(cost, Ordering::Relaxed);
    }

    /// For a search.
    fn segments(&self, rules: u64) -> Segments {
        self.rules.store(rules, Ordering::Relaxed);
        let is_sound = |segments: &Segments| !segments.iter().any(|segment| segment.is_damaged());
        self.loaded(rules).filter(is_sound).unwrap_or_else(|| self.reload(rules))
    }

    fn loaded(&self, rules: u64) -> Option<Segments> {
        let (made_under, segments) = self.segments.lock().clone()?;
        (made_under == rules).then_some(segments)
    }

    /// Takes up what other processes have saved, and drops what is damaged or was made under other rules.
    ///
    /// One whose file has been removed is kept. It comes last, so it goes once another holds the same files.
    fn reload(&self, rules: u64) -> Segments {
        let known = self.loaded(rules).unwrap_or_default();
        let saved: Vec<_> = self.store.iter().flat_map(|store| store.load(rules, &known)).collect();
        let unsaved = known.iter().filter(|own| !saved.iter().any(|saved| Arc::ptr_eq(own, saved)));
        let segments: Segments =
            saved.iter().chain(unsaved).filter(|segment| !segment.is_damaged()).cloned().collect();
        *self.segments.lock() = Some((rules, segments.clone()));
        segments
    }

    fn publish(&self, rules: u64, segments: Segments) {
        *self.segments.lock() = Some((rules, segments.clone()));
        self.when_free(|files| files.use_segments(&segments));
    }
}
