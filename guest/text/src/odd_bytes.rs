//! Judges the bytes that text seldom holds: NULs and other control characters.

/// How many bytes from the start decide whether a file is text.
pub const HEAD_BYTES: usize = 64 << 10;

pub fn is_text_with_stray_bytes(bytes: &[u8]) -> bool {
    has_only_stray_bytes(bytes) && is_utf8(bytes)
}

/// Source code may hold a NUL in a string. Binary formats have many, or start with one.
pub fn has_only_stray_bytes(bytes: &[u8]) -> bool {
    // A crash leaves a run of NULs between the lines of a log.
    if let Some(at) = memchr::memmem::find(bytes, b"\n\0\0")
        && let Some(len) = bytes[at + 1..].iter().position(|byte| *byte != 0)
        && count_odd(&bytes[..at]) + count_odd(&bytes[at + 1 + len..]) == 0
    {
        return true;
    }
    let allowed = (bytes.len() / 16).min(2 + bytes.len() / 200);
    // An archive of text has few odd bytes in all, but a header full of them.
    let in_header = count_odd(&bytes[..bytes.len().min(512)]);
    bytes[0] != 0 && in_header <= allowed.min(16) && count_odd(bytes) <= allowed
}

/// Counts control characters, but not those that terminals print: bell, backspace, white space and escape.
pub fn count_odd(bytes: &[u8]) -> usize {
    // Without branches, and counted in bytes, this runs sixteen at a time.
    let is_odd = |byte: &u8| (*byte <= 6) | ((14..=31).contains(byte) & (*byte != 27));
    let in_piece = |piece: &[u8]| piece.iter().map(|byte| u8::from(is_odd(byte))).sum::<u8>();
    bytes.chunks(128).map(|piece| usize::from(in_piece(piece))).sum()
}

/// The last character may be cut.
pub fn is_utf8(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).err().is_none_or(|error| error.error_len().is_none())
}
