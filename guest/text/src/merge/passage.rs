//! The part of the file that an old text matched, cut into the lines of that text.

use std::ops::Range;

use super::pieces::{Line, tokens};
use crate::lines;

/// What a merge replaces, with the old and the new text widened to the same edges.
pub struct Passage {
    pub range: Range<usize>,
    pub old: String,
    pub new: String,
    /// Whether the file has text before it on its first line.
    pub starts_mid_line: bool,
}

/// How the file spells one line of the old text.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FileLine<'a> {
    /// Blank lines above it that the old text left out, each with its newline.
    pub above: &'a str,
    /// Its body holds a line break where the file breaks a line that the old text does not.
    pub line: Line<'a>,
    /// Whether the file has it on one line with the line before. Its `indent` is then the space between them.
    pub is_joined: bool,
}

impl Passage {
    /// `core` reaches from the first to the last token that `old` matched.
    ///
    /// `None` if `old` starts or ends with a line break where the file has none.
    pub fn around(text: &str, core: Range<usize>, old: &str, new: &str) -> Option<Self> {
        let lead = &old[..old.len() - old.trim_start().len()];
        let tail = &old[old.trim_end().len()..];
        let (start, prefix) = left_edge(text, core.start, lead)?;
        let (end, suffix) = right_edge(text, core.end, tail)?;
        Some(Self {
            range: start..end,
            old: [prefix, old, suffix].concat(),
            new: [prefix, new, suffix].concat(),
            starts_mid_line: start > 0 && text.as_bytes()[start - 1] != b'\n',
        })
    }

    /// One for each of `old`, and `None` for a blank line that the file lacks.
    pub fn lines<'a>(&self, text: &'a str, old: &[Line]) -> Option<Vec<Option<FileLine<'a>>>> {
        let stored = &text[self.range.clone()];
        let mut stored_tokens = tokens(stored);
        let mut found: Vec<Option<FileLine>> = vec![None; old.len()];
        // The last line with a body, and where that ends.
        let (mut previous, mut end): (Option<usize>, _) = (None, 0);
        for (index, line) in old.iter().enumerate().filter(|(_, line)| !line.is_blank()) {
            let first = stored_tokens.next()?;
            let rest = stored_tokens.by_ref().take(tokens(line.body).count() - 1);
            let body = first.start..rest.last().unwrap_or(first).end;
            let mut gap = &stored[end..body.start];
            let is_joined = previous.is_some() && !gap.contains('\n');
            if let Some(previous) = previous
                && let Some((trail, below)) = gap.split_once('\n')
            {
                found[previous].as_mut()?.line.trail = trail;
                gap = below;
            }
            let (mut above, indent) = gap.split_at(gap.rfind('\n').map_or(0, |at| at + 1));
            for blank in &mut found[previous.map_or(0, |previous| previous + 1)..index] {
                let Some((line, below)) = above.split_once('\n') else { break };
                *blank = Some(FileLine::blank(line));
                above = below;
            }
            let line = Line { indent, body: &stored[body.clone()], trail: "" };
            found[index] = Some(FileLine { above, line, is_joined });
            (previous, end) = (Some(index), body.end);
        }
        let last = previous.filter(|_| stored_tokens.next().is_none())?;
        let mut below = stored[end..].split('\n');
        found[last].as_mut()?.line.trail = below.next()?;
        // The last of them stands for the start of the file's next line, so it is filled first.
        for (blank, line) in found[last + 1..].iter_mut().rev().zip(below.rev()) {
            *blank = Some(FileLine::blank(line));
        }
        Some(found)
    }
}

impl<'a> FileLine<'a> {
    fn blank(line: &'a str) -> Self {
        Self { line: Line::of(line), ..Self::default() }
    }
}

/// Where the passage starts, and the text that goes in front of the old and the new text.
///
/// Within a line that text is the character before the match, so that the space beside it is merged like any other.
fn left_edge<'a>(text: &'a str, at: usize, lead: &str) -> Option<(usize, &'a str)> {
    let mut start = lines::around(text, at).start;
    if let Some((offset, neighbour)) = text[start..at].trim_end().char_indices().next_back() {
        let start = start + offset;
        let end = if lead.is_empty() { at } else { start + neighbour.len_utf8() };
        return (!lead.contains('\n')).then_some((start, &text[start..end]));
    }
    for _ in lead.matches('\n') {
        let Some(newline) = start.checked_sub(1) else { break };
        let above = lines::around(text, newline);
        if !text[above.clone()].trim().is_empty() {
            return Some((newline, ""));
        }
        start = above.start;
    }
    Some((start, ""))
}

/// The mirror of [`left_edge`].
fn right_edge<'a>(text: &'a str, at: usize, tail: &str) -> Option<(usize, &'a str)> {
    let line_end = |from: usize| text[from..].find('\n').map_or(text.len(), |len| from + len);
    let mut end = line_end(at);
    let after = text[at..end].trim_start();
    if let Some(neighbour) = after.chars().next() {
        let start = end - after.len();
        let end = start + neighbour.len_utf8();
        let from = if tail.is_empty() { at } else { start };
        return (!tail.contains('\n')).then_some((end, &text[from..end]));
    }
    for passed in 0..tail.matches('\n').count() {
        let newline = if passed == 0 { end } else { line_end(end) };
        if newline == text.len() || !text[end..newline].trim().is_empty() {
            break;
        }
        end = newline + 1;
    }
    Some((end, ""))
}
