//! A change is a value before it is a write: a set of paths to create, modify, move, delete and restore.
//!
//! Each module uses only those after it: `commit`, `recover`, `journal`, `write`, `stage`, `locks`, `inverse`,
//! `preview`, `set`, `tree`, `outline`, `services` and `content`.

mod commit;
mod content;
mod inverse;
mod journal;
mod locks;
mod outline;
mod preview;
mod recover;
mod services;
mod set;
mod stage;
#[cfg(all(test, unix))]
mod tests;
mod tree;
mod write;

pub use commit::{Committed, commit};
pub use content::Content;
pub use inverse::Inverse;
pub(crate) use inverse::Standing;
pub(crate) use outline::Outline;
pub use preview::Planned;
pub use recover::{Completed, Recovered, recover};
pub use services::ModeChange;
pub use set::{ChangeError, ChangeSet, FileChange};
pub(crate) use tree::Tree;
