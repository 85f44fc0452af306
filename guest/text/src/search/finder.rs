//! Finds a literal whatever the case of its ASCII letters. The regex engine has no fast way to do so on WebAssembly.

use memchr::arch::all::packedpair::Pair;
use wide::u8x16;

/// Each turn of a loop pays for the host's check of the time limit, so a turn covers much.
const STRIDE: usize = 128;
const CASE_BIT: u8 = 0x20;

pub(super) struct Finder {
    literal: Box<[u8]>,
    /// The offsets of the bytes that are compared first: two rare ones, and one more.
    probes: [usize; 3],
}

impl Finder {
    /// `literal` is not empty.
    pub fn new(literal: &str) -> Self {
        let literal: Box<[u8]> = literal.as_bytes().into();
        let (first, second) =
            Pair::new(&literal).map_or((0, 0), |pair| (pair.index1().into(), pair.index2().into()));
        // Neighbouring letters predict each other, so a distant one rules out the most.
        let third = (0..literal.len()).max_by_key(|at| at.abs_diff(first).min(at.abs_diff(second)));
        Self { probes: [first, second, third.unwrap_or(0)], literal }
    }

    pub fn find(&self, text: &[u8]) -> Option<usize> {
        let starts = (text.len() + 1).checked_sub(self.literal.len())?;
        let is_at = |start: &usize| {
            text[*start..][..self.literal.len()].eq_ignore_ascii_case(&self.literal)
        };
        let [a, b, c] = self.probes.map(|offset| text[offset..][..starts].as_chunks::<STRIDE>().0);
        let wanted = self.probes.map(|offset| u8x16::splat(self.literal[offset]));
        for (stride, ((a, b), c)) in a.iter().zip(b).zip(c).enumerate() {
            let hits_in = |lane: usize| {
                let differs = |block: &[u8; STRIDE], wanted| {
                    u8x16::from_array(block.as_chunks().0[lane]) ^ wanted
                };
                let difference =
                    differs(a, wanted[0]) | differs(b, wanted[1]) | differs(c, wanted[2]);
                (difference & u8x16::splat(!CASE_BIT)).simd_eq(u8x16::ZERO)
            };
            if !(0..STRIDE / 16).fold(u8x16::ZERO, |any, lane| any | hits_in(lane)).any() {
                continue;
            }
            let mut hits = (0..STRIDE / 16)
                .fold(0, |hits, lane| hits | u128::from(hits_in(lane).to_bitmask()) << (16 * lane));
            while hits != 0 {
                let start = stride * STRIDE + hits.trailing_zeros() as usize;
                if is_at(&start) {
                    return Some(start);
                }
                hits &= hits - 1;
            }
        }
        let [first, ..] = self.probes;
        let is_likely =
            |start: &usize| (text[start + first] ^ self.literal[first]) & !CASE_BIT == 0;
        (a.len() * STRIDE..starts).filter(is_likely).find(is_at)
    }
}

#[test]
fn a_literal_is_found_at_every_offset_and_nowhere_else() {
    let finder = Finder::new("pm_résumé");
    for offset in 0..300 {
        let text = format!("{}PM_réSumé{}", "p".repeat(offset), "m".repeat(offset % 150));
        assert_eq!(finder.find(text.as_bytes()), Some(offset));
        assert_eq!(finder.find(text.replace('_', "\u{7F}").as_bytes()), None);
    }
}
