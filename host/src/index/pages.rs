//! Bytes in small pages with a checksum each, so that a reader checks just what it reads.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use xxhash_rust::xxh3::xxh3_64_with_seed;

const PAGE_BYTES: usize = 512;
const DATA_BYTES: usize = PAGE_BYTES - size_of::<u64>();

pub struct PageWriter<W> {
    out: W,
    seed: u64,
    pages: usize,
    data: Vec<u8>,
}

pub enum Pages {
    /// It is read, not mapped: a map of a file that someone cuts short would end the process.
    Saved(File, u64),
    /// These need no checksums.
    InMemory(Vec<u8>),
}

/// A page is valid only at its own place, and only under its file's seed.
fn checksum(data: &[u8], seed: u64, page: usize) -> [u8; 8] {
    xxh3_64_with_seed(data, seed.wrapping_add(page as u64)).to_le_bytes()
}

impl<W: Write> PageWriter<W> {
    pub fn new(out: W, seed: u64) -> Self {
        Self { out, seed, pages: 0, data: Vec::new() }
    }

    pub fn write(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            let (fitting, rest) = bytes.split_at(bytes.len().min(DATA_BYTES - self.data.len()));
            self.data.extend(fitting);
            if self.data.len() == DATA_BYTES {
                self.out.write_all(&self.data)?;
                self.out.write_all(&checksum(&self.data, self.seed, self.pages))?;
                self.data.clear();
                self.pages += 1;
            }
            bytes = rest;
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.write(&[0; DATA_BYTES][self.data.len()..])?;
        self.out.flush()
    }
}

impl Pages {
    /// `None` if that part is missing or damaged.
    pub fn read(&self, range: Range<usize>) -> Option<Vec<u8>> {
        let (file, seed) = match self {
            Self::InMemory(bytes) => return Some(bytes.get(range)?.to_vec()),
            Self::Saved(file, seed) => (file, *seed),
        };
        let pages = range.start / DATA_BYTES..range.end.div_ceil(DATA_BYTES);
        let mut bytes = vec![0; pages.len() * PAGE_BYTES];
        file.read_exact_at(&mut bytes, (pages.start * PAGE_BYTES) as u64).ok()?;
        for (position, page) in pages.clone().enumerate() {
            let start = position * PAGE_BYTES;
            let (data, sum) = bytes[start..][..PAGE_BYTES].split_at(DATA_BYTES);
            if sum != checksum(data, seed, page) {
                return None;
            }
            bytes.copy_within(start..start + DATA_BYTES, position * DATA_BYTES);
        }
        bytes.drain(..range.start - pages.start * DATA_BYTES);
        bytes.truncate(range.len());
        Some(bytes)
    }
}

#[test]
fn a_read_gives_what_was_written_or_nothing() {
    let written: Vec<u8> = (0..1500).map(|n| (n % 251) as u8).collect();
    let file = tempfile::tempfile().unwrap();
    let mut writer = PageWriter::new(&file, 7);
    written.chunks(333).for_each(|piece| writer.write(piece).unwrap());
    writer.finish().unwrap();
    let pages = |seed| Pages::Saved(file.try_clone().unwrap(), seed);
    for range in [0..0, 0..1500, 503..505, 504..1008, 1499..1500] {
        assert_eq!(pages(7).read(range.clone()).unwrap(), written[range]);
    }
    assert_eq!((pages(8).read(0..1), pages(7).read(0..9000)), (None, None));
    file.write_at(&[0xFF], 600).unwrap();
    assert_eq!((pages(7).read(500..510), pages(7).read(1..3)), (None, Some(vec![1, 2])));
}
