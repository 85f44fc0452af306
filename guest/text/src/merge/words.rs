//! Merges changed lines token by token, so that their unchanged parts keep the file's characters and spacing.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use similar::DiffTag;

use super::pieces::{is_word, tokens};
use crate::{diff, spelling, tokens};

/// How many lines up or down a changed line is looked for, which keeps the work linear.
const REACH: usize = 30;

/// A changed line of the old text, without the white space around it. Both forms have the same tokens.
pub struct OldLine<'a> {
    pub typed: &'a str,
    pub stored: &'a str,
}

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    /// The white space before it; `None` at the start of a line.
    gap: Option<&'a str>,
}

/// The tokens of some lines, and which of them are on each line.
struct Tokens<'a> {
    all: Vec<Token<'a>>,
    lines: Vec<Range<usize>>,
}

struct Hunk<'a> {
    old: Tokens<'a>,
    stored: Vec<Token<'a>>,
    new: Tokens<'a>,
    /// For each new token, the old one that it repeats.
    kept: Vec<Option<usize>>,
}

/// For each of `new`, the line of `old` that it changes, and its merged text.
///
/// `None` if it is unclear which of its quotes are the file's typographic ones.
pub fn merge(old: &[OldLine], new: &[&str]) -> Option<Vec<(Option<usize>, String)>> {
    let mut hunk = Hunk {
        old: Tokens::of(old.iter().map(|line| line.typed)),
        stored: Tokens::of(old.iter().map(|line| line.stored)).all,
        new: Tokens::of(new.iter().copied()),
        kept: Vec::new(),
    };
    let origins = hunk.pair();
    let shares_word = hunk.kept.iter().flatten().any(|at| is_word(hunk.old.all[*at].text));
    let quotes_are_clear = hunk.quotes_are_clear();
    if shares_word && !quotes_are_clear {
        return None;
    }
    // With no word in common the text is replaced, not changed, so typography that it spells out is meant.
    if !shares_word {
        for (kept, token) in hunk.kept.iter_mut().zip(&hunk.new.all) {
            kept.take_if(|_| !quotes_are_clear || !token.text.is_ascii());
        }
    }
    let may_break = hunk.changes_only_words();
    let lines = hunk.new.lines.iter().map(|line| hunk.write(line.clone(), may_break));
    Some(origins.into_iter().zip(lines).collect())
}

impl<'a> Tokens<'a> {
    fn of(lines: impl Iterator<Item = &'a str>) -> Self {
        let mut found = Self { all: Vec::new(), lines: Vec::new() };
        for text in lines {
            let (first, mut end) = (found.all.len(), None);
            for token in tokens(text) {
                let gap = end.map(|end| &text[end..token.start]);
                end = Some(token.end);
                found.all.push(Token { text: &text[token], gap });
            }
            found.lines.push(first..found.all.len());
        }
        found
    }

    fn texts(&self, range: Range<usize>) -> Vec<&'a str> {
        self.all[range].iter().map(|token| token.text).collect()
    }

    fn words_by_line(&self) -> Vec<BTreeSet<&'a str>> {
        let words = |line: &Range<usize>| {
            self.texts(line.clone()).into_iter().filter(|text| is_word(text)).collect()
        };
        self.lines.iter().map(words).collect()
    }

    /// Whether nothing parts the token at `at` from the one before.
    fn touches_previous(&self, at: usize) -> bool {
        self.all.get(at).is_some_and(|token| token.gap == Some(""))
    }
}

