//! A file's text together with its bytes, so that a change to the one touches no other part of the other.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use crate::charset::{self, Basis, Bom, Charset, Detected, Hints};
use crate::{diff, lines};

/// A decoded file. Tools see it without its byte-order mark and with LF for any line ending.
#[derive(Clone, Debug)]
pub struct Text {
    view: String,
    /// `None` if the view is the file, byte for byte.
    stored: Option<Stored>,
}

#[derive(Clone, Debug)]
struct Stored {
    bytes: Vec<u8>,
    encoding: Detected,
    bom_len: usize,
}

/// Text that takes the place of a range of the view.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splice<'a> {
    pub range: Range<usize>,
    pub text: Cow<'a, str>,
}

/// Why a text cannot be stored in the file's encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unwritable {
    /// The encoding cannot hold this character there.
    Character(char, Charset),
    /// The text has new non-ASCII characters, and this encoding is only a weak guess.
    WeakGuess(Charset),
    /// The text now declares an encoding in which the file's bytes read differently.
    Declaration { declared: Charset, actual: Charset },
}

/// `text` with CRLF as LF.
pub fn with_lf(text: &str) -> Cow<'_, str> {
    let mut returns = memchr::memchr_iter(b'\r', text.as_bytes())
        .filter(|at| text.as_bytes().get(at + 1) == Some(&b'\n'))
        .peekable();
    if returns.peek().is_none() {
        return text.into();
    }
    let mut result = String::with_capacity(text.len());
    let mut kept_from = 0;
    for at in returns {
        result.push_str(&text[kept_from..at]);
        kept_from = at + 1;
    }
    (result + &text[kept_from..]).into()
}

impl AsRef<[u8]> for Text {
    fn as_ref(&self) -> &[u8] {
        self.bytes()
    }
}

impl Text {
    pub fn decode(bytes: Vec<u8>, hints: &Hints) -> Self {
        let bom = Bom::of(&bytes);
        let body = &bytes[bom.len..];
        let encoding = bom
            .detected()
            .unwrap_or_else(|| Detected::of(&bytes, &body[charset::sample_start(body)..], hints));
        Self::from_stored(Stored { bytes, encoding, bom_len: bom.len })
    }

    /// A new file in UTF-8.
    pub fn new(content: String) -> Self {
        let bom_len = if content.starts_with('\u{FEFF}') { '\u{FEFF}'.len_utf8() } else { 0 };
        Self::from_stored(Stored {
            bytes: content.into_bytes(),
            encoding: Detected::UTF_8,
            bom_len,
        })
    }

    fn from_stored(mut stored: Stored) -> Self {
        if stored.encoding.charset == Charset::UTF_8
            && stored.bom_len == 0
            && memchr::memchr(b'\r', &stored.bytes).is_none()
        {
            match String::from_utf8(stored.bytes) {
                Ok(view) => return Self { view, stored: None },
                Err(invalid) => stored.bytes = invalid.into_bytes(),
            }
        }
        let decoded = stored.encoding.charset.decode(&stored.bytes[stored.bom_len..]);
        let view = if lines::ends_in_returns(&decoded) {
            decoded.replace('\r', "\n")
        } else {
            with_lf(&decoded).into_owned()
        };
        Self { view, stored: Some(stored) }
    }

    pub fn as_str(&self) -> &str {
        &self.view
    }

