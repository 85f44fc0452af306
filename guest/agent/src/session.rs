//! Starts calls, and keeps those that are paused.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::rc::Rc;
use std::time::{Instant, SystemTime};

use rootbound_core::fs::Grant;
use rootbound_core::pause::{Host, Task};
use rootbound_core::search::{Scanner, WatchedTree};
use rootbound_wit::host::{
    self, AgentFiles, Answer, FsChange, Outcome, Repository, ScanStep, Services, Sifted, Step,
    TreeStep,
};
use rootbound_wit::session::{Approval, Declaration, Reply, SetupError};
use rootbound_wit::tools::Cause;
use rootbound_wit::{Config, limits};

use crate::call::{Call, CallPolicy};
use crate::setup::{self, Setup};
use crate::state::{State, StateLink};

pub struct Session {
    setup: Rc<Setup>,
    services: Services,
    state: StateLink,
    tree: Rc<RefCell<WatchedTree>>,
    scanner: RefCell<Scanner>,
    /// By ID, and so the oldest first. Each has the time at which it paused.
    paused: RefCell<BTreeMap<u64, (Instant, Task<Outcome>)>>,
    latest_call: Rc<Cell<u64>>,
}

impl Session {
    pub fn open(
        config: Config,
        grants: Vec<Grant>,
        services: Services,
    ) -> Result<Self, SetupError> {
        // An answer meant for a call from before a restart must not reach another.
        let latest_call = Rc::new(Cell::new(
            SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64,
        ));
        let state = if config.is_one_shot() {
            StateLink::None
        } else if services.shared_state {
            StateLink::Shared
        } else {
            StateLink::Local(Rc::default(), latest_call.clone())
        };
        Ok(Self {
            setup: Rc::new(Setup::new(config, grants)?),
            services,
            state,
            tree: Rc::default(),
            scanner: RefCell::default(),
            paused: RefCell::default(),
            latest_call,
        })
    }

    /// The name of each, with whether it is only for reading.
    pub fn roots(&self) -> Vec<(String, bool)> {
        self.setup.roots.iter().map(|root| (root.absolute(""), root.is_read_only)).collect()
    }

    /// Takes back a change that a dead process left half made, so that the model does not read it. For a host that
    /// offers no service which a write uses. If it fails, the first write says why.
    pub fn recover(&self) {
        if !self.setup.toolbox.config.is_one_shot() {
            self.call(self.next_id(), host::Call::Recover, Approval::Auto);
        }
    }

    pub fn declarations(&self) -> Result<Vec<Declaration>, SetupError> {
        let (settings, _) = self.setup.load()?;
        Ok(self.setup.toolbox.declarations(&settings))
    }

    /// An ID for the next call, for a host that does not choose them.
    pub fn next_id(&self) -> u64 {
        self.latest_call.get() + 1
    }

    pub fn call(&self, id: u64, call: host::Call, approval: Approval) -> Step {
        self.latest_call.set(id);
        self.paused.borrow_mut().retain(|_, (since, _)| since.elapsed() < limits::PAUSE_TIME);
        match self.start(id, call, approval) {
            Ok(task) => self.advance(id, task, None),
            Err(outcome) => Step::Done(*outcome),
        }
    }

    pub fn resume(&self, id: u64, answer: Answer) -> Step {
        let waiting = self.paused.borrow_mut().remove(&id);
        match waiting {
            Some((_, task)) => self.advance(id, task, Some(answer)),
            None => Step::Done(Outcome::Gone),
        }
    }

    fn start(
        &self,
        id: u64,
        asked: host::Call,
        approval: Approval,
    ) -> Result<Task<Outcome>, Box<Outcome>> {
        let (settings, workspace) = self.setup.load().map_err(|error| match asked.path() {
            Some(path) => Outcome::Failed(Cause::Rules(error).at(path)),
            None => Outcome::Reply(Reply::error(error.message())),
        })?;
        let host = Rc::new(Host::new(self.services));
        let setup = self.setup.clone();
        let call = Call {
            history: self.state.clone(),
            ..Call::new(id, workspace, host.clone(), self.tree.clone())
        };
        let host::Call::Named((tool, arguments)) = asked else {
            let policy = CallPolicy::typed(approval, setup.toolbox.config.is_read_only());
            let call = Call { policy, reload: Box::new(move || Ok(setup.load()?.1)), ..call };
            return Ok(Task::new(host, call.run_typed(asked)));
        };
        let toolbox = &self.setup.toolbox;
        let policy = toolbox.policy_for(&settings, &tool, approval);
        let name = tool.clone();
        let call = Call {
            policy,
            tool: tool.clone(),
            state: self.state.clone(),
            reload: Box::new(move || setup.load_for(&name)),
            ..call
        };
        let running = toolbox.start(settings, call, &tool, &arguments).map_err(Outcome::Reply)?;
        Ok(Task::new(host, async { Outcome::Reply(running.await) }))
    }

    fn advance(&self, id: u64, mut task: Task<Outcome>, answer: Option<Answer>) -> Step {
        match task.advance(answer) {
            ControlFlow::Break(outcome) => Step::Done(outcome),
            ControlFlow::Continue(request) => {
                let mut paused = self.paused.borrow_mut();
                if paused.len() == limits::PAUSED_CALLS {
                    paused.pop_first();
                }
                paused.insert(id, (Instant::now(), task));
                Step::Paused(request)
            }
        }
    }

    pub fn set_repository(&self, root: u32, repository: Repository) {
        self.setup.set_repository(root as usize, repository);
    }

    pub fn set_agent_files(&self, files: AgentFiles) {
        self.setup.set_agent_files(files);
    }

    pub fn scan(&self, job: &[u8]) -> ScanStep {
        self.scanner.borrow_mut().start(job, self.services, || Ok(self.setup.load()?.1))
    }

    pub fn resume_scan(&self, sifted: Vec<Sifted>) -> ScanStep {
        self.scanner.borrow_mut().resume(sifted)
    }

    pub fn build_tree(&self, always: bool) -> Option<TreeStep> {
        self.tree.borrow_mut().build(self.setup.load().ok()?.1.first(), always)
    }

    pub fn set_watched(&self, watched: &[bool]) {
        self.tree.borrow_mut().set_watched(watched);
    }

    pub fn report(&self, changes: &[FsChange]) {
        let mut tree = self.tree.borrow_mut();
        changes.iter().for_each(|change| tree.report(change));
    }
}

/// Makes one typed call with no session: under no settings, and under the ignore files of every dialect.
///
/// `state` keeps the changes for an undo.
pub fn call_alone(grants: Vec<Grant>, state: Rc<State>, asked: host::Call) -> Outcome {
    let reload = setup::without_dialect(grants);
    let workspace = match reload() {
        Ok(workspace) => workspace,
        Err(cause) => return Outcome::Failed(cause.at(asked.path().unwrap_or_default())),
    };
    let host = Rc::new(Host::new(Services::NONE));
    let policy = CallPolicy::typed(Approval::Auto, false);
    let call = Call {
        policy,
        reload,
        history: StateLink::Local(state, Rc::default()),
        ..Call::new(0, workspace, host.clone(), Rc::default())
    };
    match Task::new(host, call.run_typed(asked)).advance(None) {
        ControlFlow::Break(outcome) => outcome,
        ControlFlow::Continue(_) => {
            unreachable!("a call pauses only for approval and for services that are offered")
        }
    }
}
