//! The index's tree, and how it keeps up with folders that changed.

use std::rc::Rc;

use rootbound_text::charset::Charset;
use rootbound_text::search::{Filter, Filters};

use crate::fs::Kind;
use crate::path::{RelPath, RelPathBuf};
use crate::rules::{FolderListing, Ignores, ListedEntry, RULE_FILES};
use crate::scope::Scope;
use crate::search::job::Block;

#[derive(Default)]
pub enum Node {
    /// Not watched yet, or no longer.
    #[default]
    Unknown,
    /// Left to scanning.
    Unindexed,
    File(IndexedFile),
    Folder(Box<IndexedFolder>),
}

pub struct IndexedFile {
    pub modified: u64,
    pub is_binary: bool,
    /// `None` if the file is binary or did not fit.
    pub text: Option<Box<IndexedText>>,
    /// The filter of a file in UTF-8 that has only one. With it, a search rules out most files without reading `text`.
    pub only_filter: Option<Filter>,
}

impl IndexedFile {
    pub fn new(modified: u64, is_binary: bool, text: Option<IndexedText>) -> Self {
        let only_filter = text
            .as_ref()
            .filter(|text| text.blocks.len() == 1 && text.configured.is_none())
            .map(|text| text.blocks[0].0);
        Self { modified, is_binary, text: text.map(Box::new), only_filter }
    }
}

pub struct IndexedText {
    pub fingerprint: u64,
    /// Whether blocks can be read on their own.
    pub is_utf8: bool,
    /// For a file that is not valid UTF-8, what `.editorconfig` declared when it was decoded.
    pub configured: Option<Box<Option<Charset>>>,
    pub blocks: Box<[(Filter, Block)]>,
}

pub struct IndexedFolder {
    pub listing: FolderListing,
    /// One for each entry.
    pub children: Vec<Node>,
    /// The fingerprint of the rules above it, under which it was listed.
    basis: u64,
    /// Whether names came or went since.
    is_stale: bool,
    /// Whether an ignore file here could have changed unreported.
    rules_in_doubt: bool,
    /// False only if no folder here or below is stale or in doubt.
    may_need_refresh: bool,
    /// False only if nothing below is wanted and unknown.
    pub may_want: bool,
}

/// Whether an entry is worth indexing. Ignore files always are, since their changes must be reported.
pub fn is_wanted(entry: &ListedEntry) -> bool {
    let is_hidden = entry.is_git
        || entry.is_dependency
        || entry.agent_ignored
        || (entry.git_ignored && entry.search_ignored);
    matches!(entry.kind, Kind::File | Kind::Folder) && (!is_hidden || is_rule_file(entry))
}

fn is_rule_file(entry: &ListedEntry) -> bool {
    entry.kind == Kind::File && RULE_FILES.contains(&&*entry.name)
}

impl Node {
    /// The node at a path below this one, to be changed. The folders on the way are marked to be looked over again.
    pub fn find(&mut self, path: &RelPath) -> Option<&mut Self> {
        path.names().try_fold(self, |node, name| {
            let Self::Folder(folder) = node else { return None };
            (folder.may_want, folder.may_need_refresh) = (true, true);
            folder.children.get_mut(folder.listing.position(name)?)
        })
    }

    pub fn get(&self, path: &RelPath) -> Option<&Self> {
        path.names().try_fold(self, |node, name| match node {
            Self::Folder(folder) => folder.children.get(folder.listing.position(name)?),
            _ => None,
        })
    }

    pub fn release(self, filters: &mut Filters) {
        match self {
            Self::File(file) => file
                .text
                .iter()
                .flat_map(|text| &text.blocks)
                .for_each(|(filter, _)| filters.remove(*filter)),
            Self::Folder(folder) => {
                folder.children.into_iter().for_each(|child| child.release(filters))
            }
            Self::Unknown | Self::Unindexed => {}
        }
    }

    /// Lists again each folder whose names or rules changed.
    pub fn refresh_all(&mut self, scope: &Scope, filters: &mut Filters) {
        self.refresh(scope, filters, &mut RelPathBuf::default(), &scope.outer_ignores());
    }

    fn refresh(
        &mut self,
        scope: &Scope,
        filters: &mut Filters,
        path: &mut RelPathBuf,
        outer: &Rc<Ignores>,
    ) {
        let Self::Folder(folder) = self else { return };
        if folder.is_stale
            || folder.basis != outer.fingerprint
            || folder.rules_changed(scope, path, outer)
        {
            let Some(fresh) =
                IndexedFolder::read(scope, path, outer, Some(&folder.listing.ignores))
            else {
                return std::mem::replace(self, Self::Unindexed).release(filters);
            };
            let old = std::mem::replace(folder, fresh);
            folder.inherit(*old, filters);
        }
        let ignores = &folder.listing.ignores;
        folder.may_need_refresh = folder.rules_in_doubt;
        for (child, entry) in folder.children.iter_mut().zip(&folder.listing.entries) {
            if matches!(child, Self::Folder(inner) if inner.may_need_refresh || inner.basis != ignores.fingerprint)
            {
                path.push(&entry.name);
                child.refresh(scope, filters, path, ignores);
                path.pop();
            }
            if let Self::Folder(inner) = child {
                folder.may_want |= inner.may_want;
                folder.may_need_refresh |= inner.may_need_refresh;
            }
        }
    }
}

impl IndexedFolder {
    pub fn read(
        scope: &Scope,
        path: &RelPath,
        outer: &Rc<Ignores>,
        last: Option<&Rc<Ignores>>,
    ) -> Option<Box<Self>> {
        let listing =
            FolderListing::read(&scope.root, &scope.access, path, false, outer, last).ok()?;
        Some(Box::new(Self {
            children: listing.entries.iter().map(|_| Node::Unknown).collect(),
            basis: outer.fingerprint,
            is_stale: false,
            rules_in_doubt: listing.has_rules,
            may_need_refresh: true,
            may_want: true,
            listing,
        }))
    }

    /// Takes over what is known of entries that are still there. The host reports any that were replaced.
    fn inherit(&mut self, old: Self, filters: &mut Filters) {
        for (entry, child) in old.listing.entries.iter().zip(old.children) {
            let same = |at: &usize| {
                self.listing.entries[*at].kind == entry.kind
                    && is_wanted(&self.listing.entries[*at])
            };
            match self.listing.position(&entry.name).filter(same) {
                Some(at) => self.children[at] = child,
                None => child.release(filters),
            }
        }
    }

    pub fn note_changed(&mut self, name: &str) {
        self.rules_in_doubt |= RULE_FILES.contains(&name);
        self.may_need_refresh = true;
    }

    pub fn note_stale(&mut self) {
        (self.is_stale, self.may_need_refresh) = (true, true);
    }

    fn rules_changed(&mut self, scope: &Scope, path: &RelPath, outer: &Rc<Ignores>) -> bool {
        if !self.rules_in_doubt {
            return false;
        }
        // Nobody watches what is in `.git`, nor for an ignore file that is denied.
        let is_watched = |name: &str| match self.listing.position(name) {
            Some(at) => matches!(self.children[at], Node::File(_)),
            None => !scope.root.exists(&path.join(name)),
        };
        self.rules_in_doubt = !RULE_FILES.into_iter().chain([".git"]).all(is_watched);
        outer
            .enter(&scope.root, path, scope.access.takes_back(path, true), false, |_| true)
            .fingerprint
            != self.listing.ignores.fingerprint
    }
}
