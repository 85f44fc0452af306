//! Runs the server in a component, which has one thread and input that blocks.
//!
//! It reads a line, runs Tokio until nothing is left to do, and reads the next. So it takes no message during a call.

use std::io;
use std::sync::Arc;

use tokio::runtime::Builder;
use tokio::sync::Notify;

use super::input::Input;

pub fn run<T: Send + 'static>(
    input: Input,
    server: impl Future<Output = T> + Send + 'static,
) -> io::Result<T> {
    let idle = Arc::new(Notify::new());
    let on_idle = idle.clone();
    let runtime = Builder::new_current_thread()
        .enable_time()
        .on_thread_park(move || on_idle.notify_waiters())
        .build()?;
    let server = runtime.spawn(server);
    while !server.is_finished() && input.read_line() {
        runtime.block_on(idle.notified());
    }
    drop(input);
    Ok(runtime.block_on(server)?)
}

pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    work()
}
