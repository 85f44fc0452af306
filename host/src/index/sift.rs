//! Tells a worker which lines of some files may match: by the index where it holds a file as it is, and by reading.

use std::ops::ControlFlow;
use std::time::Instant;

use rootbound_front::Watch;
use rootbound_text::lines;
use rootbound_text::search::Sieve;
use rootbound_wit::host::{Block, Excerpt, Sifted};

use super::blocks::{BlockReader, Content, TextBlock};
use super::lookup::Lookup;
use super::segment::{self, Position, cost_of};
use crate::file_status::Status;
use crate::siblings::Siblings;

/// Nothing can interrupt the host, so it runs no automaton on a longer block.
const LONGEST_MATCHED: usize = 128 << 10;
/// After this many lines of a block, the worker gets the rest of it.
const LINES_PER_BLOCK: usize = 8;
/// A file with more parts that may match is left to the worker, which may need only the first.
const MOST_PARTS: usize = 512;

/// Sifts the files of one request.
pub struct Sift<'a> {
    pub lookup: &'a Lookup,
    pub siblings: Siblings<'a>,
    pub reader: &'a mut BlockReader,
    pub parts: Parts<'a>,
    /// Of the files that the index does not hold.
    pub missing_cost: u64,
}

/// Gathers the parts of one file that may match.
pub struct Parts<'a> {
    /// `None` if the pattern is too large for the host.
    pub sieve: Option<&'a Sieve>,
    pub deadline: Instant,
    pub watch: &'a Watch,
    pub found: Vec<Block>,
}

impl Sift<'_> {
    /// The worker reads a file that fails here, and so reports why.
    pub fn file(&mut self, path: &str) -> Sifted {
        self.parts.found.clear();
        self.try_file(path).unwrap_or(Sifted::Whole)
    }

    fn try_file(&mut self, path: &str) -> Option<Sifted> {
        let mut known = None;
        if !self.lookup.segments.is_empty() {
            let status = self.siblings.status(path).ok()?;
            if let Some(position) = segment::find(&self.lookup.segments, status.key()) {
                return self.indexed(path, position, &status);
            }
            known = Some(status);
        }
        let file = self.siblings.open(path).ok()?;
        // It is taken first, so that the worker can tell if the file changed while it was read.
        let status = known.or_else(|| Status::of(&file).ok()).filter(Status::is_file)?;
        self.missing_cost += cost_of(status.size);
        self.parts.sieve?;
        let content = self.reader.read_all(&file, status.size, |block| self.parts.add(block));
        match content.ok()? {
            Content::Plain if self.parts.found.is_empty() => Some(Sifted::Nothing),
            Content::Plain => Some(self.excerpt(&status, None)),
            Content::Binary => Some(Sifted::Binary),
            Content::Other => None,
        }
    }

    fn indexed(&mut self, path: &str, position: Position, status: &Status) -> Option<Sifted> {
        let (entry, _) = position.get(&self.lookup.segments);
        let mut blocks = self.lookup.blocks(position).peekable();
        match entry.content {
            Content::Plain if blocks.peek().is_some() => {}
            Content::Plain => return Some(Sifted::Nothing),
            Content::Binary => return Some(Sifted::Binary),
            Content::Other => return None,
        }
        let file = self.siblings.open(path).ok()?;
        for block in blocks {
            let (start, first_line) = (block.start.into(), block.first_line.into());
            let block = self.reader.read_one(&file, start, block.len as usize, first_line)?;
            self.parts.add(block).continue_value()?;
        }
        // An edit that runs beside this search may have replaced the file.
        match (Status::of(&file).ok()? == *status, self.parts.found.is_empty()) {
            (true, true) => Some(Sifted::Nothing),
            (true, false) => Some(self.excerpt(status, Some(entry.fingerprint))),
            (false, _) => None,
        }
    }

    fn excerpt(&mut self, status: &Status, fingerprint: Option<u64>) -> Sifted {
        let blocks = std::mem::take(&mut self.parts.found);
        Sifted::Only(Excerpt { blocks, size: status.size, modified: status.modified, fingerprint })
    }
}

impl Parts<'_> {
    /// Breaks off if the worker is to read the whole file.
    fn add(
        &mut self,
        TextBlock { text, is_ascii, start, first_line }: TextBlock,
    ) -> ControlFlow<()> {
        let mut keep = |from: usize, to: usize, first_line| {
            self.found.push(Block {
                start: start + from as u64,
                end: start + to as u64,
                first_line,
            })
        };
        match self.sieve {
            Some(sieve) if text.len() <= LONGEST_MATCHED => {
                let (mut number, mut numbered_to) = (first_line, 0);
                for (count, line) in (1..=LINES_PER_BLOCK).zip(sieve.lines(text, is_ascii)) {
                    number += lines::count_newlines(&text[numbered_to..line.start]);
                    numbered_to = line.start;
                    keep(
                        line.start,
                        if count < LINES_PER_BLOCK { line.end } else { text.len() },
                        number,
                    );
                }
            }
            Some(sieve) if !sieve.may_match(text, is_ascii) => {}
            _ => keep(0, text.len(), first_line),
        }
        let is_late = || Instant::now() > self.deadline || (self.watch.is_cancelled)();
        if self.found.len() > MOST_PARTS || (first_line > 1 && is_late()) {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    }
}
