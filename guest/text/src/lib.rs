//! Text logic. It does no I/O and knows no tool or dialect, so it is tested and fuzzed natively.

pub mod binary;
pub mod charset;
pub mod delta;
pub mod diff;
pub mod git;
pub mod glob;
pub mod ladder;
pub mod line_set;
pub mod lines;
mod merge;
pub mod names;
pub mod nearest;
pub mod notebook;
mod odd_bytes;
pub mod pages;
pub mod placeholder;
pub mod search;
mod simd;
mod spelling;
mod text;
mod tokens;

pub use text::{Splice, Text, Unwritable, with_lf};
