//! Finds a line that takes the place of text, and only stands for it.
//!
//! The wording alone decides nothing: text must go in the change that brings the line.

mod fences;
#[cfg(test)]
mod tests;
mod wording;

use std::cell::LazyCell;
use std::collections::HashSet;

use crate::diff::Hunk;
use crate::lines::{self, CUT_MARK, CUT_START_MARK};
use wording::{Likeness, likeness};

/// Each costs a pass over the removed text, and a real one is found among the first.
const MARKS_CHECKED: usize = 20;
/// How the notices of a partial read start.
const NOTICES: [&str; 4] = [
    "[File content truncated",
    "Status: Showing lines",
    "--- FILE CONTENT (truncated)",
    CUT_START_MARK,
];

/// The first placeholder that a change writes in place of text. `hunks` lead from `old` to `new`.
pub fn replacing_text<'a>(old: &str, new: &'a str, hunks: &[Hunk]) -> Option<&'a str> {
    let removed = || hunks.iter().flat_map(|hunk| old[hunk.old_bytes.clone()].lines());
    // Rewording or removing a placeholder that was there loses nothing.
    removed().find(|line| !line.trim().is_empty() && likeness(line).is_none())?;
    let examples = LazyCell::new(|| fences::examples(new));
    let moved = LazyCell::new(|| removed().map(str::trim).collect::<HashSet<_>>());
    let mut marks = 0;
    for group in hunks.chunk_by(|a, b| !has_words(&old[a.old_bytes.end..b.old_bytes.start])) {
        let gone = || {
            group
                .iter()
                .flat_map(|hunk| old[hunk.old_bytes.clone()].lines())
                .filter(|line| has_words(line))
        };
        let added = || group.iter().flat_map(|hunk| added_lines(new, hunk));
        let loss = LazyCell::new(|| Loss {
            lines: gone().count() as isize
                - added().filter(|(_, line, _)| has_words(line)).count() as isize,
            has_code: gone().any(|line| !wording::is_comment(line)),
        });
        for (offset, line, next) in added() {
            marks += usize::from(line.contains(CUT_MARK));
            let is_placeholder = is_notice(line)
                || (marks <= MARKS_CHECKED && is_cut(line, removed))
                || likeness(line).is_some_and(|likeness| {
                    loss.explains(likeness, line, next)
                        && !examples.iter().any(|example| example.contains(&offset))
                });
            if is_placeholder && !moved.contains(line.trim()) {
                return Some(line.trim());
            }
        }
    }
    None
}

/// What a change takes away at one place.
struct Loss {
    /// How many more lines go than come.
    lines: isize,
    /// Whether anything but comments goes.
    has_code: bool,
}

impl Loss {
    /// The more honest a line may be, the more must go for it to be a placeholder. `next` is the new line below it.
    fn explains(&self, likeness: Likeness, line: &str, next: &str) -> bool {
        let lost = self.lines + isize::from(has_words(line));
        let has_dots = line.contains("...") || line.contains('…');
        // A comment with new code right below it is likely about that code.
        let heads_code = !has_dots && has_words(next);
        match (likeness, heads_code) {
            (Likeness::Clear, false) => has_dots || self.has_code || lost >= 3,
            (Likeness::Clear, true) => lost >= 1,
            (Likeness::Possible, false) => lost >= 3,
            (Likeness::Possible, true) => lost >= 8,
        }
    }
}

/// Each line that a hunk adds, with its offset and the next one that it adds.
fn added_lines<'a>(new: &'a str, hunk: &Hunk) -> impl Iterator<Item = (usize, &'a str, &'a str)> {
    let added = &new[hunk.new_bytes.clone()];
    let mut offset = hunk.new_bytes.start;
    added.split_inclusive('\n').zip(added.lines().skip(1).chain([""])).map(move |(line, next)| {
        offset += line.len();
        (offset - line.len(), lines::without_ending(line), next)
    })
}

/// A diff may pair a blank line or a brace with one far away, so such lines do not part two changes.
fn has_words(text: &str) -> bool {
    text.contains(char::is_alphanumeric)
}

fn is_notice(line: &str) -> bool {
    NOTICES.iter().any(|notice| line.trim_start().starts_with(notice))
}

/// Whether a line is one of the file's, as a read or a search cut it.
fn is_cut<'a, I: Iterator<Item = &'a str>>(line: &str, removed: impl Fn() -> I) -> bool {
    let line = line.trim();
    let Some((shown, rest)) = line.split_once(CUT_MARK) else { return false };
    // In code that prints such a mark, it does not follow a piece of a longer line.
    let end = &shown[shown.floor_char_boundary(shown.len().saturating_sub(40))..];
    let was_longer =
        |old: &str| old.len() > shown.len() && old.contains(end) && !old.contains(CUT_MARK);
    (rest.is_empty() || shown.len() > 200) && removed().any(was_longer)
}
