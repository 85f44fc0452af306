//! What both dialects' writing tools share.

use rootbound_text::diff::Diff;
use rootbound_text::lines;
use rootbound_wit::invalid;
use rootbound_wit::session::Part;
use rootbound_wit::tools::{Replacement, ToolError};

use super::explain::forgiven;
use super::tool::{Context, Output};
use crate::call::Change;
use crate::search::LINE_CHARACTERS;

/// A change that spans more lines gets no excerpt.
pub const EXCERPT_LINES: usize = 1001;
const EXCERPT_CHARACTERS: usize = 100_000;
const DISPLAY_CHARACTERS: usize = 1 << 20;

/// The replacements of a call that has either the two strings or a list.
pub fn replacements(
    old_string: &Option<String>,
    new_string: &Option<String>,
    all: Option<bool>,
    listed: Vec<Replacement>,
) -> Result<Vec<Replacement>, ToolError> {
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
    let verb =
        if change.target.text().is_some() { "overwrote" } else { "created and wrote to new" };
    format!("Successfully {verb} file: {}.", context.absolute(&change.target.place.named))
}

pub fn edited(context: &Context, change: &Change) -> String {
    let path = context.absolute(&change.target.place.named);
    match change.target.text() {
        Some(_) => {
            format!("Successfully modified file: {path} ({} replacements).", change.replacements)
        }
        None => format!("Created new file: {path} with provided content."),
    }
}

/// Lines of the new text, each cut to a readable length. `None` if that is still too much.
pub fn excerpt<'a>(lines: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let shown = lines
        .into_iter()
        .map(|line| lines::clip(lines::without_ending(line), LINE_CHARACTERS, || 0..0));
    let shown: Vec<_> = shown.take(2 * EXCERPT_LINES).collect();
    Some(shown.join("\n")).filter(|text| {
        !shown.is_empty() && shown.len() < 2 * EXCERPT_LINES && text.len() <= EXCERPT_CHARACTERS
    })
}

/// The reply to a change: `headline`, then `details` from the diff, then whatever the model could not know.
pub fn report(
    change: &Change,
    headline: String,
    details: impl FnOnce(&Diff) -> Option<String>,
) -> Output {
    let diff = change.target.diff(&change.after);
    let unified = change.target.unified(&diff);
    let mut notes = Vec::new();
    for (position, rung) in change.rungs.iter().enumerate() {
        let which = if change.rungs.len() > 1 {
            format!(" of edit {}", position + 1)
        } else {
            String::new()
        };
        notes.extend(
            forgiven(*rung)
                .map(|how| format!("old_string{which} did not match exactly, but did {how}.")),
        );
    }
    let changed = || lines::clip(&unified, EXCERPT_CHARACTERS, || 0..0);
    if change.amended {
        notes.push(format!(
            "The user amended the text before approving it. This is what was written:\n{}",
            changed()
        ));
    } else if change.corrected_by.is_some() {
        notes.push(format!("old_string did not match exactly once, so another model corrected the edit. Check what was written:\n{}", changed()));
    }
    if change.dropped_crlf {
        notes.push(
            "The file keeps its LF line endings; this tool does not convert them.".to_owned(),
        );
    }
    if change.stored.split_hard_link {
        notes.push("The file had other hard links. This path now has a copy of its own, and they keep the old content.".to_owned());
    }
    let display = format!("{headline}\n{}", lines::clip(&unified, DISPLAY_CHARACTERS, || 0..0));
    let mut text = headline + &details(&diff).unwrap_or_default();
    notes.iter().for_each(|note| text.extend(["\n\nNote: ", note]));
    Output { parts: vec![Part::Text(text)], display }
}
