//! The WIT's `session` resource: it keeps what lasts between calls, and the calls that are paused.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::rc::Rc;

use rootbound_wit::limits;
use rootbound_wit::session::{
    Answer, Approval, Config, Declaration, Disturbance, Effect, Environment, Pause, Reply,
    Repository, Sighting, Step,
};
use rootbound_wit::tools::ToolError;

use crate::call::{Call, Ledger};
use crate::pause::{Host, Task};
use crate::search::{Index, Worker};
use crate::setup::Setup;

pub struct Session {
    setup: Rc<Setup>,
    ledger: Rc<RefCell<Ledger>>,
    index: Rc<RefCell<Index>>,
    worker: RefCell<Option<Worker>>,
    paused: RefCell<BTreeMap<u64, Task<Reply>>>,
    next_call: Cell<u64>,
}

impl Session {
    pub fn open(config: Config) -> Result<Self, String> {
        Ok(Self {
            setup: Rc::new(Setup::new(config)?),
            ledger: Rc::default(),
            index: Rc::default(),
            worker: RefCell::default(),
            paused: RefCell::default(),
            // An answer meant for a call from before a restart must not reach another.
            next_call: Cell::new(
                std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64,
            ),
        })
    }

    pub fn declarations(&self) -> Result<Vec<Declaration>, String> {
        Ok(self.setup.toolbox.declarations(&self.setup.config, &self.setup.load()?.0))
    }

    pub fn effects(&self) -> Vec<(String, Effect)> {
        self.setup.toolbox.effects()
    }

    pub fn call(&self, tool: &str, arguments: &str, approval: Approval) -> Step {
        match self.start(tool, arguments, approval) {
            Ok(task) => self.advance(self.next_call.replace(self.next_call.get() + 1), task, None),
            Err(message) => Step::Done(Reply::error(message)),
        }
    }

    fn start(
        &self,
        tool: &str,
        arguments: &str,
        approval: Approval,
    ) -> Result<Task<Reply>, String> {
        let Setup { config, toolbox, .. } = &*self.setup;
        let (settings, workspace) = self.setup.load()?;
        let (host, setup, name) = (Host::new(config.services), self.setup.clone(), tool.to_owned());
        let call = Call {
            terms: toolbox.terms(config, &settings, tool, approval),
            host: host.clone(),
            index: self.index.clone(),
            ledger: self.ledger.clone(),
            current_rules: Box::new(move || setup.rules_for(&name)),
            disclosures: RefCell::default(),
            workspace,
        };
        Ok(Task::new(host, toolbox.start(config, settings, call, tool, arguments)?))
    }

    pub fn resume(&self, call: u64, answer: Answer) -> Step {
        let task = self.paused.borrow_mut().remove(&call);
        let gone = || {
            Step::Done(Reply::error(
                "This call is no longer waiting, and nothing was written. Send it again.",
            ))
        };
        task.map_or_else(gone, |task| self.advance(call, task, Some(answer)))
    }

    fn advance(&self, call: u64, mut task: Task<Reply>, answer: Option<Answer>) -> Step {
        match task.advance(answer) {
            ControlFlow::Break(reply) => {
                Step::Done(Reply { sightings: self.ledger.borrow_mut().take_news(), ..reply })
            }
            ControlFlow::Continue(request) => {
                let mut paused = self.paused.borrow_mut();
                if paused.len() == limits::PAUSED_CALLS {
                    paused.pop_first();
                }
                paused.insert(call, task);
                Step::Paused(Pause { call, request })
            }
        }
    }

    pub fn remember(&self, sightings: &[Sighting]) {
        let mut ledger = self.ledger.borrow_mut();
        sightings.iter().for_each(|seen| ledger.add(&seen.path, seen.into()));
    }

    pub fn set_repository(&self, repository: Repository) {
        self.setup.repository.replace(Rc::new(repository));
    }

    pub fn set_environment(&self, environment: Environment) {
        self.setup.set_environment(environment);
    }

    pub fn scan(&self, job: &[u8]) -> Vec<u8> {
        Worker::serve(&mut self.worker.borrow_mut(), job, || {
            Ok(self.setup.load().map_err(ToolError::UnusableRoot)?.1)
        })
    }

    pub fn build_index(&self) -> Option<Vec<String>> {
        self.index.borrow_mut().build(&self.setup.load().ok()?.1)
    }

    pub fn vouch(&self, promises: &[bool]) {
        self.index.borrow_mut().vouch(promises);
    }

    pub fn report(&self, disturbances: &[Disturbance]) {
        let mut index = self.index.borrow_mut();
        disturbances.iter().for_each(|disturbance| index.report(disturbance));
    }
}
