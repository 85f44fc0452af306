//! Undoes the tricks by which producers draw what a font lacks: bold, accented letters and vertical writing.

use rustc_hash::FxHashMap;
use unicode_normalization::char::is_combining_mark;

use super::glyph::Glyph;
use super::unicode::{combining_form, is_unspaced};

pub(super) fn repair(mut glyphs: Vec<Glyph>) -> Vec<Glyph> {
    drop_overprints(&mut glyphs);
    glyphs.dedup_by(absorb_accent);
    turn_stacks(&mut glyphs);
    glyphs
}

/// Fake bold and shadows draw the same text again, a hair's breadth away.
fn drop_overprints(glyphs: &mut Vec<Glyph>) {
    let mut seen = FxHashMap::<_, (f32, f32)>::default();
    seen.reserve(glyphs.len());
    glyphs.retain(|glyph| {
        let reach = 0.1 * glyph.size;
        // Cells are twice the reach, so a twin lies in one of four.
        let cell = |dx: f32, dy: f32| {
            let index = |at: f32| (at / (2.0 * reach)).floor() as i32;
            (glyph.first_char(), glyph.degrees, index(glyph.x + dx), index(glyph.y + dy))
        };
        let is_twin = |&(x, y): &(f32, f32)| {
            (glyph.x - x).abs() <= reach.min(0.5 * glyph.width) && (glyph.y - y).abs() <= reach
        };
        let is_overprint = [(-reach, -reach), (-reach, reach), (reach, -reach), (reach, reach)]
            .into_iter()
            .any(|(dx, dy)| seen.get(&cell(dx, dy)).is_some_and(is_twin));
        if !is_overprint {
            seen.insert(cell(0.0, 0.0), (glyph.x, glyph.y));
        }
        !is_overprint
    });
}

/// Merges `later` into `earlier` if one is an accent on the other.
fn absorb_accent(later: &mut Glyph, earlier: &mut Glyph) -> bool {
    if let Some(mark) = accent_on(later, earlier) {
        add_mark(earlier, mark);
    } else if let Some(mark) = accent_on(earlier, later) {
        later.follows_space |= earlier.follows_space;
        std::mem::swap(earlier, later);
        add_mark(earlier, mark);
    } else {
        return false;
    }
    true
}

fn accent_on(accent: &Glyph, letter: &Glyph) -> Option<char> {
    let c = accent.first_char();
    let is_mark = !c.is_ascii() && is_combining_mark(c) && accent.text.len() == c.len_utf8();
    let mark = if is_mark { c } else { combining_form(&accent.text)? };
    // A combining mark has no width, and is drawn from its letter's edge.
    let slack = if is_mark { 0.05 * letter.size } else { 0.0 };
    let centre = accent.x + 0.5 * accent.width;
    let is_over = (letter.x - slack..letter.end() + slack).contains(&centre);
    (is_over && accent.is_level_with(letter) && letter.first_char().is_alphabetic()).then_some(mark)
}

fn add_mark(letter: &mut Glyph, mark: char) {
    // The dot was left off only to make room.
    if letter.text == "ı" {
        letter.text = "i".into();
    }
    letter.text.push(mark);
}

/// Word processors write vertically by stacking the glyphs of a horizontal font.
fn turn_stacks(glyphs: &mut [Glyph]) {
    let is_stacked = |above: &Glyph, below: &Glyph| {
        above.degrees == below.degrees
            && (below.x - above.x).abs() < 0.1 * above.size
            && (0.85..1.15).contains(&((below.y - above.y) / above.size))
            && is_unspaced(above.first_char())
            && is_unspaced(below.first_char())
    };
    for stack in glyphs.chunk_by_mut(is_stacked).filter(|stack| stack.len() >= 3) {
        for glyph in stack {
            (glyph.x, glyph.y) = (glyph.y - 0.88 * glyph.size, -(glyph.x + 0.5 * glyph.width));
            glyph.width = glyph.size;
            glyph.degrees = (glyph.degrees + 90) % 360;
        }
    }
}