impl Hunk<'_> {
    /// Fills `kept`, and returns the old line that each new line changes.
    fn pair(&mut self) -> Vec<Option<usize>> {
        let origins = self.origins();
        self.kept = vec![None; self.new.all.len()];
        let mut is_taken = vec![false; self.old.all.len()];
        let mut runs = Vec::new();
        for (line, origin) in origins.iter().enumerate() {
            let Some(origin) = origin else { continue };
            runs.extend(
                self.equal_runs(self.old.lines[*origin].clone(), self.new.lines[line].clone()),
            );
        }
        // Words may move to another line, as in a paragraph that is wrapped anew. Punctuation alone is the same by chance.
        let is_short = self.old.lines.len().max(self.new.lines.len()) <= 2 * REACH;
        let across = if is_short {
            self.equal_runs(0..self.old.all.len(), 0..self.new.all.len())
        } else {
            Vec::new()
        };
        let has_word =
            |run: &Run| self.old.all[run.0.clone()].iter().any(|token| is_word(token.text));
        runs.extend(across.into_iter().filter(has_word));
        for (old_at, new_at) in runs.into_iter().flat_map(|(old, new)| old.zip(new)) {
            if self.kept[new_at].is_none() && !is_taken[old_at] {
                self.kept[new_at] = Some(old_at);
                is_taken[old_at] = true;
            }
        }
        origins
    }

    fn equal_runs(&self, old: Range<usize>, new: Range<usize>) -> Vec<Run> {
        let mut runs = Vec::new();
        for op in diff::between(&self.old.texts(old.clone()), &self.new.texts(new.clone())) {
            if let (DiffTag::Equal, a, b) = op.as_tag_tuple() {
                runs.push((
                    old.start + a.start..old.start + a.end,
                    new.start + b.start..new.start + b.end,
                ));
            }
        }
        runs
    }

    /// The most alike lines are paired first. If there are as many as before, the rest are paired by position.
    fn origins(&self) -> Vec<Option<usize>> {
        let (old_words, new_words) = (self.old.words_by_line(), self.new.words_by_line());
        let mut pairs = Vec::new();
        for (new, words) in new_words.iter().enumerate() {
            let level = new * old_words.len() / new_words.len();
            for (old, others) in
                old_words.iter().enumerate().take(level + REACH).skip(level.saturating_sub(REACH))
            {
                let shared = words.intersection(others).count();
                if shared > 0 {
                    let likeness = 1000 * shared / (words.len() + others.len());
                    pairs.push((Reverse(likeness), old.abs_diff(level), old, new));
                }
            }
        }
        pairs.sort_unstable();
        let by_position = (0..new_words.len()).filter(|_| old_words.len() == new_words.len());
        let mut origins = vec![None; new_words.len()];
        let mut is_taken = vec![false; old_words.len()];
        for (old, new) in
            pairs.into_iter().map(|pair| (pair.2, pair.3)).chain(by_position.map(|at| (at, at)))
        {
            if origins[new].is_none() && !is_taken[old] {
                origins[new] = Some(old);
                is_taken[old] = true;
            }
        }
        origins
    }

    /// A quote that the file spells differently must stay in its pair, and against the text that it encloses.
    fn quotes_are_clear(&self) -> bool {
        let is_respelled = |at: usize, quote: &str| {
            self.stored[at].text != self.old.all[at].text
                && spelling::plain(self.stored[at].text) == quote
        };
        let mut is_kept = vec![false; self.old.all.len()];
        let (mut keeps_double, mut keeps_single) = (false, false);
        for (new_at, old_at) in self.kept.iter().enumerate() {
            let Some(at) = *old_at else { continue };
            is_kept[at] = true;
            if !is_respelled(at, "\"") && !is_respelled(at, "'") {
                continue;
            }
            keeps_double |= is_respelled(at, "\"");
            keeps_single |= is_respelled(at, "'");
            let closes = self.old.touches_previous(at) && is_word(self.old.all[at - 1].text);
            let opens = self.old.touches_previous(at + 1) && is_word(self.old.all[at + 1].text);
            if (closes && !self.new.touches_previous(new_at))
                || (opens && !self.new.touches_previous(new_at + 1))
            {
                return false;
            }
        }
        let dropped = || (0..is_kept.len()).filter(|at| !is_kept[*at]);
        let doubles = dropped()
            .filter(|at| is_respelled(*at, "\"") || matches!(self.stored[*at].text, "“" | "”"));
        let splits_doubles = keeps_double && doubles.count() % 2 == 1;
        let splits_singles = keeps_single && dropped().any(|at| self.stored[at].text == "‘");
        !splits_doubles && !splits_singles
    }

    /// Whether only words and commas come and go. A bracket or a comment sign may decide where a line can break.
    fn changes_only_words(&self) -> bool {
        let is_sign = |token: &&Token| !is_word(token.text) && token.text != ",";
        let new_signs = || self.new.all.iter().zip(&self.kept).filter(|(token, _)| is_sign(token));
        new_signs().all(|(_, kept)| kept.is_some())
            && new_signs().count() == self.old.all.iter().filter(is_sign).count()
    }

    /// `may_break` keeps the line breaks that only the file has, after a token that is kept.
    fn write(&self, line: Range<usize>, may_break: bool) -> String {
        let mut text = String::new();
        for at in line {
            let token = self.new.all[at];
            if let Some(typed) = token.gap {
                let is_safe =
                    |gap: &&str| !gap.contains('\n') || (may_break && self.kept[at - 1].is_some());
                text += self.stored_gap(at).filter(is_safe).unwrap_or(typed);
            }
            text += self.kept[at].map_or(token.text, |old_at| self.stored[old_at].text);
        }
        text
    }

    /// The file's white space before the new token at `at`, if the new text repeats it.
    fn stored_gap(&self, at: usize) -> Option<&str> {
        let (left, right) = (self.new.all[at - 1], self.new.all[at]);
        // Each is the old token that follows the gap, if the token on that side of it is kept.
        let by_left = self.kept[at - 1].map(|old_at| old_at + 1);
        let by_right = self.kept[at];
        for old_at in [by_left, by_right].into_iter().flatten() {
            if self.old.all.get(old_at).is_none_or(|old| old.gap != right.gap) {
                continue;
            }
            let stored = self.stored[old_at].gap?;
            if by_left == by_right || stored.is_empty() == (right.gap == Some("")) {
                return Some(stored);
            }
            // Space comes or goes beside a changed token only where the tokens stay the same without it,
            // and only with the sign that it belongs to: the space in `a + b` stays for `a - b`, not for `a.x`.
            let (kept, changed, replaced) = if Some(old_at) == by_left {
                (left, right, self.old.all[old_at])
            } else {
                (right, left, self.old.all[old_at - 1])
            };
            let is_like_for_like = changed.text == replaced.text
                || (is_operator(changed.text) && is_operator(replaced.text));
            if (!is_word(kept.text) || is_like_for_like)
                && !tokens::would_fuse(left.text, right.text)
            {
                return Some(stored);
            }
        }
        None
    }
}

/// Tokens of the old text, and the same ones in the new.
type Run = (Range<usize>, Range<usize>);

fn is_operator(token: &str) -> bool {
    "=!<>+-*/%&|^".contains(token)
}
