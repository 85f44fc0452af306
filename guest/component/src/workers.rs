//! `rootbound:host/workers`: the parts of a session, which rootbound's own host spreads over instances.

use rootbound_agent::Session;
use rootbound_wit::Dialect;
use rootbound_wit::host::{
    self, AgentFiles, Answer, Call, DialectFacts, FsChange, GuestState, GuestWorker, Repository,
    ScanStep, Services, Sifted, Step, TreeStep,
};
use rootbound_wit::session::{Approval, Declaration, OptionsBorrow, SetupError};

use crate::Component;
use crate::options::Options;

pub struct State(rootbound_agent::State);

pub struct Worker(Session);

impl host::Guest for Component {
    type State = State;
    type Worker = Worker;

    fn describe(dialect: String, os: String) -> Option<DialectFacts> {
        Some(rootbound_agent::describe(Dialect::named(&dialect)?, &os))
    }
}

impl GuestState for State {
    fn new() -> Self {
        Self(rootbound_agent::State::default())
    }

    fn serve(&self, now: u64, request: Vec<u8>) -> Vec<u8> {
        self.0.serve(now, &request)
    }
}

impl GuestWorker for Worker {
    fn open(options: OptionsBorrow, services: Services) -> Result<host::Worker, SetupError> {
        Ok(host::Worker::new(Self(options.get::<Options>().open(services)?)))
    }

    fn declarations(&self) -> Result<Vec<Declaration>, SetupError> {
        self.0.declarations()
    }

    fn call(&self, id: u64, call: Call, approval: Approval) -> Step {
        self.0.call(id, call, approval)
    }

    fn resume(&self, id: u64, answer: Answer) -> Step {
        self.0.resume(id, answer)
    }

    fn scan(&self, job: Vec<u8>) -> ScanStep {
        self.0.scan(&job)
    }

    fn resume_scan(&self, sifted: Vec<Sifted>) -> ScanStep {
        self.0.resume_scan(sifted)
    }

    fn set_repository(&self, root: u32, repository: Repository) {
        self.0.set_repository(root, repository);
    }

    fn set_agent_files(&self, files: AgentFiles) {
        self.0.set_agent_files(files);
    }

    fn build_tree(&self, always: bool) -> Option<TreeStep> {
        self.0.build_tree(always)
    }

    fn set_watched(&self, watched: Vec<bool>) {
        self.0.set_watched(&watched);
    }

    fn report(&self, changes: Vec<FsChange>) {
        self.0.report(&changes);
    }
}
