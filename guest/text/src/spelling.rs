//! Characters that look alike, which a model types one for the other.

use std::borrow::Cow;

use unicode_normalization::char::is_combining_mark;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// The ASCII form of a typographic quote, dash or space.
pub fn plain_form(c: char) -> char {
    match c {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{2018}'..='\u{201B}' => '\'',
        '\u{201C}'..='\u{201F}' => '"',
        '\u{A0}' | '\u{2002}'..='\u{200A}' | '\u{202F}' | '\u{205F}' | '\u{3000}' => ' ',
        _ => c,
    }
}

/// The text with plain typography and composed accents.
pub fn plain(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        text.into()
    } else if is_nfc_quick(text.chars()) == IsNormalized::Yes {
        text.chars().map(plain_form).collect()
    } else {
        text.nfc().map(plain_form).collect()
    }
}

/// Whether a character belongs to the one before it: an accent, or the rest of a decomposed Korean syllable.
pub fn is_accent(c: char) -> bool {
    !c.is_ascii() && (is_combining_mark(c) || ('\u{1160}'..='\u{11FF}').contains(&c))
}

/// The length of the first character with its accents; 0 for an empty text.
pub fn letter_len(text: &str) -> usize {
    let next = text.char_indices().skip(1).find(|(_, c)| !is_accent(*c));
    next.map_or(text.len(), |(at, _)| at)
}

/// Where rising offsets of `plain(text)` lie in `text`. `None` for one that parts a letter from its accent.
pub fn offsets_before_plain(
    text: &str,
    offsets: impl Iterator<Item = usize>,
) -> Vec<Option<usize>> {
    let (mut plain_at, mut text_at) = (0, 0);
    let mut found = Vec::new();
    for offset in offsets {
        while plain_at < offset && text_at < text.len() {
            let len = letter_len(&text[text_at..]);
            plain_at += plain(&text[text_at..text_at + len]).len();
            text_at += len;
        }
        found.push((plain_at == offset).then_some(text_at));
    }
    found
}
