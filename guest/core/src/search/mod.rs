//! Walks the tree for a glob or a grep, in slices of a few milliseconds.
//!
//! Between slices the host can cancel the search, show progress and share out the work among instances.
//! However the work is split, the result is the same.

mod budget;
mod by_folder;
mod folders;
mod job;
mod omissions;
mod query;
mod run;
mod scan;
mod scanner;
mod selection;
mod tally;
mod tree;
mod walker;

pub use by_folder::by_folder;
pub(crate) use folders::Folders;
pub(crate) use job::{Found, FoundName, Item};
pub(crate) use omissions::{Omissions, shown_skips};
pub(crate) use query::{Goal, pattern_error};
pub use run::Searcher;
pub use scan::LINE_CHARACTERS;
pub use scanner::Scanner;
pub(crate) use selection::{Choice, Selection};
pub(crate) use tally::Tally;
pub use tree::WatchedTree;
