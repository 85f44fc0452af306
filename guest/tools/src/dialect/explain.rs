//! Words for failures. Each says what happened and where, the state of the file, and what to send next.

use std::fmt::Write;

use rootbound_text::lines;
use rootbound_text::names::on_one_line;
use rootbound_wit::limits;
use rootbound_wit::session::Effect;
use rootbound_wit::tools::{
    Mismatch, Modality, Occurrences, PageRange, Passage, PdfError, Rung, ToolError,
};

use super::searches::counted;
use super::tool::Context;
use crate::call::{Failure, Unseen};

const LISTED_CELLS: usize = 50;

pub fn failure(context: &Context, path: &str, listed_edits: usize, failure: Failure) -> String {
    let path = on_one_line(path);
    let (what, next) = match failure {
        Failure::Edit(position, error) if listed_edits > 0 => {
            let (what, next) = tool_error(context, &path, error);
            (
                format!(
                    "Edit {} of {listed_edits} (edits[{position}]) failed, so none was applied: {what}",
                    position + 1
                ),
                next,
            )
        }
        Failure::Tool(error) | Failure::Edit(_, error) => tool_error(context, &path, error),
        Failure::Unread => say(
            format!("{path} has not been read in this session."),
            "Call read_file on it, then repeat this call.",
        ),
        Failure::Stale => say(format!("{path} has changed since it was read."), READ_AGAIN),
        Failure::Outdated { first_unseen } => say(
            format!(
                "{path} has changed since it was read, and you have seen only a part of it since."
            ),
            format!(
                "Read the rest (line {first_unseen} is the first unseen), or change a part with {}. To overwrite it anyway, set discard_unseen to true.",
                context.about.spell("edit-file")
            ),
        ),
        Failure::Unseen(Unseen { count, first }) => say(
            format!(
                "This would drop {} of {path} that you have not seen whole, from line {first}.",
                counted(count, "line", "lines")
            ),
            format!(
                "Change a part with {}, or read the rest first. To drop them on purpose, set discard_unseen to true.",
                context.about.spell("edit-file")
            ),
        ),
        Failure::CellsUnseen => say(
            format!(
                "{path} is too large: read_file truncated it, so its cells cannot be edited safely."
            ),
            "Ask the user to clear its outputs or split it.",
        ),
        Failure::CellsShifted => say(
            format!(
                "The cells of {path} have moved since it was read, and their cell-N IDs with them."
            ),
            READ_AGAIN,
        ),
        Failure::RawNotebook => say(
            format!("{path} is a notebook, whose JSON is not changed as text."),
            "Use notebook_edit.",
        ),
        Failure::Declined => say(
            format!("The user declined the change to {path}."),
            "Ask what they want before you try again.",
        ),
    };
    let state = if context.about.effect == Effect::Writes { " Nothing was written." } else { "" };
    format!("{what}{state} {next}")
        .trim_end_matches(|c| c == ' ' && !next.contains('\n'))
        .to_owned()
}

const READ_AGAIN: &str = "Call read_file on it again, and base the change on what it holds now.";

fn say(what: impl Into<String>, next: impl Into<String>) -> (String, String) {
    (what.into(), next.into())
}

