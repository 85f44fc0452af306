//! One session, spread over instances.
//!
//! One instance holds what the session remembers. Each read or write has a worker to itself, so a trap in it ends no
//! other call. Searches share the worker that holds the tree, and deal their files out to the others.

mod call;
mod pool;
mod scanners;
mod searches;
mod services;
mod spec;
mod state;
mod worker;

pub use call::{Paused, Progress, Session};
pub use searches::Searches;
pub use spec::WorkerSpec;
pub use state::SharedState;
