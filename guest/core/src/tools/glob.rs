//! Finds files by name.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rootbound_text::glob::Glob;
use rootbound_wit::tools::{
    Cause, Count, GlobRequest, GlobResult, PathError, ToolError, Visibility,
};
use rootbound_wit::{invalid, limits};

use crate::fs::Kind;
use crate::path::{RelPath, RelPathBuf, RootPath};
use crate::rules::Need;
use crate::scope::Scope;
use crate::search::{self, Choice, Folders, FoundName, Goal, Item, Omissions, Searcher, Selection};
use crate::workspace::Workspace;

/// Ignored folders are often the largest, and counting what is in them must not slow the answer.
const IGNORED_ENTRIES_WALKED: usize = 2000;

pub async fn glob(
    workspace: &Workspace,
    searcher: Searcher<'_>,
    request: &GlobRequest,
) -> Result<GlobResult, ToolError> {
    let path = request.path.as_deref().unwrap_or(".");
    glob_in(workspace, searcher, request).await.map_err(|cause| cause.at(path))
}

async fn glob_in(
    workspace: &Workspace,
    searcher: Searcher<'_>,
    request: &GlobRequest,
) -> Result<GlobResult, Cause> {
    limits::GLOBS.check(request.patterns.len())?;
    if request.patterns.is_empty()
        || request.patterns.iter().any(|pattern| pattern.trim().is_empty())
    {
        return Err(invalid("patterns", "must not be empty. Send a glob such as **/*.rs"));
    }
    let need = Need::of(request.show);
    let (first, path) = workspace.locate(request.path.as_deref().unwrap_or_default());
    let base = first.folder(&path, need)?;
    let mut result = GlobResult {
        location: base.location(&first.root),
        paths: Vec::new(),
        total: 0,
        ignored: Count { value: 0, at_least: false },
        rest: Vec::new(),
        passed_over: Vec::new(),
        skipped: Vec::new(),
        timed_out: false,
    };
    let mut found = Vec::new();
    let mut omissions = Omissions::default();
    let walks = walks(workspace, first, &base.real, request)?;
    let may_overlap = walks.len() > 1;
    for (start, patterns) in walks {
        let scope = workspace.scope(start.root);
        let from = if start.root == first.root.id { &base.real } else { RelPath::ROOT };
        let exclude: Vec<_> = request
            .exclude
            .iter()
            .flatten()
            .map(|pattern| from_root(scope, from, pattern))
            .collect();
        let request = GlobRequest { patterns, exclude: Some(exclude), ..request.clone() };
        let mut tally = searcher
            .run(scope, Item::Folder(start.path.clone()), Goal::Names(request.clone()))
            .await?;
        let names = without_second_names(std::mem::take(&mut tally.names));
        found.extend(
            names.map(|name| (Reverse(name.modified), workspace.shown_once(scope, name.path))),
        );
        result.ignored.value += tally.ignored_files;
        count_ignored(scope, request, &start.path, tally.ignored_folders, &mut result.ignored)?;
        omissions.append(tally.omissions.shown_from(&scope.root));
        result.skipped.extend(search::shown_skips(&scope.root, tally.skipped));
        result.timed_out |= tally.timed_out;
    }
    if may_overlap {
        found.sort_unstable();
        found.dedup();
    }
    result.total = found.len() as u64;
    let hides_something = |link: &str| {
        let (scope, target) = workspace.locate(link);
        !link.ends_with('/') || scope.find(&target, need).is_none_or(|target| target.is_folder())
    };
    result.passed_over = omissions.into_list(result.total > 0, hides_something);
    let most = request.max_paths.map_or(usize::MAX, |most| most as usize);
    if most < found.len() {
        found.select_nth_unstable(most);
        result.rest = search::by_folder(
            workspace,
            &result.location.real_path,
            found[most..].iter().map(|(_, path)| (path.as_str(), 1)),
        );
        found.truncate(most);
    }
    found.sort_unstable();
    result.paths = found.into_iter().map(|(_, path)| path).collect();
    Ok(result)
}

