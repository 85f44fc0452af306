//! The index's tree, and how it catches up with folders that changed.

use std::rc::Rc;

use rootbound_text::charset::Charset;
use rootbound_text::search::{Filter, Filters};

use crate::fs::Kind;
use crate::rules::{Entry, Ignores, Listing, RULE_FILES};
use crate::search::work::Block;
use crate::workspace::Workspace;

#[derive(Default)]
pub enum Node {
    /// Not vouched for yet, or no longer.
    #[default]
    Unknown,
    /// Left to scanning.
    Unindexed,
    File(File),
    Folder(Box<Folder>),
}

pub struct File {
    pub modified: u64,
    pub is_binary: bool,
    /// `None` if the file is binary or did not fit.
    pub text: Option<Box<Text>>,
    /// The filter of a file in UTF-8 that has only one. With it, a search rules out most files without reading `text`.
    pub only_filter: Option<Filter>,
}

impl File {
    pub fn new(modified: u64, is_binary: bool, text: Option<Text>) -> Self {
        let only_filter = text
            .as_ref()
            .filter(|text| text.blocks.len() == 1 && text.configured.is_none())
            .map(|text| text.blocks[0].0);
        Self { modified, is_binary, text: text.map(Box::new), only_filter }
    }
}

pub struct Text {
    pub fingerprint: u64,
    /// Whether blocks can be read on their own.
    pub is_utf8: bool,
    /// For a file that is not valid UTF-8, what `.editorconfig` declared when it was decoded.
    pub configured: Option<Box<Option<Charset>>>,
    pub blocks: Box<[(Filter, Block)]>,
}

pub struct Folder {
    pub listing: Listing,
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
pub fn is_wanted(entry: &Entry) -> bool {
    let is_hidden = entry.is_git
        || entry.is_dependency
        || entry.agent_ignored
        || (entry.git_ignored && entry.search_ignored);
    matches!(entry.kind, Kind::File | Kind::Folder) && (!is_hidden || is_rule_file(entry))
}

fn is_rule_file(entry: &Entry) -> bool {
    entry.kind == Kind::File && RULE_FILES.contains(&&*entry.name)
}

impl Node {
    /// The node at a path below this one, to be changed. The folders on the way are marked to be looked over again.
    pub fn find(&mut self, path: &str) -> Option<&mut Self> {
        path.split('/').filter(|name| !name.is_empty()).try_fold(self, |node, name| {
            let Self::Folder(folder) = node else { return None };
            (folder.may_want, folder.may_need_refresh) = (true, true);
            folder.children.get_mut(folder.listing.position(name)?)
        })
    }

    pub fn get(&self, path: &str) -> Option<&Self> {
        path.split('/').filter(|name| !name.is_empty()).try_fold(self, |node, name| match node {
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
    pub fn refresh(
        &mut self,
        workspace: &Workspace,
        filters: &mut Filters,
        prefix: &mut String,
        outer: &Rc<Ignores>,
    ) {
        let Self::Folder(folder) = self else { return };
        if folder.is_stale
            || folder.basis != outer.fingerprint
            || folder.rules_changed(workspace, prefix, outer)
        {
            let Some(fresh) = Folder::read(workspace, prefix, outer, Some(&folder.listing.ignores))
            else {
                return std::mem::replace(self, Self::Unindexed).release(filters);
            };
            let old = std::mem::replace(folder, fresh);
            folder.inherit(*old, filters);
        }
        let (len, ignores) = (prefix.len(), &folder.listing.ignores);
        folder.may_need_refresh = folder.rules_in_doubt;
        for (child, entry) in folder.children.iter_mut().zip(&folder.listing.entries) {
            if matches!(child, Self::Folder(inner) if inner.may_need_refresh || inner.basis != ignores.fingerprint)
            {
                prefix.extend([&*entry.name, "/"]);
                child.refresh(workspace, filters, prefix, ignores);
                prefix.truncate(len);
            }
            if let Self::Folder(inner) = child {
                folder.may_want |= inner.may_want;
                folder.may_need_refresh |= inner.may_need_refresh;
            }
        }
    }
}

impl Folder {
    pub fn read(
        workspace: &Workspace,
        prefix: &str,
        outer: &Rc<Ignores>,
        last: Option<&Rc<Ignores>>,
    ) -> Option<Box<Self>> {
        let listing =
            Listing::read(&workspace.root, &workspace.access, prefix, false, outer, last).ok()?;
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

    fn rules_changed(&mut self, workspace: &Workspace, prefix: &str, outer: &Rc<Ignores>) -> bool {
        if !self.rules_in_doubt {
            return false;
        }
        // Nobody vouches for what is in `.git`, nor for an ignore file that `--deny` hides.
        let is_vouched = |name: &str| match self.listing.position(name) {
            Some(at) => matches!(self.children[at], Node::File(_)),
            None => workspace.root.stat(&[prefix, name].concat()).is_err(),
        };
        self.rules_in_doubt = !RULE_FILES.into_iter().chain([".git"]).all(is_vouched);
        outer.enter(&workspace.root, &workspace.access, prefix, false, |_| true).fingerprint
            != self.listing.ignores.fingerprint
    }
}
