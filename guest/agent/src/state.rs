//! What a session remembers between calls, and how a call reaches it.
//!
//! It has one owner. That is the instance in which the calls run, or one that the host keeps for it alone.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rootbound_core::path::RootPath;
use rootbound_core::pause::Host;
use rootbound_wit::host::{Answer, Request};
use rootbound_wit::tools::Cause;
use serde::{Deserialize, Serialize};

use crate::ledger::{ReadLedger, ReadRecord, Shown};

#[derive(Default)]
pub struct State {
    ledger: RefCell<ReadLedger>,
}

#[derive(Serialize, Deserialize)]
enum StateRequest {
    Look(RootPath),
    Record { call: u64, written: Vec<Shown>, shown: Vec<Shown> },
}

impl State {
    /// Answers a request from another instance. `now` is the ID of the latest call that has begun.
    pub fn serve(&self, now: u64, request: &[u8]) -> Vec<u8> {
        let answer = postcard::from_bytes(request)
            .and_then(|request| postcard::to_allocvec(&self.answer(now, request)));
        answer.unwrap_or_default()
    }

    fn answer(&self, now: u64, request: StateRequest) -> Option<ReadRecord> {
        let mut ledger = self.ledger.borrow_mut();
        match request {
            StateRequest::Look(file) => ledger.get(&file).cloned(),
            StateRequest::Record { call, written, shown } => {
                written.into_iter().for_each(|file| ledger.set_written(now, file));
                shown.into_iter().for_each(|part| ledger.add_shown(call, part));
                None
            }
        }
    }
}

/// Where a call finds the state.
#[derive(Clone)]
pub enum StateLink {
    /// In this instance, with the ID of the latest call that has begun.
    Local(Rc<State>, Rc<Cell<u64>>),
    /// Behind the host.
    Shared,
    /// Nothing is remembered: no call follows, or no model sees this one.
    None,
}

impl StateLink {
    pub fn remembers(&self) -> bool {
        !matches!(self, Self::None)
    }

    /// What the model has seen of a file.
    pub async fn look(&self, host: &Host, file: &RootPath) -> Result<Option<ReadRecord>, Cause> {
        self.send(host, StateRequest::Look(file.clone())).await
    }

    /// If this fails, the model counts as having seen less, which refuses more.
    pub async fn record(&self, host: &Host, call: u64, written: Vec<Shown>, shown: Vec<Shown>) {
        if !written.is_empty() || !shown.is_empty() {
            _ = self.send(host, StateRequest::Record { call, written, shown }).await;
        }
    }

    async fn send(&self, host: &Host, request: StateRequest) -> Result<Option<ReadRecord>, Cause> {
        match self {
            Self::None => Ok(None),
            Self::Local(state, now) => Ok(state.answer(now.get(), request)),
            Self::Shared => match host
                .ask(Request::State(postcard::to_allocvec(&request).unwrap_or_default()))
                .await
            {
                Answer::State(answer) => {
                    postcard::from_bytes(&answer).map_err(|_| Cause::Cancelled)
                }
                _ => Err(Cause::Cancelled),
            },
        }
    }
}
