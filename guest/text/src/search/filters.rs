//! Bit filters of folded 4-grams, which tell for certain that a block of text lacks a literal.
//!
//! Filters of one size are stored 32 abreast, with one word for each bit position, so a query tests 32
//! blocks with one load.

use super::literals::{FOLDING_TO_ASCII, Requirement, fold};
use super::pattern::lower;

const GRAM: usize = 4;
const HASH_BITS: u32 = 18;
const SMALLEST_BITS: u32 = 8;
/// A filter has between this many bits for each distinct gram, and twice as many.
const BITS_PER_GRAM: f32 = 2.25;

/// Names the filter of one block.
#[derive(Clone, Copy, Debug)]
pub struct Filter(u32);

impl Filter {
    fn place(self) -> (usize, u32) {
        ((self.0 / u32::BITS) as usize, 1 << (self.0 % u32::BITS))
    }
}

#[derive(Default)]
pub struct Filters {
    groups: Vec<Box<[u32]>>,
    /// For each size, the filters that are not in use.
    free: [Vec<Filter>; HASH_BITS as usize + 1],
    bytes: usize,
    lowered: Vec<u8>,
}

/// The blocks that may satisfy a requirement.
pub struct Candidates(Vec<u32>);

impl Candidates {
    pub fn contains(&self, filter: Filter) -> bool {
        let (group, bit) = filter.place();
        self.0[group] & bit != 0
    }
}

fn hash(gram: &[u8; GRAM]) -> usize {
    (u32::from_le_bytes(*gram).wrapping_mul(0x9E37_79B1) >> (u32::BITS - HASH_BITS)) as usize
}

impl Filters {
    /// The memory that the filters take.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn add(&mut self, text: &str, is_ascii: bool) -> Filter {
        if !is_ascii && text.contains(FOLDING_TO_ASCII.map(|(letter, _)| letter)) {
            self.lowered = text.chars().map(fold).collect::<String>().into_bytes();
        } else {
            lower(text.as_bytes(), &mut self.lowered);
        }
        let mut seen = [0u64; 1 << (HASH_BITS - 6)];
        for hash in self.lowered.array_windows().map(hash) {
            seen[hash / 64] |= 1 << (hash % 64);
        }
        let distinct: u32 = seen.iter().map(|word| word.count_ones()).sum();
        let bits = ((distinct as f32 * BITS_PER_GRAM) as u32).next_power_of_two().ilog2();
        let filter = self.allocate(bits.clamp(SMALLEST_BITS, HASH_BITS));
        let (group, bit) = filter.place();
        let rows = &mut self.groups[group];
        // Folding the table onto the filter's size first sets each row once.
        let (folded, rest) = seen.split_at_mut(rows.len() / 64);
        for part in rest.chunks_exact(folded.len()) {
            folded.iter_mut().zip(part).for_each(|(word, more)| *word |= more);
        }
        for (word, rows) in folded.iter().zip(rows.as_chunks_mut::<64>().0) {
            let mut word = *word;
            while word != 0 {
                rows[word.trailing_zeros() as usize % 64] |= bit;
                word &= word - 1;
            }
        }
        filter
    }

    fn allocate(&mut self, bits: u32) -> Filter {
        let free = &mut self.free[bits as usize];
        if let Some(filter) = free.pop() {
            return filter;
        }
        let first = self.groups.len() as u32 * u32::BITS;
        self.groups.push(vec![0; 1 << bits].into());
        self.bytes += size_of::<u32>() << bits;
        free.extend((first + 1..first + u32::BITS).rev().map(Filter));
        Filter(first)
    }

    pub fn remove(&mut self, filter: Filter) {
        let (group, bit) = filter.place();
        let rows = &mut self.groups[group];
        rows.iter_mut().for_each(|row| *row &= !bit);
        self.free[rows.len().ilog2() as usize].push(filter);
    }

    pub fn candidates(&self, requirement: &Requirement) -> Candidates {
        Candidates(self.groups.iter().map(|rows| satisfying(rows, requirement, u32::MAX)).collect())
    }
}

/// Those of the blocks in `among` that may satisfy the requirement.
fn satisfying(rows: &[u32], requirement: &Requirement, among: u32) -> u32 {
    match requirement {
        _ if among == 0 => 0,
        Requirement::Contains(literal) => literal
            .as_bytes()
            .array_windows()
            .fold(among, |left, gram| left & rows[hash(gram) & (rows.len() - 1)]),
        Requirement::All(parts) => {
            parts.iter().fold(among, |left, part| satisfying(rows, part, left))
        }
        Requirement::Any(choices) => {
            choices.iter().fold(0, |found, choice| found | satisfying(rows, choice, among & !found))
        }
    }
}

#[test]
fn a_filter_keeps_its_block_and_rules_out_others_also_when_reused() {
    let mut filters = Filters::default();
    let wanted = Requirement::Contains("kitchen sink".to_owned());
    let with = filters.add("the \u{212A}itchen SINK", false);
    let without = filters.add("the garden hose", true);
    let candidates = filters.candidates(&wanted);
    assert!(candidates.contains(with) && !candidates.contains(without));
    filters.remove(with);
    let reused = filters.add("a bath tub", true);
    assert!(!filters.candidates(&wanted).contains(reused));
}