    /// The text with its line endings as they are stored.
    pub fn with_own_endings(&self) -> Cow<'_, str> {
        self.encoding().charset.decode(&self.bytes()[self.bom_len()..])
    }

    pub fn bytes(&self) -> &[u8] {
        self.stored.as_ref().map_or(self.view.as_bytes(), |stored| &stored.bytes)
    }

    pub fn encoding(&self) -> Detected {
        self.stored.as_ref().map_or(Detected::UTF_8, |stored| stored.encoding)
    }

    fn bom_len(&self) -> usize {
        self.stored.as_ref().map_or(0, |stored| stored.bom_len)
    }

    /// This text, changed from `before`, in bytes that whoever reads the file will take for the same text.
    pub fn encoded_after(self, before: Option<&Self>, hints: &Hints) -> Result<Self, Unwritable> {
        if self.bom_len() > 0 || charset::is_ascii(self.bytes()) {
            return Ok(self);
        }
        let actual = self.encoding().charset;
        // ASCII is the same in every encoding, so a file gets one with its first other character.
        let Some(before) = before.filter(|before| !charset::is_ascii(before.bytes())) else {
            return match hints.declared(self.bytes()) {
                Some(declared) if actual == Charset::UTF_8 => self.converted(declared),
                _ => Ok(self),
            };
        };
        if Charset::declared_in(self.bytes()) != Charset::declared_in(before.bytes()) {
            let declared = hints.declared(self.bytes()).unwrap_or(Charset::UTF_8);
            let is_true = declared.decode(self.bytes()) == actual.decode(self.bytes());
            return if is_true {
                Ok(self)
            } else {
                Err(Unwritable::Declaration { declared, actual })
            };
        }
        if self.encoding().is_unsafe_to_write() {
            let known: HashSet<_> = before.view.chars().filter(|c| !c.is_ascii()).collect();
            if self.view.chars().any(|c| !c.is_ascii() && !known.contains(&c)) {
                return Err(Unwritable::WeakGuess(actual));
            }
        }
        Ok(self)
    }

    fn converted(self, charset: Charset) -> Result<Self, Unwritable> {
        if charset == Charset::UTF_8 {
            return Ok(self);
        }
        let text = Charset::UTF_8.decode(self.bytes());
        let bytes =
            charset.encode(&text).map_err(|c| Unwritable::Character(c, charset))?.into_owned();
        Ok(Self::from_stored(Stored {
            bytes,
            encoding: Detected { charset, basis: Basis::Declared },
            bom_len: 0,
        }))
    }

    pub fn has_same_bytes(&self, other: &Self) -> bool {
        let len = self.bytes().len();
        len == other.bytes().len() && diff::common_prefix(self.bytes(), other.bytes()) == len
    }

    /// The file with all of its text replaced. Lines that stay the same keep their bytes.
    pub fn rewrite(&self, content: &str) -> Result<Self, Unwritable> {
        let content =
            content.strip_prefix('\u{FEFF}').filter(|_| self.bom_len() > 0).unwrap_or(content);
        let has_line_endings = self.view.contains('\n');
        let text = if has_line_endings { with_lf(content) } else { content.into() };
        self.splice(&[Splice { range: 0..self.view.len(), text }])
    }

    /// The file with every line ending in CRLF.
    pub fn with_crlf(&self) -> Result<Self, Unwritable> {
        let (encoding, bom_len) = (self.encoding(), self.bom_len());
        let decoded = encoding.charset.decode(&self.bytes()[bom_len..]);
        let bare = memchr::memchr_iter(b'\n', decoded.as_bytes())
            .filter(|at| !decoded[..*at].ends_with('\r'));
        let splices: Vec<_> = bare.map(|at| Splice { range: at..at, text: "\r".into() }).collect();
        splice_decoded(self.bytes(), encoding, bom_len, &decoded, &splices).map(Self::from_stored)
    }

    /// The file with `splices` applied, which are in order and do not overlap.
    ///
    /// New lines end as the line does in which they are put.
    pub fn splice(&self, splices: &[Splice]) -> Result<Self, Unwritable> {
        let Some(stored) = &self.stored else {
            let bytes = apply(&self.view, splices).into_bytes();
            return Ok(Self::from_stored(Stored { bytes, encoding: Detected::UTF_8, bom_len: 0 }));
        };
        let decoded = stored.encoding.charset.decode(&stored.bytes[stored.bom_len..]);
        let (mut endings, ends_in_returns) =
            (Endings::of(&decoded), lines::ends_in_returns(&decoded));
        let mut narrowed = Vec::new();
        for Splice { range, text } in splices {
            // Text that a splice only repeats may hold invalid bytes or other line endings.
            for (old, new) in diff::changed_ranges(&self.view[range.clone()], text) {
                let start = endings.decoded_offset(range.start + old.start);
                let text = match if ends_in_returns {
                    "\r"
                } else if endings.is_crlf_here() {
                    "\r\n"
                } else {
                    "\n"
                } {
                    "\n" => text[new].into(),
                    ending => text[new].replace('\n', ending).into(),
                };
                narrowed.push(Splice {
                    range: start..endings.decoded_offset(range.start + old.end),
                    text,
                });
            }
        }
        splice_decoded(&stored.bytes, stored.encoding, stored.bom_len, &decoded, &narrowed)
            .map(Self::from_stored)
    }
}

fn inserted_len(splices: &[Splice]) -> usize {
    splices.iter().map(|splice| splice.text.len()).sum()
}

pub(crate) fn apply(text: &str, splices: &[Splice]) -> String {
    let mut result = String::with_capacity(text.len() + inserted_len(splices));
    let mut kept_from = 0;
    for splice in splices {
        result.push_str(&text[kept_from..splice.range.start]);
        result.push_str(&splice.text);
        kept_from = splice.range.end;
    }
    result + &text[kept_from..]
}

