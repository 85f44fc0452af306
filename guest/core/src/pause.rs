//! Lets a call wait for its host. The component cannot call out, so a call is a future that stops
//! with a request and is polled again once there is an answer.

use std::cell::Cell;
use std::future::poll_fn;
use std::ops::ControlFlow;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use rootbound_wit::host::{Answer, Request, Services};

/// A call's line to its host.
pub struct Host {
    pub services: Services,
    request: Cell<Option<Request>>,
    answer: Cell<Option<Answer>>,
    pauses: Cell<u64>,
}

impl Host {
    pub fn new(services: Services) -> Self {
        Self {
            services,
            request: Cell::default(),
            answer: Cell::default(),
            pauses: Cell::default(),
        }
    }

    /// How often the call has waited so far.
    pub fn pauses(&self) -> u64 {
        self.pauses.get()
    }

    pub async fn ask(&self, request: Request) -> Answer {
        self.pauses.set(self.pauses.get() + 1);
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
