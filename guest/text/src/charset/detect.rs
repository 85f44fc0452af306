//! Decides the encoding of a file that has no byte-order mark.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, WINDOWS_1252};

use super::{Charset, Locale, is_ascii};

/// How many bytes decide a file's encoding.
pub const SAMPLE_BYTES: usize = 16 << 10;
/// With fewer non-ASCII bytes than this, statistics say less than the user's locale.
const FEW_BYTES: usize = 32;
/// With fewer than this, statistics are wrong in over one file of fifty.
const WEAK_BYTES: usize = 24;

/// What is known of a file's encoding from outside the file.
#[derive(Default)]
pub struct Hints {
    pub locale: Locale,
    /// Looks up what `.editorconfig` says, which few files need.
    pub configured: Option<Box<dyn Fn() -> Option<Charset>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Detected {
    pub charset: Charset,
    pub basis: Basis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// A byte-order mark, or UTF-8.
    Certain,
    Declared,
    /// Statistics with enough to go on, or the locale.
    Guess,
    /// Statistics on a few characters.
    WeakGuess,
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

impl Hints {
    /// What a file that starts with `head` declares, or else what `.editorconfig` does.
    pub fn declared(&self, head: &[u8]) -> Option<Charset> {
        Charset::declared_in(head).or_else(|| self.configured.as_ref()?())
    }
}

impl Detected {
    pub const UTF_8: Self = Self { charset: Charset::UTF_8, basis: Basis::Certain };

    /// Decides from the start of a file, and the bytes at its [`sample_start`].
    pub fn of(head: &[u8], sample: &[u8], hints: &Hints) -> Self {
        let sample = &sample[..sample.len().min(SAMPLE_BYTES)];
        let is_whole = sample.len() < SAMPLE_BYTES;
        let fits = |charset: &Charset| {
            // The end of a sample may cut a character.
            !charset
                .decode(sample)
                .trim_end_matches(|c| !is_whole && c == '\u{FFFD}')
                .contains('\u{FFFD}')
        };
        if simdutf8::basic::from_utf8(sample).is_ok()
            || (!is_whole && Encoding::utf8_valid_up_to(sample) + 4 > SAMPLE_BYTES)
        {
            let declared =
                may_be_utf8_by_chance(sample).then(|| Charset::declared_in(head)).flatten();
            return match declared.filter(|charset| charset.is_double_byte() && fits(charset)) {
                Some(charset) => Self { charset, basis: Basis::Declared },
                None => Self::UTF_8,
            };
        }
        if let Some(mut charset) = hints.declared(head).filter(fits) {
            // Text has no use for Latin-1's control characters, so a file that holds them means these.
            if charset == Charset::Latin1 && sample.iter().any(|byte| (0x80..0xA0).contains(byte)) {
                charset = Charset::Other(WINDOWS_1252);
            }
            return Self { charset, basis: Basis::Declared };
        }
        if is_mostly_utf8(sample) {
            return Self::UTF_8;
        }
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(sample, is_whole);
        let evidence = sample.iter().filter(|byte| !byte.is_ascii()).count();
        let is_short = evidence < FEW_BYTES;
        let country = hints.locale.country.as_ref().filter(|_| is_short);
        let guess = Charset::Other(
            detector.guess(country.map(|country| &country[..]), Utf8Detection::Deny),
        );
        // Western text has few letters beyond ASCII however long it is, and is the likeliest to begin with.
        let needed =
            if guess == Charset::Other(WINDOWS_1252) { WEAK_BYTES / 2 } else { WEAK_BYTES };
        match hints.locale.charset.filter(fits) {
            Some(charset) if is_short || !fits(&guess) => Self { charset, basis: Basis::Guess },
            _ if evidence < needed => Self { charset: guess, basis: Basis::WeakGuess },
            _ => Self { charset: guess, basis: Basis::Guess },
        }
    }

    pub fn is_guess(self) -> bool {
        matches!(self.basis, Basis::Guess | Basis::WeakGuess)
    }

    /// Whether a new non-ASCII character might well be written in the wrong encoding.
    ///
    /// A wrong guess of Windows-1252 shows itself, since it cannot hold the letters of other scripts.
    pub fn is_unsafe_to_write(self) -> bool {
        self.basis == Basis::WeakGuess && self.charset != Charset::Other(WINDOWS_1252)
    }
}

/// Whether valid UTF-8 has only characters of two bytes, as many Chinese words in GBK do. In UTF-8 they take three.
pub fn may_be_utf8_by_chance(sample: &[u8]) -> bool {
    !is_ascii(sample) && !sample.iter().take(SAMPLE_BYTES).any(|byte| *byte >= 0xE0)
}

/// Whether the bytes are UTF-8 with some damage.
fn is_mostly_utf8(sample: &[u8]) -> bool {
    let (mut valid, mut invalid) = (0, 0);
    for run in sample.split(u8::is_ascii) {
        let (mut characters, mut errors) = (0, 0);
        for chunk in run.utf8_chunks() {
            characters += chunk.valid().chars().count();
            errors += usize::from(!chunk.invalid().is_empty());
        }
        // In Chinese or Japanese legacy text a few bytes between the errors are valid by chance.
        valid += if characters >= 4 * errors { characters } else { 0 };
        invalid += errors;
    }
    valid >= invalid
}
