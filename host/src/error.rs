//! Why a workspace cannot be used, and why the host ended a call.

use std::path::PathBuf;
use std::time::Duration;

/// Why a workspace cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The root, or the user's settings file, cannot be opened.
    #[error("Cannot open {}: {source}", path.display())]
    Open { path: PathBuf, source: std::io::Error },
    /// The options or the settings are wrong. The message says where.
    #[error("{0}")]
    Setup(String),
    /// The component cannot be compiled or started.
    #[error("Cannot start the sandbox: {0}")]
    Sandbox(String),
}

impl From<wasmtime::Error> for Error {
    fn from(error: wasmtime::Error) -> Self {
        Self::Sandbox(format!("{error:#}"))
    }
}

/// Why the host ended a call. Each completes "The call was stopped because".
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    #[error("it reached the time limit of {0:?}")]
    Time(Duration),
    #[error("it reached the memory limit of {} MiB", .0 >> 20)]
    Memory(usize),
    #[error("it was cancelled")]
    Cancelled,
    #[error("of a fault inside the sandbox")]
    Trap,
    #[error("no instance could be started ({0})")]
    NoInstance(Error),
    #[error("the user must mend a file of rules ({0})")]
    UnreadableRules(Error),
    #[error("the root is gone ({0})")]
    NoRoot(Error),
    #[error("the root was replaced meanwhile")]
    RootReplaced,
}

impl Stop {
    /// For the model.
    pub fn message(&self) -> String {
        let next = match self {
            Self::UnreadableRules(_) | Self::NoRoot(_) => "Nothing was written. Tell the user.",
            Self::RootReplaced => "Nothing was written. Read the files again.",
            _ => {
                "No file is left half written, and the next call starts afresh. \
                 If it was a change, read the file to see whether it landed; otherwise ask for less at once."
            }
        };
        format!("The call was stopped because {self}. {next}")
    }
}
