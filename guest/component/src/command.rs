//! `wasi:cli/run`: the command line over a session in this very instance.

use std::cell::OnceCell;
use std::sync::Arc;

use clap::{Args, Parser};
use rootbound_agent::Session;
use rootbound_core::fs::Grant;
use rootbound_front::{Backend, Command, EXAMPLES, Opener, Outcome, PendingChange, Watch};
use rootbound_wit::Config;
use rootbound_wit::host::{Answer, Call, Request, ScanStep, Services, Step};
use rootbound_wit::session::{
    Approval, Decision, Declaration, Effect, Proposal, SetupError, SetupProblem,
};

use crate::Component;

const HOW_TO_GRANT: &str = "Grant the root: wasmtime run --dir \"$PWD\" rootbound.wasm ... Every --dir is a root, unless --root chooses.";

thread_local! {
    /// A backend may be sent between threads, and a session may not. A component has only one.
    static SESSION: OnceCell<Session> = const { OnceCell::new() };
}

/// File-system tools for coding agents, confined to the directories that the host grants
#[derive(Parser)]
#[command(name = "rootbound", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command<NoOptions>,
}

#[derive(Args)]
struct NoOptions {}

impl wasip2::exports::cli::run::Guest for Component {
    fn run() -> Result<(), ()> {
        if Cli::parse().command.run() { Ok(()) } else { Err(()) }
    }
}

impl Opener for NoOptions {
    fn open(&self, config: Config) -> Result<Arc<dyn Backend>, String> {
        Ok(Arc::new(open(config)?))
    }
}

fn open(config: Config) -> Result<Local, String> {
    let effects = rootbound_agent::describe(config.dialect, std::env::consts::OS).effects;
    // Answering scans here costs little, and lets a long search show its progress.
    match Session::open(config, Grant::all(), Services { scanners: 1, ..Services::NONE }) {
        Ok(session) => SESSION.with(|slot| slot.get_or_init(|| session).recover()),
        Err(SetupError { problem: SetupProblem::Root, message }) => {
            return Err(format!("{message} {HOW_TO_GRANT}"));
        }
        Err(error) => return Err(error.message),
    }
    Ok(Local { effects })
}

fn with_session<T>(work: impl FnOnce(&Session) -> T) -> T {
    SESSION.with(|slot| work(slot.get().expect("a backend exists only once the session does")))
}

struct Local {
    effects: Vec<(String, Effect)>,
}

impl Backend for Local {
    fn declarations(&self) -> Result<Vec<Declaration>, SetupError> {
        with_session(Session::declarations)
    }

    fn roots(&self) -> Vec<(String, bool)> {
        with_session(Session::roots)
    }

    fn effect(&self, tool: &str) -> Option<Effect> {
        self.effects.iter().find(|(name, _)| name == tool).map(|(_, effect)| *effect)
    }

    fn call(&self, tool: String, arguments: String, approval: Approval, watch: &Watch) -> Outcome {
        let id = with_session(Session::next_id);
        follow(
            id,
            with_session(|session| session.call(id, Call::Named((tool, arguments)), approval)),
            watch,
        )
    }
}

struct Pending {
    id: u64,
    proposal: Proposal,
    is_decided: bool,
}

impl PendingChange for Pending {
    fn proposal(&self) -> &Proposal {
        &self.proposal
    }

    fn decide(mut self: Box<Self>, decision: Decision, watch: &Watch) -> Outcome {
        self.is_decided = true;
        follow(
            self.id,
            with_session(|session| session.resume(self.id, Answer::Decision(decision))),
            watch,
        )
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if !self.is_decided {
            with_session(|session| session.resume(self.id, Answer::Cancel));
        }
    }
}

fn follow(id: u64, mut step: Step, watch: &Watch) -> Outcome {
    loop {
        let answer = match step {
            Step::Done(outcome) => return Outcome::Done(outcome.into_reply()),
            Step::Paused(Request::Approve(proposal)) => {
                return Outcome::Proposed(Box::new(Pending { id, proposal, is_decided: false }));
            }
            Step::Paused(Request::Scan(round)) => {
                (watch.progress)(round.files_searched);
                let scan = |job: &Vec<u8>| match with_session(|session| session.scan(job)) {
                    ScanStep::Done(found) => found,
                    ScanStep::Sift(_) => unreachable!("no sift is offered"),
                };
                Answer::Scanned(round.jobs.iter().map(scan).collect())
            }
            Step::Paused(_) => Answer::Cancel,
        };
        step = with_session(|session| session.resume(id, answer));
    }
}
