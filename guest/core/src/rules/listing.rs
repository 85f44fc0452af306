//! One folder's entries, with what the rules say of each.

use std::cmp::Ordering;
use std::rc::Rc;

use rootbound_text::names;
use rootbound_wit::tools::Skip;

use super::access::Access;
use super::ignores::{Ignores, RULE_FILES};
use crate::fs::{self, FsError, Kind, Readable, Root};
use crate::path::{RelPath, RelPathBuf, walk_order};

pub struct FolderListing {
    /// In the order of their paths. What is denied or off limits is not among them.
    pub entries: Vec<ListedEntry>,
    pub ignores: Rc<Ignores>,
    /// Whether the folder has rules of its own.
    pub has_rules: bool,
    /// Whether a file is among the entries that a search may leave out.
    pub has_hidden_file: bool,
    not_utf8: usize,
}

pub struct ListedEntry {
    pub name: Box<str>,
    pub kind: Kind,
    pub git_ignored: bool,
    /// As `git_ignored`, unless `.ignore` or `.rgignore` says otherwise.
    pub search_ignored: bool,
    pub agent_ignored: bool,
    /// Whether it is `.git`, or a folder that this points to.
    pub is_git: bool,
    pub is_dependency: bool,
    pub is_secret: bool,
    pub is_in_repository: bool,
}

impl FolderListing {
    /// `outer` are the rules of the folder above. The compiled rules in `last` are kept if they still hold.
    /// For `is_named`, see [`Ignores::enter`].
    pub fn read(
        root: &Root,
        access: &Access,
        folder: &RelPath,
        is_named: bool,
        outer: &Rc<Ignores>,
        last: Option<&Rc<Ignores>>,
    ) -> Result<Self, FsError> {
        let names = root.list(folder)?;
        let has = |wanted: &str| names.entries.iter().any(|(name, _)| name == wanted);
        let has_rules = has(".git") || RULE_FILES.into_iter().any(has);
        let ignores = outer.enter(root, folder, access.takes_back(folder, true), is_named, has);
        let ignores =
            last.filter(|last| last.fingerprint == ignores.fingerprint).cloned().unwrap_or(ignores);
        let mut entries = Vec::with_capacity(names.entries.len());
        let mut path = folder.to_owned();
        for (name, kind) in names.entries {
            path.push(&name);
            entries.extend(ListedEntry::judge(access, &ignores, &path, name, kind));
            path.pop();
        }
        entries.sort_unstable_by(|a, b| a.order(&b.name, b.kind == Kind::Folder));
        let has_hidden_file =
            entries.iter().any(|entry| entry.kind == Kind::File && entry.is_hidden());
        Ok(Self { entries, ignores, has_rules, has_hidden_file, not_utf8: names.not_utf8 })
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        [false, true].into_iter().find_map(|is_folder| {
            self.entries.binary_search_by(|entry| entry.order(name, is_folder)).ok()
        })
    }

    /// As [`Self::skipped`], and quicker for the usual folder that has nothing to add.
    pub fn note_skipped(&self, folder: &RelPath, skipped: &mut Vec<Skip>) {
        if self.not_utf8 > 0 || !self.ignores.unread.is_empty() {
            skipped.extend(self.skipped(folder));
        }
    }

    /// What could not be read in this folder.
    pub fn skipped(&self, folder: &RelPath) -> Vec<Skip> {
        let unread = self.ignores.unread.iter().filter(|(path, _)| path.is_at_or_below(folder));
        let mut skipped: Vec<_> = unread
            .map(|(path, reason)| Skip { path: path.to_string(), reason: reason.clone() })
            .collect();
        if self.not_utf8 > 0 {
            let reason = format!("{} name(s) in this folder are not UTF-8", self.not_utf8);
            skipped.push(Skip { path: folder.with_slash(), reason });
        }
        skipped
    }
}

impl ListedEntry {
    /// `None` if even its name is hidden.
    fn judge(
        access: &Access,
        ignores: &Ignores,
        path: &RelPath,
        name: String,
        kind: Kind,
    ) -> Option<Self> {
        let is_folder = kind == Kind::Folder;
        if fs::is_temporary(&name)
            || (name != ".git" && access.is_off_limits(&name))
            || access.denying_rules(path, is_folder).is_some()
        {
            return None;
        }
        let is_git = name == ".git" || (is_folder && ignores.is_git_folder(path));
        let git_ignored =
            is_git || (ignores.by_git(path, is_folder) && !access.takes_back(path, is_folder));
        Some(Self {
            kind,
            git_ignored,
            search_ignored: ignores.for_search(path, is_folder).unwrap_or(git_ignored),
            agent_ignored: access.ignoring_file(path, is_folder).is_some(),
            is_git,
            is_dependency: is_folder && access.is_dependency(&name),
            is_secret: !is_folder && names::is_secret(&name),
            is_in_repository: ignores.is_in_repository(),
            name: name.into(),
        })
    }

    /// The permit to read this entry, which is at `path`. The walk that listed it has entered no hidden folder.
    pub fn permit(&self, root: &Root, path: RelPathBuf) -> Option<Readable> {
        (self.kind == Kind::File && !self.agent_ignored && !self.is_git)
            .then(|| Readable::unchecked(root.at(path)))
    }

    pub fn is_hidden(&self) -> bool {
        self.git_ignored || self.search_ignored || self.agent_ignored || self.is_secret
    }

    fn order(&self, name: &str, is_folder: bool) -> Ordering {
        walk_order((&self.name, self.kind == Kind::Folder), (name, is_folder))
    }
}
