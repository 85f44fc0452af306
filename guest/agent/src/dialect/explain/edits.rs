//! Words for a new text that cannot be worked out.

use rootbound_text::lines;
use rootbound_text::names::on_one_line;
use rootbound_wit::tools::{EditError, Mismatch, NotebookError, Occurrences, Passage};

use super::{Explanation, Vocabulary, Wording, say};
use crate::dialect::phrases::{count, forgiven};

const LISTED_CELLS: usize = 50;

impl Wording<'_> {
    pub(super) fn edit_error(&self, path: &str, error: EditError) -> Explanation {
        match error {
            EditError::Unchanged => say(
                format!("This makes no change to {path}, which already holds the new text."),
                "Go on with the task.",
            ),
            EditError::NoMatch => say(format!("pattern matches nowhere in {path}."), ""),
            EditError::Placeholder(line) => placeholder("The new text", &line),
            EditError::Mismatch((_, mismatch)) => self.mismatch(path, mismatch),
            EditError::Unencodable(('\u{FFFD}', encoding)) => say(
                format!(
                    "{path} has bytes that are invalid in its encoding, {encoding}, and the change would alter them."
                ),
                "Leave each \u{FFFD} and its neighbours out of the change.",
            ),
            EditError::Unencodable((character, encoding)) => say(
                format!(
                    "{path} is encoded in {encoding}, which cannot represent {character:?} (U+{:04X}).",
                    u32::from(character)
                ),
                "Use an escape or another character, or ask the user to convert the file to UTF-8.",
            ),
            EditError::UncertainEncoding(guess) => say(
                format!(
                    "{path} is not UTF-8, and its encoding is only a weak guess ({guess}), so new non-ASCII text could be garbled."
                ),
                "Write only ASCII, or ask the user which encoding it is and declare that in a coding line or as charset in .editorconfig.",
            ),
            EditError::MisdeclaredEncoding((declared, actual)) => say(
                format!(
                    "{path} would by its declaration be read as {declared}, but is in {actual}, and no tool converts it."
                ),
                "Keep the declaration, or ask the user to convert the file.",
            ),
        }
    }

    pub(super) fn notebook_error(&self, path: &str, error: NotebookError) -> Explanation {
        let cell_id = self.about.spell("cell-id");
        match error {
            NotebookError::Malformed(why) => say(
                format!("{path} is not valid as a Jupyter notebook: {why}."),
                "It must be nbformat 4 JSON. A file that does not parse can be read and mended as text.",
            ),
            NotebookError::UnknownCell(known) => {
                let more = if known.len() > LISTED_CELLS { ", ..." } else { "" };
                let known = known[..known.len().min(LISTED_CELLS)].join(", ");
                say(
                    format!("No cell of {path} has that {cell_id}."),
                    format!("Its cells are: {}{more}", on_one_line(&known)),
                )
            }
            NotebookError::AmbiguousCell => say(
                format!("{cell_id} is ambiguous: more than one cell of {path} shows it."),
                "Ask the user to give the cells unique IDs.",
            ),
        }
    }

    fn mismatch(&self, path: &str, mismatch: Mismatch) -> Explanation {
        let Vocabulary { read, old_text, new_text, .. } = self.vocabulary;
        match mismatch {
            Mismatch::Absent(None) => say(
                format!("{old_text} was not found in {path}, nor anything like it."),
                format!("Call {read}, and copy {old_text} from what it shows."),
            ),
            Mismatch::Absent(Some(near)) => {
                say(format!("{old_text} was not found in {path}."), self.nearest(&near))
            }
            Mismatch::AlreadyMade((line, near)) => say(
                format!(
                    "{old_text} was not found in {path}, but {new_text} is already there, at line {line}."
                ),
                format!(
                    "If this edit was made before, go on. {}",
                    near.map(|near| self.nearest(&near)).unwrap_or_default()
                ),
            ),
            Mismatch::Uncertain(found) => say(
                format!(
                    "{old_text} matches {path} only loosely, and it is not certain how {new_text} fits in."
                ),
                format!(
                    "Copy {old_text} exactly, with its indentation, and write {new_text} to match. {}",
                    quoted(&found)
                ),
            ),
            Mismatch::Ambiguous(found) => self.ambiguous(path, &found),
            Mismatch::Identical => say(
                format!("{old_text} and {new_text} are identical, so {path} would not change."),
                format!("Put the new text in {new_text}."),
            ),
            Mismatch::Placeholder(line) => placeholder(new_text, &line),
        }
    }

    fn nearest(&self, near: &Passage) -> String {
        let (difference, old_text) = (&near.difference, self.vocabulary.old_text);
        format!(
            "In the nearest passage, {difference}. If that is the place you mean, copy {old_text} from it. {}",
            quoted(near)
        )
    }

    fn ambiguous(&self, path: &str, found: &Occurrences) -> Explanation {
        let (old_text, all) = (self.vocabulary.old_text, self.about.spell("all"));
        let numbers = found.lines.iter().map(u64::to_string).collect::<Vec<_>>().join(", ");
        let lines = if found.lines.len() == 1 { "line" } else { "lines" };
        let what = format!(
            "{old_text} matches {} places in {path} ({lines} {numbers})",
            count(found.total)
        );
        match forgiven(found.rung) {
            None => say(
                what + ".",
                format!(
                    "Add a neighbouring line to {old_text} to make it unique, or set {all} to true."
                ),
            ),
            Some(how) => say(
                format!("{what}, none exactly, but {how}."),
                format!(
                    "Copy one of them exactly, with a neighbouring line to make it unique; {all} takes exact matches only."
                ),
            ),
        }
    }
}

fn placeholder(whose: &str, line: &str) -> Explanation {
    let line = lines::clip(line, 200, || line.len()..line.len());
    say(
        format!(
            "{whose} holds {line:?}, a placeholder for omitted text, while real text would go."
        ),
        "Write that part out in full, or edit only what changes. If the line is meant, add it in a call of its own.",
    )
}

fn quoted(passage: &Passage) -> String {
    let last_line = passage.first_line + lines::count_newlines(&passage.text);
    format!("Lines {}-{last_line} are:\n{}", passage.first_line, passage.text)
}
