//! A change is a value before it is a write: a set of files to create, modify, move and delete.

mod commit;
mod content;
mod locks;
mod set;
#[cfg(all(test, unix))]
mod tests;

pub use commit::{Committed, commit};
pub use content::Content;
pub use set::{ChangeError, ChangeSet, FileChange};
