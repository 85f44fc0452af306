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
/// In ems: the width of a space in the output. It is a typewriter font's, so code keeps its indentation.
const PITCH: f32 = 0.6;
/// Cells are aligned up to this many columns; further padding only costs tokens.
const PADDING: &str = match str::from_utf8(&[b' '; 80]) {
    Ok(spaces) => spaces,
    Err(_) => unreachable!(),
};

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
        let mut pieces = pieces(row, margin);
        bidi::to_logical_order(&mut pieces);
        text.extend(pieces);
        text.push('\n');
    }
}

/// The row's glyphs and the spaces between them, from left to right.
fn pieces<'a>(row: &[Run<'a>], margin: f32) -> Vec<&'a str> {
    let glyphs = || row.iter().flat_map(|run| run.glyphs);
    let draws_spaces = glyphs().skip(1).any(|glyph| glyph.follows_space);
    let is_aligned = !bidi::is_mostly_right_to_left(glyphs().map(|glyph| glyph.text.as_str()));
    let mut pieces = Vec::new();
    let mut previous = None;
    let mut column = 0;
    for run in row {
        let tracking = tracking(run.glyphs, draws_spaces);
        // Padding a cell out to its place shows which column it is in when its neighbours are empty.
        let place =
            if is_aligned { ((run.x - margin) / (PITCH * run.size)).round() as usize } else { 0 };
        for glyph in run.glyphs {
            let padding = place.min(PADDING.len()).saturating_sub(column);
            let spaces = match previous.replace(glyph) {
                None => padding,
                Some(left) if gap(left, glyph) >= CELL_GAP => padding.max(2),
                Some(left) => is_word_break(left, glyph, tracking).into(),
            };
            if spaces > 0 {
                pieces.push(&PADDING[..spaces]);
            }
            pieces.push(glyph.text.as_str());
            column +=
                spaces + glyph.text.chars().map(|c| 1 + usize::from(is_unspaced(c))).sum::<usize>();
        }
    }
    pieces
}

fn is_word_break(left: &Glyph, right: &Glyph, tracking: f32) -> bool {
    let narrowest = if right.follows_space || is_script_boundary(left, right) {
        HAIR_GAP
    } else if is_unspaced(left.first_char()) && is_unspaced(right.first_char()) {
        WIDEST_SPACE
    } else {
        WORD_GAP + tracking
    };
    // Labels and overflowing cells can lie on top of one another.
    let overlaps = right.x < left.x - 0.5 * left.size;
    gap(left, right) > narrowest || overlaps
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
