//! One call in a session: what the model has seen, the user's approval, and help from other models.
//! It knows no dialect's names or layouts.

mod approve;
mod change;
mod correct;
mod ledger;
mod seen;
mod transcribe;

use std::cell::RefCell;
use std::rc::Rc;

use rootbound_wit::session::{Answer, Prompt, Request};
use rootbound_wit::tools::{GlobRequest, GlobResult, GrepRequest, GrepResult, Modality, ToolError};

pub use change::{Change, Intent};
pub use ledger::{Ledger, ReadRecord};
pub use seen::Unseen;
pub use transcribe::Transcript;

use crate::pause::Host;
use crate::rules::Access;
use crate::search::Index;
use crate::tool;
use crate::tool::edit::EditError;
use crate::workspace::Workspace;

pub struct Call {
    pub workspace: Workspace,
    pub host: Rc<Host>,
    pub index: Rc<RefCell<Index>>,
    pub ledger: Rc<RefCell<Ledger>>,
    /// Reads the settings and the rules again. Fails with a message if they now forbid this tool.
    pub current_rules: Box<dyn Fn() -> Result<Rc<Access>, String>>,
    pub terms: Terms,
    /// Which models were consulted, and what came of it, for the user.
    pub disclosures: RefCell<Vec<String>>,
}

/// What the dialect, the settings and the host ask of this call.
pub struct Terms {
    /// Whether more calls follow, for which it matters what the model has seen.
    pub remembers: bool,
    pub demands_prior_read: bool,
    /// Whether notebooks change only cell by cell.
    pub guards_notebooks: bool,
    pub asking: Asking,
    pub corrects_edits: bool,
    pub modalities: Option<Vec<Modality>>,
    pub vision_model: Option<String>,
    pub vision_time_limit: u32,
}

/// Another model's answer.
struct Advice {
    text: String,
    model: String,
    is_cut: bool,
}

/// Which changes wait for approval.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asking {
    Always,
    /// Only those to files that a build runs.
    ForBuildFiles,
    Never,
}

#[derive(Debug)]
pub enum Failure {
    Tool(ToolError),
    /// The replacement at this position failed.
    Edit(usize, ToolError),
    Unread,
    /// The file changed after the model read it.
    Stale,
    /// The file changed, and the model has seen only a part of it since.
    Outdated {
        first_unseen: u64,
    },
    Unseen(Unseen),
    CellsUnseen,
    CellsShifted,
    /// A notebook was to be changed as text.
    RawNotebook,
    Declined,
}

impl From<ToolError> for Failure {
    fn from(error: ToolError) -> Self {
        Self::Tool(error)
    }
}

impl From<EditError> for Failure {
    fn from(EditError { position, error }: EditError) -> Self {
        match position {
            Some(position) => Self::Edit(position, error),
            None => Self::Tool(error),
        }
    }
}

impl Call {
    pub async fn glob(&self, request: &GlobRequest) -> Result<GlobResult, ToolError> {
        let result = tool::glob::glob(&self.workspace, &self.host, &self.index, request).await;
        self.check_same_rules().and(result)
    }

    pub async fn grep(&self, request: &GrepRequest) -> Result<GrepResult, ToolError> {
        let result = tool::grep::grep(&self.workspace, &self.host, &self.index, request).await;
        self.check_same_rules().and(result)
    }

    /// What a call found before a pause may be hidden by now.
    fn check_same_rules(&self) -> Result<(), ToolError> {
        if !self.host.has_paused() {
            return Ok(());
        }
        match (self.current_rules)().map_err(ToolError::UnusableRoot)? {
            rules if rules.fingerprint == self.workspace.access.fingerprint => Ok(()),
            _ => Err(ToolError::UnusableRoot(
                "The ignore rules changed during this call. Send it again.".to_owned(),
            )),
        }
    }

    /// Asks a model and tells the user so. Returns its answer, if it gave one.
    async fn consult(&self, task: &str, prompt: Prompt) -> Result<Option<Advice>, ToolError> {
        let Answer::Completion(completion) = self.host.ask(Request::Consult(prompt)).await else {
            return Err(ToolError::Cancelled);
        };
        let model = format!("{} at {}", completion.model, completion.endpoint);
        let text = completion.text.filter(|text| !text.trim().is_empty());
        let outcome = match (&text, &completion.failure) {
            (Some(_), None) => String::new(),
            (Some(_), Some(why)) => format!(", whose answer is cut off: {why}"),
            (None, why) => {
                format!(", which failed: {}", why.as_deref().unwrap_or("an empty answer"))
            }
        };
        self.disclosures.borrow_mut().push(format!("Sent {task} to {model}{outcome}."));
        self.check_same_rules()?;
        Ok(text.map(|text| Advice { text, model, is_cut: completion.failure.is_some() }))
    }
}
