//! Fills the index a slice at a time, between calls.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use rootbound_text::charset::Charset;
use rootbound_text::search::{Filter, Filters};
use rootbound_text::{binary, lines};
use rootbound_wit::limits;
use rootbound_wit::tools::{Cause, PathError};

use super::Index;
use super::tree::{IndexedFile, IndexedFolder, IndexedText, Node, is_wanted};
use crate::fs::{Chunks, Kind, OpenFolder, Readable};
use crate::path::{RelPath, RelPathBuf};
use crate::scope::Scope;
use crate::search::job::Block;

/// The longest that a call should wait for the index.
const SLICE: Duration = Duration::from_millis(1);
const PATHS_PER_REQUEST: usize = 128;

#[derive(Default)]
pub struct Building {
    /// Paths that the host was asked to watch.
    asked: Vec<RelPathBuf>,
    /// Paths that it watches, still to be read.
    watched: VecDeque<RelPathBuf>,
    partial: Option<PartialFile>,
    folder: OpenFolder,
}

/// A file that may take several slices.
struct PartialFile {
    path: RelPathBuf,
    modified: u64,
    chunks: Chunks,
    blocks: Vec<(Filter, Block)>,
    next_line: u64,
    /// Whether it has bytes that its encoding cannot read.
    is_damaged: bool,
}

impl Building {
    pub fn abandon(&mut self, filters: &mut Filters) {
        for (filter, _) in
            std::mem::take(self).partial.into_iter().flat_map(|partial| partial.blocks)
        {
            filters.remove(filter);
        }
    }
}

impl Index {
    /// Returns the paths to watch next, which may be none yet, or `None` once there is nothing left to do.
    pub fn build(&mut self, scope: &Scope) -> Option<Vec<String>> {
        if !self.is_wanted {
            return None;
        }
        let started = Instant::now();
        while self.step(scope) {
            if started.elapsed() >= SLICE {
                return Some(Vec::new());
            }
        }
        self.building.folder = OpenFolder::default();
        let mut wanted = self.wanted();
        if wanted.is_empty() {
            // Ignore files are checked once more now that they are watched, so that no search has to.
            self.root.refresh_all(scope, &mut self.filters);
            wanted = self.wanted();
        }
        let paths: Vec<_> = wanted.iter().map(|path| path.to_string()).collect();
        self.building.asked = wanted;
        (!paths.is_empty()).then_some(paths)
    }

    fn wanted(&mut self) -> Vec<RelPathBuf> {
        let mut wanted = Vec::new();
        collect_wanted(&mut self.root, &mut RelPathBuf::default(), &mut wanted);
        wanted
    }

    /// Takes the host's answer for each path that [`Self::build`] last returned.
    pub fn set_watched(&mut self, watched: &[bool]) {
        for (path, is_watched) in std::mem::take(&mut self.building.asked).into_iter().zip(watched)
        {
            if *is_watched {
                self.building.watched.push_back(path);
            } else {
                self.put(&path, Node::Unindexed);
            }
        }
    }

    /// Reads one folder or one block. Returns false if nothing is waiting.
    fn step(&mut self, scope: &Scope) -> bool {
        if let Some(partial) = self.building.partial.take() {
            self.read_block(scope, partial);
        } else if let Some(path) = self.building.watched.pop_front() {
            let node = self.start(scope, &path).unwrap_or(Node::Unindexed);
            self.put(&path, node);
        } else {
            return false;
        }
        true
    }

    /// Lists a folder, or opens a file. `None` if it is to be left to scanning.
    fn start(&mut self, scope: &Scope, path: &RelPath) -> Option<Node> {
        if path.is_root() {
            return IndexedFolder::read(scope, path, &scope.outer_ignores(), None)
                .map(Node::Folder);
        }
        let Node::Folder(above) = self.root.get(path.parent())? else { return None };
        let entry = &above.listing.entries[above.listing.position(path.name())?];
        if entry.kind == Kind::Folder {
            limits::FOLDER_DEPTH.check(path.names().count()).ok()?;
            return IndexedFolder::read(scope, path, &above.listing.ignores, None)
                .map(Node::Folder);
        }
        let permit = entry.permit(&scope.root, path.to_owned());
        self.open(scope, path, permit).ok()
    }

