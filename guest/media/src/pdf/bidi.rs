//! Recovers the order of reading from the order on the page, for lines with right-to-left text.
//!
//! The Unicode algorithm goes the other way and has no exact inverse. One level of embedding covers most lines.

use super::unicode::is_right_to_left;

pub(super) fn to_logical_order(pieces: &mut [&str]) {
    if is_mostly_right_to_left(pieces.iter().copied()) {
        pieces.reverse();
        reverse_stretches(pieces, runs_rightwards, runs_leftwards);
    } else {
        reverse_stretches(pieces, runs_leftwards, runs_rightwards);
    }
}

pub(super) fn is_mostly_right_to_left<'a>(pieces: impl Iterator<Item = &'a str>) -> bool {
    let vote = |piece| i32::from(runs_leftwards(piece)) - i32::from(runs_rightwards(piece));
    pieces.map(vote).sum::<i32>() > 0
}

/// Reverses each stretch of `embedded` pieces, with the spaces and punctuation inside it.
fn reverse_stretches(pieces: &mut [&str], embedded: fn(&str) -> bool, outer: fn(&str) -> bool) {
    for stretch in pieces.split_mut(|piece| outer(piece)) {
        if let Some(first) = stretch.iter().position(|piece| embedded(piece))
            && let Some(last) = stretch.iter().rposition(|piece| embedded(piece))
        {
            stretch[first..=last].reverse();
        }
    }
}

fn runs_leftwards(piece: &str) -> bool {
    piece.starts_with(is_right_to_left)
}

fn runs_rightwards(piece: &str) -> bool {
    piece.starts_with(|c: char| c.is_alphanumeric() && !is_right_to_left(c))
}
