//! File-system tools for coding agents, confined to their roots by a WebAssembly sandbox.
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
//! A [`Workspace`] is one agent's conversation with its roots. Give the model its
//! [`declarations`](Workspace::declarations), pass each tool call to [`call`](Workspace::call) or
//! [`call_async`](Workspace::call_async), and send back the [`Reply`].
//!
//! # Typed calls
//!
//! A program can use the tools itself, and gets data in place of a dialect's text.
//!
//! ```
//! use rootbound::Workspace;
//! use rootbound::tools::GlobRequest;
//!
//! let found = Workspace::builder(".").open()?.glob(GlobRequest::new(["*.toml"]))?;
//! assert_eq!(found.paths, ["Cargo.toml"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Changes
//!
//! Nothing is written without approval. Give [`Builder::on_change`] a callback that sees each diff, or say
//! [`Builder::approve_all`]. With neither, every change is declined.
//!
//! A workspace can undo its own changes. With [`Builder::history`] they are saved, and outlast the process.
//!
//! # Failures
//!
//! A call by name does not fail; its reply may be an error, worded for the model. That includes a trap, a time-out
//! and exhausted memory, after which the next call gets a new instance.

mod backend;
mod builder;
mod code_cache;
mod engine;
mod error;
#[cfg(unix)]
mod fast_reads;
#[cfg(unix)]
mod file_status;
#[cfg(unix)]
mod file_systems;
mod history;
#[cfg_attr(not(unix), path = "no_index.rs")]
mod index;
mod indexing;
mod instance;
#[cfg(unix)]
mod links;
mod model;
#[cfg(unix)]
mod modes;
#[cfg(unix)]
mod open;
mod openai;
mod outside;
mod root;
mod sandbox;
mod session;
#[cfg(unix)]
mod siblings;
mod stamp;
#[cfg_attr(not(unix), path = "no_temp_files.rs")]
mod temp_files;
mod threads;
mod ticker;
#[cfg_attr(not(unix), path = "no_watch.rs")]
mod watch;
mod workspace;

pub use builder::Builder;
pub use engine::{COMPONENT, Engine};
pub use error::Error;
pub use history::{History, Log, LoggedChange};
pub use indexing::{Indexing, SavedIndex};
pub use model::Model;
pub use openai::OpenAi;
pub use rootbound_front::{Format, Watch, declare};
pub use rootbound_wit::session::{
    Completion, Decision, Declaration, Effect, OtherRoot, OutsideFile, Part, Prompt, Proposal,
    Purpose, Reply,
};
/// The requests, results and errors of the typed calls.
pub use rootbound_wit::tools;
pub use rootbound_wit::tools::{ChangedFile, FileAction, Media, Modality};
pub use rootbound_wit::{Config, Dialect, SOURCES as WIT, limits};
pub use serde_json::{Value, json};
pub use workspace::Workspace;
