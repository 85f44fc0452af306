//! What the front ends need of a session.

use std::sync::Arc;

use rootbound_wit::session::{
    Approval, Decision, Declaration, Effect, Proposal, Reply, SetupError,
};

/// A session that answers every request of its calls but approval. Its methods block.
pub trait Backend: Send + Sync + 'static {
    /// The tools that are on.
    fn declarations(&self) -> Result<Vec<Declaration>, SetupError>;

    /// The name of each root, with whether it is only for reading. It does not block.
    fn roots(&self) -> Vec<(String, bool)>;

    /// What a tool does, whether it is on or not. `None` if the dialect has no such tool. It does not block.
    fn effect(&self, tool: &str) -> Option<Effect>;

    fn call(&self, tool: String, arguments: String, approval: Approval, watch: &Watch) -> Outcome;
}

/// How far a call got.
pub enum Outcome {
    Done(Reply),
    Proposed(Box<dyn PendingChange>),
}

/// A call that waits for approval. Dropping it ends the call, and writes nothing.
pub trait PendingChange: Send {
    fn proposal(&self) -> &Proposal;

    fn decide(self: Box<Self>, decision: Decision, watch: &Watch) -> Outcome;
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
