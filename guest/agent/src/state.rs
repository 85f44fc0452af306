//! What a session remembers between calls, and how a call reaches it.
//!
//! It has one owner. That is the instance in which the calls run, or one that the host keeps for it alone.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rootbound_core::path::RootPath;
use rootbound_core::pause::Host;
use rootbound_wit::host::{Answer, HistoryEntry, Request};
use rootbound_wit::tools::Cause;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::history::SessionHistory;
use crate::ledger::{Followed, ReadLedger, ReadRecord, Shown};

#[derive(Default)]
pub struct State {
    ledger: RefCell<ReadLedger>,
    history: RefCell<SessionHistory>,
}

#[derive(Serialize, Deserialize)]
enum StateRequest {
    Look(RootPath),
    Record { call: u64, written: Vec<Shown>, shown: Vec<Shown> },
    Remember { entry: HistoryEntry, inverse: Option<ByteBuf>, followed: Vec<Followed> },
    History,
    Inverse(String),
}

#[derive(Serialize, Deserialize)]
enum StateAnswer {
    Nothing,
    Done,
    Known(ReadRecord),
    History(Vec<HistoryEntry>),
    Inverse(ByteBuf),
}

impl State {
    /// Answers a request from another instance. `now` is the ID of the latest call that has begun.
    pub fn serve(&self, now: u64, request: &[u8]) -> Vec<u8> {
        let Ok(request) = postcard::from_bytes(request) else { return Vec::new() };
        postcard::to_vec(&self.answer(now, request)).unwrap_or_default()
    }

    fn answer(&self, now: u64, request: StateRequest) -> StateAnswer {
        let (mut ledger, mut history) = (self.ledger.borrow_mut(), self.history.borrow_mut());
        match request {
            StateRequest::Look(file) => {
                ledger.get(&file).cloned().map_or(StateAnswer::Nothing, StateAnswer::Known)
            }
            StateRequest::Record { call, written, shown } => {
                written.into_iter().for_each(|file| ledger.set_written(now, file));
                shown.into_iter().for_each(|part| ledger.add_shown(call, part));
                StateAnswer::Done
            }
            StateRequest::Remember { entry, inverse, followed } => {
                history.add(entry, inverse.map(ByteBuf::into_vec));
                followed.into_iter().for_each(|change| ledger.follow(now, change));
                StateAnswer::Done
            }
            StateRequest::History => StateAnswer::History(history.entries()),
            StateRequest::Inverse(id) => history
                .inverse(&id)
                .map_or(StateAnswer::Nothing, |inverse| StateAnswer::Inverse(inverse.into())),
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
        match self.send(host, StateRequest::Look(file.clone())).await? {
            StateAnswer::Known(record) => Ok(Some(record)),
            _ => Ok(None),
        }
    }

    /// If this fails, the model counts as having seen less, which refuses more.
    pub async fn record(&self, host: &Host, call: u64, written: Vec<Shown>, shown: Vec<Shown>) {
        if !written.is_empty() || !shown.is_empty() {
            _ = self.send(host, StateRequest::Record { call, written, shown }).await;
        }
    }

    /// Adds a change to the session's history. Returns whether that was done.
    pub async fn remember(
        &self,
        host: &Host,
        entry: HistoryEntry,
        inverse: Option<Vec<u8>>,
        followed: Vec<Followed>,
    ) -> bool {
        let request =
            StateRequest::Remember { entry, inverse: inverse.map(ByteBuf::from), followed };
        matches!(self.send(host, request).await, Ok(StateAnswer::Done))
    }

    /// Oldest first.
    pub async fn history(&self, host: &Host) -> Result<Vec<HistoryEntry>, Cause> {
        match self.send(host, StateRequest::History).await? {
            StateAnswer::History(entries) => Ok(entries),
            _ => Ok(Vec::new()),
        }
    }

    pub async fn inverse(&self, host: &Host, id: &str) -> Result<Option<Vec<u8>>, Cause> {
        match self.send(host, StateRequest::Inverse(id.to_owned())).await? {
            StateAnswer::Inverse(inverse) => Ok(Some(inverse.into_vec())),
            _ => Ok(None),
        }
    }

    async fn send(&self, host: &Host, request: StateRequest) -> Result<StateAnswer, Cause> {
        match self {
            Self::None => Ok(StateAnswer::Nothing),
            Self::Local(state, now) => Ok(state.answer(now.get(), request)),
            Self::Shared => {
                match host.ask(Request::State(postcard::to_vec(&request).unwrap_or_default())).await
                {
                    Answer::State(answer) => {
                        postcard::from_bytes(&answer).map_err(|_| Cause::Cancelled)
                    }
                    _ => Err(Cause::Cancelled),
                }
            }
        }
    }
}
