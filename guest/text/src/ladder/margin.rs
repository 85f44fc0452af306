//! Exact matches that start inside or right after a line's indentation, and so leave some of it in the file.

use std::ops::Range;

use crate::lines;

const BLOCK_WORDS: [&str; 7] = ["if", "for", "while", "with", "try", "def", "async"];

/// Whether writing `new` as it is would put a line at the wrong depth.
pub(super) fn misleads(text: &str, start: usize, old: &str, new: &str) -> bool {
    let left_over = left_over(text, start);
    if left_over == 0 || first_line(old).trim().is_empty() {
        return false;
    }
    let (old_first, new_first) = (first_line(old), first_line(new));
    let adds_lines = indent_len(old) > 0 && lines::count_newlines(new) > lines::count_newlines(old);
    let drops_first_line = new_first != old_first
        && !new_first.trim().is_empty()
        && old.lines().skip(1).any(|line| line == new_first);
    let opens_block =
        new_first.split([' ', '(', ':']).next().is_some_and(|word| BLOCK_WORDS.contains(&word))
            && new_first.ends_with([':', '{']);
    let is_outside =
        |line: &str| line.trim_start() == old_first && (1..=left_over).contains(&indent_len(line));
    adds_lines || drops_first_line || (opens_block && new.lines().nth(1).is_some_and(is_outside))
}

/// What an exact match replaces. Lines that are deleted whole take their indentation along.
pub(super) fn replaced(text: &str, start: usize, old: &str, new: &str) -> Range<usize> {
    let deletes_lines = new.is_empty() && old.ends_with('\n') && !first_line(old).trim().is_empty();
    start - if deletes_lines { left_over(text, start) } else { 0 }..start + old.len()
}

/// How much indentation stands before `start`; 0 if other text does.
fn left_over(text: &str, start: usize) -> usize {
    let before = text[..start].trim_end_matches([' ', '\t']);
    if before.is_empty() || before.ends_with('\n') { start - before.len() } else { 0 }
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

fn indent_len(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}
