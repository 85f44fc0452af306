//! Which entries a search takes, by their paths and by what the rules say of them.

use rootbound_text::glob::{self, Glob};
use rootbound_wit::tools::{Cause, GlobRequest, GrepRequest, Omission};
use rootbound_wit::{invalid, limits};

use crate::fs::Kind;
use crate::path::RelPath;
use crate::rules::{FolderListing, ListedEntry};

#[derive(Default)]
pub struct Selection {
    is_glob: bool,
    /// The length of the path at which the search starts, with its slash.
    start_len: usize,
    /// Globs for files. For a content search, none means all.
    wanted: Vec<Glob>,
    wanted_folders: Vec<Glob>,
    unwanted: Vec<Glob>,
    skip_names: Vec<String>,
    skip_names_outside_git: Vec<String>,
    /// The dependency folders that a pattern names.
    named: Vec<String>,
    shows_git_ignored: bool,
    shows_agent_ignored: bool,
    takes_links: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    /// For a folder, to be entered.
    Take,
    /// It fits the patterns, and is left out all the same.
    Omit(Omission),
    Leave,
}

impl Selection {
    /// The patterns start at `start`, and those to exclude at the root.
    pub fn for_glob(request: &GlobRequest, start: &RelPath) -> Result<Self, Cause> {
        let case_sensitive = request.case_sensitive == Some(true);
        let show = |flag: fn(&rootbound_wit::tools::Visibility) -> bool| {
            request.show.as_ref().is_some_and(flag)
        };
        let mut selection = Self {
            is_glob: true,
            shows_git_ignored: show(|show| show.git_ignored),
            shows_agent_ignored: show(|show| show.agent_ignored),
            takes_links: request.links == Some(true),
            ..Self::skipping(
                start,
                &request.patterns.join("/"),
                &request.skip_names,
                &request.skip_names_outside_git,
            )
        };
        for pattern in &request.patterns {
            match pattern.strip_suffix('/') {
                Some(folders) => {
                    selection.wanted_folders.push(compile("patterns", folders, case_sensitive)?)
                }
                None => selection.wanted.push(compile("patterns", pattern, case_sensitive)?),
            }
        }
        limits::GLOBS.check(request.exclude.as_ref().map_or(0, Vec::len))?;
        for pattern in request.exclude.iter().flatten() {
            selection.unwanted.push(compile(
                "exclude",
                pattern.trim_end_matches('/'),
                case_sensitive,
            )?);
        }
        Ok(selection)
    }

    pub fn for_grep(request: &GrepRequest, start: &RelPath) -> Result<Self, Cause> {
        let rules = request.filter.as_deref().map(glob::split_list).unwrap_or_default();
        limits::GLOBS.check(rules.len())?;
        let positive: Vec<_> =
            rules.iter().copied().filter(|rule| !rule.starts_with('!')).collect();
        let mut selection = Self {
            shows_git_ignored: request.git_ignored == Some(true),
            ..Self::skipping(
                start,
                &positive.join("/"),
                &request.skip_names,
                &request.skip_names_outside_git,
            )
        };
        for rule in rules {
            match rule.strip_prefix('!') {
                Some(rule) => {
                    selection.unwanted.push(compile("filter", &filter_as_glob(rule), true)?)
                }
                None => selection.wanted.push(compile("filter", &filter_as_glob(rule), true)?),
            }
        }
        Ok(selection)
    }

    /// A pattern that spells out a name, or the end of one such as `.log`, asks for it.
    fn skipping(
        start: &RelPath,
        patterns: &str,
        always: &Option<Vec<String>>,
        outside_git: &Option<Vec<String>>,
    ) -> Self {
        let named: Vec<_> = patterns.split(['/', '{', ',', '}']).map(str::to_owned).collect();
        let is_named = |skipped: &String| match skipped.strip_prefix("*.") {
            Some(extension) => named.iter().any(|name| name.rsplit('.').next() == Some(extension)),
            None => named.contains(skipped),
        };
        let unnamed = |names: &Option<Vec<String>>| {
            names.iter().flatten().filter(|name| !is_named(name)).cloned().collect()
        };
        Self {
            start_len: start.with_slash().len(),
            skip_names: unnamed(always),
            skip_names_outside_git: unnamed(outside_git),
            named,
            ..Self::default()
        }
    }

    /// A quick test that spares building a file's path. False means that [`Self::choose`] leaves it.
    pub fn may_take(&self, name: &str) -> bool {
        self.takes_all_files() || self.wanted.iter().any(|glob| glob.may_match_name(name))
    }

