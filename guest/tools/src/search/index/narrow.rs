//! Answers what the index can of a search, and lists the rest for scanning.

use rootbound_text::search::Candidates;

use super::Index;
use super::tree::{File, Folder, Node};

use crate::search::Worker;
use crate::search::work::{Findings, Found, Item, Work};

impl Index {
    /// `None` if the folder where the search starts is not indexed.
    pub(in crate::search) fn narrow(&mut self, worker: &mut Worker) -> Option<Findings> {
        self.is_wanted = true;
        let workspace = &worker.workspace;
        self.root.refresh(
            workspace,
            &mut self.filters,
            &mut String::new(),
            &workspace.outer_ignores(),
        );
        let start = worker.query.start.clone();
        let Node::Folder(folder) = self.root.get(&start)? else { return None };
        // Below an ignored folder that a call names, other rules hold than the index knows.
        if folder.listing.ignores.is_in_ignored_folder {
            return None;
        }
        let candidates = worker
            .query
            .lines
            .as_ref()
            .map(|lines| self.filters.candidates(lines.pattern.requirement()));
        let mut findings = Findings::default();
        visit(folder, &start, worker, candidates.as_ref(), &mut findings);
        Some(findings)
    }
}

fn visit(
    folder: &Folder,
    prefix: &str,
    worker: &mut Worker,
    candidates: Option<&Candidates>,
    findings: &mut Findings,
) {
    findings.skipped.extend(folder.listing.skipped(prefix));
    let may_omit = worker.query.selection.may_omit_in(&folder.listing);
    let tells_binary = !worker.query.selection.takes_all_files();
    for (entry, child) in folder.listing.entries.iter().zip(&folder.children) {
        let child = if is_decoded_as_now(child, prefix, &entry.name, worker) {
            child
        } else {
            &Node::Unindexed
        };
        let is_ruled_out = matches!((child, candidates), (Node::File(file), Some(candidates)) if !may_match(file, candidates, tells_binary));
        // What a search says that it took and passed over must not depend on the index.
        if is_ruled_out
            && findings.took_file
            && !(may_omit && worker.query.selection.may_omit(entry))
        {
            continue;
        }
        let Some(mut item) = worker.admit(prefix, entry, findings).filter(|_| !is_ruled_out) else {
            continue;
        };
        match (child, candidates) {
            (Node::Folder(inner), _) => visit(inner, &item.path, worker, candidates, findings),
            (Node::File(file), None) => {
                findings.files.push(Found::by_name(item.path, file.modified))
            }
            (Node::File(File { text: Some(text), modified, .. }), Some(candidates))
                if text.is_utf8 && candidates.rules_out_any() =>
            {
                let blocks = text.blocks.iter().filter(|(filter, _)| candidates.contains(*filter));
                item.work =
                    Work::Blocks(blocks.map(|(_, block)| block.clone()).collect(), *modified);
                findings.rest.push(item);
            }
            _ => {
                if let Item { work: Work::Folder, .. } = item {
                    worker.folders.remember(prefix, &folder.listing.ignores);
                }
                findings.rest.push(item);
            }
        }
    }
}

/// Nobody reports a change to `.editorconfig` for the files whose text it decides.
fn is_decoded_as_now(node: &Node, prefix: &str, name: &str, worker: &Worker) -> bool {
    let Node::File(File { text: Some(text), only_filter: None, .. }) = node else { return true };
    let now = || worker.workspace.editor_configs.charset(&[prefix, name].concat());
    worker.query.lines.is_none() || text.configured.as_ref().is_none_or(|then| **then == now())
}

fn may_match(file: &File, candidates: &Candidates, tells_binary: bool) -> bool {
    match (file.only_filter, &file.text) {
        (Some(filter), _) => candidates.contains(filter),
        (None, Some(text)) => text.blocks.iter().any(|(filter, _)| candidates.contains(*filter)),
        (None, None) => !file.is_binary || tells_binary,
    }
}
