//! Whether the model has seen enough of a file to change it. `known` is what the ledger has of that file.

use rootbound_core::path::RootPath;
use rootbound_core::search::LINE_CHARACTERS;
use rootbound_core::tools::{Intent, Plan, Target};
use rootbound_text::line_set::{LineSet, wide};
use rootbound_text::lines;
use rootbound_wit::limits;
use rootbound_wit::tools::WriteError;

use super::failure::Reason;
use crate::ledger::{Doubt, ReadRecord, Shown};

/// Whether the version that the model saw last is the one on disk.
pub fn is_current(known: Option<&ReadRecord>, target: &Target) -> bool {
    known.is_some_and(|known| Some(known.fingerprint) == target.fingerprint())
}

/// Whether the model has seen every line of the version on disk.
pub fn is_whole(known: Option<&ReadRecord>, target: &Target) -> bool {
    is_current(known, target) && known.is_some_and(|known| first_unseen(known, target).is_none())
}

/// Counted from 1.
fn first_unseen(known: &ReadRecord, target: &Target) -> Option<u64> {
    known.lines.missing(0..lines::count(target.old_text())).first().map(|run| run.start + 1)
}

/// Fails unless the model knows enough of the file to plan this change.
pub fn check_read(
    known: Option<&ReadRecord>,
    target: &Target,
    intent: Intent,
    discard_unseen: bool,
    demands_prior_read: bool,
) -> Result<(), Reason> {
    let needs_no_read = match intent {
        Intent::Append(_) => true,
        Intent::Edit(_) => !demands_prior_read,
        Intent::Write(_) | Intent::Cell(_) => false,
    };
    if target.text().is_none() || needs_no_read {
        return Ok(());
    }
    if matches!(intent, Intent::Edit([first, ..]) if first.old_text.is_empty()) {
        return Err(Reason::Tool(WriteError::Exists.into()));
    }
    let Some(record) = known else {
        return if demands_prior_read { Err(Reason::Unread) } else { Ok(()) };
    };
    if !is_current(known, target) {
        return Err(Reason::Stale);
    }
    match (intent, record.doubt) {
        (Intent::Write(_), Some(Doubt::Outdated)) if !discard_unseen => {
            first_unseen(record, target)
                .map_or(Ok(()), |first_unseen| Err(Reason::Outdated { first_unseen }))
        }
        (Intent::Write(_) | Intent::Append(_) | Intent::Edit(_), _) => Ok(()),
        (Intent::Cell(_), Some(Doubt::CellsLeftOut)) => Err(Reason::CellsUnseen),
        (Intent::Cell(_), Some(Doubt::CellsShifted)) => Err(Reason::CellsShifted),
        (Intent::Cell(_), _) if first_unseen(record, target).is_none() => Ok(()),
        (Intent::Cell(_), Some(Doubt::Outdated)) => Err(Reason::Stale),
        (Intent::Cell(_), None) => Err(Reason::Unread),
    }
}

/// Fails if a whole-file write drops too much that the model has not seen of a file that it saw in part.
pub fn check_dropped(
    known: Option<&ReadRecord>,
    target: &Target,
    plan: &Plan,
) -> Result<(), Reason> {
    let Some(known) = known else { return Ok(()) };
    let mut count = 0;
    let mut first = None;
    let mut has_long_line = false;
    for hunk in &plan.hunks {
        let mut dropped =
            (hunk.old.start as u64..).zip(target.old_text()[hunk.old_bytes.clone()].lines());
        for run in known.lines.missing(wide(&hunk.old)) {
            count += run.end - run.start;
            first.get_or_insert(run.start + 1);
            let mut unseen = dropped
                .by_ref()
                .skip_while(|(index, _)| *index < run.start)
                .take((run.end - run.start) as usize);
            // Minified code or data is one line, of which a read shows only the start.
            has_long_line |= unseen.any(|(_, line)| lines::units(line) > LINE_CHARACTERS);
        }
    }
    match first {
        Some(first) if count > limits::UNSEEN_LINES || has_long_line => {
            Err(Reason::DropsUnseen { count, first })
        }
        _ => Ok(()),
    }
}

/// What the model knows of a file once a plan is written. `None` if it still counts as unread.
pub fn after_writing(
    known: Option<ReadRecord>,
    target: &Target,
    plan: &Plan,
    intent: Intent,
    amended: bool,
) -> Option<Shown> {
    let only_changed = || LineSet::default().after(&plan.hunks);
    let (lines, doubt) = match (intent, &known) {
        (Intent::Cell(_), _) => {
            (LineSet::all(), (plan.cells_shifted || amended).then_some(Doubt::CellsShifted))
        }
        (Intent::Write(_), _) => (LineSet::all(), None),
        _ if target.text().is_none() => (LineSet::all(), None),
        (Intent::Append(_), None) => return None,
        (_, None) => (only_changed(), None),
        (_, Some(record)) if is_current(known.as_ref(), target) => {
            (record.lines.after(&plan.hunks), record.doubt)
        }
        (_, Some(_)) => (only_changed(), Some(Doubt::Outdated)),
    };
    Some(Shown {
        file: RootPath::clone(&target.file),
        record: ReadRecord { fingerprint: plan.fingerprint(), lines, doubt },
    })
}
