//! Writes a loose match as a three-way merge of the old text, the new text and the file.
//!
//! The old text is the model's copy of the file, with its slips. Only what differs between it and the
//! new text is a change, and only that is written. Everything else keeps the file's bytes.

mod indent;
mod pairing;
mod passage;
mod pieces;
mod rebase;
#[cfg(test)]
mod tests;
mod words;

use std::ops::Range;

use crate::{Splice, lines};
use indent::{Anchor, Row, Style};
use pairing::Merged;
use passage::{FileLine, Passage};
use pieces::Line;
pub use rebase::rebase;

/// How many lines on either side show how the file is indented.
const STYLE_LINES: usize = 60;

/// The change from `old` to `new`, made in `text`, where `found` has the tokens of `old`.
///
/// `None` if it could be placed in more than one way.
pub fn merge(text: &str, found: Range<usize>, old: &str, new: &str) -> Option<Splice<'static>> {
    let matched = &text[found.clone()];
    let start = found.end - matched.trim_start().len();
    let passage = Passage::around(text, start..start + matched.trim().len(), old, new)?;
    let (old, new) = (Line::all(&passage.old), Line::all(&passage.new));
    if !edges_are_clear(&passage, &old, &new) {
        return None;
    }
    let file = passage.lines(text, &old)?;
    let merged = pairing::merge_lines(&old, &new, &file)?;
    let merge = Merge { passage: &passage, old, new, file, merged };
    let indents = merge.indents(text)?;
    let merged = merge.join(indents)?;
    // If the merge takes the whole change for a slip, the model must mean something else.
    let is_lost = merged == text[passage.range.clone()] && !merged.contains(&passage.new);
    (!is_lost).then(|| Splice { range: passage.range.clone(), text: merged.into() })
}

/// A blank first or last line of the old text stands for the edge of a line outside it, which must stay as it is.
fn edges_are_clear(passage: &Passage, old: &[Line], new: &[Line]) -> bool {
    let extends_line_above = passage.starts_mid_line && old[0].is_blank() && !new[0].is_blank();
    let (old_last, new_last) = (old[old.len() - 1], new[new.len() - 1]);
    let reindents_line_below = old_last.is_blank()
        && !old_last.indent.is_empty()
        && new_last != old_last
        && !new.iter().all(Line::is_blank);
    !extends_line_above && !reindents_line_below
}

struct Merge<'a> {
    passage: &'a Passage,
    old: Vec<Line<'a>>,
    new: Vec<Line<'a>>,
    /// One for each line of `old`.
    file: Vec<Option<FileLine<'a>>>,
    /// One for each line of `new`.
    merged: Vec<Merged<'a>>,
}

impl Merge<'_> {
    /// The indentation of each line of the new text that is not blank.
    fn indents(&self, text: &str) -> Option<Vec<String>> {
        let first_line = &text[lines::around(text, self.passage.range.start)];
        let starts_in_text = self.passage.starts_mid_line && !self.old[0].is_blank();
        let stored_indent = |index: usize| match self.file[index] {
            _ if index == 0 && starts_in_text => Some(Line::of(first_line).indent),
            stored => stored.filter(|stored| !stored.is_joined).map(|stored| stored.line.indent),
        };
        let mut anchors = Vec::new();
        for (index, line) in self.old.iter().enumerate().filter(|(_, line)| !line.is_blank()) {
            anchors
                .extend(stored_indent(index).map(|stored| Anchor { typed: line.indent, stored }));
        }
        let mut rows = Vec::new();
        for (index, line) in self.new.iter().enumerate().filter(|(_, line)| !line.is_blank()) {
            let origin =
                if index == 0 && starts_in_text { Some(0) } else { self.merged[index].origin };
            let unmoved = origin.filter(|origin| self.old[*origin].indent == line.indent);
            rows.push(Row {
                line: *line,
                kept: unmoved.map(|origin| stored_indent(origin).unwrap_or_default()),
                follows_blank: index > 0 && self.new[index - 1].is_blank(),
            });
        }
        let nearby = &text[lines::widen(text, self.passage.range.clone(), STYLE_LINES)];
        indent::place(&anchors, &rows, Style::of(nearby, &anchors), !self.old[0].is_blank())
    }

    fn join(&self, indents: Vec<String>) -> Option<String> {
        let mut indents = indents.into_iter();
        let mut lines: Vec<String> = Vec::new();
        for (index, (new, merged)) in self.new.iter().zip(&self.merged).enumerate() {
            let origin = merged.origin.map(|origin| (self.old[origin], self.file[origin]));
            if new.is_blank() {
                match origin {
                    Some((_, stored)) => {
                        lines.extend(stored.map(|blank| blank.line.indent.to_owned()))
                    }
                    // The last one indents the file's next line.
                    None if index + 1 == self.new.len() => lines.push(new.indent.to_owned()),
                    None => lines.push(String::new()),
                }
                continue;
            }
            let indent = indents.next()?;
            let indent = if index == 0 && self.passage.starts_mid_line { "" } else { &indent };
            let Some((old, Some(stored))) = origin else {
                lines.push([indent, &merged.body, new.trail].concat());
                continue;
            };
            // Space after a backslash would end the line that it is meant to continue.
            let is_continued = new.body.ends_with('\\') && !old.body.ends_with('\\');
            let trail =
                if new.trail == old.trail && !is_continued { stored.line.trail } else { new.trail };
            if !stored.is_joined {
                lines.push([stored.above, indent, &merged.body, trail].concat());
            } else if self.still_continues_line_above(index) {
                lines.last_mut()?.extend([stored.line.indent, &merged.body, trail]);
            } else {
                return None;
            }
        }
        Some(lines.join("\n"))
    }

    /// Whether a line follows the same line as before, which still ends as it did and so not in a new comment.
    fn still_continues_line_above(&self, index: usize) -> bool {
        let (Some(origin @ 1..), 1..) = (self.merged[index].origin, index) else { return false };
        let last_token =
            |line: &Line| pieces::tokens(line.body).last().map(|last| line.body[last].to_owned());
        self.merged[index - 1].origin == Some(origin - 1)
            && last_token(&self.old[origin - 1]) == last_token(&self.new[index - 1])
    }
}
