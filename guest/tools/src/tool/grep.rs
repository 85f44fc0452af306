//! Finds lines by content.

use std::cell::RefCell;

use rootbound_text::lines;
use rootbound_wit::invalid;
use rootbound_wit::limits;
use rootbound_wit::tools::{FoundFile, FoundLine, GrepRequest, GrepResult, ToolError};

use crate::fs::{Chunks, Kind, Place};
use crate::pause::Host;
use crate::rules::{Need, is_in_git_folder};
use crate::search::{self, Goal, Index, LINE_CHARACTERS};
use crate::workspace::Workspace;

pub async fn grep(
    workspace: &Workspace,
    host: &Host,
    index: &RefCell<Index>,
    request: &GrepRequest,
) -> Result<GrepResult, ToolError> {
    if request.pattern.is_empty() {
        return Err(invalid("pattern", "must not be empty. To match every line, send ^"));
    }
    let start = workspace.readable(request.path.as_deref().unwrap_or_default())?;
    if !start.real.is_empty() && is_in_git_folder(&workspace.root, &start) {
        return Err(ToolError::Protected(".git".to_owned()));
    }
    if start.kind() != Some(Kind::Folder) {
        start.as_file()?;
    }
    // A filter may be given as an absolute path.
    let from_root = |filter: &str| {
        Place::relative(&workspace.root, filter)
            .filter(|rest| *rest != filter)
            .map(|rest| format!("/{rest}"))
    };
    let filter = request
        .filter
        .as_deref()
        .map(|filter| from_root(filter).unwrap_or_else(|| filter.to_owned()));
    let tally = search::run(
        workspace,
        host,
        index,
        &start,
        Goal::Lines(GrepRequest { filter, ..request.clone() }),
    )
    .await?;
    let leads_away = |link: &str| {
        workspace
            .target(link, Need::Content)
            .is_none_or(|target| !target.real.starts_with(&start.prefix()))
    };
    let mut result = GrepResult {
        passed_over: tally.omissions.into_list(tally.total.value > 0, leads_away),
        rest: tally.rest,
        any_file: tally.took_file || start.kind() != Some(Kind::Folder),
        location: start.location(&workspace.root),
        files: tally
            .files
            .into_iter()
            .map(|found| FoundFile { path: found.path, lines: found.lines, guess: found.guess })
            .collect(),
        total: tally.total,
        skipped: tally.skipped,
        timed_out: tally.timed_out,
    };
    add_context(
        workspace,
        &mut result.files,
        request.before.unwrap_or(0),
        request.after.unwrap_or(0),
        request.max_characters,
    );
    Ok(result)
}

/// Adds lines around the matches until about `max_characters` of them are there.
///
/// This is a second pass, over only the files that are returned, so that the search itself need keep no lines.
pub fn add_context(
    workspace: &Workspace,
    files: &mut [FoundFile],
    before: u32,
    after: u32,
    max_characters: Option<u64>,
) {
    let mut characters_left = max_characters.unwrap_or(u64::MAX).min(limits::REPLY_CHARACTERS);
    for file in files.iter_mut().filter(|_| before > 0 || after > 0) {
        // A file that has vanished keeps its matches.
        let context = context(workspace, file, before.into(), after.into(), &mut characters_left)
            .unwrap_or_default();
        file.lines.extend(context);
        file.lines.sort_by_key(|line| line.number);
    }
}

fn context(
    workspace: &Workspace,
    file: &FoundFile,
    before: u64,
    after: u64,
    characters_left: &mut u64,
) -> Result<Vec<FoundLine>, ToolError> {
    let mut chunks =
        Chunks::new(workspace.root.open_file(&file.path)?, workspace.hints(&file.path))?;
    let mut matches = file.lines.iter().map(|line| line.number).peekable();
    let (mut context, mut number, mut shown_until) = (Vec::new(), 0, 0);
    while let Some(chunk) = chunks.next()? {
        for line in chunk.text.split_inclusive('\n') {
            number += 1;
            if *characters_left == 0 || (matches.peek().is_none() && number > shown_until) {
                return Ok(context);
            }
            if matches.next_if_eq(&number).is_some() {
                shown_until = number + after;
            } else if number <= shown_until
                || matches.peek().is_some_and(|next| number + before >= *next)
            {
                let text = lines::clip(lines::without_ending(line), LINE_CHARACTERS, || 0..0);
                *characters_left = characters_left.saturating_sub(lines::units(&text) as u64 + 1);
                context.push(FoundLine { number, text, matches: false });
            }
        }
    }
    Ok(context)
}
