//! Answers what the index can of a search, and lists the rest for scanning.

use rootbound_text::search::Candidates;

use super::Index;
use super::tree::{IndexedFile, IndexedFolder, Node};
use crate::path::{RelPath, RootId};
use crate::search::job::{Blocks, Findings, FoundName, Item};
use crate::search::walker::Walker;

impl Index {
    /// `None` if the folder where the search starts is not indexed.
    pub(in crate::search) fn narrow(&mut self, walker: &mut Walker) -> Option<Findings> {
        if walker.scope.root.id != RootId::FIRST {
            return None;
        }
        self.is_wanted = true;
        self.root.refresh_all(&walker.scope, &mut self.filters);
        let start = walker.query.start.clone();
        let Node::Folder(folder) = self.root.get(&start)? else { return None };
        // Below an ignored folder that a call names, other rules hold than the index knows.
        if folder.listing.ignores.is_in_ignored_folder {
            return None;
        }
        let candidates = walker
            .query
            .lines
            .as_ref()
            .map(|lines| self.filters.candidates(lines.pattern.requirement()));
        let mut findings = Findings::default();
        visit(folder, &start, walker, candidates.as_ref(), &mut findings);
        Some(findings)
    }
}

fn visit(
    folder: &IndexedFolder,
    path: &RelPath,
    walker: &mut Walker,
    candidates: Option<&Candidates>,
    findings: &mut Findings,
) {
    findings.skipped.extend(folder.listing.skipped(path));
    let may_omit = walker.query.selection.may_omit_in(&folder.listing);
    let tells_binary = !walker.query.selection.takes_all_files();
    for (entry, child) in folder.listing.entries.iter().zip(&folder.children) {
        let child = if is_decoded_as_now(child, path, &entry.name, walker) {
            child
        } else {
            &Node::Unindexed
        };
        let is_ruled_out = match (child, candidates) {
            (Node::File(file), Some(candidates)) => !may_match(file, candidates, tells_binary),
            _ => false,
        };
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
        match (item, child) {
            (Item::Folder(inner_path), Node::Folder(inner)) => {
                visit(inner, &inner_path, walker, candidates, findings)
            }
            (Item::Name(name), Node::File(file)) => {
                findings.names.push(FoundName::new(name, file.modified))
            }
            (Item::Text(permit, _), Node::File(file)) => {
                findings.rest.push(Item::Text(
                    permit,
                    candidates.and_then(|candidates| blocks(file, candidates)),
                ));
            }
            (item, _) => {
                if item.is_folder() {
                    walker.folders.remember(path, &folder.listing.ignores);
                }
                findings.rest.push(item);
            }
        }
    }
}

/// `None` if the whole file must be read.
fn blocks(file: &IndexedFile, candidates: &Candidates) -> Option<Blocks> {
    let text = file.text.as_ref().filter(|text| text.is_utf8 && candidates.rules_out_any())?;
    let blocks = text.blocks.iter().filter(|(filter, _)| candidates.contains(*filter));
    Some(Blocks {
        blocks: blocks.map(|(_, block)| block.clone()).collect(),
        modified: file.modified,
    })
}

/// Nobody reports a change to `.editorconfig` for the files whose text it decides.
fn is_decoded_as_now(node: &Node, folder: &RelPath, name: &str, walker: &Walker) -> bool {
    let Node::File(IndexedFile { text: Some(text), only_filter: None, .. }) = node else {
        return true;
    };
    match &text.configured {
        Some(then) if walker.query.lines.is_some() => {
            **then == walker.scope.editor_configs.charset(&folder.join(name))
        }
        _ => true,
    }
}

/// With `tells_binary`, a binary file goes on to the scan, which notes that it was passed over.
fn may_match(file: &IndexedFile, candidates: &Candidates, tells_binary: bool) -> bool {
    match (file.only_filter, &file.text) {
        (Some(filter), _) => candidates.contains(filter),
        (None, Some(text)) => text.blocks.iter().any(|(filter, _)| candidates.contains(*filter)),
        (None, None) => !file.is_binary || tells_binary,
    }
}
