//! The reply to a change of any number of files, and to a dry run.

use rootbound_text::lines;
use rootbound_wit::session::Part;
use rootbound_wit::tools::{Caveat, ChangeReport, ChangedFile};

use super::notes;
use crate::dialect::phrases::short;
use crate::dialect::tool::{Context, Output};

const LISTED_FILES: usize = 50;
const DISPLAY_CHARACTERS: usize = 1 << 20;
const SAMPLE_LINES: usize = 12;
const SAMPLE_CHARACTERS: usize = 200;

/// `headline`, a line for each file, and `details`.
pub fn reply(
    context: &Context,
    report: &ChangeReport,
    dry_run: Option<bool>,
    headline: &str,
    details: &str,
) -> Output {
    if dry_run == Some(true) {
        return self::dry_run(context, report);
    }
    output(
        format!("{headline}{}{details}{}", listed(&report.files), notes(report)),
        headline,
        report,
    )
}

pub fn dry_run(context: &Context, report: &ChangeReport) -> Output {
    let headline = "Dry run: nothing was written.";
    let mut text = headline.to_owned();
    if report.files.is_empty() {
        text += " Nothing would change.";
    } else if report.files.len() > 1 && report.diff.starts_with("--- ") {
        text += &listed(&report.files);
    }
    let room = (context.settings.max_text_characters() as usize).saturating_sub(text.len());
    let fitting = lines::first_units(&report.diff, room);
    let whole_lines = if fitting.len() < report.diff.len() {
        fitting.rsplit_once('\n').map_or("", |(start, _)| start)
    } else {
        fitting
    };
    text.extend(["\n\n", whole_lines.trim_end_matches('\n')]);
    if fitting.len() < report.diff.len() {
        let left = lines::count(&report.diff) - lines::count(whole_lines);
        text += &notes::note(&format!(
            "{left} more lines of the diff are not shown. To see them, ask for less at once."
        ));
    }
    output(text.trim_end_matches('\n').to_owned() + &notes(report), headline, report)
}

/// The user is shown the diff below the headline.
pub fn output(text: String, headline: &str, report: &ChangeReport) -> Output {
    let display = format!("{headline}\n{}", lines::clip(&report.diff, DISPLAY_CHARACTERS, || 0..0));
    Output { parts: vec![Part::Text(text)], display, ..Output::default() }
}

/// Each line follows a newline.
pub fn listed(files: &[ChangedFile]) -> String {
    let (shown, rest) = files.split_at(files.len().min(LISTED_FILES));
    let mut text: String = shown.iter().map(|file| format!("\n{}", file.describe(short))).collect();
    if !rest.is_empty() {
        let added: u64 = rest.iter().map(|file| file.lines_added).sum();
        let removed: u64 = rest.iter().map(|file| file.lines_removed).sum();
        text += &format!("\nand {} more (+{added} -{removed})", rest.len());
    }
    text
}

/// A few of the new lines, spread over the whole diff. A long one is shown around `focus`.
pub fn sample(report: &ChangeReport, focus: &str) -> String {
    let starting = |mark: char| {
        let is_header = |line: &str| line.ends_with("\tCurrent") || line.ends_with("\tProposed");
        report
            .diff
            .lines()
            .filter(|line| line.starts_with(mark) && !is_header(line))
            .collect::<Vec<_>>()
    };
    let added = starting('+');
    let changed = if added.is_empty() { starting('-') } else { added };
    let mut text =
        if changed.len() > SAMPLE_LINES { "\n\nSome of the lines:" } else { "\n" }.to_owned();
    for line in changed.iter().step_by(changed.len().div_ceil(SAMPLE_LINES).max(1)) {
        let (mark, line) = (&line[..1], line[1..].trim());
        let around = || line.find(focus).map_or(0..0, |at| at..at + focus.len());
        text.extend(["\n", mark, &lines::clip(line, SAMPLE_CHARACTERS, around)]);
    }
    text
}

/// What the model could not know.
pub fn notes(report: &ChangeReport) -> String {
    let mut text = notes::left_unchanged(&report.skipped);
    for caveat in &report.caveats {
        text += match caveat {
            Caveat::NoUndo => "\n\nNote: No copy is kept, so undo cannot take this back.",
            Caveat::ModeNotSet => {
                "\n\nNote: This host cannot set file modes. If one matters, ask the user to run chmod."
            }
            Caveat::HardLinkSplit => {
                "\n\nNote: A file had other hard links. Each changed path now has a copy of its own."
            }
            Caveat::LinkMoved => {
                "\n\nNote: The link keeps its relative target, which now starts at its new folder."
            }
        };
    }
    text
}
