//! One call in a session: what the model has seen, the user's approval, and help from other models.
//! It knows no dialect's names or layouts.

mod approve;
mod change;
mod consult;
mod correct;
mod failure;
mod land;
mod policy;
mod refactor;
mod seen;
mod transcribe;
mod typed;
mod undo;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Instant;

use rootbound_core::changes::Recovered;
use rootbound_core::path::RootPath;
use rootbound_core::pause::Host;
use rootbound_core::search::{Searcher, WatchedTree};
use rootbound_core::tools::{self, Hits, ManyFiles, ReadManyRequest};
use rootbound_core::workspace::Workspace;
use rootbound_wit::tools::{Cause, GlobRequest, GlobResult, GrepRequest, RulesError, ToolError};

pub use change::{Change, ChangeRequest, Changed};
pub use failure::{Failure, Reason};
pub use policy::{Asking, CallPolicy};
pub use transcribe::Transcript;

use crate::ledger::Shown;
use crate::state::StateLink;

/// Reads the settings and the rules again. Fails if they now forbid the call.
pub type Reload = Box<dyn Fn() -> Result<Workspace, Cause>>;

pub struct Call {
    pub id: u64,
    pub started: Instant,
    pub workspace: Workspace,
    pub host: Rc<Host>,
    pub tree: Rc<RefCell<WatchedTree>>,
    /// The name under which the history records its change.
    pub tool: String,
    /// Where what the model has seen is kept.
    pub state: StateLink,
    /// Where the session's changes are kept. A program's are too, though no model sees them.
    pub history: StateLink,
    pub reload: Reload,
    pub policy: CallPolicy,
    /// What the model knows of the files that this call has written.
    pub written: RefCell<Vec<Shown>>,
    /// Which models were consulted, and what came of it, for the user.
    pub disclosures: RefCell<Vec<String>>,
    /// What it has done about changes that were cut off.
    pub recovered: RefCell<Recovered>,
}

impl Call {
    /// A call that remembers nothing and can write nothing, until its other fields are set.
    pub fn new(
        id: u64,
        workspace: Workspace,
        host: Rc<Host>,
        tree: Rc<RefCell<WatchedTree>>,
    ) -> Self {
        Self {
            id,
            started: Instant::now(),
            workspace,
            host,
            tree,
            tool: String::new(),
            state: StateLink::None,
            history: StateLink::None,
            reload: Box::new(|| Err(Cause::Cancelled)),
            policy: CallPolicy::default(),
            written: RefCell::default(),
            disclosures: RefCell::default(),
            recovered: RefCell::default(),
        }
    }

    pub async fn glob(&self, request: &GlobRequest) -> Result<GlobResult, ToolError> {
        self.search(tools::glob(&self.workspace, self.searcher(), request)).await
    }

    pub async fn grep(&self, request: &GrepRequest) -> Result<Hits, ToolError> {
        self.search(tools::grep(&self.workspace, self.searcher(), request)).await
    }

    pub async fn read_many(&self, request: &ReadManyRequest) -> Result<ManyFiles, ToolError> {
        self.search(tools::read_many(&self.workspace, self.searcher(), request)).await
    }

    /// The version of a file with hits, if the session has a use for it.
    pub fn version(&self, hits: &Hits, position: usize) -> Option<(RootPath, u64)> {
        if self.state.remembers() { hits.version(position) } else { None }
    }

    /// Tells the session what the call wrote, and what its reply shows.
    pub async fn record(&self, shown: Vec<Shown>) {
        self.state.record(&self.host, self.id, self.written.take(), shown).await;
    }

    fn searcher(&self) -> Searcher<'_> {
        Searcher { host: &self.host, tree: &self.tree }
    }

    async fn search<T>(
        &self,
        search: impl Future<Output = Result<T, ToolError>>,
    ) -> Result<T, ToolError> {
        let pauses = self.host.pauses();
        let result = search.await;
        if self.host.pauses() > pauses {
            self.check_same_rules().map_err(|cause| cause.at("."))?;
        }
        result
    }

    /// What a call found before a pause may be hidden by now.
    fn check_same_rules(&self) -> Result<(), Cause> {
        if (self.reload)()?.has_same_rules(&self.workspace) {
            Ok(())
        } else {
            Err(RulesError::Changed.into())
        }
    }
}
