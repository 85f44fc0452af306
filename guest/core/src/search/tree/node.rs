//! The entries of the tree, and how they keep up with folders that changed.

use std::rc::Rc;

use super::slots::Slots;
use crate::fs::Kind;
use crate::path::{RelPath, RelPathBuf};
use crate::rules::{FolderListing, Ignores, ListedEntry, RULE_FILES};
use crate::scope::Scope;

#[derive(Default)]
pub enum Node {
    /// Not looked at yet, or changed since.
    #[default]
    Unknown,
    /// Left to scanning.
    Unwatched,
    /// With its slot, if a search usually reads it. An ignore file gets here only once it is watched.
    File(Option<u32>),
    Folder(Box<KnownFolder>),
}

pub struct KnownFolder {
    pub listing: FolderListing,
    /// One for each entry.
    pub children: Vec<Node>,
    /// The fingerprint of the rules above it, under which it was listed.
    basis: u64,
    /// Whether a search for lines usually enters it.
    is_searched: bool,
    /// Whether names came or went since.
    is_stale: bool,
    /// Whether an ignore file here could have changed unreported.
    rules_in_doubt: bool,
    /// False only if no folder here or below is stale or in doubt.
    may_need_refresh: bool,
    /// False only if nothing below is wanted and unknown.
    pub may_want: bool,
}

/// Whether an entry is worth knowing. Ignore files always are, since their changes must be reported.
pub fn is_wanted(entry: &ListedEntry) -> bool {
    let is_hidden = entry.is_git
        || entry.is_dependency
        || entry.agent_ignored
        || (entry.git_ignored && entry.search_ignored);
    matches!(entry.kind, Kind::File | Kind::Folder) && (!is_hidden || is_rule_file(entry))
}

pub fn is_rule_file(entry: &ListedEntry) -> bool {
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

    pub fn release(self, slots: &mut Slots) {
        match self {
            Self::File(Some(slot)) => slots.release(slot),
            Self::Folder(folder) => {
                folder.children.into_iter().for_each(|child| child.release(slots))
            }
            Self::Unknown | Self::Unwatched | Self::File(None) => {}
        }
    }

    /// Lists again each folder whose names or rules changed.
    pub fn refresh_all(&mut self, scope: &Scope, slots: &mut Slots) {
        self.refresh(scope, slots, &mut RelPathBuf::default(), &scope.outer_ignores());
    }

    fn refresh(
        &mut self,
        scope: &Scope,
        slots: &mut Slots,
        path: &mut RelPathBuf,
        outer: &Rc<Ignores>,
    ) {
        let Self::Folder(folder) = self else { return };
        if folder.is_stale
            || folder.basis != outer.fingerprint
            || folder.rules_changed(scope, path, outer)
        {
            let Some(fresh) = KnownFolder::read(
                scope,
                path,
                outer,
                Some(&folder.listing.ignores),
                folder.is_searched,
            ) else {
                return std::mem::replace(self, Self::Unwatched).release(slots);
            };
            let old = std::mem::replace(folder, fresh);
            folder.inherit(*old, slots);
        }
        let ignores = &folder.listing.ignores;
        folder.may_need_refresh = folder.rules_in_doubt;
        for (child, entry) in folder.children.iter_mut().zip(&folder.listing.entries) {
            if matches!(child, Self::Folder(inner) if inner.may_need_refresh || inner.basis != ignores.fingerprint)
            {
                path.push(&entry.name);
                child.refresh(scope, slots, path, ignores);
                path.pop();
            }
            if let Self::Folder(inner) = child {
                folder.may_want |= inner.may_want;
                folder.may_need_refresh |= inner.may_need_refresh;
            }
        }
    }
}

impl KnownFolder {
    pub fn read(
        scope: &Scope,
        path: &RelPath,
        outer: &Rc<Ignores>,
        last: Option<&Rc<Ignores>>,
        is_searched: bool,
    ) -> Option<Box<Self>> {
        let listing =
            FolderListing::read(&scope.root, &scope.access, path, false, outer, last).ok()?;
        Some(Box::new(Self {
            children: listing.entries.iter().map(|_| Node::Unknown).collect(),
            basis: outer.fingerprint,
            is_searched,
            is_stale: false,
            rules_in_doubt: listing.has_rules,
            may_need_refresh: true,
            may_want: true,
            listing,
        }))
    }

    /// Whether a search for lines usually takes an entry. The host is told of no other file.
    pub fn searches(&self, entry: &ListedEntry) -> bool {
        self.is_searched && !entry.search_ignored && !entry.agent_ignored && !entry.is_secret
    }

    /// Takes over what is known of entries that are still there. The host reports any that were replaced.
    fn inherit(&mut self, mut old: Self, slots: &mut Slots) {
        let children = std::mem::take(&mut old.children);
        for (entry, child) in old.listing.entries.iter().zip(children) {
            let old_searches = old.searches(entry);
            let same = |at: &usize| {
                self.listing.entries[*at].kind == entry.kind
                    && is_wanted(&self.listing.entries[*at])
                    && self.searches(&self.listing.entries[*at]) == old_searches
            };
            match self.listing.position(&entry.name).filter(same) {
                Some(at) => self.children[at] = child,
                None => child.release(slots),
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