/// Carries splices of `decoded` over to the bytes that it came from.
fn splice_decoded(
    source: &[u8],
    encoding: Detected,
    bom_len: usize,
    decoded: &str,
    splices: &[Splice],
) -> Result<Stored, Unwritable> {
    let charset = encoding.charset;
    let unencodable = |character| match encoding.basis {
        Basis::WeakGuess if character != '\u{FFFD}' => Unwritable::WeakGuess(charset),
        _ => Unwritable::Character(character, charset),
    };
    let (bom, mut rest) = source.split_at(bom_len);
    // Decoding borrows exactly the bytes that are their own text.
    let is_verbatim = std::ptr::eq(rest, decoded.as_bytes());
    let mut take = |text: &str| {
        let len = if is_verbatim { Some(text.len()) } else { charset.encoded_len(rest, text) };
        len.and_then(|len| rest.split_off(..len)).ok_or(unencodable('\u{FFFD}'))
    };
    let mut bytes = Vec::with_capacity(source.len() + inserted_len(splices));
    bytes.extend_from_slice(bom);
    let mut kept_from = 0;
    for splice in splices {
        bytes.extend_from_slice(take(&decoded[kept_from..splice.range.start])?);
        take(&decoded[splice.range.clone()])?;
        bytes.extend_from_slice(&charset.encode(&splice.text).map_err(unencodable)?);
        kept_from = splice.range.end;
    }
    bytes.extend_from_slice(rest);
    // An invalid byte beside a splice could join its new neighbour in a character that nobody wrote.
    if !is_verbatim && charset.decode(&bytes[bom_len..]) != apply(decoded, splices) {
        return Err(unencodable('\u{FFFD}'));
    }
    Ok(Stored { bytes, encoding, bom_len })
}

/// Walks the line endings of decoded text, to turn rising offsets of the view into its own.
struct Endings<'a> {
    decoded: &'a str,
    newlines: std::iter::Peekable<memchr::Memchr<'a>>,
    returns_passed: usize,
    last_was_crlf: bool,
}

impl<'a> Endings<'a> {
    fn of(decoded: &'a str) -> Self {
        let newlines = memchr::memchr_iter(b'\n', decoded.as_bytes()).peekable();
        Self { decoded, newlines, returns_passed: 0, last_was_crlf: false }
    }

    fn decoded_offset(&mut self, view_offset: usize) -> usize {
        while let Some(&newline) = self.newlines.peek() {
            let is_crlf = self.is_crlf_here();
            if newline - usize::from(is_crlf) - self.returns_passed >= view_offset {
                break;
            }
            self.returns_passed += usize::from(is_crlf);
            self.last_was_crlf = is_crlf;
            self.newlines.next();
        }
        view_offset + self.returns_passed
    }

    /// How the current line ends or, if it is an unfinished last line, the one before.
    fn is_crlf_here(&mut self) -> bool {
        self.newlines
            .peek()
            .map_or(self.last_was_crlf, |newline| self.decoded[..*newline].ends_with('\r'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(bytes: &[u8], content: &str) -> Vec<u8> {
        Text::decode(bytes.to_vec(), &Hints::default()).rewrite(content).unwrap().bytes().to_vec()
    }

    #[test]
    fn repeated_lines_keep_their_endings_and_invalid_bytes() {
        let bytes = b"\xC3\xA9\xC3\xA9 one\r\nodd \xE2\x84\ntwo\r\nthree\n";
        let after = rewritten(bytes, "éé 1\nodd \u{FFFD}\ntwo\n3\n");
        assert_eq!(after, b"\xC3\xA9\xC3\xA9 1\r\nodd \xE2\x84\ntwo\r\n3\n");
    }

    #[test]
    fn lines_added_after_an_unfinished_one_end_as_the_file_does() {
        assert_eq!(rewritten(b"a\r\nb", "a\nb\nc\n"), b"a\r\nb\r\nc\r\n");
    }

    #[test]
    fn a_file_without_line_endings_takes_those_given() {
        assert_eq!(rewritten(b"", "a\r\nb\n"), b"a\r\nb\n");
    }

    #[test]
    fn crlf_is_forced_without_doubling() {
        assert_eq!(
            Text::decode(b"a\nb\r\n".to_vec(), &Hints::default()).with_crlf().unwrap().bytes(),
            b"a\r\nb\r\n"
        );
    }
}
