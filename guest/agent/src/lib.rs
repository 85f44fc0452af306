//! The session of one agent. This crate knows nothing of MCP, and parses no command line.
//!
//! Each module uses only those after it: `session`, `setup`, `roots`, `dialect`, `call`, `state`, `history` and `ledger`.

mod call;
mod dialect;
mod history;
mod ledger;
mod roots;
mod session;
mod setup;
mod state;

pub use dialect::describe;
/// For the fuzzer.
pub use dialect::read_arguments;
pub use session::{Session, call_alone};
pub use state::State;
