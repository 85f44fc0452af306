//! A text file as decoded runs of whole lines, in memory bounded by its longest line.

use std::borrow::Cow;
use std::ops::Range;

use rootbound_text::charset::{self, Basis, Bom, Charset, Detected, Hints};
use rootbound_text::lines;
use rootbound_wit::limits;
use rootbound_wit::tools::{Cause, EncodingGuess};
use xxhash_rust::xxh3::Xxh3Default;

use super::file::{File, READ_BYTES};

pub struct Chunks {
    file: File,
    hints: Hints,
    /// `None` while all has been ASCII.
    encoding: Option<Detected>,
    /// What is left to read.
    range: Range<u64>,
    buffer: Vec<u8>,
    /// The length of the byte-order mark, while `buffer` holds the unread head of the file.
    unread_head: Option<usize>,
    hasher: Option<Box<Xxh3Default>>,
}

pub struct Chunk<'a> {
    /// Lines end in LF or CRLF.
    pub text: Cow<'a, str>,
    pub is_ascii: bool,
    pub is_last: bool,
}

impl Chunks {
    pub fn new(file: File, hints: Hints) -> Result<Self, Cause> {
        let buffer = file.read(0, READ_BYTES)?;
        let bom = Bom::of(&buffer);
        Ok(Self {
            file,
            hints,
            encoding: bom.detected(),
            range: 0..u64::MAX,
            buffer,
            unread_head: Some(bom.len),
            hasher: None,
        })
    }

    /// A reader of nothing, for [`Self::seek`] to point at chunks that were found before.
    pub fn of_utf8(file: File) -> Self {
        Self {
            file,
            hints: Hints::default(),
            encoding: Some(Detected::UTF_8),
            range: 0..0,
            buffer: Vec::new(),
            unread_head: None,
            hasher: None,
        }
    }

    pub fn seek(&mut self, bytes: Range<u64>) {
        self.range = bytes;
    }

    pub fn with_fingerprint(self) -> Self {
        Self { hasher: Some(Box::default()), ..self }
    }

    /// The first bytes of the file, until the first chunk is taken.
    pub fn head(&self) -> &[u8] {
        &self.buffer
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Of the chunks that have been taken.
    pub fn encoding(&self) -> Detected {
        self.encoding.unwrap_or(Detected::UTF_8)
    }

    /// `None` if the encoding of the chunks that have been taken is known.
    pub fn guess(&self) -> Option<EncodingGuess> {
        encoding_guess(self.encoding())
    }

    fn charset(&self) -> Charset {
        self.encoding().charset
    }

    /// The file's fingerprint, once every chunk has been taken.
    pub fn fingerprint(&self) -> Option<u64> {
        self.hasher.as_ref().map(|hasher| hasher.digest())
    }

    pub fn next(&mut self) -> Result<Option<Chunk<'_>>, Cause> {
        if self.range.is_empty() {
            return Ok(None);
        }
        let is_first = self.unread_head.is_some();
        let bom_len = match self.unread_head.take() {
            Some(bom_len) => bom_len,
            None => {
                self.buffer = self.read_from(self.range.start)?;
                0
            }
        };
        let (len, is_last) = self.read_to_line_end()?;
        let start = self.range.start + bom_len as u64;
        // The unfinished line is read again with the next chunk, which is cheaper than moving it.
        self.range.start += len as u64;
        if is_last {
            self.range.end = self.range.start;
        }
        if let Some(hasher) = &mut self.hasher {
            hasher.update(&self.buffer[..len]);
        }
        let bytes = &self.buffer[bom_len..len];
        let ascii = charset::as_ascii(bytes).filter(|_| self.charset().is_ascii_compatible());
        let mut text = ascii.map_or_else(|| self.charset().decode(bytes), Cow::Borrowed);
        if self.encoding.is_none() && ascii.is_none() {
            let from = charset::sample_start(bytes);
            let holds_sample = is_last || bytes.len() - from >= charset::SAMPLE_BYTES;
            // Text that was borrowed is valid UTF-8, and needs no second look.
            let encoding = match text {
                Cow::Borrowed(_)
                    if holds_sample && !charset::may_be_utf8_by_chance(&bytes[from..]) =>
                {
                    Detected::UTF_8
                }
                _ => Detected::of(
                    &self.file.read(0, charset::DECLARATION_BYTES)?,
                    &self.file.read(start + from as u64, charset::SAMPLE_BYTES)?,
                    &self.hints,
                ),
            };
            self.encoding = Some(encoding);
            if encoding.charset != Charset::UTF_8 {
                text = encoding.charset.decode(bytes);
            }
        }
        let is_ascii = ascii.is_some()
            || (matches!(text, Cow::Owned(_)) && charset::is_ascii(text.as_bytes()));
        // A file without LF is one chunk.
        let ends_in_returns = is_first && is_last && lines::ends_in_returns(&text);
        let text = if ends_in_returns { text.replace('\r', "\n").into() } else { text };
        Ok(Some(Chunk { text, is_ascii, is_last }))
    }

    /// Returns the length of the whole lines in the buffer, and whether nothing follows them.
    fn read_to_line_end(&mut self) -> Result<(usize, bool), Cause> {
        let mut searched = 0;
        loop {
            if self.buffer.len() - searched < READ_BYTES {
                return Ok((self.buffer.len(), true));
            }
            if let Some(end) = self.charset().last_line_end(&self.buffer[searched..]) {
                return Ok((searched + end, false));
            }
            searched = self.buffer.len();
            limits::LINE.check(searched)?;
            let more = self.read_from(self.range.start + searched as u64)?;
            self.buffer.extend(more);
        }
    }

    fn read_from(&self, offset: u64) -> Result<Vec<u8>, Cause> {
        Ok(self.file.read(offset, (self.range.end - offset).min(READ_BYTES as u64) as usize)?)
    }
}

/// `None` if the encoding is known.
pub fn encoding_guess(encoding: Detected) -> Option<EncodingGuess> {
    let weak = encoding.basis == Basis::WeakGuess;
    encoding.is_guess().then(|| EncodingGuess { name: encoding.charset.name().to_owned(), weak })
}
