//! Lists one folder.

use rootbound_text::glob;
use rootbound_wit::limits;
use rootbound_wit::tools::{Cause, Entry, ListRequest, Listing, ToolError};

use crate::fs::Kind;
use crate::path::RelPath;
use crate::rules::{ListedEntry, Need};
use crate::scope::Scope;
use crate::search::{Folders, shown_skips};
use crate::workspace::Workspace;

pub fn list(workspace: &Workspace, request: &ListRequest) -> Result<Listing, ToolError> {
    let path = request.path.as_deref().unwrap_or(".");
    let (scope, located) = workspace.locate(path);
    list_in(workspace, scope, &located, request).map_err(|cause| cause.at(path))
}

fn list_in(
    workspace: &Workspace,
    scope: &Scope,
    path: &str,
    request: &ListRequest,
) -> Result<Listing, Cause> {
    let (show_git, show_agent) =
        request.show.map_or((false, false), |show| (show.git_ignored, show.agent_ignored));
    let hide = request.hide.as_deref().unwrap_or_default();
    limits::GLOBS.check(hide.len())?;
    let need = Need::of(request.show);
    let folder = scope.folder(path, need)?;
    let found = Folders::new(&folder.real).read(scope, &folder.real)?;
    let mut listing = Listing {
        location: folder.location(&scope.root),
        entries: Vec::new(),
        git_ignored: 0,
        agent_ignored: 0,
        skipped: shown_skips(&scope.root, found.skipped(&folder.real)).collect(),
    };
    for entry in &found.entries {
        if hide.iter().any(|pattern| glob::name_matches(pattern, &entry.name)) {
            continue;
        }
        if (entry.git_ignored || entry.is_dependency) && !show_git {
            listing.git_ignored += 1;
        } else if entry.agent_ignored && !show_agent {
            listing.agent_ignored += 1;
        } else {
            listing.entries.extend(describe(workspace, scope, &folder.real, entry, need));
        }
    }
    listing.entries.sort_by_cached_key(|entry| {
        (entry.size.is_some(), entry.name.to_lowercase(), entry.name.clone())
    });
    Ok(listing)
}

/// `None` if it has gone, or is a git folder that no tool may open.
fn describe(
    workspace: &Workspace,
    scope: &Scope,
    folder: &RelPath,
    entry: &ListedEntry,
    need: Need,
) -> Option<Entry> {
    let (name, path) = (entry.name.to_string(), folder.join(&entry.name));
    let stat = match entry.kind {
        _ if entry.is_git => scope.find(path.as_str(), need)?.stat,
        Kind::Folder => return Some(Entry { name, size: None, dead_link: false }),
        Kind::Link => {
            let (there, target) = workspace.locate(&scope.root.shown(path.as_str()));
            there.find(&target, need).and_then(|target| target.stat)
        }
        Kind::File | Kind::Special => Some(scope.root.stat(&path).ok()?),
    };
    let size = stat.map_or(Some(0), |stat| (stat.kind != Kind::Folder).then_some(stat.size));
    Some(Entry { name, size, dead_link: stat.is_none() })
}
