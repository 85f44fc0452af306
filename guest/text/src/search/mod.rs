//! Finding lines by regular expression, and ruling out text that cannot hold one.

mod advice;
mod cost;
mod filters;
mod finder;
mod folding;
mod grams;
mod literals;
mod pattern;
mod probes;
mod replacer;
mod runs;
mod sieve;
mod syntax;
mod template;

pub use advice::{Suspicion, suspicion};
pub use filters::{Candidates, Filter, Filters, Shape};
pub use grams::Grams;
pub use literals::Requirement;
pub use pattern::{LinePattern, PatternOptions};
pub use replacer::{ReplaceError, ReplaceOptions, Replacer};
pub use sieve::{LoosePattern, Sieve};
pub use syntax::PatternError;
