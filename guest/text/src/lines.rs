//! Lines and lengths of text. Only LF ends a line.

use std::ops::Range;

/// Ends a line that was cut.
pub const CUT_MARK: &str = "... [truncated]";
/// Starts a line whose beginning was cut.
pub const CUT_START_MARK: &str = "[truncated] ...";

/// Whether a line as it is shown is only a part of the file's.
pub fn is_cut(shown: &str) -> bool {
    shown.ends_with(CUT_MARK) || shown.starts_with(CUT_START_MARK)
}

pub fn count_newlines(text: &str) -> u64 {
    crate::simd::count(text.as_bytes(), b'\n') as u64
}

/// A final newline does not start another line.
pub fn count(text: &str) -> u64 {
    count_newlines(text) + u64::from(!text.is_empty() && !text.ends_with('\n'))
}

/// As [`count`], for text that is not decoded.
pub fn count_in_bytes(bytes: &[u8]) -> u64 {
    bytecount::count(bytes, b'\n') as u64
        + u64::from(bytes.last().is_some_and(|last| *last != b'\n'))
}

/// The line around a byte offset, with its newline.
pub fn around(text: &str, offset: usize) -> Range<usize> {
    let (before, after) = text.as_bytes().split_at(offset);
    let start = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
    start..memchr::memchr(b'\n', after).map_or(text.len(), |newline| offset + newline + 1)
}

/// Where the line with this index, from 0, starts; the end of the text if there is none.
pub fn start_of(text: &str, index: usize) -> usize {
    let Some(previous) = index.checked_sub(1) else { return 0 };
    memchr::memchr_iter(b'\n', text.as_bytes())
        .nth(previous)
        .map_or(text.len(), |newline| newline + 1)
}

/// The whole lines that `range` touches, and `context` more on either side.
pub fn widen(text: &str, range: Range<usize>, context: usize) -> Range<usize> {
    let start = memchr::memrchr_iter(b'\n', &text.as_bytes()[..range.start])
        .nth(context)
        .map_or(0, |at| at + 1);
    let end = memchr::memchr_iter(b'\n', &text.as_bytes()[range.end..]).nth(context);
    start..end.map_or(text.len(), |at| range.end + at + 1)
}

/// The line numbers, from 1, of rising byte offsets.
pub fn numbers(text: &str, offsets: impl IntoIterator<Item = usize>) -> Vec<u64> {
    let (mut counted, mut number) = (0, 1);
    let number_of = |offset| {
        number += count_newlines(&text[counted..offset]);
        counted = offset;
        number
    };
    offsets.into_iter().map(number_of).collect()
}

/// Whether a whole file ends its lines as classic Mac OS did, with CR and never LF.
pub fn ends_in_returns(file: &str) -> bool {
    memchr::memchr(b'\n', file.as_bytes()).is_none()
        && memchr::memchr(b'\r', file.as_bytes()).is_some()
}

/// A line without its LF or CRLF.
pub fn without_ending(line: &str) -> &str {
    line.strip_suffix('\n').map_or(line, |line| line.strip_suffix('\r').unwrap_or(line))
}

/// The length in UTF-16 units, which is what the dialects' limits count.
pub fn units(text: &str) -> usize {
    if crate::charset::is_ascii(text.as_bytes()) { text.len() } else { text.encode_utf16().count() }
}

/// The longest start of `text` within `max` UTF-16 units.
pub fn first_units(text: &str, max: usize) -> &str {
    if text.len() <= max {
        return text;
    }
    let mut units = 0;
    let past = text.char_indices().find(|(_, c)| {
        units += c.len_utf16();
        units > max
    });
    past.map_or(text, |(at, _)| &text[..at])
}

/// At most `max` characters of a line, from its start if that shows `focus`, else from shortly before it.
pub fn clip(line: &str, max: usize, focus: impl FnOnce() -> Range<usize>) -> String {
    let end_from = |start: usize| {
        line[start..].char_indices().nth(max).map_or(line.len(), |(at, _)| start + at)
    };
    if line.len() <= max {
        return line.to_owned();
    }
    let focus = focus();
    let lead = line[..focus.start].char_indices().nth_back(max / 10).map_or(0, |(at, _)| at);
    let start = if focus.end <= end_from(0) { 0 } else { lead };
    let end = end_from(start);
    let (before, after) =
        (if start > 0 { CUT_START_MARK } else { "" }, if end < line.len() { CUT_MARK } else { "" });
    [before, &line[start..end], after].concat()
}
