//! Text for a person, in which nothing from a file can act on the terminal or disguise a diff.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{ErrorKind, Write};

use anstyle::{AnsiColor, Style};
use rootbound_wit::session::Proposal;
use rootbound_wit::tools::{ChangedFile, FileAction};

use crate::CommandError;

/// Control characters, and those that reorder or hide text.
fn is_deceptive(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{61C}' | '\u{200B}' | '\u{200E}' | '\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2060}'..='\u{2069}' | '\u{FEFF}' | '\u{E0000}'..='\u{E007F}')
}

/// The text with deceptive characters written out as escapes.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_deceptive) {
        return text.into();
    }
    let mut shown = String::new();
    text.chars().for_each(|c| {
        if is_deceptive(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    });
    shown.into()
}

/// What the user is asked to approve: the files, the purpose and the diff, in colour.
pub fn proposal(proposal: &Proposal) -> String {
    let one_line = |text: &str| text.replace('\n', " ");
    let mut text = match proposal.files.as_slice() {
        [only] => {
            let verb = match only.action {
                FileAction::Create => "Create",
                FileAction::Modify => "Change",
                FileAction::MoveFrom(_) => "Move to",
                FileAction::Delete => "Delete",
            };
            format!("{verb} {}\n", one_line(&only.path))
        }
        files => summary(files, proposal.diff.contains("\n+++ ")),
    };
    if let Some(instruction) = &proposal.instruction {
        _ = writeln!(text, "Purpose: {}", one_line(instruction));
    }
    if let Some(model) = &proposal.corrected_by {
        _ = writeln!(text, "The edit was corrected by {}.", one_line(model));
    }
    visible(&text).into_owned() + &diff(&proposal.diff)
}

/// Without a diff of any text, the preview is itself a list of the paths.
fn summary(files: &[ChangedFile], lists_them: bool) -> String {
    let added: u64 = files.iter().map(|file| file.lines_added).sum();
    let removed: u64 = files.iter().map(|file| file.lines_removed).sum();
    let mut text = format!("A change of {} paths (+{added} -{removed})\n", files.len());
    for file in files.iter().filter(|_| lists_them) {
        _ = writeln!(text, "  {}", file.describe(|path| path.replace('\n', " ")));
    }
    text
}

/// In colour.
pub fn diff(diff: &str) -> String {
    let diff = visible(diff);
    let paint = |line: &str| {
        let is_header = (line.starts_with("--- ") && line.ends_with("\tCurrent"))
            || (line.starts_with("+++ ") && line.ends_with("\tProposed"));
        let style = match line.as_bytes().first() {
            _ if is_header => Style::new().bold(),
            Some(b'+') => AnsiColor::Green.on_default(),
            Some(b'-') => AnsiColor::Red.on_default(),
            Some(b'@') => AnsiColor::Cyan.on_default(),
            _ => return format!("{line}\n"),
        };
        // Trailing white space has no colour to show unless it is reversed.
        let (content, trailing) = line.split_at(line.trim_end().len());
        let reversed = if trailing.is_empty() { Style::new() } else { style.invert() };
        format!("{style}{content}{style:#}{reversed}{trailing}{reversed:#}\n")
    };
    diff.split_terminator('\n').map(paint).collect()
}

/// Writes text to standard output as it is, and ends the last line.
pub fn print(text: &str) -> Result<(), CommandError> {
    print_to(std::io::stdout(), text)
}

/// Writes our own coloured text, without the colour where that is not wanted.
pub fn print_coloured(text: &str) -> Result<(), CommandError> {
    print_to(anstream::stdout(), text)
}

/// A reader that has left, such as `head`, is no error.
fn print_to(mut out: impl Write, text: &str) -> Result<(), CommandError> {
    let ending = if text.ends_with('\n') || text.is_empty() { "" } else { "\n" };
    match write!(out, "{text}{ending}").and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("Cannot write the result: {error}").into())
        }
        _ => Ok(()),
    }
}
