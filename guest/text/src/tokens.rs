//! Splits code of any language into tokens.

use std::ops::Range;

use crate::spelling::{is_accent, plain_form};

const DOUBLED_OPERATORS: [&str; 9] = ["->", "=>", "++", "--", "&&", "||", "::", "**", "//"];
/// A quote that does not close within this many characters is punctuation, which keeps tokenising linear.
const LONGEST_STRING: usize = 400;

pub fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let rest = text[end..].trim_start();
        let start = text.len() - rest.len();
        end = start + token_len(rest)?;
        Some(start..end)
    })
}

/// Whether two tokens become one, or others, with no space between them.
pub fn would_fuse(left: &str, right: &str) -> bool {
    token_len(&[left, right].concat()) != Some(left.len())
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
