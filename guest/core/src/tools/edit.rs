//! Plans replacements of text.

use std::borrow::Cow;
use std::ops::Range;

use rootbound_text::ladder::{self, Miss};
use rootbound_text::{Text, lines, nearest, with_lf};
use rootbound_wit::invalid;
use rootbound_wit::limits;
use rootbound_wit::tools::{
    Cause, Count, EditError, Mismatch, Occurrences, Passage, Replacement, Rung, WriteError,
};

use super::target::{Plan, PlanError, Target, unwritable};

const LISTED_OCCURRENCES: usize = 20;
/// A shorter new text may be somewhere in the file by chance.
const DISTINCT_CHARACTERS: usize = 12;

pub fn plan(target: &Target, replacements: &[Replacement]) -> Result<Plan, PlanError> {
    let (mut after, rungs, replaced) = apply_each(target, replacements)?;
    // A file of one unfinished line has no ending for new lines to follow.
    if target.text().is_some_and(|before| !before.as_str().contains('\n')) {
        after = target.with_required_endings(after)?;
    }
    if target.is_unchanged_by(&after) {
        return Err(Cause::Edit(EditError::Unchanged).into());
    }
    match target.plan_checked(after) {
        Ok(mut plan) => {
            (plan.rungs, plan.replaced) = (rungs, replaced);
            Ok(plan)
        }
        Err(Cause::Edit(EditError::Placeholder(line))) => {
            let position = replacements.iter().position(|edit| edit.new_text.contains(&line));
            let cause = Cause::Edit(EditError::Mismatch((
                position.unwrap_or(0) as u32,
                Mismatch::Placeholder(line),
            )));
            Err(PlanError { position, cause })
        }
        Err(error) => Err(error.into()),
    }
}

/// The text that the replacement after these would be matched against.
pub fn text_after<'a>(
    target: &'a Target,
    earlier: &[Replacement],
) -> Result<Cow<'a, Text>, PlanError> {
    Ok(if earlier.is_empty() {
        Cow::Borrowed(target.existing()?)
    } else {
        Cow::Owned(apply_each(target, earlier)?.0)
    })
}

/// The new text, the rung of each replacement, and how many places were replaced.
fn apply_each(
    target: &Target,
    replacements: &[Replacement],
) -> Result<(Text, Vec<Rung>, usize), PlanError> {
    limits::EDITS.check(replacements.len())?;
    let (mut after, mut rungs, mut count) = (None, Vec::new(), 0);
    for (position, replacement) in replacements.iter().enumerate() {
        let step = match (&after, replacement.old_text.is_empty()) {
            (Some(_), true) => {
                Err(invalid("old-text", "is empty, which only the first edit of a new file may be"))
            }
            (Some(current), false) => replace(current, replacement, position),
            (None, true) if target.text().is_some() => Err(Cause::Write(WriteError::Exists)),
            (None, true) => {
                target.with_content(&replacement.new_text).map(|text| (text, Rung::Exact, 0))
            }
            (None, false) => replace(target.existing()?, replacement, position),
        };
        let (text, rung, places) =
            step.map_err(|cause| PlanError { position: Some(position), cause })?;
        after = Some(text);
        rungs.push(rung);
        count += places;
    }
    let after = after.ok_or_else(|| invalid("replacements", "must hold at least one edit"))?;
    Ok((after, rungs, count))
}

fn replace(
    text: &Text,
    replacement: &Replacement,
    position: usize,
) -> Result<(Text, Rung, usize), Cause> {
    let fail = |mismatch| Cause::Edit(EditError::Mismatch((position as u32, mismatch)));
    let (old, new) = (with_lf(&replacement.old_text), with_lf(&replacement.new_text));
    if old == new {
        return Err(fail(Mismatch::Identical));
    }
    let located = ladder::locate(text.as_str(), &old, &new, replacement.all == Some(true));
    let located = located.map_err(|miss| fail(mismatch(text.as_str(), &old, &new, miss)))?;
    let growth = located
        .splices
        .iter()
        .map(|splice| splice.text.len().saturating_sub(splice.range.len()) as u64)
        .sum::<u64>();
    limits::CHANGED_FILE.check(text.bytes().len() as u64 + growth)?;
    Ok((
        text.splice(&located.splices).map_err(unwritable)?,
        rung(located.rung),
        located.splices.len(),
    ))
}

fn mismatch(text: &str, old: &str, new: &str, miss: Miss) -> Mismatch {
    match miss {
        Miss::Absent => absent(text, old, new),
        Miss::Uncertain(found) => Mismatch::Uncertain(passage(nearest::show(text, found))),
        Miss::Ambiguous(how, mut lines) => {
            let total =
                Count { value: lines.len() as u64, at_least: lines.len() == ladder::MAX_COUNTED };
            lines.dedup();
            lines.truncate(LISTED_OCCURRENCES);
            Mismatch::Ambiguous(Occurrences { lines, total, rung: rung(how) })
        }
    }
}

fn absent(text: &str, old: &str, new: &str) -> Mismatch {
    let near = nearest::find(text, old).map(passage);
    let found = if new.trim().is_empty() { None } else { ladder::find(text, new).ok() };
    let Some((_, found)) = found.filter(|(_, found)| is_whole_words(text, found)) else {
        return Mismatch::Absent(near);
    };
    let first = 1 + lines::count_newlines(&text[..found.start]);
    let last = first + lines::count(&text[found.clone()]) - 1;
    let is_near = near.as_ref().is_some_and(|near| {
        near.first_line <= last && first < near.first_line + lines::count(&near.text)
    });
    // What an edit only keeps of its old text is there whether the edit was made or not.
    let only_deletes = ladder::find(old, new) != Err(Miss::Absent);
    let is_whole_line = text[lines::around(text, found.start)].trim() == new.trim();
    let starts_alike = old.split_whitespace().next() == new.split_whitespace().next();
    let is_distinct = new.trim().len() >= DISTINCT_CHARACTERS || (is_whole_line && starts_alike);
    if is_near && (is_distinct || 2 * new.len() >= old.len()) {
        Mismatch::AlreadyMade((first, near.filter(|_| only_deletes)))
    } else if is_distinct && !only_deletes {
        Mismatch::AlreadyMade((first, near))
    } else {
        Mismatch::Absent(near)
    }
}

fn is_whole_words(text: &str, found: &Range<usize>) -> bool {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    [found.start, found.end]
        .iter()
        .all(|at| !(text[..*at].ends_with(is_word) && text[*at..].starts_with(is_word)))
}

fn passage(near: nearest::Passage) -> Passage {
    Passage { first_line: near.first_line, text: near.text, difference: near.difference }
}

fn rung(rung: ladder::Rung) -> Rung {
    match rung {
        ladder::Rung::Exact => Rung::Exact,
        ladder::Rung::Typography => Rung::Typography,
        ladder::Rung::TrailingSpace => Rung::TrailingSpace,
        ladder::Rung::Indentation => Rung::Indentation,
        ladder::Rung::Spacing => Rung::Spacing,
        ladder::Rung::Escapes => Rung::Escapes,
    }
}
