//! A change from the model's intent to the disk: checked against what it saw, planned, approved, applied.

use rootbound_wit::tools::{CellEdit, Replacement, ToolError};

use super::{Call, Failure};
use crate::fs::{Place, Stored};
use crate::tool::change::{Plan, Target};
use crate::tool::edit::Matches;
use crate::tool::{format, notebook};

/// How often an edit is planned again because another writer came first.
const ATTEMPTS: usize = 100;

#[derive(Clone, Copy)]
pub enum Intent<'a> {
    Write { content: &'a str, discard_unseen: bool },
    Edit(&'a [Replacement]),
    Cell(&'a CellEdit),
}

/// A change, with all that its report needs.
pub struct Change<'a> {
    pub target: Target<'a>,
    pub plan: Plan,
    pub matches: Matches,
    /// The model that corrected the edit, if one did.
    pub corrected_by: Option<String>,
    /// The notebook cell that was changed.
    pub cell_id: String,
    pub ids_shifted: bool,
    /// Whether the user changed the text before approving it.
    pub amended: bool,
    /// Whether CRLF that the model sent gave way to the file's own line endings.
    pub dropped_crlf: bool,
    /// Whether a whole-file write replaced a file of which the model had seen every line.
    pub was_seen_whole: bool,
    /// Whether the result must be a valid notebook.
    pub(super) makes_notebook: bool,
    pub stored: Stored,
}

impl Call {
    pub async fn change(
        &self,
        path: &str,
        intent: Intent<'_>,
        instruction: Option<&str>,
    ) -> Result<Change<'_>, Failure> {
        let mut accepted = None;
        for _ in 0..ATTEMPTS {
            let target = Target::open(&self.workspace, path)?;
            let mut change = self.plan(target, intent, instruction).await?;
            let asks = self.asks_for(&change);
            if asks {
                self.approve(&mut change, instruction, &mut accepted).await?;
            }
            let is_allowed = || self.recheck(&change.target, path);
            let outcome = match if asks { is_allowed() } else { Ok(()) } {
                Ok(()) => change.target.apply(&self.host, &change.plan.after, &is_allowed).await,
                Err(refusal) => Err(refusal),
            };
            match outcome {
                Ok(stored) => {
                    self.note_written(&change, intent);
                    return Ok(Change { stored, ..change });
                }
                // An edit is planned again on the newer text. After an approval, only if the model has seen that text.
                Err(ToolError::Changed)
                    if !matches!(intent, Intent::Write { .. })
                        && (!asks || self.knows_current(path)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Err(ToolError::Busy.into())
    }

    async fn plan<'a>(
        &self,
        target: Target<'a>,
        intent: Intent<'_>,
        instruction: Option<&str>,
    ) -> Result<Change<'a>, Failure> {
        let makes_notebook = self.check_notebook_rules(&target, intent)?;
        // An empty notebook has nothing to see, and a cell edit of any other file fails with a better error.
        let needs_no_read = match intent {
            Intent::Cell(_) => !makes_notebook,
            _ => makes_notebook,
        };
        if !needs_no_read {
            self.check_seen(&target, intent)?;
        }
        let plain = |target, plan| Change {
            target,
            plan,
            matches: Matches::default(),
            corrected_by: None,
            cell_id: String::new(),
            ids_shifted: false,
            amended: false,
            dropped_crlf: false,
            was_seen_whole: false,
            makes_notebook,
            stored: Stored::default(),
        };
        let change = match intent {
            Intent::Write { content, discard_unseen } => {
                let plan = target.plan(target.with_content(content)?)?;
                if !discard_unseen {
                    self.check_dropped(&target, &plan)?;
                }
                Change {
                    dropped_crlf: content.contains("\r\n") && !plan.after.bytes().contains(&b'\r'),
                    was_seen_whole: self.saw_whole(&target),
                    ..plain(target, plan)
                }
            }
            Intent::Edit(replacements) => {
                let (planned, corrected_by) =
                    self.plan_correcting(&target, replacements, instruction).await?;
                Change { matches: planned.matches, corrected_by, ..plain(target, planned.plan) }
            }
            Intent::Cell(edit) => {
                let planned = notebook::plan(&target, edit)?;
                return Ok(Change {
                    cell_id: planned.id,
                    ids_shifted: planned.ids_shifted,
                    ..plain(target, planned.plan)
                });
            }
        };
        change.check_notebook()?;
        Ok(change)
    }

    /// Where notebooks change only by cell, refuses to change one as text. Returns whether the result must be one.
    fn check_notebook_rules(&self, target: &Target, intent: Intent) -> Result<bool, Failure> {
        if !self.terms.guards_notebooks || !format::is_notebook(&target.place) {
            return Ok(false);
        }
        // Editors create a notebook as an empty file, which has no cell to edit.
        if matches!(intent, Intent::Cell(_)) || target.old_text().trim().is_empty() {
            return Ok(true);
        }
        // One that does not parse is text, so that it can be mended.
        if notebook::parses(target.old_text()) { Err(Failure::RawNotebook) } else { Ok(false) }
    }

    /// During a pause, links may have moved and the rules may have changed.
    pub(super) fn recheck(&self, target: &Target, path: &str) -> Result<(), ToolError> {
        let root = &self.workspace.root;
        let place = Place::resolve(root, path)?;
        (self.current_rules)().map_err(ToolError::UnusableRoot)?.check_write(root, &place)?;
        if place.real == target.place.real { Ok(()) } else { Err(ToolError::Changed) }
    }
}

impl Change<'_> {
    pub(super) fn check_notebook(&self) -> Result<(), ToolError> {
        if self.makes_notebook { notebook::validate(self.plan.after.as_str()) } else { Ok(()) }
    }
}
