//! Skips through ASCII text for a pattern with a few rare characters at fixed distances, such as `\d+\.\d+`.

use regex_syntax::hir::{Hir, HirKind};
use wide::u8x16;

use super::cost::{self, usual_share};
use super::syntax::characters_of;

/// A repetition counts as at most this many characters.
const MOST_REPEATS: u32 = 16;

/// Every match holds three bytes in these ranges, at these distances from each other.
pub struct Probes([Probe; 3]);

#[derive(Clone, Copy)]
struct Probe {
    offset: usize,
    lowest: u8,
    highest: u8,
}

impl Probes {
    /// The rarest three of a pattern for ASCII text. `None` if no three have fixed distances.
    pub fn best_of(hir: &Hir) -> Option<Self> {
        let mut stretches = vec![Vec::new()];
        add_stretches(hir, &mut stretches);
        let rarest = |ranges: Vec<(u8, u8)>| {
            let probe = |(offset, (lowest, highest))| Probe { offset, lowest, highest };
            let mut probes: Vec<_> = ranges.into_iter().enumerate().map(probe).collect();
            probes.sort_by_cached_key(|probe| (probe.share() * 1e4) as u32);
            let mut three = *probes.first_chunk::<3>()?;
            three.sort_by_key(|probe| probe.offset);
            Some(Self(three))
        };
        stretches.into_iter().filter_map(rarest).min_by(|a, b| a.cost().total_cmp(&b.cost()))
    }

    pub fn cost(&self) -> f32 {
        cost::of_skipping(0.1, 30.0 * self.0.iter().map(Probe::share).product::<f32>())
    }

    /// Where the first of the three bytes is.
    pub fn find(&self, text: &[u8]) -> Option<usize> {
        let distances = self.0.map(|probe| probe.offset - self.0[0].offset);
        let starts = text.len().checked_sub(distances[2])?;
        let [a, b, c] = distances.map(|distance| text[distance..][..starts].as_chunks::<16>().0);
        let bounds = self.0.map(|probe| [probe.lowest, probe.highest].map(u8x16::splat));
        let fits = |bytes: &[u8; 16], [lowest, highest]: [u8x16; 2]| {
            let bytes = u8x16::from_array(*bytes);
            bytes.max(lowest).min(highest).simd_eq(bytes)
        };
        for (lane, ((a, b), c)) in a.iter().zip(b).zip(c).enumerate() {
            let hits = (fits(a, bounds[0]) & fits(b, bounds[1]) & fits(c, bounds[2])).to_bitmask();
            if hits != 0 {
                return Some(16 * lane + hits.trailing_zeros() as usize);
            }
        }
        (16 * a.len()..starts).find(|start| {
            let mut probes = self.0.iter().zip(distances);
            probes.all(|(probe, distance)| {
                (probe.lowest..=probe.highest).contains(&text[start + distance])
            })
        })
    }
}

impl Probe {
    fn share(&self) -> f32 {
        (self.lowest..=self.highest).map(usual_share).sum()
    }
}

/// Adds the range of each byte of a match to the last stretch, and begins another where the distance may vary.
fn add_stretches(hir: &Hir, stretches: &mut Vec<Vec<(u8, u8)>>) {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => {
            let ranges = literal.0.iter().map(|byte| (*byte, *byte));
            stretches.last_mut().into_iter().for_each(|last| last.extend(ranges.clone()));
        }
        HirKind::Class(class) => {
            let class = characters_of(class);
            let lowest = class.ranges().first().map_or(0, |range| range.start() as u8);
            let highest = class.ranges().last().map_or(0, |range| range.end() as u8);
            stretches.last_mut().into_iter().for_each(|last| last.push((lowest, highest)));
        }
        HirKind::Concat(parts) => parts.iter().for_each(|part| add_stretches(part, stretches)),
        HirKind::Repetition(repetition) if repetition.sub.kind().subs().is_empty() => {
            // So many stand next to what comes before, and so many next to what follows.
            let certain = repetition.min.min(MOST_REPEATS);
            (0..certain).for_each(|_| add_stretches(&repetition.sub, stretches));
            if repetition.max != Some(certain) {
                stretches.push(Vec::new());
                (0..certain).for_each(|_| add_stretches(&repetition.sub, stretches));
            }
        }
        other => {
            stretches.push(Vec::new());
            if let HirKind::Repetition(repetition) = other
                && repetition.min > 0
            {
                add_stretches(&repetition.sub, stretches);
                stretches.push(Vec::new());
            }
        }
    }
}

#[test]
fn the_rarest_three_are_found_at_every_offset() {
    let best = |pattern| {
        Probes::best_of(&super::syntax::for_ascii(
            &super::syntax::parse(pattern, false).unwrap().hir,
        ))
    };
    let version = best(r"\w+ (\d+\.\d{1,3}-?)+").unwrap();
    for offset in 0..50 {
        let text = format!("{}1.2{}", "9".repeat(offset), ".".repeat(offset % 20));
        assert_eq!(version.find(text.as_bytes()), Some(offset));
        assert_eq!(version.find(text.replace('2', ":").as_bytes()), None);
    }
    assert!(best(r"\d+x?\.\d*").is_none());
}
