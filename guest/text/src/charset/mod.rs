//! The encodings of users' files: telling which one a file has, and converting either way.

mod declared;
mod detect;
#[cfg(test)]
mod tests;
mod unmarked;

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

pub use crate::simd::as_ascii;
pub use declared::{DECLARATION_BYTES, Locale};
pub use detect::{Basis, Detected, Hints, SAMPLE_BYTES, may_be_utf8_by_chance, sample_start};

/// A text encoding. None of them keeps state from one character to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Charset {
    Utf32Le,
    Utf32Be,
    /// ISO-8859-1, which is read as Windows-1252 but cannot hold its quotes and dashes.
    Latin1,
    Other(&'static Encoding),
}

/// What a file's first bytes say.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bom {
    pub len: usize,
    /// `None` also after UTF-8's mark, which editors put in front of legacy text.
    pub charset: Option<Charset>,
}

impl Bom {
    pub fn of(head: &[u8]) -> Self {
        let (len, charset) = match head {
            [0xFF, 0xFE, 0, 0, ..] => (4, Some(Charset::Utf32Le)),
            [0, 0, 0xFE, 0xFF, ..] => (4, Some(Charset::Utf32Be)),
            _ => match Encoding::for_bom(head) {
                Some((encoding, len)) => {
                    (len, (encoding != UTF_8).then_some(Charset::Other(encoding)))
                }
                None => (0, unmarked::utf16(head)),
            },
        };
        Self { len, charset }
    }

    /// The encoding, if the first bytes tell it.
    pub fn detected(self) -> Option<Detected> {
        let basis = if self.len > 0 { Basis::Certain } else { Basis::Guess };
        self.charset.map(|charset| Detected { charset, basis })
    }
}

/// The bytes as text, if they are valid UTF-8.
pub fn as_utf8(bytes: &[u8]) -> Option<&str> {
    simdutf8::basic::from_utf8(bytes).ok()
}

/// Whether a file that starts so may be read in another encoding even if all of it is valid UTF-8.
pub fn may_overrule_utf8(head: &[u8]) -> bool {
    Charset::declared_in(head).is_some_and(Charset::is_double_byte)
}

pub fn is_ascii(bytes: &[u8]) -> bool {
    as_ascii(bytes).is_some()
}

impl Charset {
    pub const UTF_8: Self = Self::Other(UTF_8);

    pub fn is_ascii_compatible(self) -> bool {
        self == Self::Latin1
            || matches!(self, Self::Other(encoding) if encoding.is_ascii_compatible())
    }

    fn is_double_byte(self) -> bool {
        matches!(self, Self::Other(encoding) if !encoding.is_single_byte() && encoding != UTF_8)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Utf32Le => "UTF-32LE",
            Self::Utf32Be => "UTF-32BE",
            Self::Latin1 => "ISO-8859-1",
            Self::Other(encoding) => encoding.name(),
        }
    }

    /// Invalid bytes become U+FFFD.
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        let unit = match self {
            Self::Other(encoding) if encoding == UTF_8 => {
                return simdutf8::basic::from_utf8(bytes)
                    .map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
            }
            Self::Other(encoding) => return encoding.decode_without_bom_handling(bytes).0,
            Self::Latin1 => return WINDOWS_1252.decode_without_bom_handling(bytes).0,
            Self::Utf32Le => u32::from_le_bytes,
            Self::Utf32Be => u32::from_be_bytes,
        };
        let character = |four: &[u8]| char::from_u32(unit(four.try_into().ok()?));
        bytes.chunks(4).map(|four| character(four).unwrap_or('\u{FFFD}')).collect()
    }

    /// Fails with the first character that would not read back as itself.
    pub fn encode(self, text: &str) -> Result<Cow<'_, [u8]>, char> {
        Ok(match self {
            Self::Utf32Le => text.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
            Self::Utf32Be => text.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect(),
            Self::Latin1 => match text.chars().find(|c| *c > '\u{FF}') {
                Some(beyond) => return Err(beyond),
                None => Self::Other(WINDOWS_1252).encode(text)?,
            },
            Self::Other(encoding) if encoding == UTF_16LE => {
                text.encode_utf16().flat_map(u16::to_le_bytes).collect()
            }
            Self::Other(encoding) if encoding == UTF_16BE => {
                text.encode_utf16().flat_map(u16::to_be_bytes).collect()
            }
            Self::Other(encoding) => {
                let bytes = encoding.encode(text).0;
                match text
                    .chars()
                    .zip(self.decode(&bytes).chars())
                    .find(|(given, read)| given != read)
                {
                    Some((given, _)) => return Err(given),
                    None => bytes,
                }
            }
        })
    }

    /// The end of the last whole line in `bytes`, which start at a character.
    pub fn last_line_end(self, bytes: &[u8]) -> Option<usize> {
        let newline = self.encode("\n").ok()?;
        match *newline {
            [byte] => memchr::memrchr(byte, bytes).map(|at| at + 1),
            _ => bytes
                .chunks_exact(newline.len())
                .rposition(|unit| *unit == *newline)
                .map(|at| (at + 1) * newline.len()),
        }
    }

    /// How many of `bytes` decode to `prefix`, which starts their decoded text.
    pub fn encoded_len(self, bytes: &[u8], prefix: &str) -> Option<usize> {
        let encoding = match self {
            Self::Utf32Le | Self::Utf32Be => {
                return Some((prefix.chars().count() * 4).min(bytes.len()));
            }
            Self::Latin1 => WINDOWS_1252,
            Self::Other(encoding) => encoding,
        };
        let mut decoder = encoding.new_decoder_without_bom_handling();
        let (mut read, mut written) = (0, 0);
        let mut sink = [0; 1024];
        while written < prefix.len() && read < bytes.len() {
            // A byte yields at most three, so a step of this size cannot pass the end of the prefix.
            let step = ((prefix.len() - written).saturating_sub(12) / 4)
                .clamp(1, 256)
                .min(bytes.len() - read);
            let (_, consumed, produced, _) =
                decoder.decode_to_utf8(&bytes[read..read + step], &mut sink, false);
            read += consumed;
            written += produced;
        }
        // A decoder knows a sequence to be invalid only after it has read past it.
        (read.saturating_sub(4)..=read).rev().find(|len| self.decode(&bytes[..*len]) == prefix)
    }
}
