//! Idle workers.

use parking_lot::Mutex;

use super::worker::Worker;

pub struct Pool {
    idle: Mutex<Vec<Worker>>,
    capacity: usize,
}

impl Pool {
    pub fn new(capacity: usize) -> Self {
        Self { idle: Mutex::default(), capacity }
    }

    /// The one that was used last, whose caches are warmest, or an empty one.
    pub fn take(&self) -> Worker {
        self.idle.lock().pop().unwrap_or_default()
    }

    /// No call may be paused in it.
    pub fn put(&self, mut worker: Worker) {
        worker.drop_if_bloated();
        let mut idle = self.idle.lock();
        if idle.len() < self.capacity {
            idle.push(worker);
        }
    }
}
