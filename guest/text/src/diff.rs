//! What changed between two texts, by line.

use std::fmt::Write;
use std::hash::Hash;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, DiffOp, DiffTag};

use crate::lines;

/// The lines of context in a unified diff.
const CONTEXT: usize = 3;
/// After this long the diff gets coarser, and stays correct.
const PATIENCE: Duration = Duration::from_secs(2);

/// A line diff of the part of two texts that differs.
pub struct Diff<'a> {
    old: Vec<&'a str>,
    new: Vec<&'a str>,
    /// The lines before `old` and `new`, which are the same in both texts.
    skipped: usize,
    skipped_bytes: usize,
    ops: Vec<DiffOp>,
}

/// Whole lines of the old text that give way to lines of the new. Either side may be empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    /// Indices of lines, from 0.
    pub old: Range<usize>,
    pub new: Range<usize>,
    pub old_bytes: Range<usize>,
    pub new_bytes: Range<usize>,
}

impl<'a> Diff<'a> {
    pub fn new(old: &'a str, new: &'a str) -> Self {
        let (changed, _) = trim(old, 0..old.len(), new, 0..new.len());
        let window = lines::widen(old, changed, CONTEXT);
        let new_end = new.len() - (old.len() - window.end);
        let skipped = lines::count_newlines(&old[..window.start]) as usize;
        let diff = Self::of_all_lines(&old[window.clone()], &new[window.start..new_end]);
        Self { skipped, skipped_bytes: window.start, ..diff }
    }

    fn of_all_lines(old: &'a str, new: &'a str) -> Self {
        let (old, new): (Vec<_>, Vec<_>) =
            (old.split_inclusive('\n').collect(), new.split_inclusive('\n').collect());
        let ops = compare(Algorithm::Myers, &old, &new);
        Self { old, new, skipped: 0, skipped_bytes: 0, ops }
    }

    /// The unified form, with three lines of context. `name` must hold no newline.
    pub fn unified(&self, name: &str) -> String {
        let mut out = format!("--- {name}\tCurrent\n+++ {name}\tProposed\n");
        for hunk in similar::group_diff_ops(self.ops.clone(), CONTEXT) {
            let (Some(first), Some(last)) = (hunk.first(), hunk.last()) else { continue };
            let whole = DiffOp::Replace {
                old_index: self.skipped + first.old_range().start,
                old_len: last.old_range().end - first.old_range().start,
                new_index: self.skipped + first.new_range().start,
                new_len: last.new_range().end - first.new_range().start,
            };
            let _ = writeln!(out, "{}", UnifiedHunkHeader::new(&[whole]));
            for change in hunk.iter().flat_map(|op| op.iter_changes(&self.old, &self.new)) {
                let ending = if change.value().ends_with('\n') {
                    ""
                } else {
                    "\n\\ No newline at end of file\n"
                };
                let _ = write!(out, "{}{}{ending}", change.tag(), change.value());
            }
        }
        out
    }

    /// The changes, in order.
    pub fn hunks(&self) -> Vec<Hunk> {
        let (mut old_at, mut new_at) = (self.skipped_bytes, self.skipped_bytes);
        let in_text = |lines: Range<usize>| self.skipped + lines.start..self.skipped + lines.end;
        let len = |lines: &[&str]| lines.iter().map(|line| line.len()).sum::<usize>();
        let mut hunks = Vec::new();
        for (tag, old, new) in self.ops.iter().map(DiffOp::as_tag_tuple) {
            let old_bytes = old_at..old_at + len(&self.old[old.clone()]);
            let new_bytes = new_at..new_at + len(&self.new[new.clone()]);
            (old_at, new_at) = (old_bytes.end, new_bytes.end);
            if tag != DiffTag::Equal {
                hunks.push(Hunk { old: in_text(old), new: in_text(new), old_bytes, new_bytes });
            }
        }
        hunks
    }
}

