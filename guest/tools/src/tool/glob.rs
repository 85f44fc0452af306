//! Finds files by name.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rootbound_text::glob::Glob;
use rootbound_wit::invalid;
use rootbound_wit::limits;
use rootbound_wit::tools::{Count, GlobRequest, GlobResult, ToolError, Visibility};

use crate::fs::{self, Kind, Place};
use crate::pause::Host;
use crate::rules::Need;
use crate::search::{self, Choice, Folders, Goal, Index, Omissions, Selection};
use crate::workspace::Workspace;

/// Ignored folders are often the largest, and counting what is in them must not slow the answer.
const IGNORED_ENTRIES_WALKED: usize = 2000;

pub fn request(patterns: Vec<String>, path: Option<String>) -> GlobRequest {
    GlobRequest {
        patterns,
        path,
        exclude: None,
        skip_names: None,
        skip_names_outside_git: None,
        case_sensitive: None,
        links: None,
        show: None,
        count_ignored: None,
        max_paths: None,
    }
}

pub async fn glob(
    workspace: &Workspace,
    host: &Host,
    index: &RefCell<Index>,
    request: &GlobRequest,
) -> Result<GlobResult, ToolError> {
    limits::GLOBS.check(request.patterns.len())?;
    if request.patterns.is_empty()
        || request.patterns.iter().any(|pattern| pattern.trim().is_empty())
    {
        return Err(invalid("patterns", "must not be empty. Send a glob such as **/*.rs"));
    }
    let need = Need::of(request.show);
    let base = workspace.folder(request.path.as_deref(), need)?;
    let mut starts = BTreeMap::new();
    for pattern in &request.patterns {
        let (start, anchored) = anchor(workspace, &base, pattern, need)?;
        let anchored = anchored + if pattern.ends_with('/') { "/" } else { "" };
        starts.entry(start.real.clone()).or_insert((start, Vec::new())).1.push(anchored);
    }
    let from_root = |pattern: &String| match Place::relative(&workspace.root, pattern)
        .filter(|_| pattern.starts_with('/'))
    {
        Some(relative) => relative.to_owned(),
        None => fs::join(&Glob::escape(&base.real), pattern.trim_start_matches("./")),
    };
    let exclude: Vec<_> = request.exclude.iter().flatten().map(from_root).collect();
    let mut result = GlobResult {
        location: base.location(&workspace.root),
        paths: Vec::new(),
        total: 0,
        ignored: Count { value: 0, at_least: false },
        rest: Vec::new(),
        passed_over: Vec::new(),
        skipped: Vec::new(),
        timed_out: false,
    };
    let (mut found, overlap) = (Vec::new(), starts.len() > 1);
    let mut omissions = Omissions::default();
    for (start, patterns) in starts.into_values() {
        let request = GlobRequest { patterns, exclude: Some(exclude.clone()), ..request.clone() };
        let tally =
            search::run(workspace, host, index, &start, Goal::Names(request.clone())).await?;
        // A link to a file that matches too would list that file twice.
        let mut missed: BTreeSet<_> =
            tally.files.iter().filter_map(|file| file.target.clone()).collect();
        tally.files.iter().for_each(|file| _ = missed.remove(&file.path));
        let files = tally
            .files
            .into_iter()
            .filter(|file| file.target.as_ref().is_none_or(|target| missed.contains(target)));
        found.extend(files.map(|file| (Reverse(file.modified), file.path)));
        result.ignored.value += tally.ignored_files;
        count_ignored(workspace, request, &start, tally.ignored_folders, &mut result.ignored)?;
        omissions.append(tally.omissions);
        result.skipped.extend(tally.skipped);
        result.timed_out |= tally.timed_out;
    }
    if overlap {
        found.sort_unstable();
        found.dedup();
    }
    result.total = found.len() as u64;
    let hides_something = |link: &str| {
        !link.ends_with('/')
            || workspace.target(link, need).is_none_or(|target| target.kind() == Some(Kind::Folder))
    };
    result.passed_over = omissions.into_list(result.total > 0, hides_something);
    if let Some(most) =
        request.max_paths.map(|most| most as usize).filter(|most| *most < found.len())
    {
        found.select_nth_unstable(most);
        result.rest = search::by_folder(
            &base.prefix(),
            found[most..].iter().map(|(_, path)| (path.as_str(), 1)),
        );
        found.truncate(most);
    }
    found.sort_unstable();
    result.paths = found.into_iter().map(|(_, path)| path).collect();
    Ok(result)
}

