//! Text logic without I/O: encodings, matching, diffs, patterns, notebooks.
pub mod notebook;
