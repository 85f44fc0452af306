//! The encodings of users' files: telling which one a file has, and converting either way.

use std::borrow::Cow;

use crate::simd;
pub use crate::simd::as_ascii;
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// How many bytes decide a file's encoding.
pub const SAMPLE_BYTES: usize = 16 << 10;
/// With fewer non-ASCII bytes than this, statistics say less than the user's locale.
const TOO_FEW_TO_GUESS: usize = 32;

/// A text encoding. None of them keeps state from one character to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Charset {
    Utf32Le,
    Utf32Be,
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
                None => (0, unmarked_utf16(head)),
            },
        };
        Self { len, charset }
    }
}

/// UTF-16 without a mark shows itself only as Latin lines in which every other byte is zero.
fn unmarked_utf16(head: &[u8]) -> Option<Charset> {
    let (units, _) = head[..head.len().min(512)].as_chunks::<2>();
    let is_text = |unit: fn([u8; 2]) -> u16| {
        let (mut latin, mut line_ends) = (0, 0);
        for unit in units.iter().map(|pair| unit(*pair)) {
            match unit {
                0x0A => line_ends += 1,
                0x09 | 0x0D | 0x20..0x7F => latin += 1,
                0..0x20 => return false,
                _ => {}
            }
        }
        line_ends > 0 && latin >= 4 && (latin + line_ends) * 4 >= units.len() * 3
    };
    memchr::memchr(0, units.as_flattened())?;
    let encoding = if is_text(u16::from_le_bytes) {
        UTF_16LE
    } else {
        is_text(u16::from_be_bytes).then_some(UTF_16BE)?
    };
    Some(Charset::Other(encoding))
}

/// Whether a file that starts with these bytes is something other than text.
pub fn is_binary(head: &[u8]) -> bool {
    if Bom::of(head).charset.is_some() {
        return false;
    }
    let sample = &head[..head.len().min(128)];
    let controls = sample.iter().filter(|byte| matches!(byte, 1..=8 | 14..=26 | 28..=31)).count();
    controls * 10 > sample.len() * 3 || simd::has_nul(head)
}

/// Where the sample that decides the encoding starts: just before the first byte that is not ASCII.
///
/// It is the same whether `lines` is a whole file or a run of its lines, so every tool decides alike.
pub fn sample_start(lines: &[u8]) -> usize {
    let skipped =
        lines.chunks(4096).take_while(|piece| is_ascii(piece)).map(<[u8]>::len).sum::<usize>();
    let first = skipped + Encoding::ascii_valid_up_to(&lines[skipped..]);
    let earliest = first.saturating_sub(64);
    memchr::memrchr(b'\n', &lines[earliest..first])
        .map_or(earliest, |newline| earliest + newline + 1)
}

pub fn is_ascii(bytes: &[u8]) -> bool {
    as_ascii(bytes).is_some()
}

impl Charset {
    pub const UTF_8: Self = Self::Other(UTF_8);

    /// The legacy encoding that a locale (`zh_CN.GBK`) or a Windows code page (`936`) names.
    pub fn of_system(name: &str) -> Option<Self> {
        let name = name.split('@').next()?.rsplit('.').next()?.to_ascii_lowercase();
        let encoding = match name.trim_start_matches("cp").parse() {
            Ok(page) => codepage::to_encoding(page),
            Err(_) => Encoding::for_label(name.as_bytes())
                .or_else(|| Encoding::for_label(name.replace("euc", "euc-").as_bytes())),
        };
        encoding
            .filter(|encoding| *encoding != UTF_8 && encoding.is_ascii_compatible())
            .map(Self::Other)
    }

    /// Decides the encoding of unmarked text from the bytes at its [`sample_start`].
    pub fn detect(sample: &[u8], system: Option<Self>) -> Self {
        let sample = &sample[..sample.len().min(SAMPLE_BYTES)];
        let whole = sample.len() < SAMPLE_BYTES;
        // The end of a sample may cut a character.
        if simdutf8::basic::from_utf8(sample).is_ok()
            || (!whole && Encoding::utf8_valid_up_to(sample) + 4 > SAMPLE_BYTES)
        {
            return Self::UTF_8;
        }
        let (mut valid, mut invalid) = (0, 0);
        for chunk in sample.utf8_chunks() {
            valid += chunk.valid().bytes().filter(|byte| *byte >= 0xC0).count();
            invalid += usize::from(!chunk.invalid().is_empty());
        }
        if valid >= invalid {
            return Self::UTF_8;
        }
        let fits = |charset: &Self| {
            !charset
                .decode(sample)
                .trim_end_matches(|c| !whole && c == '\u{FFFD}')
                .contains('\u{FFFD}')
        };
        let system = system.filter(fits);
        let is_short = sample.iter().filter(|byte| !byte.is_ascii()).count() < TOO_FEW_TO_GUESS;
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(sample, whole);
        let guess = Self::Other(detector.guess(None, Utf8Detection::Deny));
        system.filter(|_| is_short || !fits(&guess)).unwrap_or(guess)
    }

    pub fn is_ascii_compatible(self) -> bool {
        matches!(self, Self::Other(encoding) if encoding.is_ascii_compatible())
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Utf32Le => "UTF-32LE",
            Self::Utf32Be => "UTF-32BE",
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
        let Self::Other(encoding) = self else {
            return Some((prefix.chars().count() * 4).min(bytes.len()));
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

#[cfg(test)]
mod tests {
    use encoding_rs::{EUC_JP, GBK, WINDOWS_1251, WINDOWS_1252};

    use super::*;

    #[test]
    fn locales_and_code_pages_name_encodings() {
        for (name, encoding) in [
            ("zh_CN.GBK", Some(GBK)),
            ("936", Some(GBK)),
            ("ja_JP.eucJP", Some(EUC_JP)),
            ("ru_RU.CP1251", Some(WINDOWS_1251)),
            ("de_DE.ISO-8859-1@euro", Some(WINDOWS_1252)),
            ("en_US.UTF-8", None),
            ("65001", None),
            ("C", None),
        ] {
            assert_eq!(Charset::of_system(name), encoding.map(Charset::Other), "{name}");
        }
    }

    #[test]
    fn the_locale_decides_only_a_short_text() {
        let system = Some(Charset::Other(GBK));
        assert_eq!(Charset::detect(&GBK.encode("你好").0, system), Charset::Other(GBK));
        let russian = WINDOWS_1251
            .encode("Это обычный русский текст, которого хватает для выбора кодировки.")
            .0;
        assert_eq!(
            Charset::detect(&russian, Some(Charset::Other(WINDOWS_1252))),
            Charset::Other(WINDOWS_1251)
        );
    }

    #[test]
    fn unmarked_utf16_is_text_and_a_table_of_numbers_is_not() {
        let text = Charset::Other(UTF_16BE).encode("name = café\r\n").unwrap();
        assert_eq!(Bom::of(&text).charset, Some(Charset::Other(UTF_16BE)));
        let numbers: Vec<u8> = (1..200u16).flat_map(u16::to_le_bytes).collect();
        assert!(is_binary(&numbers));
    }

    #[test]
    fn a_character_that_reads_back_as_another_is_refused() {
        assert_eq!(Charset::Other(encoding_rs::SHIFT_JIS).encode("a¥b"), Err('¥'));
    }
}
