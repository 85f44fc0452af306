//! A part of the index: the filters of some files. It never changes once it is made.
//!
//! It holds the length of its table, the table, and the filters. A file is known by its key alone, so a segment holds
//! no name, and says nothing of a file that has changed.

use std::ops::{ControlFlow, Range};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, io};

use parking_lot::Mutex;
use rootbound_text::search::{Candidates, Filter, Filters, Grams, Requirement, Shape};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::blocks::{BlockReader, Content};
use super::pages::Pages;
use crate::file_status::Status;

const LENGTH_BYTES: usize = size_of::<u64>();

pub struct Segment {
    table: Table,
    /// The position of each entry, by its key.
    positions: FxHashMap<u64, u32>,
    pages: Pages,
    filters_start: usize,
    /// Where it is saved, if it is.
    pub path: Option<PathBuf>,
    is_damaged: AtomicBool,
}

#[derive(Default, Serialize, Deserialize)]
struct Table {
    /// About in the order of the walk, in which searches ask for them.
    entries: Vec<Entry>,
    blocks: Vec<IndexedBlock>,
    shapes: Vec<Shape>,
    bytes: usize,
    /// Of all its files. See [`cost_of`].
    cost: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    #[serde(with = "postcard::fixint::le")]
    key: u64,
    pub content: Content,
    #[serde(with = "postcard::fixint::le")]
    pub fingerprint: u64,
    blocks: Range<u32>,
}

#[derive(Serialize, Deserialize)]
pub struct IndexedBlock {
    pub filter: Filter,
    pub start: u32,
    pub len: u32,
    pub first_line: u32,
}

/// The segments that a search uses.
pub type Segments = Arc<[Arc<Segment>]>;

/// Where an entry is among some [`Segments`].
#[derive(Clone, Copy)]
pub struct Position {
    pub segment: u16,
    entry: u32,
}

/// A segment that is being made.
#[derive(Default)]
pub struct NewSegment {
    entries: Vec<Entry>,
    blocks: Vec<IndexedBlock>,
    filters: Filters,
    pub cost: u64,
}

/// Adds files to a segment, beside others on other threads.
#[derive(Default)]
pub struct Indexer {
    reader: BlockReader,
    grams: Grams,
}

/// The work of reading a file, in bytes. Opening it costs about as much as reading 8 KiB.
pub fn cost_of(size: u64) -> u64 {
    size + (8 << 10)
}

/// The first segment that has the key decides.
pub fn find(segments: &Segments, key: u64) -> Option<Position> {
    (0..)
        .zip(segments.iter())
        .find_map(|(segment, found)| Some(Position { segment, entry: *found.positions.get(&key)? }))
}

impl Position {
    pub fn get(self, segments: &Segments) -> (&Entry, &[IndexedBlock]) {
        let Table { entries, blocks, .. } = &segments[usize::from(self.segment)].table;
        let entry = &entries[self.entry as usize];
        (entry, &blocks[entry.blocks.start as usize..entry.blocks.end as usize])
    }
}

impl Segment {
    /// `None` if the table is damaged, or of another version.
    pub fn open(pages: Pages, path: Option<PathBuf>) -> Option<Self> {
        let len = u64::from_le_bytes(pages.read(0..LENGTH_BYTES)?.try_into().ok()?);
        let filters_start = LENGTH_BYTES + usize::try_from(len).ok()?;
        let table: Table = postcard::from_bytes(&pages.read(LENGTH_BYTES..filters_start)?).ok()?;
        let positions = table.entries.iter().map(|entry| entry.key).zip(0..).collect();
        Some(Self {
            table,
            positions,
            pages,
            filters_start,
            path,
            is_damaged: AtomicBool::new(false),
        })
    }

    pub fn bytes(&self) -> usize {
        self.table.bytes
    }

    pub fn cost(&self) -> u64 {
        self.table.cost
    }

    /// Whether a search has met a damaged row, which then ruled nothing out.
    pub fn is_damaged(&self) -> bool {
        self.is_damaged.load(Ordering::Relaxed)
    }

    pub fn candidates(&self, requirement: &Requirement) -> Candidates {
        Candidates::new(&self.table.shapes, requirement, |row| {
            let row = self.pages.read(self.filters_start + row.start..self.filters_start + row.end);
            if row.is_none() && !self.is_damaged.swap(true, Ordering::Relaxed) {
                self.remove();
            }
            row
        })
    }

    /// Processes that have it open can go on using it.
    pub fn remove(&self) {
        _ = self.path.as_ref().map(fs::remove_file);
    }
}

impl NewSegment {
    /// About how large it would be.
    pub fn bytes(&self) -> usize {
        self.filters.bytes()
            + size_of_val(self.entries.as_slice())
            + size_of_val(self.blocks.as_slice())
    }

    /// Gives out the bytes that [`Segment::open`] reads.
    pub fn write(self, mut out: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        let (bytes, shapes) = (self.bytes(), self.filters.shapes());
        let table =
            Table { entries: self.entries, blocks: self.blocks, shapes, bytes, cost: self.cost };
        let table = postcard::to_vec(&table).map_err(|_| io::ErrorKind::OutOfMemory)?;
        out(&(table.len() as u64).to_le_bytes())?;
        out(&table)?;
        self.filters.write(out)
    }

    pub fn keep_in_memory(self) -> Option<Segment> {
        let mut bytes = Vec::with_capacity(self.bytes());
        self.write(|piece| io::Write::write_all(&mut bytes, piece)).ok()?;
        Segment::open(Pages::InMemory(bytes), None)
    }
}

impl Indexer {
    /// Leaves out a file that changes while it is read. It must be smaller than 4 GiB.
    pub fn add(
        &mut self,
        new: &Mutex<NewSegment>,
        file: &fs::File,
        status: &Status,
    ) -> io::Result<()> {
        let (mut blocks, mut hasher) = (Vec::new(), Xxh3Default::new());
        let content = self.reader.read_all(file, status.size, |block| {
            if blocks.is_empty() && block.start > 0 {
                hasher.update("\u{FEFF}".as_bytes());
            }
            hasher.update(block.text.as_bytes());
            let hashes = self.grams.of(block.text, block.is_ascii);
            blocks.push(IndexedBlock {
                filter: new.lock().filters.add(hashes),
                start: block.start as u32,
                len: block.text.len() as u32,
                first_line: block.first_line as u32,
            });
            if block.start > status.size {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        if Status::of(file)? == *status {
            let mut new = new.lock();
            let first = new.blocks.len() as u32;
            new.blocks.extend(blocks);
            let blocks = first..new.blocks.len() as u32;
            new.entries.push(Entry {
                key: status.key(),
                content,
                fingerprint: hasher.digest(),
                blocks,
            });
            new.cost += cost_of(status.size);
        }
        Ok(())
    }
}