/// The folder to walk for a pattern, and the pattern from there.
///
/// That is `base`, unless the pattern is absolute, climbs, or leads through a link, which a walk would not follow.
fn anchor(
    workspace: &Workspace,
    base: &Place,
    pattern: &str,
    need: Need,
) -> Result<(Place, String), ToolError> {
    let root = &workspace.root;
    let outside = || {
        invalid(
            "patterns",
            format!("leads outside the root, {}. Send one that stays inside it", root.absolute("")),
        )
    };
    let relative = Place::relative(root, pattern).ok_or_else(outside)?;
    let is_absolute = relative.len() != pattern.len();
    let origin = if is_absolute { "" } else { base.real.as_str() };
    let is_literal = workspace
        .place(&fs::join(origin, relative), need)
        .is_ok_and(|place| place.kind() == Some(Kind::File));
    let segments: Vec<_> =
        relative.split('/').filter(|segment| !matches!(*segment, "" | ".")).collect();
    let is_plain =
        |segment: &&&str| is_literal || !segment.contains(['*', '?', '[', '{', '\\', '(']);
    let (folders, rest) = segments.split_at(
        segments.iter().take_while(is_plain).count().min(segments.len().saturating_sub(1)),
    );
    if rest.contains(&"..") {
        return Err(invalid(
            "patterns",
            "has .. after a wildcard or at its end, which could leave the root. Put it first, or leave it out",
        ));
    }
    let rest = if is_literal { Glob::escape(&rest.join("/")) } else { rest.join("/") };
    let folder = match workspace.place(&fs::join(origin, &folders.join("/")), need) {
        Err(ToolError::OutsideRoot) => return Err(outside()),
        Err(ToolError::NotFolder(_) | ToolError::Ignored(_) | ToolError::Protected(_)) => {
            return Ok((base.clone(), segments.join("/")));
        }
        other => other?,
    };
    match folder.prefix().strip_prefix(&base.prefix()) {
        Some(below) => Ok((base.clone(), Glob::escape(below) + &rest)),
        None => Ok((workspace.folder(None, need)?, Glob::escape(&folder.prefix()) + &rest)),
    }
}

fn count_ignored(
    workspace: &Workspace,
    request: GlobRequest,
    start: &Place,
    mut folders: Vec<String>,
    count: &mut Count,
) -> Result<(), ToolError> {
    if folders.is_empty() {
        return Ok(());
    }
    let show = Some(Visibility { git_ignored: true, agent_ignored: true });
    let selection = Selection::for_glob(&GlobRequest { show, ..request }, &start.prefix())?;
    let (mut reader, mut walked) = (Folders::new(&start.prefix()), 0);
    while let Some(prefix) = folders.pop() {
        if walked > IGNORED_ENTRIES_WALKED {
            count.at_least = true;
            break;
        }
        for entry in
            reader.read(workspace, &prefix).map(|listing| listing.entries).unwrap_or_default()
        {
            let path = [&prefix, &*entry.name].concat();
            walked += 1;
            match (selection.choose(&entry, &path), entry.kind) {
                (Choice::Take, Kind::Folder) => folders.push(path + "/"),
                (Choice::Take, _) => count.value += 1,
                _ => {}
            }
        }
    }
    Ok(())
}
