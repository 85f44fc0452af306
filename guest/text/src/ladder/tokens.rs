//! The rung that forgives white space between whole tokens.

use std::ops::Range;

use super::{pick, separators_before, starts};
use crate::spelling::{is_accent, plain, plain_form};

/// Never part of UTF-8.
const SEPARATOR: u8 = 0xFF;
const DOUBLED_OPERATORS: [&str; 9] = ["->", "=>", "++", "--", "&&", "||", "::", "**", "//"];
/// A quote that does not close within this many characters is punctuation, which keeps tokenising linear.
const LONGEST_STRING: usize = 400;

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

/// Whether two tokens become one, or others, with no space between them.
pub(crate) fn would_fuse(left: &str, right: &str) -> bool {
    token_len(&[left, right].concat()) != Some(left.len())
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

fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let rest = text[end..].trim_start();
        let start = text.len() - rest.len();
        end = start + token_len(rest)?;
        Some(start..end)
    })
}

/// A token is a word, a number, a string, an operator or any other character.
fn token_len(rest: &str) -> Option<usize> {
    let first = rest.chars().next()?;
    let is_word = |c: char| {
        c.is_alphanumeric() || is_accent(c) || c == '_' || (c == '.' && first.is_ascii_digit())
    };
    let single = first.len_utf8();
    Some(match plain_form(first) {
        c if is_word(c) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
        quote @ ('"' | '\'' | '`') => string_len(rest, quote).unwrap_or(single),
        _ if DOUBLED_OPERATORS.iter().any(|operator| rest.starts_with(operator)) => 2,
        '=' | '!' | '<' | '>' | '+' | '-' | '*' | '/' | '%' | '&' | '|' | '^' => {
            rest.len() - rest[single..].trim_start_matches('=').len()
        }
        _ => single,
    })
}

fn string_len(rest: &str, quote: char) -> Option<usize> {
    let mut escaped = false;
    let mut inside =
        rest.char_indices().skip(1).take(LONGEST_STRING).take_while(|(_, c)| *c != '\n');
    let (at, closing) = inside.find(|(_, c)| {
        let closes = !escaped && plain_form(*c) == quote;
        escaped = !escaped && *c == '\\';
        closes
    })?;
    Some(at + closing.len_utf8())
}
