//! The bytes that turn one version of a file into another, whatever its encoding.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag};

use crate::diff::{common_prefix, common_suffix, compare};

/// A difference this small is not worth narrowing.
const SMALL_BYTES: usize = 256;

/// Part of a stored format: see `rootbound_core::changes::Inverse`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Delta(Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Piece {
    /// How many bytes stay before it, and how many then go.
    kept: usize,
    removed: usize,
    #[serde(with = "serde_bytes")]
    inserted: Vec<u8>,
}

impl Delta {
    pub fn between(from: &[u8], to: &[u8]) -> Self {
        let (mut pieces, mut done) = (Vec::new(), 0);
        for (old, new) in changed_lines(from, to) {
            let (old, new) = trim(from, old, to, new);
            if !old.is_empty() || !new.is_empty() {
                let inserted = to[new].to_vec();
                pieces.push(Piece { kept: old.start - done, removed: old.len(), inserted });
                done = old.end;
            }
        }
        Self(pieces)
    }

    /// `None` if it does not fit these bytes.
    pub fn apply(&self, mut from: &[u8]) -> Option<Vec<u8>> {
        let mut to = Vec::with_capacity(from.len());
        for Piece { kept, removed, inserted } in &self.0 {
            to.extend_from_slice(from.split_off(..*kept)?);
            to.extend_from_slice(inserted);
            from = from.get(*removed..)?;
        }
        to.extend_from_slice(from);
        Some(to)
    }
}

type Ranges = (Range<usize>, Range<usize>);

fn changed_lines(from: &[u8], to: &[u8]) -> Vec<Ranges> {
    let (old, new) = trim(from, 0..from.len(), to, 0..to.len());
    if old.is_empty() || new.len() <= SMALL_BYTES {
        return vec![(old, new)];
    }
    let (old_starts, new_starts) = (line_starts(from, old), line_starts(to, new));
    let (old_lines, new_lines) = (lines(from, &old_starts), lines(to, &new_starts));
    let bytes = |old: Range<usize>, new: Range<usize>| {
        (old_starts[old.start]..old_starts[old.end], new_starts[new.start]..new_starts[new.end])
    };
    let mut changed = Vec::new();
    for op in compare(Algorithm::Myers, &old_lines, &new_lines) {
        match op.as_tag_tuple() {
            (DiffTag::Equal, ..) => {}
            (_, old, new) if old.len() == new.len() => {
                changed.extend(old.zip(new).map(|(old, new)| bytes(old..old + 1, new..new + 1)));
            }
            (_, old, new) => changed.push(bytes(old, new)),
        }
    }
    changed
}

/// Where each line of a range starts, and then where the range ends.
fn line_starts(bytes: &[u8], range: Range<usize>) -> Vec<usize> {
    let inner = memchr::memchr_iter(b'\n', &bytes[range.clone()]).map(|at| range.start + at + 1);
    [range.start].into_iter().chain(inner).chain([range.end]).collect()
}

fn lines<'a>(bytes: &'a [u8], starts: &[usize]) -> Vec<&'a [u8]> {
    starts.windows(2).map(|pair| &bytes[pair[0]..pair[1]]).collect()
}

/// The two ranges without the bytes that they start and end with alike.
fn trim(from: &[u8], old: Range<usize>, to: &[u8], new: Range<usize>) -> Ranges {
    let prefix = common_prefix(&from[old.clone()], &to[new.clone()]);
    let (old, new) = (old.start + prefix..old.end, new.start + prefix..new.end);
    let suffix = common_suffix(&from[old.clone()], &to[new.clone()]);
    (old.start..old.end - suffix, new.start..new.end - suffix)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Delta;

    proptest! {
        #[test]
        fn it_turns_any_bytes_into_any_others(from in "[ab\n]{0,900}", to in "[ab\n]{0,900}") {
            let delta = Delta::between(from.as_bytes(), to.as_bytes());
            prop_assert_eq!(delta.apply(from.as_bytes()), Some(to.into_bytes()));
        }
    }

    #[test]
    fn changes_far_apart_cost_only_their_own_bytes() {
        let from: String = (0..5000).map(|number| format!("line {number}\r\n")).collect();
        let to = from.replace("line 7\r", "row 7\r").replace("line 4990\r\n", "");
        let delta = Delta::between(to.as_bytes(), from.as_bytes());
        assert!(delta.0.iter().map(|piece| piece.inserted.len()).sum::<usize>() < 40);
        assert_eq!(delta.apply(b"short"), None);
    }
}
