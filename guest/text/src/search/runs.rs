//! Skips through text for a pattern that has no literal, such as `\d{4}-\d\d` or `[0-9a-f]{32}`.
//!
//! Any stretch of such a pattern matches a run of some least length, made of certain bytes. One other byte rules out
//! every run that would hold it, so most bytes are never looked at.

use regex_syntax::hir::{Hir, HirKind};

use super::cost::{self, usual_share};
use super::syntax::characters_of;

/// The longest stretch that is tried, besides the whole pattern.
const MOST_PARTS: usize = 8;

/// Every match holds `len` bytes in a row that are all among `bytes`.
pub struct Run {
    bytes: [bool; 256],
    len: usize,
}

impl Run {
    /// The one that promises the quickest search.
    pub fn best_of(hir: &Hir) -> Self {
        let mut best = Self::of(hir);
        let HirKind::Concat(parts) = hir.kind() else { return best };
        let parts: Vec<_> = parts.iter().take(MOST_PARTS * MOST_PARTS).map(Self::of).collect();
        let mut least_cost = best.cost();
        for first in 0..parts.len() {
            let mut stretch = Self { bytes: [false; _], len: 0 };
            for part in parts[first..].iter().take(MOST_PARTS) {
                stretch.bytes.iter_mut().zip(part.bytes).for_each(|(byte, more)| *byte |= more);
                stretch.len = stretch.len.saturating_add(part.len);
                let cost = stretch.cost();
                if cost < least_cost {
                    (best, least_cost) = (Self { ..stretch }, cost);
                }
            }
        }
        best
    }

    /// Where the first such run starts.
    pub fn find(&self, text: &[u8]) -> Option<usize> {
        // The bytes from `start` to `checked` are known to fit.
        let (mut start, mut checked) = (0, 0);
        loop {
            let end = self.len.checked_add(start)?;
            let misfit =
                text.get(checked..end)?.iter().rposition(|byte| !self.bytes[usize::from(*byte)]);
            let Some(misfit) = misfit else { return Some(start) };
            (start, checked) = (checked + misfit + 1, end);
        }
    }

    fn of(hir: &Hir) -> Self {
        let mut run = Self { bytes: [false; _], len: hir.properties().minimum_len().unwrap_or(0) };
        run.add_bytes_of(hir);
        run
    }

    fn add_bytes_of(&mut self, hir: &Hir) {
        match hir.kind() {
            HirKind::Literal(literal) => {
                literal.0.iter().for_each(|byte| self.bytes[usize::from(*byte)] = true)
            }
            HirKind::Class(class) => {
                let first_byte = |c: char| usize::from(c.encode_utf8(&mut [0; 4]).as_bytes()[0]);
                let class = characters_of(class);
                for range in class.iter() {
                    self.bytes[first_byte(range.start())..=first_byte(range.end())].fill(true);
                }
                if !class.is_ascii() {
                    // The bytes that continue a character.
                    self.bytes[0x80..0xC0].fill(true);
                }
            }
            other => other.subs().iter().for_each(|sub| self.add_bytes_of(sub)),
        }
    }

    pub fn cost(&self) -> f32 {
        let fitting = (0..128).filter(|byte| self.bytes[usize::from(*byte)]);
        let share = fitting.map(usual_share).sum::<f32>().min(0.97);
        let len = self.len.clamp(1, 1000) as f32;
        // Like bytes come in clusters, so a run is far likelier than its bytes would make it by chance.
        cost::of_skipping((1.0 / ((1.0 - share) * len)).min(1.0), share.powf(len / 2.0))
    }
}

#[test]
fn the_rarest_stretch_is_looked_for() {
    let best = |pattern| Run::best_of(&super::syntax::parse(pattern, false).unwrap().hir);
    let date = best(r"\w+:?\d{4}-\d\d.*");
    assert!(date.cost() < cost::AUTOMATON && best(r"\w\s\w").cost() > cost::AUTOMATON);
    for (text, start) in
        [("on 2027-01", Some(3)), ("1 123456 2027-0", None), ("x ٢٠٢٧-01", Some(2))]
    {
        assert_eq!(date.find(text.as_bytes()), start, "{text}");
    }
    assert_eq!(best("^").find(b""), Some(0));
}
