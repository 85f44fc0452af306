//! The rung that forgives white space between whole tokens.

use std::ops::Range;

use super::{pick, separators_before, starts};
use crate::spelling::plain;
use crate::tokens::tokens;

/// Never part of UTF-8.
const SEPARATOR: u8 = 0xFF;

pub(super) fn find(text: &str, old: &str) -> Vec<Range<usize>> {
    let haystack = joined(text);
    let needle = joined(old);
    let after_comment = [&[SEPARATOR, b'\n'], &needle[1..]].concat();
    let mut found = [starts(&haystack, &needle), starts(&haystack, &after_comment)].concat();
    found.sort_unstable();
    let firsts = separators_before(&haystack, SEPARATOR, &found);
    let count = tokens(old).count();
    let span = |first: Range<usize>| {
        let len = tokens(&text[first.start..]).nth(count - 1).map_or(0, |last| last.end);
        first.start..first.start + len
    };
    pick(tokens(text), firsts).into_iter().map(span).collect()
}

fn joined(text: &str) -> Vec<u8> {
    let mut joined = vec![SEPARATOR];
    let mut comment_from = None;
    for token in tokens(text) {
        // Whether a token is on a comment's line or the next is the difference between prose and code.
        if comment_from.is_some_and(|from| text[from..token.start].contains('\n')) {
            comment_from = None;
            joined.push(b'\n');
        }
        if comment_from.is_some() || matches!(&text[token.clone()], "#" | "//") {
            comment_from = Some(token.end);
        }
        joined.extend_from_slice(plain(&text[token]).as_bytes());
        joined.push(SEPARATOR);
    }
    joined
}
