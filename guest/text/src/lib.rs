//! Text logic. It does no I/O and knows no tool or dialect, so it is tested and fuzzed natively.

pub mod charset;
pub mod diff;
pub mod glob;
pub mod ladder;
pub mod lines;
pub mod names;
pub mod nearest;
pub mod notebook;
pub mod pages;
pub mod placeholder;
pub mod search;
mod simd;
mod text;

pub use text::{Splice, Text, Unencodable, with_lf};
