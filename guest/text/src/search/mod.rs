//! Finding lines by regular expression, and ruling out text that cannot hold one.

mod advice;
mod filters;
mod finder;
mod literals;
mod pattern;
mod replacer;
mod syntax;
mod template;

pub use advice::{Suspicion, suspicion};
pub use filters::{Candidates, Filter, Filters};
pub use literals::Requirement;
pub use pattern::{LinePattern, PatternError, PatternOptions};
pub use replacer::{ReplaceError, ReplaceOptions, Replacer};
