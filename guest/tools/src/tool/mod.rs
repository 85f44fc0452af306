//! The tools, over the types of the WIT. None knows a dialect's names or wording, or remembers anything.

pub mod change;
pub mod edit;
pub mod format;
pub mod glob;
pub mod grep;
pub mod list;
pub mod media;
pub mod notebook;
pub mod read;