    /// False means that [`Self::choose`] omits no file of this folder.
    pub fn may_omit_in(&self, listing: &FolderListing) -> bool {
        let lists_files = |names: &[String]| names.iter().any(|name| name.contains('*'));
        listing.has_hidden_file
            || lists_files(&self.skip_names)
            || (!listing.ignores.is_in_repository() && lists_files(&self.skip_names_outside_git))
    }

    /// A quick test on a file. False means that [`Self::choose`] does not omit it.
    pub fn may_omit(&self, file: &ListedEntry) -> bool {
        file.is_hidden()
            || is_listed(&self.skip_names, file)
            || (!file.is_in_repository && is_listed(&self.skip_names_outside_git, file))
    }

    pub fn choose(&self, entry: &ListedEntry, path: &RelPath) -> Choice {
        let fits = match entry.kind {
            Kind::File => self.wants_file(path),
            Kind::Folder => self.may_want_below(path),
            Kind::Link => self.wants_file(path) || self.may_want_below(path),
            Kind::Special => false,
        };
        let is_unwanted = |path: &str| self.unwanted.iter().any(|glob| glob.matches(path));
        if !fits
            || entry.is_git
            || is_unwanted(path.as_str())
            || (!self.is_glob && is_unwanted(self.below_start(path)))
        {
            return Choice::Leave;
        }
        let is_ignored = if self.is_glob { entry.git_ignored } else { entry.search_ignored };
        if entry.agent_ignored && !self.shows_agent_ignored {
            Choice::Omit(Omission::AgentIgnored)
        } else if (entry.is_dependency && !self.named.iter().any(|name| **name == *entry.name))
            || is_listed(&self.skip_names, entry)
        {
            Choice::Omit(Omission::SkippedName)
        } else if is_ignored && !self.shows_git_ignored {
            Choice::Omit(Omission::GitIgnored)
        } else if !entry.is_in_repository && is_listed(&self.skip_names_outside_git, entry) {
            Choice::Omit(Omission::Generated)
        } else if !self.is_glob && entry.is_secret {
            Choice::Omit(Omission::Secret)
        } else if entry.kind == Kind::Link
            && !(self.takes_links && (self.wants_file(path) || self.wants_folder(path)))
        {
            Choice::Omit(Omission::Link)
        } else {
            Choice::Take
        }
    }

    pub fn wants_file(&self, path: &RelPath) -> bool {
        // A filter with a slash may start at the root, too.
        let from_root = || {
            !self.is_glob
                && self.start_len > 0
                && self.wanted.iter().any(|glob| glob.matches(path.as_str()))
        };
        self.takes_all_files()
            || self.wanted.iter().any(|glob| glob.matches(self.below_start(path)))
            || from_root()
    }

    pub fn wants_folder(&self, path: &RelPath) -> bool {
        self.wanted_folders.iter().any(|glob| glob.matches(self.below_start(path)))
    }

    /// Whether a folder is worth entering, or matches a glob itself.
    fn may_want_below(&self, path: &RelPath) -> bool {
        self.must_enter(path)
            || (self.is_glob && (self.wants_folder(path) || self.wants_file(path)))
    }

    pub fn must_enter(&self, path: &RelPath) -> bool {
        let fits = |path: &str| {
            self.wanted.iter().chain(&self.wanted_folders).any(|glob| glob.may_match_below(path))
        };
        self.takes_all_files()
            || fits(self.below_start(path))
            || (!self.is_glob && self.start_len > 0 && fits(path.as_str()))
    }

    pub fn takes_all_files(&self) -> bool {
        !self.is_glob && self.wanted.is_empty()
    }

    fn below_start<'a>(&self, path: &'a RelPath) -> &'a str {
        &path.as_str()[self.start_len..]
    }
}

fn is_listed(names: &[String], entry: &ListedEntry) -> bool {
    names.iter().any(|name| {
        if name.contains('*') {
            glob::name_matches(name, &entry.name)
        } else {
            entry.kind == Kind::Folder && **name == *entry.name
        }
    })
}

/// As in gitignore, a rule without a slash holds at any depth, and one that ends in a slash names a folder.
fn filter_as_glob(rule: &str) -> String {
    let depth = if rule.trim_end_matches('/').contains('/') { "" } else { "**/" };
    let contents = if rule.ends_with('/') { "**" } else { "" };
    [depth, rule.trim_start_matches("./").trim_start_matches('/'), contents].concat()
}

fn compile(name: &str, pattern: &str, case_sensitive: bool) -> Result<Glob, Cause> {
    limits::PATH.check(pattern.len())?;
    Glob::new(pattern, case_sensitive).map_err(|problem| invalid(name, problem))
}
