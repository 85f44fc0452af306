//! One folder's entries, with what the rules say of each.

use std::cmp::Ordering;
use std::rc::Rc;

use rootbound_wit::tools::Skip;

use super::{Access, Ignores, RULE_FILES};
use crate::fs::{self, Fault, Kind, Root};

pub struct Listing {
    /// In the order of their paths. What is denied or off limits is not among them.
    pub entries: Vec<Entry>,
    pub ignores: Rc<Ignores>,
    /// Whether the folder has rules of its own.
    pub has_rules: bool,
    not_utf8: usize,
}

pub struct Entry {
    pub name: Box<str>,
    pub kind: Kind,
    pub git_ignored: bool,
    /// As `git_ignored`, unless `.ignore` or `.rgignore` says otherwise.
    pub search_ignored: bool,
    pub agent_ignored: bool,
}

impl Listing {
    /// `prefix` is the folder's path with a final slash, and `outer` the rules of the folder above.
    /// The compiled rules in `last` are kept if they still hold.
    pub fn read(
        root: &Root,
        access: &Access,
        prefix: &str,
        outer: &Rc<Ignores>,
        last: Option<&Rc<Ignores>>,
    ) -> Result<Self, Fault> {
        let names = root.list(prefix)?;
        let ignores = outer
            .enter(root, prefix, |wanted| names.entries.iter().any(|(name, _)| name == wanted));
        let has_rules = names
            .entries
            .iter()
            .any(|(name, _)| name == ".git" || RULE_FILES.contains(&name.as_str()));
        let ignores =
            last.filter(|last| last.fingerprint == ignores.fingerprint).cloned().unwrap_or(ignores);
        let mut path = prefix.to_owned();
        let judge = |(name, kind): (String, Kind)| {
            path.replace_range(prefix.len().., &name);
            let is_folder = kind == Kind::Folder;
            let is_git = name == ".git";
            if fs::is_scratch(&name)
                || (!is_git && access.is_off_limits(&name))
                || access.is_denied(&path, is_folder)
            {
                return None;
            }
            let agent = access.verdict(&path, is_folder);
            let git_ignored = is_git || (!agent.is_whitelist() && ignores.by_git(&path, is_folder));
            let search_ignored = ignores.for_search(&path, is_folder).unwrap_or(git_ignored);
            Some(Entry {
                name: name.into(),
                kind,
                git_ignored,
                search_ignored,
                agent_ignored: agent.is_ignore(),
            })
        };
        let mut entries: Vec<_> = names.entries.into_iter().filter_map(judge).collect();
        entries.sort_unstable_by(|a, b| a.order(&b.name, b.kind == Kind::Folder));
        Ok(Self { entries, ignores, has_rules, not_utf8: names.not_utf8 })
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        [false, true].into_iter().find_map(|is_folder| {
            self.entries.binary_search_by(|entry| entry.order(name, is_folder)).ok()
        })
    }

    /// What could not be read in this folder.
    pub fn skipped(&self, prefix: &str) -> impl Iterator<Item = Skip> {
        let reason = |count| format!("{count} name(s) in this folder are not UTF-8");
        let names = (self.not_utf8 > 0)
            .then(|| Skip { path: prefix.to_owned(), reason: reason(self.not_utf8) });
        self.ignores
            .unread
            .iter()
            .filter(move |rules| rules.path.starts_with(prefix))
            .cloned()
            .chain(names)
    }
}

impl Entry {
    pub fn is_git(&self) -> bool {
        &*self.name == ".git"
    }

    /// A folder sorts as its name and a slash, which is how the paths below it do.
    fn order(&self, name: &str, is_folder: bool) -> Ordering {
        let own = self.name.bytes().chain((self.kind == Kind::Folder).then_some(b'/'));
        own.cmp(name.bytes().chain(is_folder.then_some(b'/')))
    }
}
