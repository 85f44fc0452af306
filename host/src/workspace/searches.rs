//! The instances that search: one that holds the index and leads, and helpers for the other cores.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use parking_lot::{Condvar, Mutex, MutexGuard};
use rootbound_front::Watch;

use crate::Indexing;
use crate::instance::Blueprint;
use crate::lane::Lane;
use crate::surroundings::Git;

/// More searches wait their turn, so that none is ended for being one paused call too many.
const SEARCHES_AT_ONCE: usize = rootbound_wit::limits::PAUSED_CALLS / 4;

pub struct Searches {
    blueprint: Arc<Blueprint>,
    git: Git,
    indexing: Indexing,
    lane: Mutex<Lane>,
    helpers: Mutex<Vec<Lane>>,
    running: Mutex<usize>,
    one_ended: Condvar,
    is_indexing: AtomicBool,
}

impl Searches {
    pub fn new(blueprint: Arc<Blueprint>, git: Git, indexing: Indexing) -> Arc<Self> {
        Arc::new(Self {
            blueprint,
            git,
            indexing,
            lane: Mutex::default(),
            helpers: Mutex::default(),
            running: Mutex::new(0),
            one_ended: Condvar::new(),
            is_indexing: AtomicBool::new(false),
        })
    }

    /// Runs a search in the leading lane, which by then knows of every change.
    pub fn run<T>(
        self: &Arc<Self>,
        search: impl FnOnce(MutexGuard<Lane>) -> Result<T, String>,
    ) -> Result<T, String> {
        let mut running = self.running.lock();
        self.one_ended.wait_while(&mut running, |running| *running == SEARCHES_AT_ONCE);
        *running += 1;
        drop(running);
        let mut lane = self.lane.lock();
        let outcome =
            lane.catch_up(&self.blueprint, &self.git.repository()).and_then(|()| search(lane));
        *self.running.lock() -= 1;
        self.one_ended.notify_one();
        self.index_in_background();
        outcome
    }

    /// Runs one job in `lane` and the others in helpers, all at once.
    pub fn scan(
        self: &Arc<Self>,
        lane: &mut Lane,
        jobs: Vec<Vec<u8>>,
        watch: &Watch,
    ) -> Result<Vec<Vec<u8>>, String> {
        let (count, (sender, helped)) = (jobs.len(), mpsc::channel());
        let jobs = Arc::new(Mutex::new(jobs));
        let mut own = jobs.lock().pop();
        for _ in 1..count {
            let (searches, jobs, watch, sender) =
                (self.clone(), jobs.clone(), watch.clone(), sender.clone());
            let help = move || {
                let job = jobs.lock().pop();
                _ = job.map(|job| sender.send(searches.help(job, &watch)));
            };
            // A pooled thread wakes on an idle core, where a new one may first wait behind its parent.
            blocking::unblock(help).detach();
        }
        drop(sender);
        // The pool may be full of calls that wait for this lane, so a job that nobody has taken is done here.
        let mut found = Vec::new();
        while let Some(job) = own {
            found.push(lane.scan(&self.blueprint, job, watch)?);
            own = jobs.lock().pop();
        }
        let taken = count - found.len();
        found.into_iter().map(Ok).chain(helped.into_iter().take(taken)).collect()
    }

    fn help(&self, job: Vec<u8>, watch: &Watch) -> Result<Vec<u8>, String> {
        let mut helper = self.helpers.lock().pop().unwrap_or_default();
        helper.catch_up(&self.blueprint, &self.git.repository())?;
        let found = helper.scan(&self.blueprint, job, watch)?;
        helper.shed();
        self.helpers.lock().push(helper);
        Ok(found)
    }

    pub fn build_index(&self) -> bool {
        self.indexing != Indexing::Off
            && self.lane.lock().build_index(&self.blueprint, self.indexing)
    }

    /// Builds the index until it is complete, the next search comes, or the workspace is dropped.
    fn index_in_background(self: &Arc<Self>) {
        if self.indexing == Indexing::Off || self.is_indexing.swap(true, Ordering::SeqCst) {
            return;
        }
        let weak = Arc::downgrade(self);
        let build = move || {
            while let Some(searches) = weak.upgrade() {
                let is_idle = || *searches.running.lock() == 0;
                let was_idle = is_idle();
                if !(was_idle && searches.build_index()) {
                    searches.is_indexing.store(false, Ordering::SeqCst);
                    // A search that ended just now found this thread still at work, and started no other.
                    if was_idle || !is_idle() || searches.is_indexing.swap(true, Ordering::SeqCst) {
                        return;
                    }
                }
            }
        };
        blocking::unblock(build).detach();
    }
}
