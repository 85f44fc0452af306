//! Bit filters of folded 4-grams, which tell for certain that a block of text lacks a literal.
//!
//! Filters of one size are stored 32 abreast, with one word for each bit position, so a query tests 32
//! blocks with one load.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::literals::{Folding, Requirement};

const HASH_BITS: u32 = 17;
const SMALLEST: usize = 128;
/// A new filter has this many bits for each distinct gram, rounded up to one of few sizes.
const BITS_PER_GRAM: f32 = 4.25;
/// Past this, filters are halved: a large tree gives up some speed to save memory.
const COMFORTABLE_BYTES: usize = 74 << 20;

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
    groups: Vec<Group>,
    /// How many groups, from the first, have been halved.
    halved: usize,
    /// For each size, the filters that are not in use.
    free: HashMap<usize, Vec<Filter>>,
    bytes: usize,
}

struct Group {
    rows: Vec<u32>,
    /// How many rows it was made with.
    size: usize,
}

/// The blocks that may satisfy a requirement.
pub struct Candidates {
    groups: Vec<u32>,
    rules_out_any: bool,
}

impl Candidates {
    pub fn rules_out_any(&self) -> bool {
        self.rules_out_any
    }
    pub fn contains(&self, filter: Filter) -> bool {
        let (group, bit) = filter.place();
        self.groups[group] & bit != 0
    }
}

fn hash(gram: u32) -> u32 {
    gram.wrapping_mul(0x9E37_79B1) >> (u32::BITS - HASH_BITS)
}

/// The two rows of a gram. They scale with the number of rows, so merging neighbours halves a filter.
fn rows_of(hash: u32, rows: usize) -> [usize; 2] {
    let other = hash.wrapping_mul(0x2_78DD) % (1 << HASH_BITS);
    [hash, other].map(|hash| ((u64::from(hash) * rows as u64) >> HASH_BITS) as usize)
}

/// One bit for the hash of each gram. Only ASCII is folded here.
fn hashes_in(text: &[u8]) -> [u32; 1 << (HASH_BITS - 5)] {
    static FOLDED: LazyLock<[u8; 256]> = LazyLock::new(|| {
        std::array::from_fn(|byte| {
            if byte < 128 {
                Folding::CaseAndSpace.character(byte as u8 as char) as u8
            } else {
                byte as u8
            }
        })
    });
    let (folded, mut seen, mut gram) = (&*FOLDED, [0; _], 0u32);
    let mut add = |byte: &u8| {
        let longer = gram << 8 | u32::from(folded[usize::from(*byte)]);
        gram = std::hint::select_unpredictable(
            longer as u16 == u16::from_be_bytes(*b"  "),
            gram,
            longer,
        );
        seen[hash(gram) as usize / 32] |= 1 << (hash(gram) % 32);
    };
    let (eights, rest) = text.as_chunks::<8>();
    let mut was_blank = false;
    for eight in eights {
        // Aligned columns make long runs of spaces, which add no gram.
        let is_blank = eight == b"        ";
        if !(std::mem::replace(&mut was_blank, is_blank) && is_blank) {
            eight.iter().for_each(&mut add);
        }
    }
    rest.iter().for_each(add);
    seen
}

/// The positions of the `count` bits that are set.
fn positions(bits: &[u32], count: usize) -> Vec<u32> {
    // Writing a few more than a word may hold, and then overwriting them, spares a branch that nothing can predict.
    const AT_ONCE: usize = 4;
    let (mut positions, mut filled) = (vec![0; count + AT_ONCE], 0);
    for (first, [low, high]) in (0..).step_by(64).zip(bits.as_chunks().0) {
        let (mut word, mut at) = (u64::from(*low) | u64::from(*high) << 32, filled);
        filled += word.count_ones() as usize;
        loop {
            for position in &mut positions[at..at + AT_ONCE] {
                *position = first + word.trailing_zeros();
                word &= word.wrapping_sub(1);
            }
            if word == 0 {
                break;
            }
            at += AT_ONCE;
        }
    }
    positions.truncate(count);
    positions
}

