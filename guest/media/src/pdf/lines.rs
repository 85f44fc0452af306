//! Writes a block row by row, putting in the spaces that a PDF only implies.

use super::bidi;
use super::glyph::Glyph;
use super::runs::{self, Run, WIDEST_SPACE};
use super::unicode::is_unspaced;

/// In ems: the narrowest gap that is not rounding error, that parts words, and that parts table cells.
const HAIR_GAP: f32 = 0.02;
const WORD_GAP: f32 = 0.11;
const CELL_GAP: f32 = 1.0;
/// In ems: the drop between baselines that starts a paragraph.
const PARAGRAPH_DROP: f32 = 1.9;
/// Indentation keeps code listings meaningful; past this many spaces it only costs tokens.
const DEEPEST_INDENT: usize = 32;

/// `block` must be ordered by baseline.
pub(super) fn write(mut block: Vec<Run<'_>>, text: &mut String) {
    let (margin, _) = runs::extent(&block);
    let mut rest = block.as_mut_slice();
    let mut previous_y = None;
    while let Some(&top) = rest.first() {
        let is_below = |run: &Run<'_>| run.y - top.y > 0.6 * run.size.min(top.size);
        let row;
        (row, rest) = rest.split_at_mut(rest.iter().position(is_below).unwrap_or(rest.len()));
        if previous_y.replace(top.y).is_some_and(|y| top.y - y > PARAGRAPH_DROP * top.size) {
            text.push('\n');
        }
        runs::sort(row, |run| run.x);
        let mut pieces = pieces(row);
        if !bidi::is_mostly_right_to_left(pieces.iter().copied()) {
            let indent = ((row[0].x - margin) / (0.6 * row[0].size)).round() as usize;
            text.extend(std::iter::repeat_n(' ', indent.min(DEEPEST_INDENT)));
        }
        bidi::to_logical_order(&mut pieces);
        text.extend(pieces);
        text.push('\n');
    }
}

/// The row's glyphs and the spaces between them, from left to right.
fn pieces<'a>(row: &[Run<'a>]) -> Vec<&'a str> {
    let mut pieces = Vec::new();
    let mut previous = None;
    let draws_spaces =
        row.iter().flat_map(|run| run.glyphs).skip(1).any(|glyph| glyph.follows_space);
    for run in row {
        let tracking = tracking(run.glyphs, draws_spaces);
        for glyph in run.glyphs {
            pieces.extend(previous.replace(glyph).and_then(|left| space(left, glyph, tracking)));
            pieces.push(glyph.text.as_str());
        }
    }
    pieces
}

fn space(left: &Glyph, right: &Glyph, tracking: f32) -> Option<&'static str> {
    let gap = gap(left, right);
    if gap >= CELL_GAP {
        return Some("  ");
    }
    let narrowest = if right.follows_space || is_script_boundary(left, right) {
        HAIR_GAP
    } else if is_unspaced(left.first_char()) && is_unspaced(right.first_char()) {
        WIDEST_SPACE
    } else {
        WORD_GAP + tracking
    };
    // Labels and overflowing cells can lie on top of one another.
    let overlaps = right.x < left.x - 0.5 * left.size;
    (gap > narrowest || overlaps).then_some(" ")
}

/// Whether one is a subscript or superscript of the other, such as a footnote's mark.
fn is_script_boundary(left: &Glyph, right: &Glyph) -> bool {
    let larger = left.size.max(right.size);
    left.size.min(right.size) < 0.85 * larger && (left.y - right.y).abs() > 0.1 * larger
}

/// The extra space between all letters of a spaced-out heading, in ems.
fn tracking(glyphs: &[Glyph], draws_spaces: bool) -> f32 {
    let narrowest = glyphs.windows(2).map(|pair| gap(&pair[0], &pair[1])).fold(f32::MAX, f32::min);
    // Wider even gaps are words of one letter, unless the real spaces are drawn.
    let limit = if draws_spaces { 0.5 } else { 0.2 };
    if glyphs.len() >= 4 && (0.0..limit).contains(&narrowest) { narrowest } else { 0.0 }
}

/// In ems.
fn gap(left: &Glyph, right: &Glyph) -> f32 {
    (right.x - left.end()) / left.size.max(right.size)
}
