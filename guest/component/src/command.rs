//! `wasi:cli/run`: the command line over a session in this very instance.

use clap::{Args, Parser};
use rootbound_front::{Backend, Command, EXAMPLES, Job, Outcome, Watch};
use rootbound_tools::Session;
use rootbound_wit::session::{
    Answer, Approval, Config, Decision, Declaration, Effect, Pause, Request, Services, Step,
};

use crate::Component;

/// File-system tools for coding agents, confined to the directory that the host grants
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
        // Answering scans here costs little, and lets a long search show its progress.
        let services =
            Some(Services { correction: false, transcription: false, drafts: false, scanners: 1 });
        let succeeded = Cli::parse()
            .command
            .run(|config, _| Session::open(Config { services, ..config }).map(Local));
        if succeeded { Ok(()) } else { Err(()) }
    }
}

struct Local(Session);

impl Local {
    fn follow(&self, mut step: Step, watch: &Watch) -> Outcome {
        loop {
            let Pause { call, request } = match step {
                Step::Done(reply) => return Outcome::Done(reply),
                Step::Paused(pause) => pause,
            };
            let answer = match request {
                Request::Approve(proposal) => return Outcome::Proposed { call, proposal },
                Request::Scan(round) => {
                    (watch.progress)(round.files_searched);
                    Answer::Scanned(round.jobs.iter().map(|job| self.0.scan(job)).collect())
                }
                Request::Consult(_) | Request::Draft(_) => Answer::Cancel,
            };
            step = self.0.resume(call, answer);
        }
    }
}

impl Backend for Local {
    fn declarations(&self) -> Result<Vec<Declaration>, String> {
        self.0.declarations()
    }

    fn call(&self, tool: &str, arguments: &str, approval: Approval, watch: &Watch) -> Outcome {
        self.follow(self.0.call(tool, arguments, approval), watch)
    }

    fn decide(&self, call: u64, decision: Decision, watch: &Watch) -> Outcome {
        self.follow(self.0.resume(call, Answer::Decision(decision)), watch)
    }

    fn effect(&self, tool: &str) -> Option<Effect> {
        self.0.effects().into_iter().find(|(name, _)| name == tool).map(|(_, effect)| effect)
    }

    fn has_threads(&self) -> bool {
        false
    }

    fn spawn(&self, job: Job) {
        job(self);
    }

    fn is_slow(&self, _: &str) -> bool {
        false
    }
}