fn tool_error(context: &Context, path: &str, error: ToolError) -> (String, String) {
    let root = context.absolute("");
    let tell_user = "Tell the user, if the task needs it.";
    match error {
        ToolError::InvalidArgument(argument) => {
            say(format!("{} {}.", context.about.spell(&argument.name), argument.problem), "")
        }
        ToolError::UnusableRoot(message) => say(message, ""),
        ToolError::OutsideRoot => say(
            format!("{path} leads outside the root, where no tool can go."),
            format!("Use a path in {root}."),
        ),
        ToolError::AbsoluteLink(link) => say(
            format!(
                "{} is a symbolic link with an absolute target, which counts as outside the root wherever it points.",
                context.absolute(&link)
            ),
            format!(
                "The link is untouched. If its target is in {root}, use the target's own path."
            ),
        ),
        ToolError::LinkLoop => {
            say(format!("{path} leads into a loop of symbolic links."), tell_user)
        }
        ToolError::NotFound(near) if near.is_empty() => say(
            format!("{path} does not exist."),
            match context.about.effect {
                Effect::Writes => "Find the file with glob, or create it with write_file.",
                _ => "Find the right path with glob.",
            },
        ),
        ToolError::NotFound(near) => {
            let near: Vec<_> = near.iter().map(|path| context.absolute(path)).collect();
            say(format!("{path} does not exist."), format!("Similar paths: {}", near.join(", ")))
        }
        ToolError::IsFolder => say(
            format!("{path} is a folder, not a file."),
            "Name a file in it. glob lists its files with *, and its folders with */.",
        ),
        ToolError::NotFolder(file) => {
            say(format!("{} is a file, not a folder.", context.absolute(&file)), "Check the path.")
        }
        ToolError::SpecialFile => say(
            format!("{path} is not a regular file but a pipe, a socket or a device."),
            "Name a regular file.",
        ),
        ToolError::Ignored(rules) => {
            say(format!("{path} is ignored by a rule in {rules}, so no tool opens it."), tell_user)
        }
        ToolError::Protected(name) => {
            say(format!("{path} is protected from this tool, by the rule for {name}."), tell_user)
        }
        ToolError::NotText if context.about.effect == Effect::Searches => say(
            format!("{path} is a binary file, and this tool works on text."),
            "If it is a PDF or an image, use read_file.",
        ),
        ToolError::NotText => {
            say(format!("{path} is a binary file, and this tool works on text."), tell_user)
        }
        ToolError::TooLarge(limit) => say(
            format!("The call on {path} exceeds a limit: {limit}."),
            "Ask for less, or tell the user.",
        ),
        ToolError::Io(reason) => {
            say(format!("The file system failed on {path}: {reason}."), tell_user)
        }
        ToolError::ReadOnly => {
            say(format!("{path} is read-only."), "Ask the user to make it writable.")
        }
        ToolError::ForeignOwner => say(
            format!("{path} belongs to another user, and replacing it would change its owner."),
            tell_user,
        ),
        ToolError::HardLinked => say(
            format!(
                "{path} has other hard links, and this host cannot give it a copy of its own with the same mode."
            ),
            "Ask the user to replace it by a copy, or to use rootbound's own host.",
        ),
        ToolError::Busy => say(
            format!("Another process keeps writing beside {path}."),
            "Repeat the call in a few seconds.",
        ),
        ToolError::Exists => say(
            format!("{path} already exists, so it cannot be created."),
            "Read it, then change the text that it holds.",
        ),
        ToolError::Changed => {
            say(format!("{path} changed while this change was waiting to be written."), READ_AGAIN)
        }
        ToolError::Unchanged => say(
            format!("This makes no change to {path}, which already holds the new text."),
            "Go on with the task.",
        ),
        ToolError::Placeholder(line) => placeholder("The new text", &line),
        ToolError::Mismatch((_, cause)) => mismatch(context, path, cause),
        ToolError::Unencodable(('\u{FFFD}', encoding)) => say(
            format!(
                "{path} has bytes that are invalid in its encoding, {encoding}, and the change would alter them."
            ),
            "Leave each \u{FFFD} and its neighbours out of the change.",
        ),
        ToolError::Unencodable((character, encoding)) => say(
            format!(
                "{path} is encoded in {encoding}, which cannot represent {character:?} (U+{:04X}).",
                u32::from(character)
            ),
            "Use an escape or another character, or ask the user to convert the file to UTF-8.",
        ),
        ToolError::UncertainEncoding(guess) => say(
            format!(
                "{path} is not UTF-8, and its encoding is only a weak guess ({guess}), so new non-ASCII text could be garbled."
            ),
            "Write only ASCII, or ask the user which encoding it is and declare that in a coding line or as charset in .editorconfig.",
        ),
        ToolError::MisdeclaredEncoding((declared, actual)) => say(
            format!(
                "{path} would by its declaration be read as {declared}, but is in {actual}, and no tool converts it."
            ),
            "Keep the declaration, or ask the user to convert the file.",
        ),
        ToolError::MalformedNotebook(why) => say(
            format!("{path} is not valid as a Jupyter notebook: {why}."),
            "It must be nbformat 4 JSON. A file that does not parse can be read and mended as text.",
        ),
        ToolError::UnknownCell(known) => {
            let more = if known.len() > LISTED_CELLS { ", ..." } else { "" };
            let known =
                on_one_line(&known[..known.len().min(LISTED_CELLS)].join(", ")).into_owned();
            say(
                format!("No cell of {path} has that cell_id."),
                format!("Its cells are: {known}{more}"),
            )
        }
        ToolError::AmbiguousCell => say(
            format!("cell_id is ambiguous: more than one cell of {path} shows it."),
            "Ask the user to give the cells unique IDs.",
        ),
        ToolError::UnsupportedModality(modality) => {
            let (kind, other_way) = match modality {
                Modality::Image => ("an image", "Use an OCR tool, or ask the user to describe it."),
                Modality::Audio => {
                    ("audio", "Use a speech-to-text tool, or ask the user for a transcript.")
                }
                Modality::Video => (
                    "video",
                    "Use a tool that extracts frames or subtitles, or ask the user to describe it.",
                ),
                Modality::Pdf => ("a PDF", "Send pages to get its text."),
            };
            say(format!("{path} is {kind}, which this model does not support as input."), other_way)
        }
        ToolError::UnsupportedImage(kind) => say(
            format!("{path} is {kind}, a format that models do not take."),
            "Convert it to PNG or JPEG first.",
        ),
        ToolError::DamagedImage(why) => {
            say(format!("{path} is a damaged image and cannot be decoded: {why}."), tell_user)
        }
        ToolError::Pdf(error) => pdf(path, error),
        ToolError::Cancelled => say("The call was cancelled.", ""),
    }
}

