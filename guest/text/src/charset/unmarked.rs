//! Recognises UTF-16 that has no byte-order mark.

use encoding_rs::{UTF_16BE, UTF_16LE};

use super::Charset;
use crate::{odd_bytes, simd};

/// So many units are not all printable by chance.
const MANY_UNITS: usize = 64;

/// In any script, its spaces and line breaks have a zero byte, and no unit is a control character.
pub(super) fn utf16(head: &[u8]) -> Option<Charset> {
    let sample = &head[..head.len().min(odd_bytes::HEAD_BYTES)];
    let starts_as_ascii = sample.iter().take(64).all(|byte| (b'\t'..0x80).contains(byte));
    if starts_as_ascii
        || !simd::has_nul(sample)
        || !sample.len().is_multiple_of(2)
        || odd_bytes::is_text_with_stray_bytes(sample)
    {
        return None;
    }
    // Read in the wrong order, a line break is no character and other ASCII is Chinese.
    let orders = [UTF_16LE, UTF_16BE].map(Charset::Other);
    let readable =
        orders.into_iter().filter_map(|charset| Some((ascii_if_text(sample, charset)?, charset)));
    readable.rev().max_by_key(|(ascii, _)| *ascii).map(|(_, charset)| charset)
}

/// How many of the characters are ASCII, if they read as text.
fn ascii_if_text(sample: &[u8], charset: Charset) -> Option<usize> {
    let text = charset.decode(sample);
    // The end of a sample may cut a character.
    let text = text
        .strip_suffix('\u{FFFD}')
        .filter(|_| sample.len() == odd_bytes::HEAD_BYTES)
        .unwrap_or(&text);
    let is_odd = |c: char| {
        (c.is_control() && !"\t\n\r\u{C}\u{1B}".contains(c))
            || matches!(c, '\u{A00}' | '\u{D00}' | '\u{FFF0}'..='\u{FFFF}')
    };
    let (count, ascii) = (text.chars().count(), text.chars().filter(char::is_ascii).count());
    // Icon fonts use private characters, but chance makes far more of them.
    let private = text.chars().filter(|c| ('\u{E000}'..='\u{F8FF}').contains(c)).count();
    let has_evidence = text.contains('\n')
        || (text.contains(' ') && count >= 8)
        || (count >= MANY_UNITS && ascii > 0)
        || ascii == count;
    (count >= 3 && has_evidence && private * 8 <= ascii && !text.contains(is_odd)).then_some(ascii)
}
