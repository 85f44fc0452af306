//! Lists one folder.

use rootbound_text::glob;
use rootbound_wit::limits;
use rootbound_wit::tools::{Entry, ListRequest, Listing, ToolError};

use crate::fs::Kind;
use crate::workspace::{Folders, Workspace};

pub fn list(workspace: &Workspace, request: &ListRequest) -> Result<Listing, ToolError> {
    let (show_git, show_agent) =
        request.show.map_or((false, false), |show| (show.git_ignored, show.agent_ignored));
    let hide = request.hide.as_deref().unwrap_or_default();
    limits::GLOBS.check(hide.len())?;
    let folder = workspace.folder(request.path.as_deref(), show_agent)?;
    let prefix = folder.prefix();
    let found = Folders::default().read(workspace, &prefix)?;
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
        if entry.git_ignored && !show_git {
            listing.git_ignored += 1;
        } else if entry.agent_ignored && !show_agent {
            listing.agent_ignored += 1;
        } else {
            let path = [&prefix, &*entry.name].concat();
            let stat = match entry.kind {
                Kind::Folder if !entry.is_git() => {
                    listing.entries.push(Entry { name: entry.name.to_string(), size: None });
                    continue;
                }
                Kind::File | Kind::Special if !entry.is_git() => workspace.root.stat(&path).ok(),
                _ => workspace.link_target(&path, show_agent).and_then(|target| target.stat),
            };
            let size = |stat: crate::fs::Stat| (stat.kind != Kind::Folder).then_some(stat.size);
            listing
                .entries
                .extend(stat.map(|stat| Entry { name: entry.name.to_string(), size: size(stat) }));
        }
    }
    listing.entries.sort_by_cached_key(|entry| {
        (entry.size.is_some(), entry.name.to_lowercase(), entry.name.clone())
    });
    Ok(listing)
}
