//! Lines and tokens, as the merge takes a text apart.

use std::ops::Range;

use crate::spelling;

/// A line in three parts. A blank line is all `indent`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Line<'a> {
    pub indent: &'a str,
    pub body: &'a str,
    pub trail: &'a str,
}

impl<'a> Line<'a> {
    pub fn of(line: &'a str) -> Self {
        let (indent, rest) = line.split_at(line.len() - line.trim_start().len());
        let (body, trail) = rest.split_at(rest.trim_end().len());
        Self { indent, body, trail }
    }

    /// A final newline is followed by one more, empty line.
    pub fn all(text: &'a str) -> Vec<Self> {
        text.split('\n').map(Self::of).collect()
    }

    pub fn is_blank(&self) -> bool {
        self.body.is_empty()
    }
}

/// Each ASCII word, and each other character with its accents. White space is no token.
pub fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let rest = text[end..].trim_start();
        let start = text.len() - rest.len();
        end = start + token_len(rest);
        (end > start).then_some(start..end)
    })
}

fn token_len(rest: &str) -> usize {
    let word =
        rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    // A last letter that carries an accent is a token of its own, as its composed form is.
    let has_accent = word > 0 && rest[word..].starts_with(spelling::is_accent);
    match word - usize::from(has_accent) {
        0 => spelling::letter_len(rest),
        len => len,
    }
}

pub fn is_word(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphanumeric() || c == '_')
}
