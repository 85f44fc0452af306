//! Interrupts running guests now and then, so that they are checked for their time limit and for cancellation.
//! While none runs, its thread sleeps.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

const TICK: Duration = Duration::from_millis(100);

/// The thread ends when the last clone is dropped.
#[derive(Clone)]
pub struct Ticker {
    wake: SyncSender<()>,
    running: Arc<AtomicUsize>,
}

/// Keeps the ticks coming until it is dropped.
pub struct Running<'a>(&'a AtomicUsize);

impl Ticker {
    pub fn start(engine: &wasmtime::Engine) -> io::Result<Self> {
        let (wake, woken) = sync_channel(1);
        let ticker = Self { wake, running: Arc::default() };
        let (engine, running) = (engine.clone(), ticker.running.clone());
        std::thread::Builder::new().name("rootbound-ticks".to_owned()).spawn(move || {
            while running.load(Ordering::SeqCst) > 0 || woken.recv().is_ok() {
                std::thread::sleep(TICK);
                engine.increment_epoch();
            }
        })?;
        Ok(ticker)
    }

    pub fn run(&self) -> Running<'_> {
        self.running.fetch_add(1, Ordering::SeqCst);
        _ = self.wake.try_send(());
        Running(&self.running)
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::SeqCst);
    }
}
