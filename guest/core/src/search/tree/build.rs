//! Fills the tree a slice at a time, between calls.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use rootbound_wit::host::TreeStep;
use rootbound_wit::limits;

use super::WatchedTree;
use super::node::{KnownFolder, Node, is_rule_file, is_wanted};
use super::slots::Slots;
use crate::fs::Kind;
use crate::path::{RelPath, RelPathBuf};
use crate::scope::Scope;

/// The longest that a call should wait for the tree.
const SLICE: Duration = Duration::from_millis(1);
const PATHS_PER_STEP: usize = 64;
const SLOTS_PER_STEP: usize = 2000;

#[derive(Default)]
pub struct Building {
    /// Paths that the host was asked to watch.
    asked: Vec<RelPathBuf>,
    /// Paths that it watches, still to be read.
    watched: VecDeque<RelPathBuf>,
}

impl WatchedTree {
    /// `None` if nothing has been searched yet, unless `always` is set.
    pub fn build(&mut self, scope: &Scope, always: bool) -> Option<TreeStep> {
        self.is_wanted |= always;
        if !self.is_wanted {
            return None;
        }
        let started = Instant::now();
        while started.elapsed() < SLICE
            && let Some(path) = self.building.watched.pop_front()
        {
            let node = self.read(scope, &path).unwrap_or(Node::Unwatched);
            self.put(&path, node);
        }
        let mut is_complete = self.building.watched.is_empty() && self.look_over();
        if is_complete {
            // Ignore files are checked once more now that they are watched, so that no search has to.
            self.root.refresh_all(scope, &mut self.slots);
            is_complete = self.look_over();
        }
        Some(TreeStep {
            watch: self.building.asked.iter().map(|path| path.to_string()).collect(),
            slots: std::mem::take(&mut self.slots.news),
            complete: is_complete.then_some(scope.access.fingerprint),
        })
    }

    /// Takes the host's answer for each path that [`Self::build`] last wanted watched.
    pub fn set_watched(&mut self, watched: &[bool]) {
        for (path, is_watched) in std::mem::take(&mut self.building.asked).into_iter().zip(watched)
        {
            if *is_watched {
                self.building.watched.push_back(path);
            } else {
                self.put(&path, Node::Unwatched);
            }
        }
    }

    /// Gives slots to new files, and notes what is to be watched next. Returns whether nothing is left to do.
    fn look_over(&mut self) -> bool {
        self.building.asked.clear();
        let mut survey = Survey {
            path: RelPathBuf::default(),
            asked: &mut self.building.asked,
            slots: &mut self.slots,
        };
        match &mut self.root {
            Node::Unknown => {
                survey.asked.push(RelPathBuf::default());
                false
            }
            Node::Folder(root) => survey.look_over(root),
            _ => true,
        }
    }

    /// The node of a folder or an ignore file that is now watched. `None` if it is to be left to scanning.
    fn read(&mut self, scope: &Scope, path: &RelPath) -> Option<Node> {
        if path.is_root() {
            return KnownFolder::read(scope, path, &scope.outer_ignores(), None, true)
                .map(Node::Folder);
        }
        let Node::Folder(above) = self.root.get(path.parent())? else { return None };
        let entry = &above.listing.entries[above.listing.position(path.name())?];
        let is_searched = above.searches(entry);
        if entry.kind != Kind::Folder {
            return Some(Node::File(is_searched.then(|| self.slots.take(path)).flatten()));
        }
        limits::FOLDER_DEPTH.check(path.names().count()).ok()?;
        KnownFolder::read(scope, path, &above.listing.ignores, None, is_searched).map(Node::Folder)
    }

    fn put(&mut self, path: &RelPath, node: Node) {
        let unused = match self.root.find(path) {
            Some(known) => std::mem::replace(known, node),
            None => node,
        };
        unused.release(&mut self.slots);
    }
}

/// One pass over the parts of the tree that may have unknown entries.
struct Survey<'a> {
    path: RelPathBuf,
    asked: &'a mut Vec<RelPathBuf>,
    slots: &'a mut Slots,
}

impl Survey<'_> {
    /// Returns whether all that is wanted in the folder and below it is known.
    fn look_over(&mut self, folder: &mut KnownFolder) -> bool {
        if !folder.may_want {
            return true;
        }
        let mut is_complete = true;
        for (position, entry) in folder.listing.entries.iter().enumerate() {
            let may_want = match &folder.children[position] {
                Node::Unknown => is_wanted(entry),
                Node::Folder(inner) => inner.may_want,
                _ => false,
            };
            if !may_want {
                continue;
            }
            if self.asked.len() >= PATHS_PER_STEP || self.slots.news.len() >= SLOTS_PER_STEP {
                return false;
            }
            self.path.push(&entry.name);
            let is_searched = folder.searches(entry);
            match &mut folder.children[position] {
                Node::Folder(inner) => is_complete &= self.look_over(inner),
                _ if entry.kind == Kind::Folder || is_rule_file(entry) => {
                    self.asked.push(self.path.clone());
                    is_complete = false;
                }
                file => {
                    *file = Node::File(is_searched.then(|| self.slots.take(&self.path)).flatten())
                }
            }
            self.path.pop();
        }
        folder.may_want = !is_complete;
        is_complete
    }
}
