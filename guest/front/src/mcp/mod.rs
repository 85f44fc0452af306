//! The MCP server. rmcp speaks the protocol; this module only gives it threads and standard streams.
//!
//! A component has one thread and blocking input, so nothing here waits inside the async runtime.
//! Whichever thread has news, a request or a finished call, runs the runtime until it is idle and then
//! does the work that came of it. An idle server thus sleeps in a read, and a quick call changes no thread.

mod approval;
mod batches;
mod content;
mod handler;
mod stdio;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use rmcp::ServiceExt;
use rootbound_wit::session::Approval;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::Notify;

use crate::{Backend, Job};
use handler::Handler;
use stdio::Inbox;

struct Server {
    runtime: Mutex<Runtime>,
    idle: Arc<Notify>,
    inbox: Inbox,
    /// Work for the backend, each with the tool that it calls.
    jobs: Mutex<VecDeque<(String, Job)>>,
    /// How often work was called for since the thread that is working last looked.
    nudges: AtomicUsize,
    /// Threads that may still have something to send.
    helpers: (Mutex<usize>, Condvar),
}

/// Returns when standard input has ended and every call is answered.
pub fn serve(backend: &dyn Backend, approval: Approval) -> Result<(), String> {
    let idle = Arc::new(Notify::new());
    let on_idle = idle.clone();
    let runtime = Builder::new_current_thread()
        .enable_time()
        .on_thread_park(move || on_idle.notify_waiters())
        .build();
    let runtime = Mutex::new(runtime.map_err(|error| format!("Cannot start the server: {error}"))?);
    let (inbox, transport) = stdio::open();
    let server = Arc::new(Server {
        runtime,
        idle,
        inbox,
        jobs: Mutex::default(),
        nudges: AtomicUsize::new(0),
        helpers: Default::default(),
    });
    let handler = Handler::new(server.clone(), approval);
    locked(&server.runtime).spawn(async move {
        match handler.serve(transport).await {
            Ok(service) => _ = service.waiting().await,
            Err(error) => {
                eprintln!("The MCP handshake failed: {error}");
                std::process::exit(1);
            }
        }
    });
    // A second reader takes requests while the first works, so a client that only writes for a while never blocks.
    let second = server.clone();
    if backend.has_threads() {
        server.aside(backend, Box::new(move |backend| second.listen(backend)));
    }
    server.listen(backend);
    let (helpers, done) = &server.helpers;
    drop(done.wait_while(locked(helpers), |helpers| *helpers > 0));
    Ok(())
}

impl Server {
    fn listen(self: &Arc<Self>, backend: &dyn Backend) {
        while self.inbox.receive() {
            self.work(backend);
        }
    }

    /// Does all that can be done, unless another thread is already at it.
    fn work(self: &Arc<Self>, backend: &dyn Backend) {
        let mut nudges = self.nudges.fetch_add(1, Ordering::AcqRel) + 1;
        if nudges > 1 {
            return;
        }
        while nudges > 0 {
            while let Some((tool, job)) = self.next_job() {
                if backend.is_slow(&tool) { self.aside(backend, job) } else { job(backend) }
            }
            nudges = self.nudges.fetch_sub(nudges, Ordering::AcqRel) - nudges;
        }
    }

    fn next_job(&self) -> Option<(String, Job)> {
        self.run_until_idle();
        locked(&self.jobs).pop_front()
    }

    fn run_until_idle(&self) {
        let runtime = locked(&self.runtime);
        runtime.block_on(self.idle.notified());
    }

    /// Runs a job on a thread of its own, which then sends what came of it.
    fn aside(self: &Arc<Self>, backend: &dyn Backend, job: Job) {
        *locked(&self.helpers.0) += 1;
        let server = self.clone();
        let job: Job = Box::new(move |backend| {
            job(backend);
            server.work(backend);
            *locked(&server.helpers.0) -= 1;
            server.helpers.1.notify_all();
        });
        backend.spawn(job);
    }
}

fn locked<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
