//! Joins glyphs that were drawn one after another into runs: a line of one column, or a table cell.

use super::glyph::Glyph;

/// A gap wider than this many ems may be a gutter or the edge of a cell.
pub(super) const WIDEST_SPACE: f32 = 0.8;

#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    /// Never empty, and ordered by `x`.
    pub glyphs: &'a [Glyph],
    pub x: f32,
    pub end: f32,
    /// The mean baseline.
    pub y: f32,
    /// The mean em.
    pub size: f32,
    /// The `x` and `y` of the run drawn just before, a clue to the order that the producer meant.
    pub drawn_after: Option<(f32, f32)>,
}

pub(super) fn runs(glyphs: &[Glyph]) -> Vec<Run<'_>> {
    let mut previous = None;
    glyphs
        .chunk_by(continues)
        .map(|glyphs| {
            let mean =
                |of: fn(&Glyph) -> f32| glyphs.iter().map(of).sum::<f32>() / glyphs.len() as f32;
            let (x, y) = (glyphs[0].x, mean(|glyph| glyph.y));
            let end = glyphs.iter().map(Glyph::end).fold(x, f32::max);
            let drawn_after = previous.replace((x, y));
            Run { glyphs, x, end, y, size: mean(|glyph| glyph.size), drawn_after }
        })
        .collect()
}

fn continues(left: &Glyph, right: &Glyph) -> bool {
    left.is_level_with(right)
        && right.x >= left.x
        && right.x - left.end() < WIDEST_SPACE * left.size.max(right.size)
}

/// Every ordering of runs goes through here, so that the sort is compiled once.
pub(super) fn sort(runs: &mut [Run<'_>], key: fn(&Run<'_>) -> f32) {
    runs.sort_by(|a, b| key(a).total_cmp(&key(b)));
}

/// From the leftmost start to the rightmost end.
pub(super) fn extent(runs: &[Run<'_>]) -> (f32, f32) {
    runs.iter().fold((f32::MAX, f32::MIN), |(x, end), run| (x.min(run.x), end.max(run.end)))
}
