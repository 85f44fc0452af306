//! The 4-grams of a folded text. Building an index spends most of its time here.

use wide::u8x16;

use super::folding::Folding;

pub(super) const HASH_BITS: u32 = 17;
pub(super) const HASHES: usize = 1 << HASH_BITS;
/// How many bytes are folded at once.
const STRIDE: usize = 64;
/// How many grams are looked up at once.
const AT_ONCE: usize = 4;

/// Keeps its buffers from one text to the next.
pub struct Grams {
    folded: Vec<u8>,
    hashes: Vec<u32>,
    /// Whether each hash is among those.
    is_listed: Box<[bool; HASHES]>,
}

pub(super) fn hash(gram: [u8; 4]) -> u32 {
    u32::from_le_bytes(gram).wrapping_mul(0x9E37_79B1) >> (u32::BITS - HASH_BITS)
}

impl Default for Grams {
    fn default() -> Self {
        let hashes = vec![0; AT_ONCE * HASHES + 1];
        Self { folded: Vec::new(), hashes, is_listed: Box::new([false; _]) }
    }
}

impl Grams {
    /// The hashes in a run of whole lines, with a space before and after it. Few are there twice.
    pub fn of(&mut self, text: &str, is_ascii: bool) -> &[u32] {
        if is_ascii {
            self.fold(text.as_bytes());
        } else {
            let fold = |c: char| if c.is_ascii() { c } else { Folding::Words.character(c) };
            self.fold(text.chars().map(fold).collect::<String>().as_bytes());
        }
        // This fills the last window. No literal holds two spaces, so the grams that it adds mean nothing.
        self.folded.extend([b' '; AT_ONCE - 1]);
        let (hashes, is_listed, mut count) = (self.hashes.as_mut_slice(), &mut *self.is_listed, 0);
        for window in self.folded.array_windows::<{ AT_ONCE + 3 }>().step_by(AT_ONCE) {
            let gram = |at: usize| window[at..].first_chunk().copied().unwrap_or_default();
            let found: [u32; AT_ONCE] = std::array::from_fn(|at| hash(gram(at)));
            let were_listed = found.map(|hash| is_listed[hash as usize]);
            // Each is stored first and counted afterwards, since no branch here could be predicted.
            for (hash, was_listed) in found.into_iter().zip(were_listed) {
                (hashes[count], is_listed[hash as usize]) = (hash, true);
                count += usize::from(!was_listed);
            }
        }
        hashes[..count].iter().for_each(|hash| is_listed[*hash as usize] = false);
        &hashes[..count]
    }

    /// Does to ASCII what [`Folding::Words`] does, and keeps other bytes.
    fn fold(&mut self, text: &[u8]) {
        let (strides, rest) = text.as_chunks::<STRIDE>();
        let mut last = [b' '; STRIDE];
        last[..rest.len()].copy_from_slice(rest);
        self.folded.clear();
        self.folded.push(b' ');
        let (mut mapped, mut follows_word) = ([0; 2 * STRIDE], 0);
        for stride in strides.iter().chain([&last]) {
            let mut in_words = 0;
            for (lane, bytes) in stride.as_chunks().0.iter().enumerate() {
                let (bytes, is_in_word) = fold_ascii(u8x16::from_array(*bytes));
                mapped[16 * lane..][..16].copy_from_slice(&bytes.to_array());
                in_words |= u64::from(is_in_word.to_bitmask()) << (16 * lane);
            }
            // Of the bytes between two words, only the first is kept.
            let mut kept = in_words | in_words << 1 | follows_word;
            follows_word = in_words >> (STRIDE - 1);
            while kept != 0 {
                let start = kept.trailing_zeros();
                let len = (kept >> start).trailing_ones();
                // Copying a fixed length and cutting it back is quicker than copying the right one.
                let end = self.folded.len() + len as usize;
                self.folded.extend_from_slice(&mapped[start as usize..][..STRIDE]);
                self.folded.truncate(end);
                kept &= u64::MAX.unbounded_shl(start + len);
            }
        }
    }
}

/// Also says which of the bytes are in words.
fn fold_ascii(bytes: u8x16) -> (u8x16, u8x16) {
    let within = |bytes: u8x16, lowest, highest| {
        bytes.max(u8x16::splat(lowest)).min(u8x16::splat(highest)).simd_eq(bytes)
    };
    let lower = bytes | (within(bytes, b'A', b'Z') & u8x16::splat(0x20));
    let is_in_word = within(lower, b'a', b'z')
        | within(lower, b'0', b'9')
        | within(lower, b'_', b'_')
        | within(lower, 0x80, 0xFF);
    let space = u8x16::splat(b' ');
    (((lower ^ space) & is_in_word) ^ space, is_in_word)
}

#[test]
fn text_is_folded_as_literals_are() {
    let mut grams = Grams::default();
    let ascii: String = ('\0'..='\u{7F}').flat_map(|c| [c, c, 'x']).collect();
    for len in 0..200 {
        for text in ["W".repeat(len), "-".repeat(len) + "a", " ".repeat(len) + &ascii] {
            grams.fold(text.as_bytes());
            let expected = Folding::Words.append(" ".to_owned(), &(text + " "));
            assert_eq!(grams.folded, expected.as_bytes());
        }
    }
}