/// The folders to walk, each with its patterns.
///
/// A pattern that names a root is matched there. Any other is matched from `base` or, without a path, in every root.
fn walks(
    workspace: &Workspace,
    first: &Scope,
    base: &RelPath,
    request: &GlobRequest,
) -> Result<BTreeMap<RootPath, Vec<String>>, Cause> {
    let need = Need::of(request.show);
    let mut walks: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for pattern in &request.patterns {
        let climbs = request.path.is_none() && pattern.starts_with("../");
        let names_root = climbs || first.root.is_absolute(pattern);
        let mut starts = vec![(first, base, pattern.clone())];
        if names_root {
            let (scope, located) = workspace.locate(pattern);
            if scope.root.id != first.root.id {
                starts = vec![(scope, RelPath::ROOT, located)];
            }
        } else if request.path.is_none() {
            let others = workspace.scopes()[1..].iter();
            starts.extend(others.map(|scope| (scope, RelPath::ROOT, pattern.clone())));
        }
        for (scope, base, own) in starts {
            let (start, anchored) = match anchor(scope, base, &own, need) {
                Err(_) if scope.root.id != first.root.id && !names_root => continue,
                outcome => outcome?,
            };
            let ending = if pattern.ends_with('/') { "/" } else { "" };
            walks.entry(scope.root.at(start)).or_default().push(anchored + ending);
        }
    }
    Ok(walks)
}

/// Leaves out each link to a file that matches too, which would list that file twice.
fn without_second_names(names: Vec<FoundName>) -> impl Iterator<Item = FoundName> {
    let mut only_linked: BTreeSet<_> =
        names.iter().filter_map(|name| Some(name.target.as_ref()?.to_string())).collect();
    for name in &names {
        only_linked.remove(&name.path);
    }
    names.into_iter().filter(move |name| {
        name.target.as_ref().is_none_or(|target| only_linked.contains(target.as_str()))
    })
}

/// A pattern that is absolute or starts at `base`, as one that starts at the root.
fn from_root(scope: &Scope, base: &RelPath, pattern: &str) -> String {
    match scope.root.relative(pattern) {
        Some(relative) if pattern.starts_with('/') => relative.to_owned(),
        _ => Glob::escape(&base.with_slash()) + pattern.trim_start_matches("./"),
    }
}

/// The folder to walk for a pattern, and the pattern from there.
///
/// That is `base`, unless the pattern is absolute, climbs, or leads through a link, which a walk would not follow.
fn anchor(
    scope: &Scope,
    base: &RelPath,
    pattern: &str,
    need: Need,
) -> Result<(RelPathBuf, String), Cause> {
    let root = &scope.root;
    let outside = || {
        invalid(
            "patterns",
            format!("leads outside the root, {}. Send one that stays inside it", root.absolute("")),
        )
    };
    let relative = root.relative(pattern).ok_or_else(outside)?;
    let origin = if relative.len() == pattern.len() { base.with_slash() } else { String::new() };
    let is_literal = scope
        .resolve(&format!("{origin}{relative}"), need)
        .is_ok_and(|found| found.kind() == Some(Kind::File));
    let segments: Vec<_> =
        relative.split('/').filter(|segment| !matches!(*segment, "" | ".")).collect();
    let plain = segments
        .iter()
        .take_while(|segment| is_literal || !segment.contains(['*', '?', '[', '{', '\\', '(']));
    let (folders, rest) = segments.split_at(plain.count().min(segments.len().saturating_sub(1)));
    if rest.contains(&"..") {
        let problem = "has .. after a wildcard or at its end, which could leave the root. Put it first, or leave it out";
        return Err(invalid("patterns", problem));
    }
    let rest = if is_literal { Glob::escape(&rest.join("/")) } else { rest.join("/") };
    let folder = match scope.resolve(&(origin + &folders.join("/")), need) {
        Err(Cause::Path(PathError::OutsideRoot)) => return Err(outside()),
        Err(Cause::Path(
            PathError::NotFolder(_) | PathError::Ignored(_) | PathError::Protected(_),
        )) => {
            return Ok((base.to_owned(), segments.join("/")));
        }
        other => other?.real,
    };
    let (start, below) =
        folder.below(base).map_or((RelPath::ROOT, &*folder), |below| (base, below));
    Ok((start.to_owned(), Glob::escape(&below.with_slash()) + &rest))
}

fn count_ignored(
    scope: &Scope,
    request: GlobRequest,
    start: &RelPath,
    mut folders: Vec<RelPathBuf>,
    count: &mut Count,
) -> Result<(), Cause> {
    if folders.is_empty() {
        return Ok(());
    }
    let show = Some(Visibility { git_ignored: true, agent_ignored: true });
    let selection = Selection::for_glob(&GlobRequest { show, ..request }, start)?;
    let mut reader = Folders::new(start);
    let mut walked = 0;
    while let Some(folder) = folders.pop() {
        if walked > IGNORED_ENTRIES_WALKED {
            count.at_least = true;
            break;
        }
        let Ok(listing) = reader.read(scope, &folder) else { continue };
        walked += listing.entries.len();
        for entry in listing.entries {
            let path = folder.join(&entry.name);
            match (selection.choose(&entry, &path), entry.kind) {
                (Choice::Take, Kind::Folder) => folders.push(path),
                (Choice::Take, _) => count.value += 1,
                _ => {}
            }
        }
    }
    Ok(())
}