impl Filters {
    /// The memory that the filters take.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn add(&mut self, text: &str, is_ascii: bool) -> Filter {
        let fold = |c| Folding::CaseAndSpace.character(c);
        let needs_folding = !is_ascii && text.chars().any(|c| !c.is_ascii() && fold(c) != c);
        let seen = if needs_folding {
            hashes_in(text.chars().map(fold).collect::<String>().as_bytes())
        } else {
            hashes_in(text.as_bytes())
        };
        let distinct: u32 = seen.iter().map(|word| word.count_ones()).sum();
        let wanted = ((distinct as f32 * BITS_PER_GRAM) as usize).clamp(SMALLEST, 1 << HASH_BITS);
        let filter = self.allocate(wanted.next_multiple_of(wanted.next_power_of_two() / 8));
        let (group, bit) = filter.place();
        let rows = self.groups[group].rows.as_mut_slice();
        for hash in positions(&seen, distinct as usize) {
            rows_of(hash, rows.len()).into_iter().for_each(|row| rows[row] |= bit);
        }
        filter
    }

    fn allocate(&mut self, size: usize) -> Filter {
        let free = self.free.entry(size).or_default();
        if let Some(filter) = free.pop() {
            return filter;
        }
        let first = self.groups.len() as u32 * u32::BITS;
        self.groups.push(Group { rows: vec![0; size], size });
        self.bytes += size * size_of::<u32>();
        free.extend((first + 1..first + u32::BITS).rev().map(Filter));
        while self.bytes > COMFORTABLE_BYTES && self.halved < self.groups.len() {
            self.halve_next();
        }
        Filter(first)
    }

    fn halve_next(&mut self) {
        let rows = &mut self.groups[self.halved].rows;
        *rows = rows.as_chunks().0.iter().map(|[even, odd]| even | odd).collect();
        self.bytes -= size_of_val(rows.as_slice());
        self.halved += 1;
    }

    pub fn remove(&mut self, filter: Filter) {
        let (group, bit) = filter.place();
        let Group { rows, size } = &mut self.groups[group];
        rows.iter_mut().for_each(|row| *row &= !bit);
        self.free.entry(*size).or_default().push(filter);
    }

    pub fn candidates(&self, requirement: &Requirement) -> Candidates {
        let groups: Vec<_> = self
            .groups
            .iter()
            .map(|group| satisfying(&group.rows, requirement, u32::MAX))
            .collect();
        Candidates { rules_out_any: groups.iter().any(|group| *group != u32::MAX), groups }
    }
}

/// Those of the blocks in `among` that may satisfy the requirement.
fn satisfying(rows: &[u32], requirement: &Requirement, among: u32) -> u32 {
    match requirement {
        _ if among == 0 => 0,
        Requirement::Contains(literal) => {
            let with = |left: u32, gram: &[u8; 4]| {
                let [first, second] = rows_of(hash(u32::from_be_bytes(*gram)), rows.len());
                Some(left & rows[first] & rows[second]).filter(|left| *left != 0)
            };
            literal.as_bytes().array_windows().try_fold(among, with).unwrap_or(0)
        }
        Requirement::All(parts) => {
            parts.iter().fold(among, |left, part| satisfying(rows, part, left))
        }
        Requirement::Any(choices) => {
            choices.iter().fold(0, |found, choice| found | satisfying(rows, choice, among & !found))
        }
    }
}

#[test]
fn a_filter_keeps_its_block_and_rules_out_others_also_when_halved_or_reused() {
    let mut filters = Filters::default();
    let wanted = Requirement::Contains("kitchen sink".to_owned());
    let with = filters.add("the \u{212A}itchen\u{A0}\t SINK", false);
    let without = filters.add("the garden hose", true);
    let candidates = filters.candidates(&wanted);
    assert!(candidates.contains(with) && !candidates.contains(without));
    filters.halve_next();
    assert!(filters.candidates(&wanted).contains(with));
    filters.remove(with);
    let reused = filters.add("a bath tub", true);
    assert!(!filters.candidates(&wanted).contains(reused));
}
