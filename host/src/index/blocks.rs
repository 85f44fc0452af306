//! Reads a file as runs of whole lines, if it is plain UTF-8. Any other depends on settings that only a worker has.

use std::fs::File;
use std::io;
use std::ops::ControlFlow;
use std::os::unix::fs::FileExt;

use rootbound_text::charset::{self, Bom};
use rootbound_text::{binary, lines};
use serde::{Deserialize, Serialize};

/// As much as a worker reads to tell text from binary data.
const READ_BYTES: usize = 64 << 10;
/// A file with a longer line is left to a worker, whose memory is limited.
const LONGEST_LINE: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Content {
    Plain,
    Binary,
    Other,
}

pub struct TextBlock<'a> {
    pub text: &'a str,
    pub is_ascii: bool,
    /// Its offset in the file.
    pub start: u64,
    pub first_line: u64,
}

/// Keeps its buffer from one file to the next.
#[derive(Default)]
pub struct BlockReader(Vec<u8>);

impl<'a> TextBlock<'a> {
    /// `None` unless the bytes are UTF-8.
    fn new(bytes: &'a [u8], start: u64, first_line: u64) -> Option<Self> {
        let ascii = charset::as_ascii(bytes);
        let text = ascii.or_else(|| charset::as_utf8(bytes))?;
        Some(Self { text, is_ascii: ascii.is_some(), start, first_line })
    }
}

impl BlockReader {
    /// Calls `each` with every block. They count only if the answer is `Plain`, which it is not if `each` breaks off.
    ///
    /// `size` is what the file is thought to have. If that is right, it spares a read that finds the end.
    pub fn read_all(
        &mut self,
        file: &File,
        size: u64,
        mut each: impl FnMut(TextBlock) -> ControlFlow<()>,
    ) -> io::Result<Content> {
        let mut filled = self.fill(file, size, 0, 0, READ_BYTES)?;
        let head = &self.0[..filled];
        if binary::is_binary(head) {
            return Ok(Content::Binary);
        }
        let Bom { len: mut skipped, charset: None } = Bom::of(head) else {
            return Ok(Content::Other);
        };
        // The buffer holds the file from `offset` on, and ends with it if `is_last`.
        let (mut offset, mut line, mut is_last) = (0, 1, filled < READ_BYTES);
        let (mut searched, mut was_ascii) = (0, true);
        loop {
            let newline = || memchr::memrchr(b'\n', &self.0[searched..filled]);
            let end = if is_last { Some(filled) } else { newline().map(|at| searched + at + 1) };
            if let Some(end) = end {
                let start = offset + skipped as u64;
                let Some(block) = TextBlock::new(&self.0[skipped..end], start, line) else {
                    return Ok(Content::Other);
                };
                let is_whole_file = offset == 0 && is_last;
                if (is_whole_file && lines::ends_in_returns(block.text))
                    || (was_ascii && !block.is_ascii && declares_other_encoding(file)?)
                {
                    return Ok(Content::Other);
                }
                was_ascii &= block.is_ascii;
                line += if is_last { 0 } else { lines::count_newlines(block.text) };
                if each(block).is_break() {
                    return Ok(Content::Other);
                }
                if is_last {
                    return Ok(Content::Plain);
                }
                self.0.copy_within(end..filled, 0);
                (offset, filled, skipped) = (offset + end as u64, filled - end, 0);
            } else if filled > LONGEST_LINE {
                return Ok(Content::Other);
            }
            searched = filled;
            let more = self.fill(file, size, offset + filled as u64, filled, READ_BYTES)?;
            (filled, is_last) = (filled + more, more < READ_BYTES);
        }
    }

    /// One block that was found before. `None` if it is no longer text.
    pub fn read_one(
        &mut self,
        file: &File,
        start: u64,
        len: usize,
        first_line: u64,
    ) -> Option<TextBlock<'_>> {
        let filled =
            self.fill(file, u64::MAX, start, 0, len).ok().filter(|filled| *filled == len)?;
        TextBlock::new(&self.0[..filled], start, first_line)
    }

    /// Reads `len` bytes into the buffer at `at`, or fewer if the file ends. Returns how many.
    fn fill(
        &mut self,
        file: &File,
        size: u64,
        offset: u64,
        at: usize,
        len: usize,
    ) -> io::Result<usize> {
        self.0.resize(self.0.len().max(at + len), 0);
        let mut filled = 0;
        while filled < len {
            match file.read_at(&mut self.0[at + filled..at + len], offset + filled as u64)? {
                0 => break,
                more => filled += more,
            }
            if offset + filled as u64 == size {
                break;
            }
        }
        Ok(filled)
    }
}

fn declares_other_encoding(file: &File) -> io::Result<bool> {
    let mut reader = BlockReader::default();
    let filled = reader.fill(file, u64::MAX, 0, 0, charset::DECLARATION_BYTES)?;
    Ok(charset::may_overrule_utf8(&reader.0[..filled]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> (Content, Vec<(String, u64, u64)>) {
        let file = tempfile::tempfile().unwrap();
        file.write_all_at(bytes, 0).unwrap();
        let mut blocks = Vec::new();
        let content = BlockReader::default().read_all(&file, bytes.len() as u64, |block| {
            blocks.push((block.text.to_owned(), block.start, block.first_line));
            ControlFlow::Continue(())
        });
        (content.unwrap(), blocks)
    }

    #[test]
    fn the_blocks_are_whole_lines_that_add_up_to_the_text() {
        for (mark, line_len) in [("", 0), ("\u{FEFF}", 999), ("", READ_BYTES - 3), ("", 150_000)] {
            let line = format!("{}é\n", "x".repeat(line_len));
            let text = line.repeat(400_000 / line.len());
            let (content, blocks) = read(format!("{mark}{text}").as_bytes());
            assert_eq!(content, Content::Plain);
            let mut joined = String::new();
            for (block, start, first_line) in blocks {
                assert!(joined.is_empty() || joined.ends_with('\n'));
                assert_eq!(start as usize, mark.len() + joined.len());
                assert_eq!(first_line, lines::count_newlines(&joined) + 1);
                joined += &block;
            }
            assert_eq!(joined, text);
        }
    }

    #[test]
    fn what_a_worker_may_read_otherwise_is_not_plain() {
        let late_latin = [&"a\n".repeat(100_000).into_bytes()[..], b"caf\xE9\n"].concat();
        for bytes in
            [&late_latin[..], b"\xFF\xFEa\0", b"a\rb\r", "# coding: gbk\n\u{F2}\n".as_bytes()]
        {
            assert_eq!(read(bytes).0, Content::Other);
        }
        assert_eq!(read(b"a\0b\0c\0dd\0").0, Content::Binary);
    }
}
