//! Answers what the tree and the host can of a search, and lists the rest for scanning.

use std::cell::RefCell;

use rootbound_wit::host::{Answer, Request};
use rootbound_wit::tools::Cause;

use super::WatchedTree;
use super::node::{KnownFolder, Node};
use crate::path::{RelPath, RootId};
use crate::pause::Host;
use crate::search::job::{Findings, FoundName, Item};
use crate::search::walker::Walker;

/// What the host knows of the files, by slot.
enum Known {
    RuledOut(Vec<u64>),
    Dates(Vec<u64>),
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
    // Where the caller names the files, binary ones go on to the scan, which notes that they were passed over.
    let request = walker.line_query().map_or(Request::Dates, |query| {
        Request::Narrow((
            query,
            walker.query.selection.takes_all_files().then(|| start.with_slash()),
        ))
    });
    let known = match host.ask(request).await {
        Answer::RuledOut(bits) => Known::RuledOut(bits),
        Answer::Dates(dates) => Known::Dates(dates),
        _ => return Err(Cause::Cancelled),
    };
    let tree = tree.borrow();
    let Some(Node::Folder(folder)) = tree.root.get(&start) else { return Ok(None) };
    let mut findings = Findings::default();
    visit(folder, &start, walker, &known, &mut findings);
    Ok(Some(findings))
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

impl Known {
    fn rules_out(&self, node: &Node) -> bool {
        let (Self::RuledOut(bits), Node::File(Some(slot))) = (self, node) else { return false };
        bits.get(*slot as usize / 64).is_some_and(|bits| bits & 1 << (slot % 64) != 0)
    }

    fn modified(&self, node: &Node) -> Option<u64> {
        let (Self::Dates(dates), Node::File(Some(slot))) = (self, node) else { return None };
        dates.get(*slot as usize).copied().filter(|date| *date != 0)
    }
}

fn visit(
    folder: &KnownFolder,
    path: &RelPath,
    walker: &mut Walker,
    known: &Known,
    findings: &mut Findings,
) {
    folder.listing.note_skipped(path, &mut findings.skipped);
    let may_omit = walker.query.selection.may_omit_in(&folder.listing);
    for (entry, child) in folder.listing.entries.iter().zip(&folder.children) {
        let is_ruled_out = known.rules_out(child);
        // What a search says that it took and passed over must not depend on the index.
        if is_ruled_out
            && findings.took_file
            && !(may_omit && walker.query.selection.may_omit(entry))
        {
            continue;
        }
        let Some(item) = walker.admit(path, entry, findings).filter(|_| !is_ruled_out) else {
            continue;
        };
        match (item, child, known.modified(child)) {
            (Item::Folder(inner_path), Node::Folder(inner), _) => {
                visit(inner, &inner_path, walker, known, findings)
            }
            (Item::Name(name), _, Some(modified)) => {
                findings.names.push(FoundName::new(name, modified))
            }
            (item, ..) => {
                if item.is_folder() {
                    walker.folders.remember(path, &folder.listing.ignores);
                }
                findings.rest.push(item);
            }
        }
    }
}
