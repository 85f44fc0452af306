//! Cuts a page into blocks in reading order. A block is read row by row, so a table stays in one.
//!
//! Columns and tables both have gutters. Columns are told by lines of prose on both sides, or by the producer having
//! drawn one side before the other.

use std::ops::Range;

use super::bidi;
use super::runs::{self, Run};

/// Positions tried for a gutter. This and the depth bound the work for each run.
const PROBES: u16 = 192;
const DEEPEST_CUT: u8 = 8;
/// In ems: the narrowest gutter, column, and column that counts as prose.
const GUTTER: f32 = 0.5;
const COLUMN: f32 = 8.0;
const PROSE: f32 = 10.0;

/// Each block is non-empty and ordered by baseline.
pub(super) fn blocks(mut runs: Vec<Run<'_>>) -> Vec<Vec<Run<'_>>> {
    runs::sort(&mut runs, |run| run.y);
    let mut blocks = Vec::new();
    cut(&runs, DEEPEST_CUT, &mut blocks);
    blocks
}

fn cut<'a>(runs: &[Run<'a>], depth: u8, blocks: &mut Vec<Vec<Run<'a>>>) {
    if runs.is_empty() {
        return;
    }
    let Some(Gutter { x, beside }) = (depth > 0).then(|| longest_gutter(runs)).flatten() else {
        return blocks.push(runs.to_vec());
    };
    let (mut first, mut second): (Vec<_>, Vec<_>) =
        runs[beside.clone()].iter().partition(|run| run.x < x);
    let glyphs = runs[beside.clone()].iter().flat_map(|run| run.glyphs);
    if bidi::is_mostly_right_to_left(glyphs.map(|glyph| glyph.text.as_str())) {
        std::mem::swap(&mut first, &mut second);
    }
    for part in [&runs[..beside.start], &first, &second, &runs[beside.end..]] {
        cut(part, depth - 1, blocks);
    }
}

struct Gutter {
    x: f32,
    /// The runs on either side of it.
    beside: Range<usize>,
}

fn longest_gutter(runs: &[Run<'_>]) -> Option<Gutter> {
    let (left, right) = runs::extent(runs);
    let mut longest: Option<Gutter> = None;
    for probe in 1..PROBES {
        let x = left + (right - left) * f32::from(probe) / f32::from(PROBES);
        let crosses = |run: &Run<'_>| {
            let margin = 0.5 * GUTTER * run.size;
            run.x - margin < x && x < run.end + margin
        };
        let mut start = 0;
        for clear in runs.split(crosses) {
            let beside = without_strays(runs, start..start + clear.len());
            start += clear.len() + 1;
            let to_beat = longest.as_ref().map_or(3, |gutter| gutter.beside.len());
            if beside.len() > to_beat && are_columns(&runs[beside.clone()], x) {
                longest = Some(Gutter { x, beside });
            }
        }
    }
    longest
}

/// Drops the first and last row if it belongs elsewhere: to a row that crosses the gutter, or to a header or footer.
fn without_strays(runs: &[Run<'_>], Range { mut start, mut end }: Range<usize>) -> Range<usize> {
    let drop_to = |i: usize| (runs[i].y - runs[i - 1].y) / runs[i].size.min(runs[i - 1].size);
    let starts_row = |i: usize| i == 0 || i == runs.len() || drop_to(i) > 0.3;
    while start < end && !starts_row(start) {
        start += 1;
    }
    while start < end && !starts_row(end) {
        end -= 1;
    }
    let is_set_apart = |i: &usize| drop_to(*i) > 2.5;
    if start == 0 {
        start = (1..end).find(|&i| starts_row(i)).filter(is_set_apart).unwrap_or(start);
    }
    if end == runs.len() {
        end = (start + 1..end).rfind(|&i| starts_row(i)).filter(is_set_apart).unwrap_or(end);
    }
    start..end
}

fn are_columns(runs: &[Run<'_>], gutter: f32) -> bool {
    let [left, right] =
        [true, false].map(|is_left| Side::of(runs, &|run| (run.x < gutter) == is_left));
    let top = runs[0].y;
    let crossings = runs
        .iter()
        .filter(|run| {
            run.x > gutter && run.drawn_after.is_some_and(|(x, y)| x < gutter && y >= top)
        })
        .count();
    let is_drawn_by_side = crossings <= 1 + left.runs.min(right.runs) / 16;
    (left.is_prose() && right.is_prose())
        || (is_drawn_by_side && left.is_column() && right.is_column())
}

/// What lies on one side of a gutter.
struct Side {
    runs: usize,
    /// In ems.
    widest: f32,
    /// Runs nearly as wide as the widest.
    full_lines: usize,
}

impl Side {
    fn of(runs: &[Run<'_>], holds: &dyn Fn(&Run<'_>) -> bool) -> Self {
        let widths = runs.iter().filter(|run| holds(run)).map(|run| (run.end - run.x) / run.size);
        let widest = widths.clone().fold(0.0, f32::max);
        let full_lines = widths.clone().filter(|&width| width > 0.75 * widest).count();
        Self { runs: widths.count(), widest, full_lines }
    }

    fn is_column(&self) -> bool {
        self.runs >= 2 && self.widest >= COLUMN
    }

    fn is_prose(&self) -> bool {
        self.widest >= PROSE && self.full_lines >= 3 && 5 * self.full_lines >= 3 * self.runs
    }
}
