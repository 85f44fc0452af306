//! Which lines of each file the model has seen, and of which version.

use std::collections::HashMap;

use rootbound_core::path::{RelPath, RootPath};
use rootbound_text::line_set::LineSet;
use rootbound_text::names;
use serde::{Deserialize, Serialize};

#[derive(Default)]
pub struct ReadLedger(HashMap<RootPath, LedgerEntry>);

struct LedgerEntry {
    record: ReadRecord,
    /// The latest call that had begun when the session last wrote the file.
    written_during: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReadRecord {
    /// Of the version that the model saw last.
    pub fingerprint: u64,
    /// The lines of that version that it was shown whole, or wrote.
    pub lines: LineSet,
    pub doubt: Option<Doubt>,
}

/// Why what the model has seen of a file may mislead it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Doubt {
    /// It saw an earlier version, so it knows this one only once it has seen every line.
    Outdated,
    /// The notebook was too large to show every cell.
    CellsLeftOut,
    /// Cells have moved, so the `cell-N` IDs that it saw are wrong.
    CellsShifted,
}

/// A part of a file that a reply shows.
#[derive(Serialize, Deserialize)]
pub struct Shown {
    pub file: RootPath,
    pub record: ReadRecord,
}

/// A change whose outcome the model was told, and not shown.
#[derive(Serialize, Deserialize)]
pub enum Followed {
    /// The version `before`, which had this many lines, became `after`.
    Rewritten {
        file: RootPath,
        before: u64,
        lines: u64,
        after: u64,
    },
    Moved {
        from: RootPath,
        to: RootPath,
    },
}

impl Shown {
    pub fn lines(file: RootPath, fingerprint: u64, lines: LineSet) -> Self {
        Self { file, record: ReadRecord { fingerprint, lines, doubt: None } }
    }
}

impl ReadLedger {
    pub fn get(&self, file: &RootPath) -> Option<&ReadRecord> {
        self.0.get(file).map(|entry| &entry.record)
    }

    /// Adds what the call with this ID showed to what was known.
    pub fn add_shown(&mut self, call: u64, Shown { file, record: shown }: Shown) {
        let Some(LedgerEntry { record: known, written_during }) = self.0.get_mut(&file) else {
            self.0.insert(file, LedgerEntry { record: shown, written_during: None });
            return;
        };
        let is_same_version = known.fingerprint == shown.fingerprint;
        // A call that ran beside the session's own write may have read the file before it.
        if !is_same_version && written_during.is_some_and(|latest| call <= latest) {
            return;
        }
        if shown.lines == LineSet::all() || shown.doubt == Some(Doubt::CellsLeftOut) {
            *known = shown;
        } else if is_same_version {
            known.lines = known.lines.union(&shown.lines);
        } else {
            // A few lines do not show what else has changed.
            *known = ReadRecord { doubt: Some(Doubt::Outdated), ..shown };
        }
    }

    /// Sets what the model knows of a file that the session has written. `now` is the latest call that has begun.
    pub fn set_written(&mut self, now: u64, Shown { file, record }: Shown) {
        self.0.insert(file, LedgerEntry { record, written_during: Some(now) });
    }

    /// Carries what the model knew over to the files as they are after a change.
    pub fn follow(&mut self, now: u64, change: Followed) {
        match change {
            Followed::Rewritten { file, before, lines, after } => {
                let Some(known) = self.get(&file).filter(|known| known.fingerprint == before)
                else {
                    return;
                };
                let was_whole = known.lines.missing(0..lines).is_empty();
                let lines = if was_whole { LineSet::all() } else { LineSet::default() };
                // Undoing a change to a notebook may move its cells.
                let is_notebook = names::extension(file.path.as_str()) == "ipynb";
                let doubt = known.doubt.or(is_notebook.then_some(Doubt::CellsShifted));
                self.set_written(
                    now,
                    Shown { file, record: ReadRecord { fingerprint: after, lines, doubt } },
                );
            }
            Followed::Moved { from, to } => {
                let is_moved = |file: &RootPath| {
                    file.root == from.root && file.path.is_at_or_below(&from.path)
                };
                let moved: Vec<_> = self.0.extract_if(|file, _| is_moved(file)).collect();
                for (file, entry) in moved {
                    let path =
                        to.path.extended(file.path.below(&from.path).unwrap_or(RelPath::ROOT));
                    self.0.insert(RootPath { root: to.root, path }, entry);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use rootbound_core::path::{RelPath, RootId, RootPath};
    use rootbound_text::line_set::LineSet;

    use super::{Doubt, ReadLedger, ReadRecord, Shown};

    fn file(root: usize) -> RootPath {
        RootPath { root: RootId(root), path: RelPath::ROOT.join("a") }
    }

    fn lines(range: Range<u64>) -> LineSet {
        LineSet::from_iter([range])
    }

    fn shown(version: u64, lines: LineSet) -> Shown {
        Shown::lines(file(0), version, lines)
    }

    #[test]
    fn parts_of_one_version_add_up() {
        let mut ledger = ReadLedger::default();
        ledger.add_shown(1, shown(7, lines(0..5)));
        ledger.add_shown(2, shown(7, lines(5..9)));
        assert_eq!(ledger.get(&file(0)), Some(&shown(7, lines(0..9)).record));
        assert_eq!(ledger.get(&file(1)), None);
    }

    #[test]
    fn a_part_of_another_version_leaves_a_doubt_that_only_a_whole_read_lifts() {
        let mut ledger = ReadLedger::default();
        ledger.add_shown(1, shown(7, LineSet::all()));
        ledger.add_shown(2, shown(8, lines(0..1)));
        ledger.add_shown(3, shown(8, lines(1..2)));
        let doubted =
            ReadRecord { fingerprint: 8, lines: lines(0..2), doubt: Some(Doubt::Outdated) };
        assert_eq!(ledger.get(&file(0)), Some(&doubted));
        ledger.add_shown(4, shown(8, LineSet::all()));
        assert_eq!(ledger.get(&file(0)).unwrap().doubt, None);
    }

    #[test]
    fn a_call_that_began_before_a_write_cannot_bring_the_old_version_back() {
        let mut ledger = ReadLedger::default();
        ledger.set_written(3, shown(8, LineSet::all()));
        for earlier in 1..=3 {
            ledger.add_shown(earlier, shown(7, lines(0..1)));
            ledger.add_shown(earlier, shown(7, LineSet::all()));
        }
        assert_eq!(ledger.get(&file(0)), Some(&shown(8, LineSet::all()).record));
        // The user has put the old version back, and a later call reads it.
        ledger.add_shown(4, shown(7, LineSet::all()));
        assert_eq!(ledger.get(&file(0)).unwrap().fingerprint, 7);
    }
}
