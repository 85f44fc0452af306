//! Whether the model knows enough of a file to change it.

use rootbound_wit::session::View;
use rootbound_wit::tools::ToolError;

use super::{Call, Failure, Intent};
use crate::tool::change::Target;
use crate::tool::format;

impl Call {
    /// Fails unless the model knows enough of the file. Returns what it will know after the change.
    pub(super) fn check_seen(&self, target: &Target, intent: Intent) -> Result<View, Failure> {
        let is_notebook = self.terms.guards_notebooks && format::is_notebook(&target.place);
        let (Some(current), Some(text)) = (target.fingerprint(), target.text()) else {
            return Ok(View::Text);
        };
        match intent {
            Intent::Cell(_) if !is_notebook => return Ok(View::Text),
            // Editors create a notebook as an empty file, which has no cell to edit.
            Intent::Write(_) if is_notebook && text.as_str().trim().is_empty() => {
                return Ok(View::Text);
            }
            Intent::Write(_) | Intent::Edit(_) if is_notebook => return Err(Failure::RawNotebook),
            Intent::Edit([first, ..]) if first.old_text.is_empty() => {
                return Err(ToolError::Exists.into());
            }
            _ => {}
        }
        let strict = self.terms.demands_prior_read;
        match (self.memory.borrow().get(&target.place.real), intent) {
            (None, _) if strict => Err(Failure::Unread),
            (None, Intent::Write(_)) => Ok(View::Text),
            (None, Intent::Edit(_)) => Ok(View::Glimpse),
            (None, Intent::Cell(_)) => Ok(View::AllCells),
            (Some((seen, _)), Intent::Edit(_)) if seen != current && !strict => Ok(View::Outdated),
            (Some((seen, _)), _) if seen != current => Err(Failure::Stale),
            (Some((_, View::Outdated)), Intent::Write(_) | Intent::Cell(_)) => Err(Failure::Stale),
            (Some((_, View::Glimpse)), Intent::Cell(_)) => Err(Failure::Unread),
            (Some((_, View::SomeCells)), _) => Err(Failure::CellsUnseen),
            (Some((_, View::ShiftedCells)), _) => Err(Failure::CellsShifted),
            (Some(_), Intent::Write(_)) => Ok(View::Text),
            (Some((_, view)), _) => Ok(view),
        }
    }

    pub(super) fn knows_current(&self, path: &str) -> bool {
        Target::open(&self.workspace, path).is_ok_and(|now| {
            self.memory
                .borrow()
                .get(&now.place.real)
                .is_some_and(|(seen, _)| Some(seen) == now.fingerprint())
        })
    }
}