fn placeholder(whose: &str, line: &str) -> (String, String) {
    say(
        format!(
            "{whose} holds {:?}, a placeholder for omitted text, while real text would go.",
            lines::clip(line, 200, || line.len()..line.len())
        ),
        "Write that part out in full, or edit only what changes. If the line is meant, add it in a call of its own.",
    )
}

fn mismatch(context: &Context, path: &str, cause: Mismatch) -> (String, String) {
    match cause {
        Mismatch::Absent(None) => say(
            format!("old_string was not found in {path}, nor anything like it."),
            "Call read_file, and copy old_string from what it shows.",
        ),
        Mismatch::Absent(Some(near)) => {
            say(format!("old_string was not found in {path}."), nearest(&near))
        }
        Mismatch::AlreadyMade((line, near)) => say(
            format!(
                "old_string was not found in {path}, but new_string is already there, at line {line}."
            ),
            format!(
                "If this edit was made before, go on. {}",
                near.as_ref().map(nearest).unwrap_or_default()
            ),
        ),
        Mismatch::Uncertain(found) => say(
            format!(
                "old_string matches {path} only loosely, and it is not certain how new_string fits in."
            ),
            format!(
                "Copy old_string exactly, with its indentation, and write new_string to match. {}",
                quoted(&found)
            ),
        ),
        Mismatch::Ambiguous(found) => ambiguous(context, path, &found),
        Mismatch::Identical => say(
            format!("old_string and new_string are identical, so {path} would not change."),
            "Put the new text in new_string.",
        ),
        Mismatch::Placeholder(line) => placeholder("new_string", &line),
    }
}

fn nearest(near: &Passage) -> String {
    format!(
        "In the nearest passage, {}. If that is the place you mean, copy old_string from it. {}",
        near.difference,
        quoted(near)
    )
}

fn quoted(passage: &Passage) -> String {
    let last_line = passage.first_line + lines::count_newlines(&passage.text);
    format!("Lines {}-{last_line} are:\n{}", passage.first_line, passage.text)
}

fn ambiguous(context: &Context, path: &str, found: &Occurrences) -> (String, String) {
    let lines = found.lines.iter().map(u64::to_string).collect::<Vec<_>>().join(", ");
    let mut what =
        format!("old_string matches {} places in {path}", super::searches::count(found.total));
    _ = write!(what, " ({} {lines})", if found.lines.len() == 1 { "line" } else { "lines" });
    let all = context.about.spell("all");
    match forgiven(found.rung) {
        None => say(
            what + ".",
            format!(
                "Add a neighbouring line to old_string to make it unique, or set {all} to true."
            ),
        ),
        Some(how) => say(
            format!("{what}, none exactly, but {how}."),
            format!(
                "Copy one of them exactly, with a neighbouring line to make it unique; {all} takes exact matches only."
            ),
        ),
    }
}

/// What a rung overlooked, as a phrase.
pub fn forgiven(rung: Rung) -> Option<&'static str> {
    match rung {
        Rung::Exact => None,
        Rung::Typography => {
            Some("with typographic quotes, dashes, spaces and Unicode form ignored")
        }
        Rung::TrailingSpace => Some("with trailing whitespace ignored"),
        Rung::Indentation => Some("with indentation ignored"),
        Rung::Spacing => Some("with the spacing between tokens ignored"),
        Rung::Escapes => Some("with its extra escapes undone"),
    }
}

fn pdf(path: &str, error: PdfError) -> (String, String) {
    let pages = |range: PageRange| format!("pages {}-{} of {path}", range.first, range.last);
    let budget = limits::PDF_TOKENS.maximum;
    let by_eye = "Use a model that takes images, or an OCR tool.";
    match error {
        PdfError::Locked => say(
            format!("{path} is an encrypted PDF that needs a password."),
            "Ask the user for an unlocked copy.",
        ),
        PdfError::Damaged => say(
            format!("{path} is a damaged PDF and cannot be parsed."),
            "Ask the user for another copy.",
        ),
        PdfError::NoSuchPage(total) => say(
            format!("{path} has only {total} page(s)."),
            format!("Send pages within 1-{total}."),
        ),
        PdfError::RangeNeeded(total) => say(
            format!("{path} has {total} pages, too many to read at once."),
            format!(
                "Send pages with a range of at most {}, such as \"1-5\".",
                limits::PDF_PAGES.maximum
            ),
        ),
        PdfError::NoText(range) => {
            say(format!("There is no text on {}, which may be scans.", pages(range)), by_eye)
        }
        PdfError::TooMuchText(range) if range.first == range.last => say(
            format!(
                "Page {} of {path} alone holds more than the limit of {budget} tokens.",
                range.first
            ),
            by_eye,
        ),
        PdfError::TooMuchText(range) => say(
            format!("The text of {} exceeds the limit of {budget} tokens.", pages(range)),
            format!(
                "Send a narrower range of pages, such as \"{}-{}\".",
                range.first,
                range.first.midpoint(range.last)
            ),
        ),
    }
}
