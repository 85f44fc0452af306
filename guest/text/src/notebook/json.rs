//! JSON values as spans of their text. The syntax is checked once; after that a value is walked
//! on demand, without recursion, and only the strings asked for are decoded.

use std::borrow::Cow;
use std::ops::Range;
use std::{fmt, iter};

use serde::de::IgnoredAny;

pub const WHITESPACE: [char; 4] = [' ', '\t', '\n', '\r'];

/// One value within a well-formed document.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    document: &'a str,
    pub start: usize,
    pub end: usize,
}

impl<'a> Value<'a> {
    /// Accepts JSON as Python writes it: with `NaN`, `Infinity` and lone surrogates.
    pub fn parse(document: &'a str) -> Result<Self, serde_json::Error> {
        // Ignoring a value needs no recursion and does not pair up surrogates.
        if serde_json::from_str::<IgnoredAny>(document).is_err() {
            serde_json::from_slice::<IgnoredAny>(&mask_non_finite_numbers(document))?;
        }
        let start = document.len() - document.trim_start_matches(WHITESPACE).len();
        Ok(Self { document, start, end: document.trim_end_matches(WHITESPACE).len() })
    }

    /// The value as written.
    pub fn text(self) -> &'a str {
        &self.document[self.range()]
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    /// The punctuation and whitespace between this value and a later one.
    pub fn gap_to(self, next: Self) -> &'a str {
        &self.document[self.end..next.start]
    }

    /// Both count from 1, and the column in bytes, as in a syntax error.
    pub fn line_and_column(self) -> (usize, usize) {
        let before = &self.document[..self.start];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        (before.matches('\n').count() + 1, self.start - line_start + 1)
    }

    pub fn is_object(self) -> bool {
        self.text().starts_with('{')
    }

    pub fn is_array(self) -> bool {
        self.text().starts_with('[')
    }

    pub fn is_string(self) -> bool {
        self.text().starts_with('"')
    }

    pub fn as_u64(self) -> Option<u64> {
        self.text().parse().ok()
    }

    pub fn as_str(self) -> Option<Cow<'a, str>> {
        let body = self.text().strip_prefix('"')?.strip_suffix('"')?;
        Some(if body.contains('\\') { unescape(body).into() } else { body.into() })
    }

    /// A string, or the strings of an array joined. Anything else is empty.
    pub fn join_strings(self, separator: &str) -> String {
        match self.as_str() {
            Some(text) => text.into_owned(),
            None => self.elements().filter_map(Self::as_str).collect::<Vec<_>>().join(separator),
        }
    }

    pub fn field(self, name: &str) -> Option<Self> {
        let [value] = self.fields([name]);
        value
    }

    /// Looks up several keys in one pass. The last of two equal keys wins.
    pub fn fields<const N: usize>(self, names: [&str; N]) -> [Option<Self>; N] {
        let mut found = [None; N];
        for (key, value) in self.members() {
            let key = key.as_str().unwrap_or_default();
            if let Some(index) = names.iter().position(|name| *name == key) {
                found[index] = Some(value);
            }
        }
        found
    }

    /// Keys with their values. Empty unless this is an object.
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let mut children = self.is_object().then(|| self.children()).into_iter().flatten();
        iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    /// Empty unless this is an array.
    pub fn elements(self) -> impl Iterator<Item = Self> {
        self.is_array().then(|| self.children()).into_iter().flatten()
    }

    /// A container's elements, or its keys and values in turn.
    fn children(self) -> impl Iterator<Item = Self> {
        let bytes = &self.document.as_bytes()[..self.end - 1];
        let mut end = self.start + 1;
        iter::from_fn(move || {
            let start = end + bytes.get(end..)?.iter().position(|&byte| !is_separator(byte))?;
            end = value_end(bytes, start);
            Some(Self { document: self.document, start, end })
        })
    }
}

// Deriving this would print the whole document for each value.
impl fmt::Debug for Value<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.range().fmt(formatter)
    }
}

/// A JSON string with only the escapes that the syntax demands, as Jupyter writes it.
pub fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn is_separator(byte: u8) -> bool {
    matches!(byte, b',' | b':') || byte.is_ascii_whitespace()
}

fn value_end(bytes: &[u8], start: usize) -> usize {
    let (mut at, mut depth) = (start, 0_usize);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => {
                at = string_end(bytes, at);
                continue;
            }
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            _ if depth == 0 && is_separator(byte) => break,
            _ => {}
        }
        at += 1;
    }
    at
}

/// The offset after the closing quote, or the end of `bytes` if there is none.
fn string_end(bytes: &[u8], opening_quote: usize) -> usize {
    let mut at = opening_quote + 1;
    while let Some(offset) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        at += offset;
        if bytes[at] == b'"' {
            return at + 1;
        }
        at += 2;
    }
    bytes.len()
}

/// Overwrites each with a standard value of the same length, so that errors keep their columns.
/// That value is `[]`, since a digit could complete a broken number beside it.
fn mask_non_finite_numbers(document: &str) -> Vec<u8> {
    const WORDS: [&[u8]; 3] = [b"NaN", b"Infinity", b"-Infinity"];
    let mut bytes = document.as_bytes().to_vec();
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        if let Some(word) = WORDS.iter().find(|word| bytes[at..].starts_with(word)) {
            bytes[at..at + word.len()].fill(b' ');
            bytes[at..at + 2].copy_from_slice(b"[]");
        }
        at = if byte == b'"' { string_end(&bytes, at) } else { at + 1 };
    }
    bytes
}

fn unescape(mut rest: &str) -> String {
    let mut text = String::with_capacity(rest.len());
    while let Some(backslash) = rest.find('\\') {
        text.push_str(&rest[..backslash]);
        rest = &rest[backslash..];
        if rest.starts_with("\\u") && take_utf16_escapes(&mut rest, &mut text) {
            continue;
        }
        let mut characters = rest[1..].chars();
        text.extend(characters.next().map(|letter| match letter {
            'b' => '\u{8}',
            'f' => '\u{c}',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            literal => literal,
        }));
        rest = characters.as_str();
    }
    text + rest
}

/// Decodes a whole run of `\uXXXX`, since a pair may be one character. False if there was none.
fn take_utf16_escapes(rest: &mut &str, text: &mut String) -> bool {
    let length_before = text.len();
    let units = iter::from_fn(|| {
        let (digits, after) = rest.strip_prefix("\\u")?.split_at_checked(4)?;
        let unit = u16::from_str_radix(digits, 16).ok()?;
        *rest = after;
        Some(unit)
    });
    text.extend(char::decode_utf16(units).map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER)));
    text.len() > length_before
}
