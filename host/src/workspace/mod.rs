//! One session, kept alive across instances, with the requests of its paused calls answered.
//!
//! Reads and writes run in one instance and searches in another, so a long search holds up no read.

mod calls;
mod memory;
mod searches;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rootbound_front::{Backend, Job, Outcome, Watch};
use rootbound_wit::session::{Approval, Decision, Declaration, Effect, Proposal, Reply};
use serde_json::Value;

use crate::instance::outside_async;
use crate::{Builder, Error};
pub(crate) use calls::Calls;

pub(crate) type Approver = Arc<dyn Fn(&Proposal) -> Decision + Send + Sync>;

/// One agent's conversation with one root. Clones share it, and may call at the same time.
#[derive(Clone)]
pub struct Workspace {
    pub(crate) calls: Arc<Calls>,
    /// `None` approves everything.
    pub(crate) approver: Option<Approver>,
}

impl Workspace {
    /// Starts to describe a workspace whose tools reach `root` and nothing else.
    pub fn builder(root: impl AsRef<Path>) -> Builder {
        Builder::new(root.as_ref())
    }

    /// The tools that are on. [`declare`](crate::declare) shapes them for a model's API.
    pub fn declarations(&self) -> Result<Vec<Declaration>, Error> {
        outside_async(|| self.calls.declarations()).map_err(Error::Setup)
    }

    /// Calls a tool with the model's arguments, and blocks until it has ended.
    pub fn call(&self, tool: &str, arguments: &Value) -> Reply {
        self.call_watched(tool, arguments, &Watch::default())
    }

    /// As [`Self::call`], with progress and cancellation.
    pub fn call_watched(&self, tool: &str, arguments: &Value, watch: &Watch) -> Reply {
        // OpenAI's API gives arguments as a string of JSON.
        let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
        let approval = if self.approver.is_some() { Approval::Ask } else { Approval::Auto };
        outside_async(|| {
            let mut outcome = self.calls.call(tool, &arguments, approval, watch);
            loop {
                outcome = match outcome {
                    Outcome::Done(reply) => return reply,
                    Outcome::Proposed { call, proposal } => {
                        let decision = self
                            .approver
                            .as_ref()
                            .map_or(Decision::Accept, |approver| approver(&proposal));
                        self.calls.decide(call, decision, watch)
                    }
                };
            }
        })
    }

    /// As [`Self::call`], on a pool of threads, under any async runtime. Dropping the future cancels a
    /// search, and a change that has not begun to be written.
    pub async fn call_async(&self, tool: &str, arguments: &Value) -> Reply {
        struct CancelOnDrop(Arc<AtomicBool>);
        impl Drop for CancelOnDrop {
            fn drop(&mut self) {
                self.0.store(true, Ordering::Relaxed);
            }
        }
        let guard = CancelOnDrop(Arc::default());
        let (workspace, tool, arguments, cancelled) =
            (self.clone(), tool.to_owned(), arguments.clone(), guard.0.clone());
        let watch = Watch {
            is_cancelled: Arc::new(move || cancelled.load(Ordering::Relaxed)),
            ..Watch::default()
        };
        blocking::unblock(move || workspace.call_watched(&tool, &arguments, &watch)).await
    }

    /// Blocks until the index that a search has begun is complete. Searches are right without this; it
    /// serves to measure them.
    pub fn wait_for_index(&self) {
        outside_async(|| while self.calls.searches.build_index() {});
    }
}

impl Backend for Workspace {
    fn declarations(&self) -> Result<Vec<Declaration>, String> {
        self.calls.declarations()
    }

    fn call(&self, tool: &str, arguments: &str, approval: Approval, watch: &Watch) -> Outcome {
        self.calls.call(tool, arguments, approval, watch)
    }

    fn decide(&self, call: u64, decision: Decision, watch: &Watch) -> Outcome {
        self.calls.decide(call, decision, watch)
    }

    fn effect(&self, tool: &str) -> Option<Effect> {
        self.calls.effect(tool)
    }

    fn has_threads(&self) -> bool {
        true
    }

    fn spawn(&self, job: Job) {
        let workspace = self.clone();
        blocking::unblock(move || job(&workspace)).detach();
    }

    fn is_slow(&self, tool: &str) -> bool {
        self.calls.is_slow(tool)
    }
}
