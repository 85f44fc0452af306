//! Finds lines by content.

use rootbound_text::glob::Glob;
use rootbound_text::lines;
use rootbound_wit::tools::{
    Cause, Count, FoundFile, FoundLine, GrepRequest, GrepResult, PathError, ToolError,
};
use rootbound_wit::{invalid, limits};

use crate::fs::{Chunks, Readable, ResolvedPath};
use crate::path::{RelPath, RelPathBuf, RootPath};
use crate::rules::{Need, is_in_git_folder};
use crate::scope::Scope;
use crate::search::{
    Found, Goal, Item, LINE_CHARACTERS, Omissions, Searcher, Tally, by_folder, shown_skips,
};
use crate::workspace::Workspace;

/// A result, whose files can be read again.
pub struct Hits {
    pub result: GrepResult,
    workspace: Workspace,
    /// One for each file of the result, with its fingerprint if the search learnt that.
    permits: Vec<(Readable, Option<u64>)>,
}

pub async fn grep(
    workspace: &Workspace,
    searcher: Searcher<'_>,
    request: &GrepRequest,
) -> Result<Hits, ToolError> {
    let path = request.path.as_deref().unwrap_or(".");
    grep_in(workspace, searcher, request).await.map_err(|cause| cause.at(path))
}

async fn grep_in(
    workspace: &Workspace,
    searcher: Searcher<'_>,
    request: &GrepRequest,
) -> Result<Hits, Cause> {
    if request.pattern.is_empty() {
        return Err(invalid("pattern", "must not be empty. To match every line, send ^"));
    }
    let (first, path) = workspace.locate(request.path.as_deref().unwrap_or_default());
    let (start, permit) = first.readable(&path)?;
    if !start.real.is_root() && is_in_git_folder(&first.root, &start) {
        return Err(PathError::Protected(".git".to_owned()).into());
    }
    let mut starts = if start.is_folder() {
        vec![(first, Item::Folder(start.real.clone()))]
    } else {
        start.as_file()?;
        vec![(first, Item::Text(permit))]
    };
    if request.path.is_none() {
        for other in &workspace.scopes()[1..] {
            // Results show a root inside the first as a folder of that, so a filter must see it so too.
            match first.root.path_of(&other.root) {
                Some(inner) => starts.extend(
                    first
                        .find(inner.as_str(), Need::Content)
                        .map(|_| (first, Item::Folder(inner.to_owned()))),
                ),
                None => starts.push((other, Item::Folder(RelPathBuf::default()))),
            }
        }
    }
    let result = GrepResult {
        location: start.location(&first.root),
        files: Vec::new(),
        total: Count { value: 0, at_least: false },
        rest: Vec::new(),
        any_file: !start.is_folder(),
        passed_over: Vec::new(),
        skipped: Vec::new(),
        timed_out: false,
    };
    let mut hits = Hits { result, workspace: workspace.clone(), permits: Vec::new() };
    let (mut omissions, mut rest) = (Omissions::default(), Vec::new());
    for (scope, item) in starts {
        let goal = Goal::Lines(hits.goal(scope, item.path(), request));
        let mut tally = searcher.run(scope, item, goal).await?;
        omissions.append(std::mem::take(&mut tally.omissions).shown_from(&scope.root));
        rest.extend(
            tally
                .rest
                .drain(..)
                .map(|(path, count)| (workspace.shown_once(scope, path.into()), count)),
        );
        hits.add(scope, tally);
        if hits.result.total.at_least || hits.result.timed_out {
            break;
        }
    }
    let leads_away = |link: &str| {
        let (scope, target) = workspace.locate(link);
        let is_searched = |target: ResolvedPath| {
            request.path.is_none()
                || (scope.root.id == first.root.id && target.real.is_at_or_below(&start.real))
        };
        !scope.find(&target, Need::Content).is_some_and(is_searched)
    };
    let result = &mut hits.result;
    if !result.total.at_least {
        let rest = rest.iter().map(|(path, count)| (path.as_str(), *count));
        result.rest = by_folder(workspace, &result.location.real_path, rest);
        result.passed_over = omissions.into_list(result.total.value > 0, leads_away);
    }
    hits.add_context(
        request.before.unwrap_or(0),
        request.after.unwrap_or(0),
        request.max_characters,
    );
    Ok(hits)
}

impl Hits {
    /// The request for one root, with what the roots before it have left of the budget.
    fn goal(&self, scope: &Scope, start: &RelPath, request: &GrepRequest) -> GrepRequest {
        let mut goal = request.clone();
        // A filter may be given as an absolute path.
        if let Some(filter) = &request.filter
            && let Some(rest) = scope.root.relative(filter).filter(|rest| rest != filter)
        {
            goal.filter = Some(format!("/{rest}"));
        }
        // An inner root has a search of its own.
        let inner_roots = scope.access.inner_roots().into_iter().filter(|_| request.path.is_none());
        for inner in inner_roots.filter(|inner| *inner != start && inner.is_at_or_below(start)) {
            let filter = goal.filter.get_or_insert_default();
            *filter += &format!(",!/{}", Glob::escape(inner.as_str()));
        }
        let (offset, found) = (request.offset.unwrap_or(0), self.result.total.value as u32);
        if found > 0 {
            let lines = self
                .result
                .files
                .iter()
                .flat_map(|file| file.lines.iter().map(move |line| (file, line)));
            let (mut returned, mut characters) = (0, 0);
            for (file, line) in lines {
                returned += 1;
                characters += (lines::units(&file.path) + lines::units(&line.text)) as u64;
            }
            let is_cut = found > offset + returned;
            let wanted = request.max_matches.unwrap_or(limits::USUAL_MATCHES);
            goal.offset = Some(offset.saturating_sub(found));
            goal.max_matches = Some(if is_cut { 0 } else { wanted - returned });
            goal.max_characters =
                request.max_characters.map(|most| most.saturating_sub(characters));
        }
        goal
    }

    fn add(&mut self, scope: &Scope, tally: Tally) {
        let result = &mut self.result;
        for Found { file, lines, guess, fingerprint, .. } in tally.files {
            let path = self.workspace.shown_once(scope, file.path.to_string());
            result.files.push(FoundFile { path, lines, guess });
            self.permits.push((file, fingerprint));
        }
        result.total = Count { value: result.total.value + tally.total.value, ..tally.total };
        result.any_file |= tally.took_file;
        result.skipped.extend(shown_skips(&scope.root, tally.skipped));
        result.timed_out |= tally.timed_out;
    }

    /// Adds lines around the matches until about `max_characters` of them are there.
    ///
    /// This is a second pass, over only the files that are returned, so that the search itself need keep no lines.
    pub fn add_context(&mut self, before: u32, after: u32, max_characters: Option<u64>) {
        if before == 0 && after == 0 {
            return;
        }
        let mut characters_left = max_characters.unwrap_or(u64::MAX).min(limits::REPLY_CHARACTERS);
        for (file, (permit, _)) in self.result.files.iter_mut().zip(&self.permits) {
            let context = context(
                self.workspace.scope(permit.root),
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
    pub fn version(&self, position: usize) -> Option<(RootPath, u64)> {
        let (permit, known) = &self.permits[position];
        let fingerprint = known.or_else(|| {
            let file = self.workspace.root(permit.root).open(permit).ok()?;
            limits::CHANGED_FILE.check(file.stat().ok()?.size).ok()?;
            file.fingerprint().ok()
        })?;
        Some((self.workspace.in_innermost_root(permit), fingerprint))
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
