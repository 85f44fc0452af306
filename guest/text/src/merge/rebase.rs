//! Carries an edit over to a passage whose words differ from its old text.

use std::ops::Range;

use similar::{DiffOp, DiffTag};

use super::pieces::tokens;
use crate::{Splice, diff, lines, spelling, text};

/// An edit whose old text has the tokens of a part of the passage.
#[derive(Debug, PartialEq)]
pub struct Rebased {
    pub found: Range<usize>,
    pub old: String,
    pub new: String,
}

struct Tokens<'a> {
    text: &'a str,
    ranges: Vec<Range<usize>>,
}

/// Gives `old` and `new` the passage's words wherever it differs from `old`.
///
/// `None` if the edit touches such a place, unless it replaces all of it and no line that `old` lacks.
pub fn rebase(passage: &str, old: &str, new: &str) -> Option<Rebased> {
    let (passage, old, new) = (Tokens::of(passage), Tokens::of(old), Tokens::of(new));
    let changes = diff::between(&old.keys(), &new.keys());
    let mut kept = 0..passage.ranges.len();
    let (mut in_old, mut in_new) = (Vec::new(), Vec::new());
    for difference in diff::between(&old.keys(), &passage.keys()) {
        let (mut typed, mut stored) = match difference.as_tag_tuple() {
            (DiffTag::Equal, ..) => continue,
            (DiffTag::Insert, at, wider) if at.start == 0 => {
                kept.start = wider.end;
                continue;
            }
            (DiffTag::Insert, at, wider) if at.start == old.ranges.len() => {
                kept.end = wider.start;
                continue;
            }
            (_, typed, stored) => (typed, stored),
        };
        // Tokens that only one side has are replaced together with their neighbours, for the space between.
        if typed.is_empty() || stored.is_empty() {
            let before = usize::from(typed.start > 0 && stored.start > 0);
            let after =
                usize::from(typed.end < old.ranges.len() && stored.end < passage.ranges.len());
            typed = typed.start - before..typed.end + after;
            stored = stored.start - before..stored.end + after;
        }
        let (range, words) = (old.span(typed.clone())?, &passage.text[passage.span(stored)?]);
        match *changes.iter().find(|op| op.old_range().contains(&typed.start))? {
            op if op.old_range().end < typed.end => return None,
            DiffOp::Equal { old_index, new_index, .. } => {
                let start = new_index + typed.start - old_index;
                in_new.push(Splice {
                    range: new.span(start..start + typed.len())?,
                    text: words.into(),
                });
            }
            _ if lines::count_newlines(words) > lines::count_newlines(&old.text[range.clone()]) => {
                return None;
            }
            _ => {}
        }
        in_old.push(Splice { range, text: words.into() });
    }
    if in_old.windows(2).any(|pair| pair[0].range.end > pair[1].range.start) {
        return None;
    }
    Some(Rebased {
        found: passage.span(kept)?,
        old: text::apply(old.text, &in_old),
        new: text::apply(new.text, &in_new),
    })
}

impl<'a> Tokens<'a> {
    fn of(text: &'a str) -> Self {
        Self { text, ranges: tokens(text).collect() }
    }

    fn keys(&self) -> Vec<String> {
        self.ranges
            .iter()
            .map(|range| spelling::plain(&self.text[range.clone()]).into_owned())
            .collect()
    }

    /// The bytes of some tokens; `None` for none.
    fn span(&self, tokens: Range<usize>) -> Option<Range<usize>> {
        let ranges = self.ranges.get(tokens)?;
        Some(ranges.first()?.start..ranges.last()?.end)
    }
}
