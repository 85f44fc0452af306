//! Words for failures. Each says what happened and where, the state of the file, and what to send next.

mod edits;
mod files;
mod media;
#[cfg(test)]
mod tests;

use rootbound_core::workspace::Workspace;
use rootbound_text::names::on_one_line;
use rootbound_wit::session::Effect;
use rootbound_wit::tools::{Cause, EditError};

use super::about::About;
use super::phrases::counted;
use crate::call::{Failure, Reason};

const TELL_USER: &str = "Tell the user, if the task needs it.";

/// The names by which advice points to a dialect's tools, and to the two texts of an edit.
pub struct Vocabulary {
    pub read: &'static str,
    pub write: &'static str,
    pub edit: &'static str,
    /// `None` if notebooks are changed as text.
    pub notebook_edit: Option<&'static str>,
    pub glob: &'static str,
    pub old_text: &'static str,
    pub new_text: &'static str,
}

/// Words the failures of one tool.
pub struct Wording<'a> {
    pub about: &'a About,
    pub vocabulary: &'a Vocabulary,
    pub workspace: &'a Workspace,
}

/// What happened, and what to do next.
struct Explanation {
    what: String,
    next: String,
}

fn say(what: impl Into<String>, next: impl Into<String>) -> Explanation {
    Explanation { what: what.into(), next: next.into() }
}

impl Wording<'_> {
    /// `listed_edits` is how many edits the call gave as a list.
    pub fn explain(&self, Failure { path, edit, reason }: Failure, listed_edits: usize) -> String {
        let Explanation { mut what, next } = self.reason(&on_one_line(&path), reason);
        if let Some(position) = edit.filter(|_| listed_edits > 0) {
            let list = self.about.spell("replacements");
            what = format!(
                "Edit {} of {listed_edits} ({list}[{position}]) failed, so none was applied: {what}",
                position + 1
            );
        }
        let state = if self.about.effect == Effect::Writes { " Nothing was written." } else { "" };
        let text = format!("{what}{state} {next}");
        // Advice of several lines ends in a quotation, whose spaces count.
        if next.contains('\n') { text } else { text.trim_end_matches(' ').to_owned() }
    }

    /// A path from the root as results show it.
    pub fn absolute(&self, path: &str) -> String {
        on_one_line(&self.workspace.absolute(path)).into_owned()
    }

    fn reason(&self, path: &str, reason: Reason) -> Explanation {
        let Vocabulary { read, edit, notebook_edit, .. } = self.vocabulary;
        let discard = self.about.spell("discard-unseen");
        match reason {
            Reason::Tool(cause) => self.cause(path, cause),
            Reason::Unrecovered(why) => say(
                format!(
                    "An earlier change was cut off halfway, and must be taken back first. {}",
                    self.cause(path, Cause::Io(why)).what
                ),
                "Tell the user. Every write tries again.",
            ),
            Reason::Unread => say(
                format!("{path} has not been read in this session."),
                format!("Call {read} on it, then repeat this call."),
            ),
            Reason::Stale => {
                say(format!("{path} has changed since it was read."), self.read_again())
            }
            Reason::Outdated { first_unseen } => say(
                format!(
                    "{path} has changed since it was read, and you have seen only a part of it since."
                ),
                format!(
                    "Read the rest (line {first_unseen} is the first unseen), or change a part with {edit}. To overwrite it anyway, set {discard} to true."
                ),
            ),
            Reason::DropsUnseen { count, first } => say(
                format!(
                    "This would drop {} of {path} that you have not seen whole, from line {first}.",
                    counted(count, "line", "lines")
                ),
                format!(
                    "Change a part with {edit}, or read the rest first. To drop them on purpose, set {discard} to true."
                ),
            ),
            Reason::CellsUnseen => say(
                format!(
                    "{path} is too large: {read} truncated it, so its cells cannot be edited safely."
                ),
                "Ask the user to clear its outputs or split it.",
            ),
            Reason::CellsShifted => say(
                format!(
                    "The cells of {path} have moved since it was read, and their cell-N IDs with them."
                ),
                self.read_again(),
            ),
            Reason::NoMatch(_) => self.edit_error(path, EditError::NoMatch),
            Reason::RawNotebook => say(
                format!("{path} is a notebook, whose JSON is not changed as text."),
                notebook_edit.map_or(TELL_USER.to_owned(), |tool| format!("Use {tool}.")),
            ),
        }
    }

    fn cause(&self, path: &str, cause: Cause) -> Explanation {
        match cause {
            Cause::InvalidArgument(argument) => {
                let name = match argument.name.as_str() {
                    "old-text" => self.vocabulary.old_text.to_owned(),
                    other => self.about.spell(other),
                };
                say(format!("{name} {}.", argument.problem), "")
            }
            Cause::NoRoot => say("The host has granted no directory.", TELL_USER),
            Cause::Rules(error) => say(error.message(), ""),
            Cause::Path(error) => self.path_error(path, error),
            Cause::Edit(error) => self.edit_error(path, error),
            Cause::Write(error) => self.write_error(path, error),
            Cause::Undo(error) => self.undo_error(path, error),
            Cause::Notebook(error) => self.notebook_error(path, error),
            Cause::Media(error) => self.media_error(path, error),
            Cause::NotText => {
                let other_way =
                    format!("If it is a PDF or an image, use {}.", self.vocabulary.read);
                let next =
                    if self.about.effect == Effect::Searches { &other_way } else { TELL_USER };
                say(format!("{path} is a binary file, and this tool works on text."), next)
            }
            Cause::TooLarge(limit) => say(
                format!("The call on {path} exceeds a limit: {limit}."),
                "Ask for less, or tell the user.",
            ),
            Cause::Io(reason) => {
                say(format!("The file system failed on {path}: {reason}."), TELL_USER)
            }
            Cause::Cancelled => say("The call was cancelled.", ""),
            Cause::Other(sentence) => say(sentence, ""),
        }
    }

    fn read_again(&self) -> String {
        format!(
            "Call {} on it again, and base the change on what it holds now.",
            self.vocabulary.read
        )
    }
}
