//! Runs the server on Tokio. Calls block on threads of their own, so a slow one holds up no ping or cancellation.

use std::io;

use tokio::runtime::Builder;
use tokio::sync::RwLock;

use super::input::Input;

/// Each call holds it for reading.
static RUNNING: RwLock<()> = RwLock::const_new(());

pub fn run<T: Send + 'static>(
    input: Input,
    server: impl Future<Output = T> + Send + 'static,
) -> io::Result<T> {
    let runtime = Builder::new_current_thread().enable_time().build()?;
    // Standard input has no portable way to be awaited. This thread also keeps reading while a reply waits to be sent.
    std::thread::Builder::new()
        .name("rootbound-input".to_owned())
        .spawn(move || while input.read_line() {})?;
    Ok(runtime.block_on(async {
        let outcome = server.await;
        // A cancelled call gets no answer, but a write that it has begun must end.
        _ = RUNNING.write().await;
        outcome
    }))
}

pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let running = RUNNING.read().await;
    let thread = tokio::task::spawn_blocking(move || {
        let _running = running;
        work()
    });
    thread.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
