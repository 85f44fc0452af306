//! `rootbound:fs/session`: a whole session in this instance, for a host that offers no service.

use rootbound_wit::host::{self, Services};
use rootbound_wit::session::{
    self, Answer, Approval, Declaration, GuestSession, OptionsBorrow, Pause, Request, SetupError,
    Step,
};

use crate::Component;
use crate::options::Options;

pub struct Session(rootbound_agent::Session);

impl session::Guest for Component {
    type Options = Options;
    type Session = Session;
}

impl GuestSession for Session {
    fn open(options: OptionsBorrow) -> Result<session::Session, SetupError> {
        let session = options.get::<Options>().open(Services::NONE)?;
        session.recover();
        Ok(session::Session::new(Self(session)))
    }

    fn roots(&self) -> Vec<(String, bool)> {
        self.0.roots()
    }

    fn declarations(&self) -> Result<Vec<Declaration>, SetupError> {
        self.0.declarations()
    }

    fn call(&self, tool: String, arguments: String, approval: Approval) -> Step {
        let id = self.0.next_id();
        public_step(id, self.0.call(id, host::Call::Named((tool, arguments)), approval))
    }

    fn resume(&self, id: u64, answer: Answer) -> Step {
        let answer = match answer {
            Answer::Decision(decision) => host::Answer::Decision(decision),
            Answer::Completion(completion) => host::Answer::Completion(completion),
            Answer::Cancel => host::Answer::Cancel,
        };
        public_step(id, self.0.resume(id, answer))
    }
}

fn public_step(call: u64, step: host::Step) -> Step {
    let request = match step {
        host::Step::Done(outcome) => return Step::Done(outcome.into_reply()),
        host::Step::Paused(host::Request::Approve(proposal)) => Request::Approve(proposal),
        host::Step::Paused(host::Request::Consult(prompt)) => Request::Consult(prompt),
        host::Step::Paused(_) => unreachable!("a call asks only for services that are offered"),
    };
    Step::Paused(Pause { call, request })
}
