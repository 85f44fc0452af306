//! A session as the command line and the MCP server use it. They ask for approval themselves.

use std::sync::Arc;

use rootbound_front::{Backend, Outcome, PendingChange, Watch};
use rootbound_wit::host::Call;
use rootbound_wit::session::{
    Approval, Decision, Declaration, Effect, Proposal, Reply, SetupError,
};

use crate::error::Stop;
use crate::session::{Paused, Progress, Session};

pub struct SessionBackend(pub Arc<Session>);

struct Pending(Arc<Session>, Paused);

impl Backend for SessionBackend {
    fn declarations(&self) -> Result<Vec<Declaration>, SetupError> {
        self.0.declarations()
    }

    fn roots(&self) -> Vec<(String, bool)> {
        self.0.roots()
    }

    fn effect(&self, tool: &str) -> Option<Effect> {
        self.0.effect(tool)
    }

    fn call(&self, tool: String, arguments: String, approval: Approval, watch: &Watch) -> Outcome {
        outcome(&self.0, self.0.call(&Call::Named((tool, arguments)), approval, watch))
    }
}

impl PendingChange for Pending {
    fn proposal(&self) -> &Proposal {
        &self.1.proposal
    }

    fn decide(self: Box<Self>, decision: Decision, watch: &Watch) -> Outcome {
        let Self(session, paused) = *self;
        outcome(&session, session.decide(paused, decision, watch))
    }
}

fn outcome(session: &Arc<Session>, progress: Result<Progress, Stop>) -> Outcome {
    match progress {
        Ok(Progress::Done(outcome)) => Outcome::Done(outcome.into_reply()),
        Ok(Progress::Proposed(paused)) => {
            Outcome::Proposed(Box::new(Pending(session.clone(), *paused)))
        }
        Err(stop) => Outcome::Done(Reply::error(stop.message())),
    }
}
