//! Finds lines by content.

use rootbound_text::lines;
use rootbound_wit::tools::{
    Cause, FoundFile, FoundLine, GrepRequest, GrepResult, PathError, ToolError,
};
use rootbound_wit::{invalid, limits};

use crate::fs::{Chunks, Readable};
use crate::path::RootPath;
use crate::rules::{Need, is_in_git_folder};
use crate::scope::Scope;
use crate::search::{Found, Goal, Index, Item, LINE_CHARACTERS, Searcher};
use crate::workspace::Workspace;

/// A result, whose files can be read again.
pub struct Hits {
    pub result: GrepResult,
    scope: Scope,
    /// One for each file of the result.
    permits: Vec<Readable>,
}

pub async fn grep(
    workspace: &Workspace,
    searcher: Searcher<'_>,
    request: &GrepRequest,
) -> Result<Hits, ToolError> {
    let path = request.path.as_deref().unwrap_or(".");
    grep_in(workspace.scope_of(path), searcher, request).await.map_err(|cause| cause.at(path))
}

async fn grep_in(
    scope: &Scope,
    searcher: Searcher<'_>,
    request: &GrepRequest,
) -> Result<Hits, Cause> {
    if request.pattern.is_empty() {
        return Err(invalid("pattern", "must not be empty. To match every line, send ^"));
    }
    let (start, permit) = scope.readable(request.path.as_deref().unwrap_or_default())?;
    if !start.real.is_root() && is_in_git_folder(&scope.root, &start) {
        return Err(PathError::Protected(".git".to_owned()).into());
    }
    let first = if start.is_folder() {
        Item::Folder(start.real.clone())
    } else {
        start.as_file()?;
        Item::Text(permit, None)
    };
    let mut goal = request.clone();
    // A filter may be given as an absolute path.
    if let Some(filter) = &request.filter
        && let Some(rest) = scope.root.relative(filter).filter(|rest| rest != filter)
    {
        goal.filter = Some(format!("/{rest}"));
    }
    let tally = searcher.run(scope, first, Goal::Lines(goal)).await?;
    let leads_away = |link: &str| {
        scope
            .find(link, Need::Content)
            .is_none_or(|target| !target.real.is_at_or_below(&start.real))
    };
    let mut files = Vec::new();
    let mut permits = Vec::new();
    for Found { file, lines, guess, .. } in tally.files {
        files.push(FoundFile { path: file.path.to_string(), lines, guess });
        permits.push(file);
    }
    let result = GrepResult {
        location: start.location(&scope.root),
        files,
        total: tally.total,
        rest: tally.rest,
        any_file: tally.took_file || !start.is_folder(),
        passed_over: tally.omissions.into_list(tally.total.value > 0, leads_away),
        skipped: tally.skipped,
        timed_out: tally.timed_out,
    };
    let mut hits = Hits { result, scope: scope.clone(), permits };
    hits.add_context(
        request.before.unwrap_or(0),
        request.after.unwrap_or(0),
        request.max_characters,
    );
    Ok(hits)
}

impl Hits {
    /// Adds lines around the matches until about `max_characters` of them are there.
    ///
    /// This is a second pass, over only the files that are returned, so that the search itself need keep no lines.
    pub fn add_context(&mut self, before: u32, after: u32, max_characters: Option<u64>) {
        if before == 0 && after == 0 {
            return;
        }
        let mut characters_left = max_characters.unwrap_or(u64::MAX).min(limits::REPLY_CHARACTERS);
        for (file, permit) in self.result.files.iter_mut().zip(&self.permits) {
            let context = context(
                &self.scope,
                permit,
                &file.lines,
                before.into(),
                after.into(),
                &mut characters_left,
            );
            // A file that has vanished keeps its matches.
            file.lines.extend(context.unwrap_or_default());
            file.lines.sort_by_key(|line| line.number);
        }
    }

    /// The file at a position of the result, with its fingerprint. `None` if it is gone, or too large to change.
    pub fn version(&self, position: usize, index: &Index) -> Option<(RootPath, u64)> {
        let permit = &self.permits[position];
        let fingerprint = index.fingerprint(permit).or_else(|| {
            let file = self.scope.root.open(permit).ok()?;
            limits::CHANGED_FILE.check(file.stat().ok()?.size).ok()?;
            file.fingerprint().ok()
        })?;
        Some((RootPath::clone(permit), fingerprint))
    }
}

fn context(
    scope: &Scope,
    file: &Readable,
    matches: &[FoundLine],
    before: u64,
    after: u64,
    characters_left: &mut u64,
) -> Result<Vec<FoundLine>, Cause> {
    let mut chunks = Chunks::new(scope.root.open(file)?, scope.hints(&file.path))?;
    let mut matches = matches.iter().map(|line| line.number).peekable();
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
