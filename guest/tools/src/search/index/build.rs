//! Fills the index a slice at a time, between calls.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use rootbound_text::charset::Charset;
use rootbound_text::search::{Filter, Filters};
use rootbound_text::{binary, lines};
use rootbound_wit::limits;
use rootbound_wit::tools::ToolError;

use super::Index;
use super::tree::{File, Folder, Node, Text, is_wanted};
use crate::fs::{self, Chunks, Kind};
use crate::search::work::Block;
use crate::workspace::Workspace;

/// The longest that a call should wait for the index.
const SLICE: Duration = Duration::from_millis(1);
const PATHS_PER_REQUEST: usize = 128;

#[derive(Default)]
pub struct Building {
    /// Paths that the host was asked to vouch for.
    asked: Vec<(String, Kind)>,
    /// Paths that it vouches for, still to be read.
    vouched: VecDeque<(String, Kind)>,
    reading: Option<Reading>,
    /// The folder of the last file, held open for the next.
    folder: Option<(String, fs::File)>,
}

/// A file that may take several slices.
struct Reading {
    path: String,
    modified: u64,
    chunks: Chunks,
    blocks: Vec<(Filter, Block)>,
    next_line: u64,
    /// Whether it has bytes that its encoding cannot read.
    is_damaged: bool,
}

impl Building {
    pub fn abandon(&mut self, filters: &mut Filters) {
        let blocks = std::mem::take(self).reading.into_iter().flat_map(|reading| reading.blocks);
        blocks.for_each(|(filter, _)| filters.remove(filter));
    }
}

impl Index {
    /// Returns the paths to vouch for next, or `None` once there is nothing left to do.
    pub fn build(&mut self, workspace: &Workspace) -> Option<Vec<String>> {
        if !self.is_wanted {
            return None;
        }
        let started = Instant::now();
        while self.step(workspace) {
            if started.elapsed() >= SLICE {
                return Some(Vec::new());
            }
        }
        self.building.folder = None;
        self.building.asked = self.wanted();
        if self.building.asked.is_empty() {
            // Ignore files are checked once more now that they are vouched for, so that no search has to.
            self.root.refresh(
                workspace,
                &mut self.filters,
                &mut String::new(),
                &workspace.outer_ignores(),
            );
            self.building.asked = self.wanted();
        }
        Some(self.building.asked.iter().map(|(path, _)| path.clone()).collect::<Vec<_>>())
            .filter(|paths| !paths.is_empty())
    }

    fn wanted(&mut self) -> Vec<(String, Kind)> {
        let mut wanted = Vec::new();
        collect_wanted(&mut self.root, Kind::Folder, &mut String::new(), &mut wanted);
        wanted
    }

    pub fn vouch(&mut self, promises: &[bool]) {
        for ((path, kind), is_promised) in
            std::mem::take(&mut self.building.asked).into_iter().zip(promises)
        {
            if *is_promised {
                self.building.vouched.push_back((path, kind))
            } else {
                self.put(&path, Node::Unindexed)
            }
        }
    }

    /// Reads one folder or one block. Returns false if nothing is waiting.
    fn step(&mut self, workspace: &Workspace) -> bool {
        if let Some(reading) = self.building.reading.take() {
            self.read_block(workspace, reading);
        } else if let Some((path, kind)) = self.building.vouched.pop_front() {
            let node = if kind == Kind::Folder {
                self.list(workspace, &path)
            } else {
                self.open(workspace, &path).ok()
            };
            self.put(&path, node.unwrap_or(Node::Unindexed));
        } else {
            return false;
        }
        true
    }

    fn list(&self, workspace: &Workspace, path: &str) -> Option<Node> {
        let prefix = fs::join(path, "");
        limits::FOLDER_DEPTH.check(prefix.matches('/').count()).ok()?;
        let outer = match self.root.get(fs::split(path).0)? {
            Node::Folder(above) if !path.is_empty() => above.listing.ignores.clone(),
            _ => workspace.outer_ignores(),
        };
        Folder::read(workspace, &prefix, &outer, None).map(Node::Folder)
    }

    fn open(&mut self, workspace: &Workspace, path: &str) -> Result<Node, ToolError> {
        // The listing may be old, and opening what has since become a pipe would block.
        let stat = workspace.root.stat(path)?;
        if stat.kind != Kind::File {
            return Err(ToolError::SpecialFile);
        }
        let file = workspace.root.open_sibling(path, &mut self.building.folder)?;
        let chunks = Chunks::new(file, workspace.hints(path))?.with_fingerprint();
        let is_binary = binary::is_binary(chunks.head());
        if is_binary
            || self.filters.bytes() + stat.size as usize / 8 > limits::INDEX_BYTES
            || stat.size > u64::from(u32::MAX)
        {
            return Ok(Node::File(File::new(stat.modified, is_binary, None)));
        }
        self.building.reading = Some(Reading {
            path: path.to_owned(),
            modified: stat.modified,
            chunks,
            blocks: Vec::new(),
            next_line: 1,
            is_damaged: false,
        });
        Ok(Node::Unknown)
    }

    fn read_block(&mut self, workspace: &Workspace, mut reading: Reading) {
        let is_whole = match reading.chunks.next() {
            Ok(Some(chunk)) if self.filters.bytes() < limits::INDEX_BYTES => {
                let block = Block { bytes: chunk.bytes, first_line: reading.next_line };
                reading.blocks.push((self.filters.add(&chunk.text, chunk.is_ascii), block));
                reading.is_damaged |= !chunk.is_ascii && chunk.text.contains('\u{FFFD}');
                reading.next_line +=
                    if chunk.is_last { 0 } else { lines::count_newlines(&chunk.text) };
                self.building.reading = Some(reading);
                return;
            }
            outcome => matches!(outcome, Ok(None)),
        };
        let is_legacy = reading.chunks.encoding().charset != Charset::UTF_8 || reading.is_damaged;
        let text = Text {
            configured: is_legacy
                .then(|| Box::new(workspace.editor_configs.charset(&reading.path))),
            fingerprint: reading.chunks.fingerprint().unwrap_or_default(),
            is_utf8: reading.chunks.is_plain_utf8(),
            blocks: reading.blocks.into(),
        };
        let node = Node::File(File::new(reading.modified, false, Some(text)));
        if is_whole {
            self.put(&reading.path, node);
        } else {
            node.release(&mut self.filters);
            self.put(&reading.path, Node::Unindexed);
        }
    }

    fn put(&mut self, path: &str, node: Node) {
        match self.root.find(path) {
            Some(place) => std::mem::replace(place, node),
            None => node,
        }
        .release(&mut self.filters);
    }
}

fn collect_wanted(
    node: &mut Node,
    kind: Kind,
    path: &mut String,
    wanted: &mut Vec<(String, Kind)>,
) {
    match node {
        Node::Unknown => wanted.push((path.clone(), kind)),
        Node::Folder(folder) if folder.may_want => {
            let (len, wanted_before) = (path.len(), wanted.len());
            let children = folder.children.iter_mut().zip(&folder.listing.entries);
            for (child, entry) in children.filter(|(child, entry)| {
                matches!(child, Node::Unknown | Node::Folder(_)) && is_wanted(entry)
            }) {
                if wanted.len() >= PATHS_PER_REQUEST {
                    return;
                }
                path.extend([if len == 0 { "" } else { "/" }, &entry.name]);
                collect_wanted(child, entry.kind, path, wanted);
                path.truncate(len);
            }
            folder.may_want = wanted.len() > wanted_before;
        }
        _ => {}
    }
}
