//! The command line and the MCP server, written once for the native binary and the bare component.
//! They know no tool, only a [`Backend`].

mod call;
mod cli;
mod declare;
mod mcp;
mod show;

use std::sync::Arc;

use rootbound_wit::session::{Approval, Decision, Declaration, Effect, Proposal, Reply};

pub use cli::{Command, Common, EXAMPLES, system_encoding};
pub use declare::{Format, declare};

/// A session of the WIT, with every request but approval already answered.
pub trait Backend {
    /// The tools that are on. Fails with a message for the user.
    fn declarations(&self) -> Result<Vec<Declaration>, String>;

    fn call(&self, tool: &str, arguments: &str, approval: Approval, watch: &Watch) -> Outcome;

    /// Goes on with a call that proposed a change.
    fn decide(&self, call: u64, decision: Decision, watch: &Watch) -> Outcome;

    /// What a tool does, whether it is on or not. `None` if the dialect has no such tool.
    fn effect(&self, tool: &str) -> Option<Effect>;

    /// Whether [`Self::spawn`] really starts a thread.
    fn has_threads(&self) -> bool;

    fn spawn(&self, job: Job);

    /// Whether a call of this tool may take so long that others should not wait for it.
    fn is_slow(&self, tool: &str) -> bool;
}

pub type Job = Box<dyn FnOnce(&dyn Backend) + Send>;

/// How far a call got.
pub enum Outcome {
    Done(Reply),
    Proposed { call: u64, proposal: Proposal },
}

/// Follows a long call, and can end it.
#[derive(Clone)]
pub struct Watch {
    /// Is told how many files have been searched, many times a second.
    pub progress: Arc<dyn Fn(u64) + Send + Sync>,
    /// Is asked as often.
    pub is_cancelled: Arc<dyn Fn() -> bool + Send + Sync>,
}

impl Default for Watch {
    fn default() -> Self {
        Self { progress: Arc::new(|_| ()), is_cancelled: Arc::new(|| false) }
    }
}
