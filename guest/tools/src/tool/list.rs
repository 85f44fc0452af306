//! Lists one folder.

use rootbound_text::glob;
use rootbound_wit::limits;
use rootbound_wit::tools::{Entry, ListRequest, Listing, ToolError};

use crate::fs::Kind;
use crate::rules::{self, Need};
use crate::search::Folders;
use crate::workspace::Workspace;

pub fn list(workspace: &Workspace, request: &ListRequest) -> Result<Listing, ToolError> {
    let (show_git, show_agent) =
        request.show.map_or((false, false), |show| (show.git_ignored, show.agent_ignored));
    let hide = request.hide.as_deref().unwrap_or_default();
    limits::GLOBS.check(hide.len())?;
    let need = Need::of(request.show);
    let folder = workspace.folder(request.path.as_deref(), need)?;
    let prefix = folder.prefix();
    let found = Folders::new(&prefix).read(workspace, &prefix)?;
    let mut listing = Listing {
        location: folder.location(&workspace.root),
        entries: Vec::new(),
        git_ignored: 0,
        agent_ignored: 0,
        skipped: found.skipped(&prefix).collect(),
    };
    for entry in found
        .entries
        .iter()
        .filter(|entry| !hide.iter().any(|pattern| glob::name_matches(pattern, &entry.name)))
    {
        if (entry.git_ignored || entry.is_dependency) && !show_git {
            listing.git_ignored += 1;
        } else if entry.agent_ignored && !show_agent {
            listing.agent_ignored += 1;
        } else {
            listing.entries.extend(describe(workspace, &prefix, entry, need));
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
    prefix: &str,
    entry: &rules::Entry,
    need: Need,
) -> Option<Entry> {
    let (name, path) = (entry.name.to_string(), [prefix, &entry.name].concat());
    let stat = match entry.kind {
        _ if entry.is_git => workspace.target(&path, need)?.stat,
        Kind::Folder => return Some(Entry { name, size: None, dead_link: false }),
        Kind::Link => workspace.target(&path, need).and_then(|target| target.stat),
        Kind::File | Kind::Special => Some(workspace.root.stat(&path).ok()?),
    };
    let size = stat.map_or(Some(0), |stat| (stat.kind != Kind::Folder).then_some(stat.size));
    Some(Entry { name, size, dead_link: stat.is_none() })
}