/// A diff that prefers long runs and rare items to the fewest steps, and so tells better which item is which.
pub(crate) fn between<T: Eq + Hash>(old: &[T], new: &[T]) -> Vec<DiffOp> {
    compare(Algorithm::Histogram, old, new)
}

pub(crate) fn compare<T: Eq + Hash>(algorithm: Algorithm, old: &[T], new: &[T]) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(algorithm, old, new, Some(Instant::now() + PATIENCE))
}

/// The byte ranges of `old` that must become those of `new`, as narrow as a line diff can make them.
pub(crate) fn changed_ranges(old: &str, new: &str) -> Vec<(Range<usize>, Range<usize>)> {
    if !old.contains('\n') {
        return vec![trim(old, 0..old.len(), new, 0..new.len())];
    }
    let diff = Diff::of_all_lines(old, new);
    let (mut old_at, mut new_at) = (0, 0);
    let mut ranges = Vec::new();
    for (tag, old_lines, new_lines) in diff.ops.iter().map(DiffOp::as_tag_tuple) {
        let (mut old_lines, mut new_lines) = (&diff.old[old_lines], &diff.new[new_lines]);
        while !old_lines.is_empty() || !new_lines.is_empty() {
            // Lines that replace as many others are paired, so that each keeps its own ending.
            let step = if old_lines.len() == new_lines.len() { 1 } else { usize::MAX };
            let advance = |at: &mut usize, lines: &mut &[&str]| {
                let start = *at;
                let taken = lines.split_off(..step.min(lines.len())).unwrap_or_default();
                *at += taken.iter().map(|line| line.len()).sum::<usize>();
                start..*at
            };
            let (old_range, new_range) =
                (advance(&mut old_at, &mut old_lines), advance(&mut new_at, &mut new_lines));
            if tag != DiffTag::Equal {
                ranges.push(trim(old, old_range, new, new_range));
            }
        }
    }
    ranges
}

/// The two ranges without the characters that they start and end with alike.
pub(crate) fn trim(
    old: &str,
    a: Range<usize>,
    new: &str,
    b: Range<usize>,
) -> (Range<usize>, Range<usize>) {
    let (x, y) = (&old[a.clone()], &new[b.clone()]);
    let prefix = x.floor_char_boundary(common_prefix(x.as_bytes(), y.as_bytes()));
    let (x, y) = (&x[prefix..], &y[prefix..]);
    let suffix =
        x.len() - x.ceil_char_boundary(x.len() - common_suffix(x.as_bytes(), y.as_bytes()));
    (a.start + prefix..a.end - suffix, b.start + prefix..b.end - suffix)
}

// WebAssembly's `memcmp` goes byte by byte, so these compare words first.
pub(crate) fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let words =
        a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0).take_while(|(a, b)| a == b).count()
            * 8;
    words + a[words..].iter().zip(&b[words..]).take_while(|(a, b)| a == b).count()
}

pub(crate) fn common_suffix(a: &[u8], b: &[u8]) -> usize {
    let pairs = a.as_rchunks::<8>().1.iter().rev().zip(b.as_rchunks::<8>().1.iter().rev());
    let words = pairs.take_while(|(a, b)| a == b).count() * 8;
    words
        + a.iter()
            .rev()
            .skip(words)
            .zip(b.iter().rev().skip(words))
            .take_while(|(a, b)| a == b)
            .count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hunks_deep_in_a_file_carry_their_real_line_numbers() {
        let old: String = (1..=40).map(|n| format!("line {n}\n")).collect();
        let new = old.replace("line 20\n", "line 20 \n");
        assert_eq!(
            Diff::new(&old, &new).unified("a"),
            "--- a\tCurrent\n+++ a\tProposed\n@@ -17,7 +17,7 @@\n line 17\n line 18\n line 19\n\
             -line 20\n+line 20 \n line 21\n line 22\n line 23\n"
        );
    }

    #[test]
    fn a_lost_final_newline_shows() {
        assert!(
            Diff::new("a\n", "a").unified("f").ends_with("-a\n+a\n\\ No newline at end of file\n")
        );
    }
}
