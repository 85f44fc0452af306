//! The worker that leads searches and holds the index, and the sharing out of scans.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};

use parking_lot::Mutex;
use rootbound_front::Watch;
use rootbound_wit::host::Message;

use super::pool::Pool;
use super::spec::WorkerSpec;
use super::worker::Worker;
use crate::error::Stop;
use crate::indexing::Indexing;
use crate::root::OpenRoots;
use crate::threads;

pub struct Searches {
    pub leader: Mutex<Worker>,
    indexing: Indexing,
    /// How many searches have begun and not ended.
    running: AtomicUsize,
    is_indexing: AtomicBool,
}

/// Keeps the index from being built until it is dropped.
pub struct RunningSearch(pub Arc<Searches>);

impl Searches {
    pub fn new(indexing: Indexing) -> Self {
        Self {
            leader: Mutex::default(),
            indexing,
            running: AtomicUsize::new(0),
            is_indexing: AtomicBool::new(false),
        }
    }

    pub fn begin(self: &Arc<Self>) -> RunningSearch {
        self.running.fetch_add(1, Ordering::SeqCst);
        RunningSearch(self.clone())
    }

    /// Builds the index for a moment. Returns false once there is no more to do.
    pub fn build_index(&self) -> bool {
        self.indexing != Indexing::Off
            && self.leader.lock().build_index(self.indexing).unwrap_or(false)
    }

    fn is_idle(&self) -> bool {
        self.running.load(Ordering::SeqCst) == 0
    }

    /// Builds the index until it is complete, the next search comes, or the session is dropped.
    fn index_in_background(self: &Arc<Self>) {
        if self.indexing == Indexing::Off || self.is_indexing.swap(true, Ordering::SeqCst) {
            return;
        }
        let weak = Arc::downgrade(self);
        threads::spawn(move || {
            while let Some(searches) = weak.upgrade() {
                let was_idle = searches.is_idle();
                if was_idle && searches.build_index() {
                    continue;
                }
                searches.is_indexing.store(false, Ordering::SeqCst);
                // A search that ended just now found this thread still at work, and started no other.
                if !was_idle && searches.is_idle() {
                    searches.index_in_background();
                }
                return;
            }
        });
    }
}

impl Drop for RunningSearch {
    fn drop(&mut self) {
        let searches = &self.0;
        if searches.running.fetch_sub(1, Ordering::SeqCst) > 1 {
            return;
        }
        // A search counts itself before it takes the lock, so none is paused in the leader if the count is still 0.
        if let Some(mut leader) = searches.leader.try_lock()
            && searches.is_idle()
        {
            leader.drop_if_bloated();
        }
        searches.index_in_background();
    }
}

/// What a scan needs to run in any worker.
#[derive(Clone)]
pub struct Scanners {
    pub spec: Arc<WorkerSpec>,
    pub pool: Arc<Pool>,
    pub roots: OpenRoots,
    pub watch: Watch,
}

impl Scanners {
    /// Runs one job in the leader and the others in workers from the pool, all at once.
    pub fn scan(&self, leader: &mut Worker, jobs: Vec<Message>) -> Result<Vec<Message>, Stop> {
        let count = jobs.len();
        let jobs = Arc::new(Mutex::new(jobs));
        let mut own = jobs.lock().pop();
        let (sender, helped) = mpsc::channel();
        for _ in 1..count {
            let (scanners, jobs, sender) = (self.clone(), jobs.clone(), sender.clone());
            // A pooled thread wakes on an idle core, where a new one may first wait behind its parent.
            threads::spawn(move || {
                let Some(job) = jobs.lock().pop() else { return };
                _ = sender.send(scanners.scan_in_pool(&job));
            });
        }
        drop(sender);
        // Every thread may be a call that waits for the leader, so a job that nobody has taken is done here.
        let mut found = Vec::new();
        while let Some(job) = own {
            found.push(leader.scan(&job, Some(&self.watch))?);
            own = jobs.lock().pop();
        }
        let taken = count - found.len();
        found.into_iter().map(Ok).chain(helped.into_iter().take(taken)).collect()
    }

    fn scan_in_pool(&self, job: &Message) -> Result<Message, Stop> {
        let mut worker = self.pool.take();
        worker.prepare(&self.spec, &self.roots)?;
        worker.sync_changes(&self.spec)?;
        let found = worker.scan(job, Some(&self.watch))?;
        self.pool.put(worker);
        Ok(found)
    }
}
