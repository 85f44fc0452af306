//! Answers what the tree and the host can of a search, and lists the rest for scanning.

use std::cell::RefCell;

use rootbound_wit::host::{Answer, Request};
use rootbound_wit::tools::Cause;

use super::WatchedTree;
use super::node::{KnownFolder, Node};
use crate::path::{RelPath, RelPathBuf, RootId};
use crate::pause::Host;
use crate::search::job::{Findings, FoundName, Item};
use crate::search::walker::Walker;

/// One pass over the folders that the tree holds.
struct Visit<'a> {
    walker: &'a mut Walker,
    /// A bit for each slot.
    ruled_out: Vec<u64>,
    findings: Findings,
    /// Files that a glob matches, and that the host can date.
    undated: Vec<(u32, RelPathBuf)>,
}

/// `None` if the folder where the search starts is not in the tree.
pub async fn narrow(
    tree: &RefCell<WatchedTree>,
    host: &Host,
    walker: &mut Walker,
) -> Result<Option<Findings>, Cause> {
    let start = walker.query.start.clone();
    if walker.scope.root.id != RootId::FIRST || !tree.borrow_mut().refresh_for(walker) {
        return Ok(None);
    }
    let mut ruled_out = Vec::new();
    if let Some(query) = walker.line_query() {
        // Where the caller names the files, binary ones go on to the scan, which notes that they were passed over.
        let all_below = walker.query.selection.takes_all_files().then(|| start.with_slash());
        let Answer::RuledOut(bits) = host.ask(Request::Narrow((query, all_below))).await else {
            return Err(Cause::Cancelled);
        };
        ruled_out = bits;
    }
    let mut visit = Visit { walker, ruled_out, findings: Findings::default(), undated: Vec::new() };
    match tree.borrow().root.get(&start) {
        Some(Node::Folder(folder)) => visit.enter(folder, &start),
        _ => return Ok(None),
    }
    let Visit { mut findings, undated, .. } = visit;
    if !undated.is_empty() {
        date(host, undated, &mut findings).await?;
    }
    Ok(Some(findings))
}

async fn date(
    host: &Host,
    files: Vec<(u32, RelPathBuf)>,
    findings: &mut Findings,
) -> Result<(), Cause> {
    let slots = files.iter().map(|(slot, _)| *slot).collect();
    let dates = match host.ask(Request::Dates(slots)).await {
        Answer::Dates(dates) if dates.len() == files.len() => dates,
        _ => return Err(Cause::Cancelled),
    };
    for ((_, path), modified) in files.into_iter().zip(dates) {
        match modified {
            0 => findings.rest.push(Item::Name(path)),
            _ => findings.names.push(FoundName::new(path, modified)),
        }
    }
    findings.rest.sort_by(Item::order);
    Ok(())
}

impl WatchedTree {
    /// Returns whether the tree can serve this search.
    fn refresh_for(&mut self, walker: &Walker) -> bool {
        self.is_wanted = true;
        self.root.refresh_all(&walker.scope, &mut self.slots);
        // Below an ignored folder that a call names, other rules hold than the tree knows.
        matches!(
            self.root.get(&walker.query.start),
            Some(Node::Folder(folder)) if !folder.listing.ignores.is_in_ignored_folder
        )
    }
}

impl Visit<'_> {
    fn enter(&mut self, folder: &KnownFolder, path: &RelPath) {
        folder.listing.note_skipped(path, &mut self.findings.skipped);
        let may_omit = self.walker.query.selection.may_omit_in(&folder.listing);
        for (entry, child) in folder.listing.entries.iter().zip(&folder.children) {
            let is_ruled_out = matches!(child, Node::File(Some(slot))
                if self.ruled_out.get(*slot as usize / 64).is_some_and(|bits| bits & 1 << (slot % 64) != 0));
            // What a search says that it took and passed over must not depend on the index.
            if is_ruled_out
                && self.findings.took_file
                && !(may_omit && self.walker.query.selection.may_omit(entry))
            {
                continue;
            }
            let admitted = self.walker.admit(path, entry, &mut self.findings);
            match (admitted.filter(|_| !is_ruled_out), child) {
                (None, _) => {}
                (Some(Item::Folder(inner_path)), Node::Folder(inner)) => {
                    self.enter(inner, &inner_path)
                }
                (Some(Item::Name(name)), Node::File(Some(slot))) => {
                    self.undated.push((*slot, name))
                }
                (Some(item), _) => {
                    if item.is_folder() {
                        self.walker.folders.remember(path, &folder.listing.ignores);
                    }
                    self.findings.rest.push(item);
                }
            }
        }
    }
}
