//! Why a call failed: a tool's own error, or something that the model has not seen.

use rootbound_core::tools::PlanError;
use rootbound_wit::tools::{Cause, GrepResult, ToolError};

#[derive(Debug)]
pub struct Failure {
    /// As the model spelled it. Empty for an argument that is wrong in itself.
    pub path: String,
    /// The position of the replacement that is to blame, if one is.
    pub edit: Option<usize>,
    pub reason: Reason,
}

#[derive(Debug)]
pub enum Reason {
    Tool(Cause),
    /// A change that was cut off cannot be taken back, for this reason of the file system's.
    Unrecovered(String),
    Unread,
    /// The file changed after the model read it.
    Stale,
    /// The file changed, and the model has seen only a part of it since.
    Outdated {
        first_unseen: u64,
    },
    /// The change drops this many lines that the model has not seen.
    DropsUnseen {
        count: u64,
        first: u64,
    },
    CellsUnseen,
    CellsShifted,
    /// A notebook was to be changed as text.
    RawNotebook,
    /// Nothing could be replaced. Carries the search, which tells what was left out.
    NoMatch(Box<GrepResult>),
}

impl Failure {
    /// The same, if it came from clearing up after another process.
    pub fn in_recovery(self) -> Self {
        match self.reason {
            Reason::Tool(Cause::Io(why)) => Self { reason: Reason::Unrecovered(why), ..self },
            _ => self,
        }
    }
}

impl From<Reason> for Failure {
    fn from(reason: Reason) -> Self {
        Self { path: String::new(), edit: None, reason }
    }
}

impl From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        Reason::Tool(cause).into()
    }
}

impl From<ToolError> for Failure {
    fn from(ToolError { path, cause }: ToolError) -> Self {
        Self { path, ..cause.into() }
    }
}

impl From<PlanError> for Failure {
    fn from(PlanError { position, cause }: PlanError) -> Self {
        Self { edit: position, ..cause.into() }
    }
}
