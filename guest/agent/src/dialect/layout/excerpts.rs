//! The lines around a change, as the reply to it shows them.

use std::ops::Range;

use rootbound_text::line_set::LineSet;
use rootbound_text::lines;

use crate::call::Change;
use crate::ledger::Shown;
use rootbound_core::path::RootPath;
use rootbound_core::search::LINE_CHARACTERS;

/// A change of more lines gets no excerpt.
const LONGEST_EXCERPT: usize = 1011;
const EXCERPT_CHARACTERS: usize = 50_000;
/// With more places than this, each gets one line on either side.
const FEW_PLACES: usize = 3;
const MOST_PLACES: usize = 12;

pub struct Excerpt {
    /// Indices of lines of the new text, from 0.
    pub lines: Range<usize>,
    pub text: String,
}

pub struct Excerpts {
    pub list: Vec<Excerpt>,
    /// The lines that they hold uncut.
    pub shown: Shown,
    /// How many places after these changed too.
    pub left_out: usize,
}

/// Lines of the new text, by index and in bytes.
type Span = (Range<usize>, Range<usize>);

impl Excerpts {
    /// One for each place that changed, with `context` lines on either side.
    pub fn of(change: &Change, context: usize) -> Self {
        let mut places = places(change, context);
        if places.len() > FEW_PLACES {
            places = self::places(change, 1);
        }
        let (mut list, mut characters, mut seen) = (Vec::new(), 0, Vec::new());
        for (lines, bytes) in places.iter().take(MOST_PLACES).cloned() {
            let Some(text) = clipped(&change.plan.after.as_str()[bytes]) else { break };
            characters += text.len();
            if characters > EXCERPT_CHARACTERS {
                break;
            }
            let whole = (lines.start as u64..)
                .zip(text.split('\n'))
                .filter(|(_, line)| !lines::is_cut(line));
            seen.extend(whole.map(|(index, _)| index..index + 1));
            list.push(Excerpt { lines, text });
        }
        let shown = Shown::lines(
            RootPath::clone(&change.target.file),
            change.plan.fingerprint(),
            LineSet::from_iter(seen),
        );
        Self { left_out: places.len() - list.len(), list, shown }
    }

    /// A last line that counts the places which are not shown; empty if none or all are.
    pub fn remainder(&self) -> String {
        match (self.list.last(), self.left_out) {
            (Some(last), more @ 1..) => {
                format!("\n\n[{more} more place(s) changed after line {}.]", last.lines.end)
            }
            _ => String::new(),
        }
    }
}

/// Lines, each cut to a readable length. `None` if there are none or too many.
pub fn clipped(text: &str) -> Option<String> {
    if text.is_empty() || lines::count(text) > LONGEST_EXCERPT as u64 {
        return None;
    }
    let shown: Vec<_> = text
        .split_terminator('\n')
        .map(|line| lines::clip(line, LINE_CHARACTERS, || 0..0))
        .collect();
    Some(shown.join("\n")).filter(|text| text.len() <= EXCERPT_CHARACTERS)
}

fn places(change: &Change, context: usize) -> Vec<Span> {
    let text = change.plan.after.as_str();
    let mut places = Vec::new();
    for near in change.plan.hunks.chunk_by(|a, b| b.new.start - a.new.end <= 2 * context) {
        let (first, last) = (&near[0], &near[near.len() - 1]);
        let start = lines::widen(text, first.new_bytes.start..first.new_bytes.start, context).start;
        let end = last.new_bytes.end + lines::start_of(&text[last.new_bytes.end..], context);
        let first_line =
            first.new.start - lines::count_newlines(&text[start..first.new_bytes.start]) as usize;
        places
            .push((first_line..first_line + lines::count(&text[start..end]) as usize, start..end));
    }
    places
}
