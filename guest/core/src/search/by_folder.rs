//! Counts matches by the top folder in which they lie.

use std::collections::BTreeMap;

use rootbound_wit::tools::FolderCount;

use crate::workspace::Workspace;

/// `start` is where the search began. Any other root that it covered counts as one folder. Paths are as results give
/// them; those in `matches` may repeat, and may be folders.
pub fn by_folder<'a>(
    workspace: &Workspace,
    start: &str,
    matches: impl Iterator<Item = (&'a str, u64)>,
) -> Vec<FolderCount> {
    let others = workspace.scopes()[1..].iter().filter(|_| start.is_empty());
    let others: Vec<_> = others.map(|scope| scope.root.absolute("") + "/").collect();
    let start = if start.is_empty() { String::new() } else { format!("{start}/") };
    let mut counts = BTreeMap::new();
    for (path, count) in matches.filter(|(_, count)| *count > 0) {
        let skipped = if path.starts_with(&start) { start.len() } else { 0 };
        let end = match others.iter().find(|root| path.starts_with(*root)) {
            Some(root) => root.len(),
            None => path[skipped..].find('/').map_or(0, |slash| skipped + slash + 1),
        };
        *counts.entry(&path[..end]).or_default() += count;
    }
    counts
        .into_iter()
        .map(|(folder, count)| FolderCount { folder: folder.to_owned(), count })
        .collect()
}
