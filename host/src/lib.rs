//! File-system tools for coding agents, confined to one directory by a WebAssembly sandbox.
//!
//! ```
//! use rootbound::{Workspace, json};
//!
//! let workspace = Workspace::builder(".").open()?;
//! let reply = workspace.call("grep_search", &json!({"pattern": "^name =", "path": "Cargo.toml"}));
//! println!("{}", reply.text());
//! # assert!(reply.text().contains("name = \"rootbound\""));
//! # Ok::<(), rootbound::Error>(())
//! ```
//!
//! A [`Workspace`] is one agent's conversation with one root. Give the model its
//! [`declarations`](Workspace::declarations), pass each tool call to [`call`](Workspace::call) or
//! [`call_async`](Workspace::call_async), and send back the [`Reply`].
//!
//! # Changes
//!
//! Nothing is written without approval. Give [`Builder::on_change`] a callback that sees each diff, or say
//! [`Builder::approve_all`]. With neither, every change is declined.
//!
//! # Failures
//!
//! A call does not fail; its reply may be an error, worded for the model. That includes a trap, a time-out
//! and exhausted memory, after which the next call gets a new instance.

mod builder;
mod code_cache;
#[cfg_attr(not(unix), path = "no_draft.rs")]
mod draft;
mod engine;
#[cfg(unix)]
mod fast_reads;
mod instance;
mod lane;
mod model;
#[cfg(unix)]
mod open;
mod openai;
mod sandbox;
mod stamp;
mod surroundings;
#[cfg_attr(not(unix), path = "no_watch.rs")]
mod watch;
mod workspace;

pub use builder::{Builder, Indexing};
pub use engine::{COMPONENT, Engine};
pub use model::Model;
pub use openai::OpenAi;
pub use rootbound_front::{Format, Watch, declare};
pub use rootbound_wit::session::{
    Completion, Config, Decision, Declaration, Dialect, Effect, Part, Prompt, Proposal, Purpose,
    Reply,
};
pub use rootbound_wit::tools::{Media, Modality};
pub use rootbound_wit::{SOURCES as WIT, limits};
pub use serde_json::{Value, json};
pub use workspace::Workspace;

/// Why a workspace cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The root, or the user's settings file, cannot be opened.
    #[error("Cannot open {}: {source}", path.display())]
    Open { path: std::path::PathBuf, source: std::io::Error },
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
