//! Changes that wait for the client to retry their call with the user's answer, as revision 2026-07-28 has it.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use rootbound_wit::limits;
use serde_json::Value;

use crate::backend::PendingChange;

/// The client holds only a ticket, which is good once and for that request alone.
#[derive(Clone)]
pub struct Retries(Arc<Mutex<Table>>);

struct Table {
    /// By ticket, and so the oldest first. Each has the digest of its request.
    waiting: BTreeMap<u64, (u64, Box<dyn PendingChange>)>,
    next_ticket: u64,
}

impl Retries {
    pub fn new() -> Self {
        // A ticket from before a restart must not fit another change.
        let next_ticket = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        Self(Arc::new(Mutex::new(Table { waiting: BTreeMap::new(), next_ticket })))
    }

    /// Keeps a change until it is taken, expires, or is the oldest of too many. Returns its ticket.
    pub fn put(&self, digest: u64, change: Box<dyn PendingChange>) -> String {
        let mut table = self.table();
        if table.waiting.len() == limits::AWAITED_RETRIES {
            table.waiting.pop_first();
        }
        let ticket = table.next_ticket;
        table.next_ticket += 1;
        table.waiting.insert(ticket, (digest, change));
        let retries = self.clone();
        tokio::spawn(async move {
            tokio::time::sleep(limits::PAUSE_TIME).await;
            retries.table().waiting.remove(&ticket);
        });
        ticket.to_string()
    }

    pub fn take(&self, ticket: &str, digest: u64) -> Option<Box<dyn PendingChange>> {
        let (asked, change) = self.table().waiting.remove(&ticket.parse().ok()?)?;
        (asked == digest).then_some(change)
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The same for a retry whose keys come in another order.
pub fn digest(tool: &str, mut arguments: Value) -> u64 {
    arguments.sort_all_objects();
    let mut hasher = DefaultHasher::new();
    (tool, arguments.to_string()).hash(&mut hasher);
    hasher.finish()
}
