//! Whether the model has seen enough of a file to change it.

use rootbound_text::line_set::{LineSet, wide};
use rootbound_text::lines;
use rootbound_wit::limits;
use rootbound_wit::session::Doubt;
use rootbound_wit::tools::{FoundFile, Reading, ToolError};

use super::{Call, Change, Failure, Intent, ReadRecord};
use crate::fs;
use crate::search::LINE_CHARACTERS;
use crate::tool::change::{Plan, Target};

/// Lines that a change drops and the model has not seen.
#[derive(Clone, Copy, Debug)]
pub struct Unseen {
    pub count: u64,
    /// The first of them, from 1.
    pub first: u64,
}

impl Call {
    /// Notes that the model is shown these lines of a file that it read.
    pub fn saw(&self, reading: &Reading, lines: LineSet, doubt: Option<Doubt>) {
        if let Some(fingerprint) = reading.fingerprint {
            self.ledger
                .borrow_mut()
                .add(&reading.location.real_path, ReadRecord { fingerprint, lines, doubt });
        }
    }

    /// Notes that the model is shown the first `count` lines that a search found in a file.
    pub fn saw_hits(&self, file: &FoundFile, count: usize) {
        let from_disk = || {
            let file = self.workspace.root.open_file(&file.path).ok()?;
            limits::CHANGED_FILE.check(file.stat().ok()?.size).ok()?;
            file.fingerprint().ok()
        };
        if self.terms.remembers
            && count > 0
            && let Some(fingerprint) =
                self.index.borrow().fingerprint(&file.path).or_else(from_disk)
        {
            let whole = file.lines[..count].iter().filter(|line| !lines::is_cut(&line.text));
            let lines = whole.map(|line| line.number - 1..line.number).collect();
            self.ledger
                .borrow_mut()
                .add(&file.path, ReadRecord { fingerprint, lines, doubt: None });
        }
    }

    /// Notes that the model is shown these lines of a file that it has just changed.
    pub fn saw_excerpt(&self, change: &Change, lines: LineSet) {
        let (mut ledger, path) = (self.ledger.borrow_mut(), &change.target.place.real);
        if let Some(record) = ledger.get(path).filter(|record| record.lines != LineSet::all()) {
            let shown = ReadRecord { lines, ..*record };
            ledger.add(path, shown);
        }
    }

    /// Fails unless the model knows enough of the file to plan this change.
    pub(super) fn check_seen(&self, target: &Target, intent: Intent) -> Result<(), Failure> {
        let Some(current) = target.fingerprint() else { return Ok(()) };
        if matches!(intent, Intent::Edit([first, ..]) if first.old_text.is_empty()) {
            return Err(ToolError::Exists.into());
        }
        let ledger = self.ledger.borrow();
        let Some(record) = ledger.get(&target.place.real) else {
            return if self.terms.demands_prior_read { Err(Failure::Unread) } else { Ok(()) };
        };
        let is_current = record.fingerprint == current;
        let unseen = || record.lines.missing(0..lines::count(target.old_text()));
        match (intent, record.doubt) {
            (Intent::Edit(_), _) if !self.terms.demands_prior_read => Ok(()),
            _ if !is_current => Err(Failure::Stale),
            (Intent::Edit(_) | Intent::Write { discard_unseen: true, .. }, _) => Ok(()),
            (Intent::Write { .. }, Some(Doubt::Outdated)) => match unseen().first() {
                Some(run) => Err(Failure::Outdated { first_unseen: run.start + 1 }),
                None => Ok(()),
            },
            (Intent::Write { .. }, _) => Ok(()),
            (Intent::Cell(_), Some(Doubt::CellsLeftOut)) => Err(Failure::CellsUnseen),
            (Intent::Cell(_), Some(Doubt::CellsShifted)) => Err(Failure::CellsShifted),
            (Intent::Cell(_), _) if unseen().is_empty() => Ok(()),
            (Intent::Cell(_), Some(Doubt::Outdated)) => Err(Failure::Stale),
            (Intent::Cell(_), None) => Err(Failure::Unread),
        }
    }

    /// Fails if a whole-file write drops too much that the model has not seen of a file that it saw in part.
    pub(super) fn check_dropped(&self, target: &Target, plan: &Plan) -> Result<(), Failure> {
        let ledger = self.ledger.borrow();
        let Some(record) = ledger.get(&target.place.real).filter(|_| target.text().is_some())
        else {
            return Ok(());
        };
        let mut unseen: Option<Unseen> = None;
        let mut has_long_line = false;
        for hunk in &plan.hunks {
            let mut dropped =
                (hunk.old.start as u64..).zip(target.old_text()[hunk.old_bytes.clone()].lines());
            for run in record.lines.missing(wide(&hunk.old)) {
                unseen.get_or_insert(Unseen { count: 0, first: run.start + 1 }).count +=
                    run.end - run.start;
                let lines = dropped.by_ref().skip_while(|(index, _)| *index < run.start);
                // Minified code or data is one line, of which a read shows only the start.
                has_long_line |= lines
                    .take((run.end - run.start) as usize)
                    .any(|(_, line)| lines::units(line) > LINE_CHARACTERS);
            }
        }
        match unseen {
            Some(unseen) if unseen.count > limits::UNSEEN_LINES || has_long_line => {
                Err(Failure::Unseen(unseen))
            }
            _ => Ok(()),
        }
    }

    /// Whether the model has seen every line of the file as it was before a change.
    pub(super) fn saw_whole(&self, target: &Target) -> bool {
        let ledger = self.ledger.borrow();
        let record = ledger
            .get(&target.place.real)
            .filter(|record| Some(record.fingerprint) == target.fingerprint());
        record.is_some_and(|record| {
            record.lines.missing(0..lines::count(target.old_text())).is_empty()
        })
    }

    /// Notes what the model knows of a file once its change is written.
    pub(super) fn note_written(&self, change: &Change, intent: Intent) {
        let (mut ledger, target) = (self.ledger.borrow_mut(), &change.target);
        let (lines, doubt) = match (intent, ledger.get(&target.place.real)) {
            (Intent::Cell(_), _) => (
                LineSet::all(),
                (change.ids_shifted || change.amended).then_some(Doubt::CellsShifted),
            ),
            (Intent::Write { .. }, _) => (LineSet::all(), None),
            (Intent::Edit(_), _) if target.text().is_none() => (LineSet::all(), None),
            (Intent::Edit(_), None) => (LineSet::default().after(&change.plan.hunks), None),
            (Intent::Edit(_), Some(known)) if Some(known.fingerprint) == target.fingerprint() => {
                (known.lines.after(&change.plan.hunks), known.doubt)
            }
            (Intent::Edit(_), Some(_)) => {
                (LineSet::default().after(&change.plan.hunks), Some(Doubt::Outdated))
            }
        };
        let fingerprint = fs::fingerprint(change.plan.after.bytes());
        ledger.set(&target.place.real, ReadRecord { fingerprint, lines, doubt });
    }

    pub(super) fn knows_current(&self, path: &str) -> bool {
        Target::open(&self.workspace, path).is_ok_and(|now| {
            self.ledger
                .borrow()
                .get(&now.place.real)
                .is_some_and(|record| Some(record.fingerprint) == now.fingerprint())
        })
    }
}
