//! What the dialects' writing tools share.

use rootbound_text::charset::Charset;
use rootbound_text::lines;
use rootbound_text::names::on_one_line;
use rootbound_wit::session::Part;

use super::reports;
use crate::call::{Change, Changed};
use crate::dialect::phrases::{counted, forgiven};
use crate::dialect::tool::{Context, Output};
use crate::ledger::Shown;
use rootbound_core::fs::encoding_guess;

const NOTE_CHARACTERS: usize = 50_000;
/// Past this, each further file of a change gets only its first sentence.
const DETAILED_CHARACTERS: usize = 20_000;

/// The file as it was named, with its root in front.
pub fn path(change: &Change) -> String {
    on_one_line(&change.target.location().path).into_owned()
}

pub fn appended(change: &Change) -> String {
    let before = change.target.old_text();
    if change.target.text().is_none() {
        return written(change);
    }
    let added = change.plan.after.as_str().get(before.len()..).unwrap_or_default();
    let joins = !before.is_empty()
        && !before.ends_with('\n')
        && !added.is_empty()
        && !added.starts_with('\n');
    format!(
        "Appended {} to {}.{}",
        counted(lines::count(added), "line", "lines"),
        path(change),
        if joins {
            " The file had no final newline, so the text continues its last line."
        } else {
            ""
        }
    )
}

pub fn written(change: &Change) -> String {
    let path = path(change);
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

pub fn edited(change: &Change) -> String {
    let path = path(change);
    match change.target.text() {
        Some(_) => {
            format!("Successfully modified file: {path} ({} replacements).", change.plan.replaced)
        }
        None => format!("Created new file: {path} with provided content."),
    }
}

/// The reply to a change of one or more files. `each` lays out one of them with [`report`].
pub fn reply(
    context: &Context,
    changed: &Changed,
    dry_run: Option<bool>,
    each: impl Fn(&Change) -> Output,
) -> Output {
    if dry_run == Some(true) {
        return reports::dry_run(context, &changed.report);
    }
    let (mut texts, mut headlines, mut shown) = (Vec::new(), Vec::new(), Vec::new());
    let mut characters = 0;
    for (position, output) in changed.files.iter().map(each).enumerate() {
        let [Part::Text(text)] = output.parts.as_slice() else { continue };
        characters += text.len();
        if position == 0 || characters <= DETAILED_CHARACTERS {
            texts.push(text.clone());
            shown.extend(output.shown);
        }
        headlines.push(output.display);
    }
    if texts.len() < changed.files.len() {
        texts.push(format!("In all:{}", reports::listed(&changed.report.files)));
    }
    let text = texts.join("\n\n") + &reports::notes(&changed.report);
    Output { shown, ..reports::output(text, &headlines.join("\n"), &changed.report) }
}

/// The reply for one file: `headline`, then `details`, then whatever the model could not know.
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
    if let Some(mode) = change.new_mode {
        notes.push(format!("Its mode is now {mode:o}."));
    }
    let display = headline.clone();
    let mut text = headline + details;
    notes.iter().for_each(|note| text.extend(["\n\nNote: ", note]));
    Output {
        parts: vec![Part::Text(text)],
        display,
        is_error: false,
        shown: shown.into_iter().collect(),
    }
}
