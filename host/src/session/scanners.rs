//! Shares the jobs of a search out among workers.

use std::sync::{Arc, mpsc};

use parking_lot::Mutex;
use rootbound_front::Watch;
use rootbound_wit::host::Message;

use super::pool::Pool;
use super::spec::WorkerSpec;
use super::worker::Worker;
use crate::error::Stop;
use crate::index::IndexSearch;
use crate::root::OpenRoots;
use crate::threads;

/// What a scan needs to run in any worker.
#[derive(Clone)]
pub struct Scanners {
    pub spec: Arc<WorkerSpec>,
    pub pool: Arc<Pool>,
    pub roots: OpenRoots,
    pub index: Arc<IndexSearch>,
    pub watch: Watch,
}

impl Scanners {
    /// Runs one job in the leader and the others in workers from the pool, all at once.
    /// With `spares_a_core`, one of them waits its turn.
    pub fn scan(
        &self,
        leader: &mut Worker,
        jobs: Vec<Message>,
        spares_a_core: bool,
    ) -> Result<Vec<Message>, Stop> {
        let count = jobs.len();
        let jobs = Arc::new(Mutex::new(jobs));
        let mut own = jobs.lock().pop();
        let (sender, helped) = mpsc::channel();
        for _ in 1..count.min(self.spec.services.scanners as usize - usize::from(spares_a_core)) {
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
            found.push(leader.scan(&job, &self.index, &self.watch)?);
            own = jobs.lock().pop();
        }
        let taken = count - found.len();
        found.into_iter().map(Ok).chain(helped.into_iter().take(taken)).collect()
    }

    fn scan_in_pool(&self, job: &Message) -> Result<Message, Stop> {
        let mut worker = self.pool.take();
        worker.prepare(&self.spec, &self.roots)?;
        worker.sync_changes(&self.spec)?;
        let found = worker.scan(job, &self.index, &self.watch)?;
        self.pool.put(worker);
        Ok(found)
    }
}
