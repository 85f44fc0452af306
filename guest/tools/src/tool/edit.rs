//! Plans replacements of text.

use std::borrow::Cow;

use rootbound_text::ladder::{self, Miss};
use rootbound_text::{Text, nearest, placeholder, with_lf};
use rootbound_wit::invalid;
use rootbound_wit::limits;
use rootbound_wit::tools::{Count, Mismatch, Occurrences, Passage, Replacement, Rung, ToolError};

use super::change::{Target, unencodable};

const LISTED_OCCURRENCES: usize = 20;

pub struct Planned {
    pub after: Text,
    /// One for each replacement that was asked for.
    pub rungs: Vec<Rung>,
    /// How many places were replaced in all.
    pub count: usize,
}

#[derive(Clone, Debug)]
pub struct EditError {
    /// The position of the replacement that failed, if one is to blame.
    pub position: Option<usize>,
    pub error: ToolError,
}

impl From<ToolError> for EditError {
    fn from(error: ToolError) -> Self {
        Self { position: None, error }
    }
}

pub fn plan(target: &Target, replacements: &[Replacement]) -> Result<Planned, EditError> {
    let mut planned = apply_each(target, replacements)?;
    // A file of one unfinished line has no ending for new lines to follow.
    if target.text().is_some_and(|before| !before.as_str().contains('\n')) {
        planned.after = target.with_required_endings(planned.after)?;
    }
    if target.is_unchanged_by(&planned.after) {
        Err(ToolError::Unchanged.into())
    } else {
        Ok(planned)
    }
}

/// The text that the replacement after these would be matched against.
pub fn text_after<'a>(
    target: &'a Target,
    earlier: &[Replacement],
) -> Result<Cow<'a, Text>, EditError> {
    Ok(if earlier.is_empty() {
        Cow::Borrowed(target.existing()?)
    } else {
        Cow::Owned(apply_each(target, earlier)?.after)
    })
}

fn apply_each(target: &Target, replacements: &[Replacement]) -> Result<Planned, EditError> {
    limits::EDITS.check(replacements.len())?;
    let (mut after, mut rungs, mut count) = (None, Vec::new(), 0);
    for (position, replacement) in replacements.iter().enumerate() {
        let step = match (&after, replacement.old_text.is_empty()) {
            (Some(_), true) => Err(invalid(
                "old_string",
                "is empty, which only the first edit of a new file may be",
            )),
            (Some(current), false) => replace(current, replacement, position),
            (None, true) if target.text().is_some() => Err(ToolError::Exists),
            (None, true) => {
                target.plan_write(&replacement.new_text).map(|text| (text, Rung::Exact, 0))
            }
            (None, false) => replace(target.existing()?, replacement, position),
        };
        let (text, rung, places) =
            step.map_err(|error| EditError { position: Some(position), error })?;
        after = Some(text);
        rungs.push(rung);
        count += places;
    }
    let after = after.ok_or_else(|| invalid("replacements", "must hold at least one edit"))?;
    Ok(Planned { after, rungs, count })
}

fn replace(
    text: &Text,
    replacement: &Replacement,
    position: usize,
) -> Result<(Text, Rung, usize), ToolError> {
    let fail = |mismatch| ToolError::Mismatch((position as u32, mismatch));
    let (old, new) = (with_lf(&replacement.old_text), with_lf(&replacement.new_text));
    if old == new {
        return Err(fail(Mismatch::Identical));
    }
    if let Some(line) = placeholder::added(&old, &new) {
        return Err(fail(Mismatch::Placeholder(line.to_owned())));
    }
    let located = ladder::locate(text.as_str(), &old, &new, replacement.all == Some(true));
    let located = located.map_err(|miss| fail(mismatch(text.as_str(), &old, miss)))?;
    let growth = located
        .splices
        .iter()
        .map(|splice| splice.text.len().saturating_sub(splice.range.len()) as u64)
        .sum::<u64>();
    limits::CHANGED_FILE.check(text.bytes().len() as u64 + growth)?;
    Ok((
        text.splice(&located.splices).map_err(unencodable)?,
        rung(located.rung),
        located.splices.len(),
    ))
}

fn mismatch(text: &str, old: &str, miss: Miss) -> Mismatch {
    match miss {
        Miss::Absent => Mismatch::Absent(nearest::find(text, old).map(|near| Passage {
            first_line: near.first_line,
            text: near.text,
            difference: near.difference,
        })),
        Miss::Ambiguous(how, mut lines) => {
            let total =
                Count { value: lines.len() as u64, at_least: lines.len() == ladder::MAX_COUNTED };
            lines.dedup();
            lines.truncate(LISTED_OCCURRENCES);
            Mismatch::Ambiguous(Occurrences { lines, total, rung: rung(how) })
        }
    }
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
