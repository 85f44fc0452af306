//! A change from the model's intent to the disk: checked against what it saw, planned, approved, applied.

use rootbound_text::Text;
use rootbound_wit::session::View;
use rootbound_wit::tools::{CellEdit, Replacement, Rung, ToolError};

use super::{Call, Failure};
use crate::fs::{self, Stored};
use crate::tool::change::Target;
use crate::tool::{format, notebook};

/// How often an edit is planned again because another writer came first.
const ATTEMPTS: usize = 100;

#[derive(Clone, Copy)]
pub enum Intent<'a> {
    Write(&'a str),
    Edit(&'a [Replacement]),
    Cell(&'a CellEdit),
}

/// A change, with all that its report needs.
pub struct Change<'a> {
    pub target: Target<'a>,
    pub after: Text,
    pub rungs: Vec<Rung>,
    pub replacements: usize,
    /// The model that corrected the edit, if one did.
    pub corrected_by: Option<String>,
    /// The notebook cell that was changed.
    pub cell_id: String,
    pub ids_shifted: bool,
    /// Whether the user changed the text before approving it.
    pub amended: bool,
    /// Whether CRLF that the model sent gave way to the file's own line endings.
    pub dropped_crlf: bool,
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
            let view = self.check_seen(&target, intent)?;
            let mut change = self.plan(target, intent, instruction).await?;
            let asks = self.asks_for(&change);
            if asks {
                self.approve(&mut change, instruction, &mut accepted).await?;
            }
            let outcome = match if asks { self.recheck(&change.target, path) } else { Ok(()) } {
                Ok(()) => change.target.apply(&self.host, &change.after).await,
                Err(refusal) => Err(refusal),
            };
            match outcome {
                Ok(stored) => {
                    let view = if change.ids_shifted || (change.amended && view == View::AllCells) {
                        View::ShiftedCells
                    } else {
                        view
                    };
                    self.memory.borrow_mut().note(
                        &change.target.place.real,
                        fs::fingerprint(change.after.bytes()),
                        view,
                    );
                    return Ok(Change { stored, ..change });
                }
                // An edit means the same on newer text, but one that was approved goes on only over text that the model knows.
                Err(ToolError::Changed)
                    if !matches!(intent, Intent::Write(_))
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
        let plain = |target, after| Change {
            target,
            after,
            rungs: Vec::new(),
            replacements: 0,
            corrected_by: None,
            cell_id: String::new(),
            ids_shifted: false,
            amended: false,
            dropped_crlf: false,
            stored: Stored::default(),
        };
        let change = match intent {
            Intent::Write(content) => {
                let after = target.plan_write(content)?;
                Change {
                    dropped_crlf: content.contains("\r\n") && !after.bytes().contains(&b'\r'),
                    ..plain(target, after)
                }
            }
            Intent::Edit(replacements) => {
                let (planned, corrected_by) =
                    self.plan_correcting(&target, replacements, instruction).await?;
                Change {
                    rungs: planned.rungs,
                    replacements: planned.count,
                    corrected_by,
                    ..plain(target, planned.after)
                }
            }
            Intent::Cell(edit) => {
                let planned = notebook::plan(&target, edit)?;
                return Ok(Change {
                    cell_id: planned.id,
                    ids_shifted: planned.ids_shifted,
                    ..plain(target, planned.after)
                });
            }
        };
        self.check_notebook(&change)?;
        Ok(change)
    }

    pub(super) fn check_notebook(&self, change: &Change) -> Result<(), ToolError> {
        let is_notebook = self.terms.guards_notebooks && format::is_notebook(&change.target.place);
        if is_notebook { notebook::validate(change.after.as_str()) } else { Ok(()) }
    }
}
