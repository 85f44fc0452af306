//! The tools, over the types of the WIT. None knows a dialect's names or wording, or remembers anything.
//!
//! A tool that changes a file only plans: see [`plan`], and [`commit`](crate::changes::commit) for the rest.

mod edit;
mod entries;
mod format;
mod glob;
mod grep;
mod list;
mod media;
mod notebook;
mod plan;
mod read;
mod read_many;
mod replace;
mod target;
mod undo;

pub use edit::text_after;
pub use entries::{plan_delete, plan_move};
pub use glob::glob;
pub use grep::{Hits, grep};
pub use list::list;
pub use media::render_pages;
pub use notebook::{parses_as_notebook, validate_notebook};
pub use plan::{Intent, plan};
pub use read::{FileRead, read};
pub use read_many::{ManyFiles, ReadManyRequest, read_many};
pub use replace::Replacing;
pub use target::{Plan, PlanError, Target};
pub use undo::plan_undo;
