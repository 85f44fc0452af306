//! Works out the change that a writing tool would make, and writes nothing.

use rootbound_wit::tools::{CellEdit, Replacement};

use super::target::{Plan, PlanError, Target};
use super::{edit, notebook};

/// What is asked of a file.
#[derive(Clone, Copy)]
pub enum Intent<'a> {
    /// This is to be its whole text.
    Write(&'a str),
    /// This is to follow its text.
    Append(&'a str),
    Edit(&'a [Replacement]),
    Cell(&'a CellEdit),
}

pub fn plan(target: &Target, intent: Intent) -> Result<Plan, PlanError> {
    match intent {
        Intent::Write(content) => Ok(target.plan_checked(target.with_content(content)?)?),
        Intent::Append(content) => Ok(target.plan_unchecked(target.with_appended(content)?)?),
        Intent::Edit(replacements) => edit::plan(target, replacements),
        Intent::Cell(edit) => Ok(notebook::plan(target, edit)?),
    }
}
