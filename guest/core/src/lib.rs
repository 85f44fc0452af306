//! The file-system tools as functions. This crate knows no dialect, no model and no command line.
//!
//! Each module uses only those after it: `tools`, `changes`, `search`, `workspace`, `scope`, `rules`, `fs`, `pause`
//! and `path`.

pub mod changes;
pub mod fs;
pub mod path;
pub mod pause;
pub mod rules;
pub mod scope;
pub mod search;
#[cfg(test)]
mod testing;
pub mod tools;
pub mod workspace;
