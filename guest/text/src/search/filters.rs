//! Bit filters of folded 4-grams, which tell for certain that a block of text lacks a literal.
//!
//! The filters of one size form a table, with a column for each block and a row for each bit position. A query reads
//! two rows for each gram, whatever the number of blocks.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::grams::{HASH_BITS, HASHES, hash};
use super::literals::Requirement;

const FEWEST_ROWS: usize = 512;
/// A filter has this many bits for each distinct gram, rounded up to one of few sizes. One gram that a block lacks
/// then seems to be there one time in fourteen.
const BITS_PER_GRAM: usize = 6;

/// Names the filter of one block.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Filter {
    table: u8,
    column: u32,
}

/// The size of one table.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Shape {
    rows: usize,
    row_bytes: usize,
}

/// Filters that are being made.
#[derive(Default)]
pub struct Filters {
    tables: Vec<Table>,
    bytes: usize,
}

struct Table {
    rows: usize,
    columns: u32,
    /// Each holds eight columns, as one byte for each row.
    strips: Vec<Vec<u8>>,
}

/// For each table, a bit for each block that may satisfy a requirement.
pub struct Candidates(Vec<Vec<u8>>);

/// The two rows of a gram.
fn rows_of(hash: u32, rows: usize) -> [usize; 2] {
    let other = hash.wrapping_mul(0x2_78DD) % (1 << HASH_BITS);
    [hash, other].map(|hash| ((u64::from(hash) * rows as u64) >> HASH_BITS) as usize)
}

impl Filters {
    /// The size of all tables.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// `hashes` are those of a block's [`Grams`](super::Grams).
    pub fn add(&mut self, hashes: &[u32]) -> Filter {
        let wanted = (hashes.len() * BITS_PER_GRAM).clamp(FEWEST_ROWS, HASHES);
        let rows = wanted.next_multiple_of(wanted.next_power_of_two() / 8);
        let position =
            self.tables.iter().position(|table| table.rows == rows).unwrap_or_else(|| {
                self.tables.push(Table { rows, columns: 0, strips: Vec::new() });
                self.tables.len() - 1
            });
        let table = &mut self.tables[position];
        let column = table.columns;
        table.columns += 1;
        if column.is_multiple_of(8) {
            table.strips.push(vec![0; rows]);
            self.bytes += rows;
        }
        let (strip, bit) = (table.strips[column as usize / 8].as_mut_slice(), 1 << (column % 8));
        for hash in hashes {
            rows_of(*hash, rows).into_iter().for_each(|row| strip[row] |= bit);
        }
        Filter { table: position as u8, column }
    }

    pub fn shapes(&self) -> Vec<Shape> {
        let shape = |table: &Table| Shape { rows: table.rows, row_bytes: table.strips.len() };
        self.tables.iter().map(shape).collect()
    }

    /// Gives out the tables one after the other, row by row.
    pub fn write<E>(&self, mut out: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        // Taking many rows from each strip at once keeps the strips from pushing each other out of the cache.
        const ROWS_AT_ONCE: usize = 64;
        for Table { rows, strips, .. } in &self.tables {
            let mut band = vec![0; ROWS_AT_ONCE * strips.len()];
            for first in (0..*rows).step_by(ROWS_AT_ONCE) {
                for (across, strip) in strips.iter().enumerate() {
                    for (down, byte) in strip[first..][..ROWS_AT_ONCE].iter().enumerate() {
                        band[down * strips.len() + across] = *byte;
                    }
                }
                out(&band)?;
            }
        }
        Ok(())
    }
}

impl Candidates {
    /// `read` gives a part of what [`Filters::write`] gave out. A part that it cannot give rules nothing out.
    pub fn new(
        shapes: &[Shape],
        requirement: &Requirement,
        read: impl Fn(Range<usize>) -> Option<Vec<u8>>,
    ) -> Self {
        let (mut tables, mut start) = (Vec::new(), 0);
        for &Shape { rows, row_bytes } in shapes {
            let read_row = |row| read(start + row * row_bytes..start + (row + 1) * row_bytes);
            tables.push(satisfying(requirement, vec![u8::MAX; row_bytes], rows, &read_row));
            start += rows * row_bytes;
        }
        Self(tables)
    }

    pub fn rules_out_any(&self) -> bool {
        self.0.iter().flatten().any(|eight| *eight != u8::MAX)
    }

    #[inline]
    pub fn contains(&self, Filter { table, column }: Filter) -> bool {
        self.0[usize::from(table)][column as usize / 8] & 1 << (column % 8) != 0
    }
}

/// Those of the blocks in `among` that may satisfy the requirement.
fn satisfying(
    requirement: &Requirement,
    mut among: Vec<u8>,
    rows: usize,
    read_row: &dyn Fn(usize) -> Option<Vec<u8>>,
) -> Vec<u8> {
    match requirement {
        Requirement::Contains(literal) => {
            let grams = literal.as_bytes().array_windows();
            for row in grams.flat_map(|gram| rows_of(hash(*gram), rows)) {
                if among.iter().all(|eight| *eight == 0) {
                    break;
                }
                for (eight, kept) in among.iter_mut().zip(read_row(row).unwrap_or_default()) {
                    *eight &= kept;
                }
            }
            among
        }
        Requirement::All(parts) => {
            parts.iter().fold(among, |left, part| satisfying(part, left, rows, read_row))
        }
        Requirement::Any(choices) => {
            let mut found = vec![0; among.len()];
            for choice in choices {
                let more = satisfying(choice, among.clone(), rows, read_row);
                found.iter_mut().zip(more).for_each(|(eight, more)| *eight |= more);
            }
            found
        }
    }
}

#[test]
fn a_filter_keeps_its_block_and_rules_out_others_unless_its_rows_are_lost() {
    let mut filters = Filters::default();
    let mut add = |text: &str| filters.add(super::Grams::default().of(text, text.is_ascii()));
    let without: Vec<_> = (0..20).map(|n| add(&format!("the hose {n}"))).collect();
    let with = add("\u{212A}itchen\u{A0}\t→SINK");
    let mut bytes = Vec::new();
    _ = filters.write(|band| std::io::Write::write_all(&mut bytes, band));
    assert_eq!(bytes.len(), filters.bytes());
    let wanted = Requirement::Contains(" kitchen sink ".to_owned());
    let candidates = Candidates::new(&filters.shapes(), &wanted, |part| Some(bytes[part].to_vec()));
    assert!(candidates.contains(with));
    assert!(!without.iter().any(|filter| candidates.contains(*filter)));
    assert!(Candidates::new(&filters.shapes(), &wanted, |_| None).contains(without[0]));
}
