//! Threads on which guest code may run. WASI's blocking calls use the Tokio runtime of the thread, if it has one.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::task::JoinHandle;

/// Only its pool for blocking work is used, and its timer when a guest sleeps.
static POOL: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = Builder::new_multi_thread();
    builder
        .worker_threads(1)
        .thread_name("rootbound-pool")
        .enable_time()
        .build()
        .expect("a thread can be started")
});

/// The work goes on if the handle is dropped. The handle can be awaited under any async runtime.
pub fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    POOL.spawn_blocking(work)
}

/// Blocks on `work`. Guest code panics on a thread that drives async tasks, so there it gets another.
pub fn outside_async<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    if Handle::try_current().is_err() {
        return work();
    }
    std::thread::scope(|scope| scope.spawn(work).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
