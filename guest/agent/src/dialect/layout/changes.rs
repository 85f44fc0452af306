//! What the dialects' writing tools share.

use rootbound_text::charset::Charset;
use rootbound_text::lines;
use rootbound_wit::invalid;
use rootbound_wit::session::Part;
use rootbound_wit::tools::{Cause, Replacement};

use crate::call::Change;
use crate::dialect::phrases::{counted, forgiven};
use crate::dialect::tool::{Context, Output};
use crate::ledger::Shown;
use rootbound_core::fs::encoding_guess;

const NOTE_CHARACTERS: usize = 50_000;
const DISPLAY_CHARACTERS: usize = 1 << 20;

/// The replacements of a call that has either the two strings or a list, for dialects that use these names.
pub fn replacements(
    old_string: &Option<String>,
    new_string: &Option<String>,
    all: Option<bool>,
    listed: Vec<Replacement>,
) -> Result<Vec<Replacement>, Cause> {
    let is_given = |text: &Option<String>| text.as_ref().is_some_and(|text| !text.is_empty());
    match (old_string, new_string) {
        _ if !listed.is_empty() && (is_given(old_string) || is_given(new_string)) => Err(invalid(
            "edits",
            "cannot go with old_string and new_string. Put every edit in the list",
        )),
        _ if !listed.is_empty() => Ok(listed
            .into_iter()
            .map(|edit| Replacement { all: edit.all.or(all), ..edit })
            .collect()),
        (Some(old), Some(new)) => {
            Ok(vec![Replacement { old_text: old.clone(), new_text: new.clone(), all }])
        }
        (old, _) => Err(invalid(
            if old.is_none() { "old_string" } else { "new_string" },
            "is missing. Send old_string and new_string, or edits",
        )),
    }
}

pub fn written(context: &Context, change: &Change) -> String {
    let path = context.absolute(change.target.path.named.as_str());
    if change.target.text().is_none() {
        return format!("Successfully created and wrote to new file: {path}.");
    }
    let (before, after) =
        (lines::count(change.target.old_text()), lines::count(change.plan.after.as_str()));
    // That one line which the model has read is gone is no news to it.
    if before == 0 || (before == 1 && change.was_seen_whole) {
        return format!("Successfully overwrote file: {path}.");
    }
    format!(
        "Successfully overwrote file: {path}. Replaced {} with {after}.",
        counted(before, "line", "lines")
    )
}

pub fn edited(context: &Context, change: &Change) -> String {
    let path = context.absolute(change.target.path.named.as_str());
    match change.target.text() {
        Some(_) => {
            format!("Successfully modified file: {path} ({} replacements).", change.plan.replaced)
        }
        None => format!("Created new file: {path} with provided content."),
    }
}

/// The reply to a change: `headline`, then `details`, then whatever the model could not know.
/// `shown` is what `details` shows of the file.
pub fn report(
    context: &Context,
    change: &Change,
    headline: String,
    details: &str,
    shown: Option<Shown>,
) -> Output {
    let old_text = context.vocabulary.old_text;
    let unified = &change.plan.diff;
    let mut notes = Vec::new();
    for (position, rung) in change.plan.rungs.iter().enumerate() {
        let which = if change.plan.rungs.len() > 1 {
            format!(" of edit {}", position + 1)
        } else {
            String::new()
        };
        notes.extend(
            forgiven(*rung)
                .map(|how| format!("{old_text}{which} did not match exactly, but did {how}.")),
        );
    }
    let changed = || lines::clip(unified, NOTE_CHARACTERS, || 0..0);
    if change.amended {
        notes.push(format!(
            "The user amended the text before approving it. This is what was written:\n{}",
            changed()
        ));
    } else if change.corrected_by.is_some() {
        notes.push(format!("{old_text} did not match exactly once, so another model corrected the edit. Check what was written:\n{}", changed()));
    }
    let encoding = change.plan.after.encoding();
    if let Some(guess) = encoding_guess(encoding) {
        let how = if guess.weak { "a guess from few characters" } else { "a guess" };
        notes.push(format!("The file's encoding was taken to be {}, which is {how}.", guess.name));
    } else if change.target.text().map_or(Charset::UTF_8, |before| before.encoding().charset)
        != encoding.charset
    {
        notes.push(format!("It is written in {}, as declared.", encoding.charset.name()));
    }
    if change.dropped_crlf {
        notes.push(
            "The file keeps its LF line endings; this tool does not convert them.".to_owned(),
        );
    }
    if change.split_hard_link {
        notes.push("The file had other hard links. This path now has a copy of its own, and they keep the old content.".to_owned());
    }
    let display = format!("{headline}\n{}", lines::clip(unified, DISPLAY_CHARACTERS, || 0..0));
    let mut text = headline + details;
    notes.iter().for_each(|note| text.extend(["\n\nNote: ", note]));
    Output {
        parts: vec![Part::Text(text)],
        display,
        is_error: false,
        shown: shown.into_iter().collect(),
    }
}
