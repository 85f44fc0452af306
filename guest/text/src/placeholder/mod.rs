//! Finds a line that takes the place of text, and only stands for it.
//!
//! The wording alone decides nothing: text must go in the change that brings the line.

#[cfg(test)]
mod tests;
mod wording;

use std::ops::Range;

use crate::diff::Hunk;
use crate::lines::{self, CUT_MARK, CUT_START_MARK};
use wording::{Likeness, likeness};

/// A line that may be honest is taken as a placeholder only where this many more lines go than come.
const LINES_LOST: usize = 3;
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
    let mut fences = Fences::of(new);
    let mut known: Option<Vec<&str>> = None;
    for group in hunks.chunk_by(|a, b| !has_words(&old[a.old_bytes.end..b.old_bytes.start])) {
        let count = |text: &str, side: fn(&Hunk) -> Range<usize>| {
            group
                .iter()
                .flat_map(|hunk| text[side(hunk)].lines())
                .filter(|line| has_words(line))
                .count()
        };
        let (gone, come) =
            (count(old, |hunk| hunk.old_bytes.clone()), count(new, |hunk| hunk.new_bytes.clone()));
        for (offset, line, next) in group.iter().flat_map(|hunk| added_lines(new, hunk)) {
            let stands_for_text = match likeness(line) {
                _ if is_cut(line, removed) => true,
                Some(Likeness::Clear) => !fences.enclose(offset),
                // A comment without dots that has new code right below it is about that code.
                Some(Likeness::Possible)
                    if has_words(next) && !line.contains("...") && !line.contains('…') =>
                {
                    false
                }
                Some(Likeness::Possible) => {
                    gone + usize::from(has_words(line)) >= come + LINES_LOST
                        && !fences.enclose(offset)
                }
                None => false,
            };
            if !stands_for_text {
                continue;
            }
            // A line that only moved is the file's own.
            let known = known.get_or_insert_with(|| {
                let mut lines: Vec<_> = removed().map(str::trim).collect();
                lines.sort_unstable();
                lines
            });
            if known.binary_search(&line.trim()).is_err() {
                return Some(line.trim());
            }
        }
    }
    None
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

/// Whether a line holds a mark that a read or a search put in place of text.
fn is_cut<'a, I: Iterator<Item = &'a str>>(line: &str, removed: impl Fn() -> I) -> bool {
    let line = line.trim();
    if NOTICES.iter().any(|notice| line.starts_with(notice)) {
        return true;
    }
    let Some((shown, rest)) = line.split_once(CUT_MARK) else { return false };
    // In code that prints such a mark, it does not follow a piece of a longer line.
    let end = &shown[shown.floor_char_boundary(shown.len().saturating_sub(40))..];
    let was_longer =
        |old: &str| old.len() > shown.len() && old.contains(end) && !old.contains(CUT_MARK);
    (rest.is_empty() || shown.len() > 200) && removed().any(was_longer)
}

/// Follows the code fences of Markdown down a text. What they enclose is an example.
struct Fences<'a> {
    text: &'a str,
    read: usize,
    /// The run of backticks or tildes that opened the fence, while one is open.
    open: Option<&'a str>,
}

impl<'a> Fences<'a> {
    fn of(text: &'a str) -> Self {
        // A model that wraps its whole answer in a fence is not giving an example.
        let is_wrapped = text.starts_with("```")
            && text.trim_end().ends_with("```")
            && text.matches("```").count() == 2;
        Self { text: if is_wrapped { "" } else { text }, read: 0, open: None }
    }

    /// `offset` is the start of a line, and rises from call to call.
    fn enclose(&mut self, offset: usize) -> bool {
        for line in self.text.get(self.read..offset).unwrap_or_default().lines() {
            // A fence may be in a quotation or a documentation comment.
            let line = line.trim_start_matches([' ', '\t', '>', '/', '!', '*', '#']);
            let after = line.trim_start_matches('`');
            let after = if after.len() < line.len() { after } else { line.trim_start_matches('~') };
            let run = &line[..line.len() - after.len()];
            match self.open {
                Some(open) if run.starts_with(open) && after.trim().is_empty() => self.open = None,
                None if run.len() >= 3 && !after.contains('`') => self.open = Some(run),
                _ => {}
            }
        }
        self.read = offset;
        self.open.is_some()
    }
}
