//! One folder's entries, with what the rules say of each.

use std::cmp::Ordering;
use std::rc::Rc;

use rootbound_text::names;
use rootbound_wit::tools::Skip;

use super::{Access, Ignores, RULE_FILES};
use crate::fs::{self, Fault, Kind, Root};

pub struct Listing {
    /// In the order of their paths. What is denied or off limits is not among them.
    pub entries: Vec<Entry>,
    pub ignores: Rc<Ignores>,
    /// Whether the folder has rules of its own.
    pub has_rules: bool,
    /// Whether a file is among the entries that a search may leave out.
    pub has_hidden_file: bool,
    not_utf8: usize,
}

pub struct Entry {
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

impl Listing {
    /// `prefix` is the folder's path with a final slash, and `outer` the rules of the folder above.
    /// The compiled rules in `last` are kept if they still hold. For `is_named`, see [`Ignores::enter`].
    pub fn read(
        root: &Root,
        access: &Access,
        prefix: &str,
        is_named: bool,
        outer: &Rc<Ignores>,
        last: Option<&Rc<Ignores>>,
    ) -> Result<Self, Fault> {
        let names = root.list(prefix)?;
        let ignores = outer.enter(root, access, prefix, is_named, |wanted| {
            names.entries.iter().any(|(name, _)| name == wanted)
        });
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
            if fs::is_scratch(&name)
                || (name != ".git" && access.is_off_limits(&name))
                || access.denying_rules(&path, is_folder).is_some()
            {
                return None;
            }
            let is_git = name == ".git" || (is_folder && ignores.is_git_folder(&path));
            let git_ignored = is_git
                || (ignores.by_git(&path, is_folder) && !access.takes_back(&path, is_folder));
            Some(Entry {
                kind,
                git_ignored,
                search_ignored: ignores.for_search(&path, is_folder).unwrap_or(git_ignored),
                agent_ignored: access.ignoring_file(&path, is_folder).is_some(),
                is_git,
                is_dependency: is_folder && access.is_dependency(&name),
                is_secret: !is_folder && names::is_secret(&name),
                is_in_repository: ignores.is_in_repository(),
                name: name.into(),
            })
        };
        let mut entries: Vec<_> = names.entries.into_iter().filter_map(judge).collect();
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
    pub fn is_hidden(&self) -> bool {
        self.git_ignored || self.search_ignored || self.agent_ignored || self.is_secret
    }

    /// A folder sorts as its name and a slash, which is how the paths below it do.
    fn order(&self, name: &str, is_folder: bool) -> Ordering {
        let own = self.name.bytes().chain((self.kind == Kind::Folder).then_some(b'/'));
        own.cmp(name.bytes().chain(is_folder.then_some(b'/')))
    }
}
