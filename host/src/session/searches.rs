//! The worker that leads searches and holds the tree, and when that tree and the index are built.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use super::worker::{Tree, Worker};
use crate::index::Index;
use crate::indexing::Indexing;
use crate::threads;

/// Searches with a shorter gap between them form one run.
const GAP: Duration = Duration::from_millis(100);
/// A search that begins this far into a run makes room for building, which would otherwise never get a core.
const LONG_RUN: Duration = Duration::from_millis(600);
/// How long the tree is then built between two rounds.
const TURN_IN_A_RUN: Duration = Duration::from_millis(20);

pub struct Searches {
    pub leader: Mutex<Worker>,
    pub index: Arc<Index>,
    indexing: Indexing,
    /// A process that makes one call uses the saved index, and builds nothing unasked.
    builds_unasked: bool,
    /// How many searches have begun and not ended.
    running: AtomicUsize,
    /// When the latest run began, and when a search of it last ended.
    run: Mutex<Option<(Instant, Instant)>>,
    is_in_long_run: AtomicBool,
    is_building_tree: AtomicBool,
}

/// Keeps the tree from being built until it is dropped, unless the run is long.
pub struct RunningSearch(pub Arc<Searches>);

impl Searches {
    pub fn new(index: Index, indexing: Indexing, is_one_shot: bool) -> Self {
        Self {
            leader: Mutex::default(),
            index: Arc::new(index),
            indexing,
            builds_unasked: indexing != Indexing::Off && !is_one_shot,
            running: AtomicUsize::new(0),
            run: Mutex::default(),
            is_in_long_run: AtomicBool::new(false),
            is_building_tree: AtomicBool::new(false),
        }
    }

    pub fn begin(self: &Arc<Self>) -> RunningSearch {
        let was_idle = self.running.fetch_add(1, Ordering::SeqCst) == 0;
        let mut run = self.run.lock();
        run.take_if(|(_, ended)| was_idle && ended.elapsed() > GAP);
        let (began, _) = run.get_or_insert((Instant::now(), Instant::now()));
        self.is_in_long_run.store(began.elapsed() > LONG_RUN, Ordering::SeqCst);
        RunningSearch(self.clone())
    }

    /// Whether a search should use one core less.
    pub fn should_spare_a_core(&self) -> bool {
        self.is_in_long_run.load(Ordering::SeqCst) && self.index.is_building()
    }

    /// Completes the tree and the index. The leader must be running.
    pub fn build_now(&self) {
        if self.indexing != Indexing::Off {
            while self.build_tree(Duration::ZERO, true) == Tree::Partial {}
            self.index.keep_up(true);
        }
    }

    /// Takes one step, and more until `time` has passed.
    fn build_tree(&self, time: Duration, always: bool) -> Tree {
        let mut leader = self.leader.lock();
        let started = Instant::now();
        loop {
            let tree =
                leader.build_tree(&self.index, self.indexing, always).unwrap_or(Tree::Unwanted);
            if tree != Tree::Partial || started.elapsed() >= time {
                MutexGuard::unlock_fair(leader);
                return tree;
            }
        }
    }

    fn is_idle(&self) -> bool {
        self.running.load(Ordering::SeqCst) == 0
    }

    /// Builds the tree until it is complete, the next search comes, or the session is dropped.
    fn build_in_background(self: &Arc<Self>) {
        if !self.builds_unasked || self.is_building_tree.swap(true, Ordering::SeqCst) {
            return;
        }
        let weak = Arc::downgrade(self);
        threads::spawn(move || {
            while let Some(searches) = weak.upgrade() {
                let tree = if searches.is_idle() {
                    Some(searches.build_tree(Duration::ZERO, false))
                } else if searches.is_in_long_run.load(Ordering::SeqCst) {
                    Some(searches.build_tree(TURN_IN_A_RUN, false))
                } else {
                    None
                };
                if tree == Some(Tree::Partial) {
                    continue;
                }
                searches.is_building_tree.store(false, Ordering::SeqCst);
                match tree {
                    // A search that ended just now found this thread still at work, and started no other.
                    None if searches.is_idle() => searches.build_in_background(),
                    Some(Tree::Unwanted) => {}
                    _ => searches.index.start_upkeep(),
                }
                return;
            }
        });
    }
}

impl Drop for Searches {
    fn drop(&mut self) {
        self.index.close();
    }
}

impl Drop for RunningSearch {
    fn drop(&mut self) {
        let searches = &self.0;
        searches.run.lock().iter_mut().for_each(|(_, ended)| *ended = Instant::now());
        // A search counts itself before it takes the lock, so none is paused in the leader if the count is still 0.
        if searches.running.fetch_sub(1, Ordering::SeqCst) == 1
            && let Some(mut leader) = searches.leader.try_lock()
            && searches.is_idle()
        {
            leader.drop_if_bloated();
        }
        searches.build_in_background();
    }
}