    /// An ignore file that the rules hide has no permit. It is watched, and not read.
    fn open(
        &mut self,
        scope: &Scope,
        path: &RelPath,
        permit: Option<Readable>,
    ) -> Result<Node, Cause> {
        // The listing may be old, and opening what has since become a pipe would block.
        let stat = scope.root.stat(path)?;
        if stat.kind != Kind::File {
            return Err(PathError::SpecialFile.into());
        }
        let without_text =
            |is_binary| Ok(Node::File(IndexedFile::new(stat.modified, is_binary, None)));
        let Some(permit) = permit else { return without_text(false) };
        let file = scope.root.open_sibling(&permit, &mut self.building.folder)?;
        let chunks = Chunks::new(file, scope.hints(path))?.with_fingerprint();
        let is_binary = binary::is_binary(chunks.head());
        let fits = stat.size <= u32::MAX.into()
            && self.filters.bytes() + stat.size as usize / 8 <= limits::INDEX_BYTES;
        if is_binary || !fits {
            return without_text(is_binary);
        }
        self.building.partial = Some(PartialFile {
            path: path.to_owned(),
            modified: stat.modified,
            chunks,
            blocks: Vec::new(),
            next_line: 1,
            is_damaged: false,
        });
        Ok(Node::Unknown)
    }

    fn read_block(&mut self, scope: &Scope, mut partial: PartialFile) {
        let is_whole = match partial.chunks.next() {
            Ok(Some(chunk)) if self.filters.bytes() < limits::INDEX_BYTES => {
                let block = Block { bytes: chunk.bytes, first_line: partial.next_line };
                partial.blocks.push((self.filters.add(&chunk.text, chunk.is_ascii), block));
                partial.is_damaged |= !chunk.is_ascii && chunk.text.contains('\u{FFFD}');
                partial.next_line +=
                    if chunk.is_last { 0 } else { lines::count_newlines(&chunk.text) };
                self.building.partial = Some(partial);
                return;
            }
            outcome => matches!(outcome, Ok(None)),
        };
        let is_legacy = partial.chunks.encoding().charset != Charset::UTF_8 || partial.is_damaged;
        let text = IndexedText {
            configured: is_legacy.then(|| Box::new(scope.editor_configs.charset(&partial.path))),
            fingerprint: partial.chunks.fingerprint().unwrap_or_default(),
            is_utf8: partial.chunks.is_plain_utf8(),
            blocks: partial.blocks.into(),
        };
        let node = Node::File(IndexedFile::new(partial.modified, false, Some(text)));
        if is_whole {
            self.put(&partial.path, node);
        } else {
            node.release(&mut self.filters);
            self.put(&partial.path, Node::Unindexed);
        }
    }

    fn put(&mut self, path: &RelPath, node: Node) {
        let unused = match self.root.find(path) {
            Some(slot) => std::mem::replace(slot, node),
            None => node,
        };
        unused.release(&mut self.filters);
    }
}

fn collect_wanted(node: &mut Node, path: &mut RelPathBuf, wanted: &mut Vec<RelPathBuf>) {
    match node {
        Node::Unknown => wanted.push(path.clone()),
        Node::Folder(folder) if folder.may_want => {
            let wanted_before = wanted.len();
            for (child, entry) in folder.children.iter_mut().zip(&folder.listing.entries) {
                if !matches!(child, Node::Unknown | Node::Folder(_)) || !is_wanted(entry) {
                    continue;
                }
                if wanted.len() >= PATHS_PER_REQUEST {
                    return;
                }
                path.push(&entry.name);
                collect_wanted(child, path, wanted);
                path.pop();
            }
            folder.may_want = wanted.len() > wanted_before;
        }
        _ => {}
    }
}
