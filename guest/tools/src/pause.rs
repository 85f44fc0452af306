//! Lets a call wait for its host. The component cannot call out, so a call is a future that stops
//! with a request and is polled again once there is an answer.

use std::cell::Cell;
use std::future::poll_fn;
use std::ops::ControlFlow;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use rootbound_wit::session::{Answer, Request, Services};

/// A call's line to its host.
pub struct Host {
    pub services: Services,
    request: Cell<Option<Request>>,
    answer: Cell<Option<Answer>>,
    has_paused: Cell<bool>,
}

impl Host {
    pub fn new(services: Option<Services>) -> Rc<Self> {
        let none = Services { correction: false, transcription: false, drafts: false, scanners: 0 };
        Rc::new(Self {
            services: services.unwrap_or(none),
            request: Cell::default(),
            answer: Cell::default(),
            has_paused: Cell::default(),
        })
    }

    pub fn has_paused(&self) -> bool {
        self.has_paused.get()
    }

    pub async fn ask(&self, request: Request) -> Answer {
        self.has_paused.set(true);
        self.request.set(Some(request));
        poll_fn(|_| self.answer.take().map_or(Poll::Pending, Poll::Ready)).await
    }
}

/// A call that has not ended.
pub struct Task<T> {
    host: Rc<Host>,
    future: Pin<Box<dyn Future<Output = T>>>,
}

impl<T> Task<T> {
    pub fn new(host: Rc<Host>, future: impl Future<Output = T> + 'static) -> Self {
        Self { host, future: Box::pin(future) }
    }

    /// Runs to the end, or to the next request.
    pub fn advance(&mut self, answer: Option<Answer>) -> ControlFlow<T, Request> {
        self.host.answer.set(answer);
        match self.future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => ControlFlow::Break(result),
            Poll::Pending => ControlFlow::Continue(
                self.host.request.take().expect("a call waits only in `Host::ask`"),
            ),
        }
    }
}

/// Runs a call whose host offers no service.
pub fn alone<T>(call: impl AsyncFnOnce(&Host) -> T) -> T {
    let host = Host::new(None);
    match pin!(call(&host)).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => unreachable!("a call asks only for services that are offered"),
    }
}
