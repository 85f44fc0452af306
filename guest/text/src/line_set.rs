//! A set of a file's lines, which can follow a change to the file.

use std::ops::Range;

use crate::diff::Hunk;

/// Indices of lines, from 0, as runs in rising order that do not touch.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct LineSet(Vec<Range<u64>>);

impl LineSet {
    /// Every line of any file.
    pub fn all() -> Self {
        std::iter::once(0..u64::MAX).collect()
    }

    pub fn runs(&self) -> &[Range<u64>] {
        &self.0
    }

    pub fn union(&self, other: &Self) -> Self {
        self.0.iter().chain(&other.0).cloned().collect()
    }

    /// The runs of `lines` that are not in the set.
    pub fn missing(&self, lines: Range<u64>) -> Vec<Range<u64>> {
        let (mut missing, mut from) = (Vec::new(), lines.start);
        let first = self.0.partition_point(|run| run.end <= lines.start);
        for run in self.0[first..].iter().take_while(|run| run.start < lines.end) {
            missing.push(from..run.start);
            from = run.end;
        }
        missing.push(from..lines.end);
        missing.retain(|run| !run.is_empty());
        missing
    }

    /// The same lines after a change. New lines are in the set if all that they replace was.
    pub fn after(&self, hunks: &[Hunk]) -> Self {
        let mut missing = Vec::new();
        let (mut old_at, mut new_at) = (0, 0);
        for hunk in hunks {
            let (old, new) = (wide(&hunk.old), wide(&hunk.new));
            missing.extend(self.missing_moved(old_at..old.start, new_at));
            (old_at, new_at) = (old.end, new.end);
            if !self.missing(old).is_empty() {
                missing.push(new);
            }
        }
        missing.extend(self.missing_moved(old_at..u64::MAX, new_at));
        Self(missing.into_iter().collect::<Self>().missing(0..u64::MAX))
    }

    /// As [`Self::missing`], for lines that now start at `start`.
    fn missing_moved(&self, lines: Range<u64>, start: u64) -> impl Iterator<Item = Range<u64>> {
        let moved =
            move |line: u64| if line == u64::MAX { line } else { line - lines.start + start };
        self.missing(lines.start..lines.end)
            .into_iter()
            .map(move |run| moved(run.start)..moved(run.end))
    }
}

pub fn wide(lines: &Range<usize>) -> Range<u64> {
    lines.start as u64..lines.end as u64
}

impl FromIterator<Range<u64>> for LineSet {
    fn from_iter<I: IntoIterator<Item = Range<u64>>>(runs: I) -> Self {
        let mut runs: Vec<_> = runs.into_iter().filter(|run| !run.is_empty()).collect();
        runs.sort_unstable_by_key(|run| run.start);
        runs.dedup_by(|next, run| {
            let touches = next.start <= run.end;
            if touches {
                run.end = run.end.max(next.end);
            }
            touches
        });
        Self(runs)
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::diff::Diff;

    proptest! {
        /// Each line is in the set or not, stays or goes, and may get a new one above it.
        #[test]
        fn a_line_that_stays_is_in_the_set_as_before(lines in vec(any::<[bool; 3]>(), 0..30)) {
            let (mut old, mut new, mut stayed) = (String::new(), Vec::new(), Vec::new());
            for (index, [is_in, stays, follows_new]) in lines.iter().enumerate() {
                old += &format!("{index}\n");
                new.extend(follows_new.then(|| format!("new {index}\n")));
                if *stays {
                    stayed.push((new.len() as u64, *is_in));
                    new.push(format!("{index}\n"));
                }
            }
            let set: LineSet = (0..).zip(&lines).filter(|(_, line)| line[0]).map(|(at, _)| at..at + 1).collect();
            let hunks = Diff::new(&old, &new.concat()).hunks();
            let after = set.after(&hunks);
            for (at, is_in) in stayed {
                prop_assert_eq!(after.missing(at..at + 1).is_empty(), is_in);
            }
            prop_assert_eq!(LineSet::all().after(&hunks), LineSet::all());
        }
    }
}
