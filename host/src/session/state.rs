//! The instance that holds what a session remembers. It is granted no directory, so no file can make it trap.

use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use rootbound_wit::host::{DialectFacts, Message};
use rootbound_wit::{Dialect, limits};
use wasmtime::component::ResourceAny;

use crate::engine::Engine;
use crate::error::{Error, Stop};
use crate::instance::Instance;
use crate::sandbox::Bounds;

pub struct SharedState {
    /// Never replaced: one that had forgotten would let a stale write through.
    instance: Mutex<Instance>,
    handle: ResourceAny,
    latest_call: AtomicU64,
}

impl SharedState {
    /// Also returns the dialect's facts. They say which files outside the root are read, so they come from this
    /// instance, before it has seen anything.
    pub fn start(engine: &Engine, dialect: Dialect) -> Result<(Self, DialectFacts), Error> {
        let bounds = Bounds { memory: limits::INSTANCE_BYTES, time: limits::CALL_TIME };
        let mut instance = Instance::new(engine, &[], bounds)?;
        let facts = instance.describe(dialect)?;
        let handle = instance.new_state()?;
        Ok((Self { instance: Mutex::new(instance), handle, latest_call: AtomicU64::new(0) }, facts))
    }

    pub fn next_call_id(&self) -> u64 {
        self.latest_call.fetch_add(1, Ordering::SeqCst) + 1
    }

    pub fn serve(&self, request: &Message) -> Result<Message, Stop> {
        let mut instance = self.instance.lock();
        let now = self.latest_call.load(Ordering::SeqCst);
        instance
            .invoke(None, |guest, store| guest.state().call_serve(store, self.handle, now, request))
    }
}
