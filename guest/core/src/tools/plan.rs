//! Works out the change that a writing tool would make, and writes nothing.

use rootbound_wit::tools::{CellEdit, Replacement};

use super::target::{Plan, PlanError, Target};
use super::{edit, notebook};

/// What is asked of a file.
#[derive(Clone, Copy)]
pub enum Intent<'a> {
    /// This is to be its whole text.
    Write(&'a str),
    Edit(&'a [Replacement]),
    Cell(&'a CellEdit),
}

pub fn plan(target: &Target, intent: Intent) -> Result<Plan, PlanError> {
    match intent {
        Intent::Write(content) => Ok(target.plan_checked(target.with_content(content)?)?),
        Intent::Edit(replacements) => edit::plan(target, replacements),
        Intent::Cell(edit) => Ok(notebook::plan(target, edit)?),
    }
}
