//! The WIT's `session` resource: it keeps what lasts between calls, and the calls that are paused.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::rc::Rc;

use rootbound_wit::limits;
use rootbound_wit::session::{
    Answer, Approval, Config, Declaration, Disturbance, Effect, Pause, Reply, Repository, Sighting,
    Step,
};
use rootbound_wit::tools::ToolError;

use crate::call::{Call, Memory};
use crate::dialect::{Settings, Toolbox};
use crate::fs::Root;
use crate::pause::{Host, Task};
use crate::rules::Access;
use crate::search::{Index, Worker};
use crate::workspace::Workspace;

pub struct Session {
    config: Config,
    root: Rc<Root>,
    toolbox: Toolbox,
    repository: RefCell<Rc<Repository>>,
    /// The settings and rules of the last call, whose parsed and compiled forms the next may reuse.
    last: RefCell<Option<(Rc<Settings>, Workspace)>>,
    memory: Rc<RefCell<Memory>>,
    index: Rc<RefCell<Index>>,
    worker: RefCell<Option<Worker>>,
    paused: RefCell<BTreeMap<u64, Task<Reply>>>,
    next_call: Cell<u64>,
}

impl Session {
    pub fn open(config: Config) -> Result<Self, String> {
        Ok(Self {
            root: Rc::new(Root::open(&config)?),
            toolbox: Toolbox::new(&config)?,
            repository: RefCell::new(Workspace::unknown_repository()),
            last: RefCell::default(),
            memory: Rc::default(),
            index: Rc::default(),
            worker: RefCell::default(),
            paused: RefCell::default(),
            // An answer meant for a call from before a restart must not reach another.
            next_call: Cell::new(
                std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64,
            ),
            config,
        })
    }

    pub fn declarations(&self) -> Result<Vec<Declaration>, String> {
        Ok(self.toolbox.declarations(&self.config, &self.survey()?.0))
    }

    pub fn effects(&self) -> Vec<(String, Effect)> {
        self.toolbox.effects()
    }

    pub fn call(&self, tool: &str, arguments: &str, approval: Approval) -> Step {
        let start = || {
            let (settings, workspace) = self.survey()?;
            let host = Host::new(self.config.services);
            let call = Call {
                terms: self.toolbox.terms(&self.config, &settings, tool, approval),
                host: host.clone(),
                index: self.index.clone(),
                memory: self.memory.clone(),
                disclosures: RefCell::default(),
                workspace,
            };
            Ok::<_, String>(Task::new(
                host,
                self.toolbox.start(&self.config, settings, call, tool, arguments)?,
            ))
        };
        match start() {
            Ok(task) => self.advance(self.next_call.replace(self.next_call.get() + 1), task, None),
            Err(message) => Step::Done(Reply::error(message)),
        }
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
                Step::Done(Reply { sightings: self.memory.borrow_mut().take_news(), ..reply })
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
        let mut memory = self.memory.borrow_mut();
        sightings.iter().for_each(|seen| memory.note(&seen.path, seen.fingerprint, seen.view));
    }

    pub fn set_repository(&self, repository: Repository) {
        self.repository.replace(Rc::new(repository));
    }

    pub fn scan(&self, job: &[u8]) -> Vec<u8> {
        Worker::serve(&mut self.worker.borrow_mut(), job, || {
            Ok(self.survey().map_err(ToolError::UnusableRoot)?.1)
        })
    }

    pub fn build_index(&self) -> Option<Vec<String>> {
        self.index.borrow_mut().build(&self.survey().ok()?.1)
    }

    pub fn vouch(&self, promises: &[bool]) {
        self.index.borrow_mut().vouch(promises);
    }

    pub fn report(&self, disturbances: &[Disturbance]) {
        let mut index = self.index.borrow_mut();
        disturbances.iter().for_each(|disturbance| index.report(disturbance));
    }

    /// Reads the settings and the agent's ignore files as they are now.
    fn survey(&self) -> Result<(Rc<Settings>, Workspace), String> {
        let (settings, last) = self.last.take().unzip();
        let system = self
            .config
            .system_encoding
            .as_deref()
            .and_then(rootbound_text::charset::Charset::of_system);
        let settings = Settings::load(&self.root, &self.config, system, settings)?;
        let access = Access::load(
            &self.root,
            self.toolbox.policy(&self.config, &settings),
            system,
            last.map(|last| last.access),
        )?;
        let workspace = Workspace::new(
            self.root.clone(),
            access,
            self.repository.borrow().clone(),
            &self.config,
        );
        let surveyed =
            (settings.clone(), Workspace { new_file_bom: settings.new_file_bom(), ..workspace });
        self.last.replace(Some(surveyed.clone()));
        Ok(surveyed)
    }
}
