//! The command line and the MCP server, written once for the native binary and the bare component.
//! They know no tool, only a [`Backend`].

mod backend;
mod call;
mod cli;
mod declare;
mod mcp;
pub mod show;

pub use backend::{Backend, Outcome, PendingChange, Watch};
pub use call::Call;
pub use cli::{Command, Common, EXAMPLES, Opener, system_encoding};
pub use declare::{Format, declare};

/// Why a command failed, as a message for the user.
pub type CommandError = Box<dyn std::error::Error>;
