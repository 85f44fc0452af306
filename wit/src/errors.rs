//! Conversions between the errors of the WIT.

use crate::session::{SetupError, SetupProblem};
use crate::tools::{
    Cause, EditError, InvalidArgument, MediaError, NotebookError, PathError, RulesError, ToolError,
    UndoError, WriteError,
};

/// The error for an argument that cannot be used. `problem` is a phrase that follows its name.
pub fn invalid(name: &str, problem: impl Into<String>) -> Cause {
    Cause::InvalidArgument(InvalidArgument { name: name.to_owned(), problem: problem.into() })
}

impl Cause {
    pub fn at(self, path: &str) -> ToolError {
        ToolError { path: path.to_owned(), cause: self }
    }
}

macro_rules! causes {
    ($($case:ident($error:ty)),*) => {$(
        impl From<$error> for Cause {
            fn from(error: $error) -> Self {
                Self::$case(error)
            }
        }
    )*};
}

causes!(
    Rules(RulesError),
    Path(PathError),
    Edit(EditError),
    Write(WriteError),
    Undo(UndoError),
    Notebook(NotebookError),
    Media(MediaError)
);

impl RulesError {
    /// For the model and the user alike.
    pub fn message(&self) -> String {
        match self {
            Self::Unreadable((rules, reason)) => format!(
                "The rules in {rules} cannot be read: {reason}. They may protect files, so no tool runs until the user mends this."
            ),
            Self::MalformedSettings((path, reason)) => format!(
                "The settings in {path} are malformed: {reason}. The file is untouched, and no tool runs until the user mends it."
            ),
            Self::Changed => "The ignore rules changed during this call. Send it again.".to_owned(),
        }
    }
}

impl From<RulesError> for SetupError {
    fn from(error: RulesError) -> Self {
        Self { problem: SetupProblem::Rules, message: error.message() }
    }
}
