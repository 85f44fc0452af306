//! Git's rules, and those of `.ignore` and `.rgignore`, as they hold in one folder.

use std::cell::OnceCell;
use std::rc::Rc;

use rootbound_text::Text;
use rootbound_text::charset::Hints;
use rootbound_text::git::{self, Rules, Tracked};
use rootbound_wit::limits::{self, Bound};
use rootbound_wit::session::Repository;
use rootbound_wit::tools::{Skip, ToolError};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::git_folder::GitFolder;
use super::{Access, Indexes};
use crate::fs::{self, Kind, Place, Root};

/// The files that give a folder rules of its own: git's, then those for content searches, weakest first.
pub const RULE_FILES: [&str; 3] = [".gitignore", ".ignore", ".rgignore"];

#[derive(Clone)]
pub struct Ignores {
    outside: Rc<Repository>,
    indexes: Rc<Indexes>,
    repository: Option<Rc<Worktree>>,
    /// For each of [`RULE_FILES`], its layers, weakest first. Git's start with the global file and `info/exclude`.
    layers: [Vec<Rc<Layer>>; 3],
    /// Whether this is an ignored folder that a walk enters only for the tracked files in it.
    only_tracked: bool,
    /// Whether a rule matches this folder or one above it.
    pub is_in_ignored_folder: bool,
    /// Files here or above that could not be read.
    pub unread: Vec<Skip>,
    /// Of these rules and all above them.
    pub fingerprint: u64,
}

struct Worktree {
    top: Base,
    tracked: Rc<Tracked>,
    ignore_case: bool,
    /// Its git folders that lie in the root.
    git_folders: Vec<String>,
}

/// One ignore file.
struct Layer {
    bytes: Vec<u8>,
    base: Base,
    ignore_case: bool,
    compiled: OnceCell<Rules>,
}

/// A folder in the root or above it. Paths become relative to it by losing `prefix_len` bytes and gaining `lead`.
#[derive(Clone, Default)]
struct Base {
    prefix_len: usize,
    lead: String,
}

impl Ignores {
    /// The rules that reach the root from outside it. `seed` stands for whatever else decides verdicts.
    pub fn outside(outside: &Rc<Repository>, indexes: &Rc<Indexes>, seed: u64) -> Rc<Self> {
        let mut ignores = Self {
            outside: outside.clone(),
            indexes: indexes.clone(),
            repository: None,
            layers: Default::default(),
            only_tracked: false,
            is_in_ignored_folder: false,
            unread: Vec::new(),
            fingerprint: seed,
        };
        if !outside.contains_root {
            return Rc::new(ignores);
        }
        let top = Base::above(outside.root.as_deref().unwrap_or_default());
        let ignore_case = outside.ignore_case == Some(true);
        let tracked = indexes.outside(outside, ignore_case).unwrap_or_else(|| {
            ignores.note_unread(
                ".git/index",
                "tracked files that a rule matches are missed: it is damaged".to_owned(),
            );
            Rc::default()
        });
        ignores.start_repository(
            Worktree { top, tracked, ignore_case, git_folders: Vec::new() },
            outside.global_rules.clone(),
        );
        for rules in &outside.rules {
            ignores.push(0, rules.bytes.clone(), Base::above(&rules.root));
        }
        // The user named the root, so if it lies in an ignored folder, the rules from above hide nothing.
        if ignores.hides_folder_above_root() {
            ignores.layers[0].clear();
        }
        Rc::new(ignores)
    }

    /// The rules inside a folder of this one, given as a path with a final slash.
    ///
    /// `has` may rule out names unseen. `is_named` says that a call names this folder or one below it.
    pub fn enter(
        self: &Rc<Self>,
        root: &Root,
        access: &Access,
        prefix: &str,
        is_named: bool,
        has: impl Fn(&str) -> bool,
    ) -> Rc<Self> {
        let mut inner = self.clone();
        if let Some(folder) = prefix.strip_suffix('/') {
            let by_git = self.git_rule_hides(folder, true) && !access.takes_back(folder, true);
            let for_search = self.for_search(folder, true);
            if by_git || for_search == Some(true) {
                let inner = Rc::make_mut(&mut inner);
                inner.is_in_ignored_folder = true;
                inner.only_tracked = by_git && !is_named && for_search != Some(false);
                if is_named {
                    inner.layers = Default::default();
                }
                inner.fingerprint =
                    inner.fingerprint.rotate_left(1) ^ u64::from(inner.only_tracked);
            } else if self.only_tracked {
                Rc::make_mut(&mut inner).only_tracked = false;
            }
        }
        if has(".git") && root.stat(&[prefix, ".git"].concat()).is_ok() {
            Rc::make_mut(&mut inner).enter_repository(root, prefix);
        }
        for (kind, name) in RULE_FILES.into_iter().enumerate().filter(|(_, name)| has(name)) {
            let path = [prefix, name].concat();
            if root.stat(&path).is_ok() {
                let inner = Rc::make_mut(&mut inner);
                let bytes = inner.read(root, &path, limits::RULE_FILE).unwrap_or_default();
                inner.push(kind, bytes, Base::at(prefix));
            }
        }
        inner
    }

    /// A repository inside another, such as a submodule, has its own rules alone.
    fn enter_repository(&mut self, root: &Root, prefix: &str) {
        // Of the root's own repository, the host has told what lies outside.
        let told = self.repository.clone().filter(|_| prefix.is_empty());
        let Some(folder) = GitFolder::of(root, prefix) else {
            if told.is_none() {
                let unknown = Worktree {
                    top: Base::at(prefix),
                    tracked: Rc::default(),
                    ignore_case: false,
                    git_folders: Vec::new(),
                };
                self.start_repository(unknown, self.outside.global_rules.clone());
            }
            return;
        };
        // Within a repository, git takes an empty `.git` for no repository.
        if self.repository.is_some()
            && !prefix.is_empty()
            && root.list(&folder.own).is_ok_and(|names| names.entries.is_empty())
        {
            return;
        }
        let is_config_told = told.is_some() && self.outside.ignore_case.is_some();
        let config = match is_config_told {
            true => git::Config::default(),
            false => git::Config::parse(
                &self
                    .read(root, &fs::join(&folder.common, "config"), limits::RULE_FILE)
                    .unwrap_or_default(),
            ),
        };
        let ignore_case = config.ignore_case.or(self.outside.ignore_case) == Some(true);
        let excludes_file =
            config.excludes_file.and_then(|path| Place::resolve_from(root, prefix, &path).ok());
        let global = excludes_file.and_then(|file| self.read(root, &file.real, limits::RULE_FILE));
        let tracked =
            self.indexes.in_root(root, &folder.own, ignore_case).unwrap_or_else(|reason| {
                self.note_unread(
                    &fs::join(&folder.own, "index"),
                    format!("tracked files that a rule matches are missed: {reason}"),
                );
                Rc::default()
            });
        // Git follows a link here, though not at `.gitignore`.
        let exclude = Place::resolve(root, &fs::join(&folder.common, "info/exclude")).ok();
        let exclude = exclude.and_then(|file| self.read(root, &file.real, limits::RULE_FILE));
        let worktree = Worktree {
            top: Base::at(prefix),
            tracked,
            ignore_case,
            git_folders: vec![folder.own, folder.common],
        };
        self.start_repository(
            worktree,
            global.unwrap_or_else(|| self.outside.global_rules.clone()),
        );
        self.push(0, exclude.unwrap_or_default(), Base::at(prefix));
    }

    fn start_repository(&mut self, worktree: Worktree, global_rules: Vec<u8>) {
        let facts = format!(
            "{} {} {:?}",
            worktree.tracked.fingerprint, worktree.ignore_case, worktree.git_folders
        );
        self.fingerprint = xxh3_64_with_seed(facts.as_bytes(), self.fingerprint);
        let top = worktree.top.clone();
        (self.repository, self.only_tracked) = (Some(Rc::new(worktree)), false);
        self.layers[0].clear();
        self.push(0, global_rules, top);
    }

    fn push(&mut self, kind: usize, bytes: Vec<u8>, base: Base) {
        let seed =
            self.fingerprint.wrapping_add((3 * (base.prefix_len + base.lead.len()) + kind) as u64);
        self.fingerprint = xxh3_64_with_seed(&bytes, seed);
        let ignore_case =
            kind == 0 && self.repository.as_ref().is_some_and(|worktree| worktree.ignore_case);
        if !bytes.is_empty() {
            self.layers[kind].push(Rc::new(Layer {
                bytes,
                base,
                ignore_case,
                compiled: OnceCell::new(),
            }));
        }
    }

    /// A regular file's bytes. One that is there and cannot be read is noted.
    fn read(&mut self, root: &Root, path: &str, limit: Bound) -> Option<Vec<u8>> {
        root.stat(path).ok().filter(|stat| stat.kind == Kind::File)?;
        let reason = match root
            .open_file(path)
            .map_err(ToolError::from)
            .and_then(|file| file.read_all(limit))
        {
            Ok(bytes) => return Some(bytes),
            Err(ToolError::TooLarge(limit)) => limit.to_string(),
            Err(ToolError::Io(reason)) => reason,
            Err(_) => return None,
        };
        self.note_unread(path, format!("its rules were not applied: {reason}"));
        None
    }

    fn note_unread(&mut self, path: &str, reason: String) {
        self.fingerprint = !self.fingerprint;
        self.unread.push(Skip { path: path.to_owned(), reason });
    }

    pub fn is_in_repository(&self) -> bool {
        self.repository.is_some()
    }

    pub(super) fn is_git_folder(&self, path: &str) -> bool {
        self.repository
            .as_ref()
            .is_some_and(|worktree| worktree.git_folders.iter().any(|folder| folder == path))
    }

    /// A tracked file is never hidden, nor a folder that holds one.
    pub(super) fn by_git(&self, path: &str, is_folder: bool) -> bool {
        self.git_rule_hides(path, is_folder)
            && self
                .repository
                .as_ref()
                .is_some_and(|worktree| !worktree.tracked.contains(&worktree.top.relative(path)))
    }

    fn git_rule_hides(&self, path: &str, is_folder: bool) -> bool {
        self.repository.is_some()
            && (self.only_tracked || decide(&self.layers[0], path, is_folder) == Some(true))
    }

    /// `None` if no rule for content searches speaks of the path. As in ripgrep, `.rgignore` wins at any depth.
    pub(super) fn for_search(&self, path: &str, is_folder: bool) -> Option<bool> {
        decide(&self.layers[2], path, is_folder)
            .or_else(|| decide(&self.layers[1], path, is_folder))
    }

    fn hides_folder_above_root(&self) -> bool {
        let longest = self.layers[0]
            .iter()
            .map(|layer| layer.base.lead.as_str())
            .max_by_key(|lead| lead.len());
        let lead = longest.unwrap_or_default();
        lead.match_indices('/').any(|(end, _)| {
            // How much of the way to the root lies below this folder.
            let below = lead.len() - end;
            let verdict = |layer: &Rc<Layer>| {
                layer
                    .rules()
                    .hides(&layer.base.lead[..layer.base.lead.len().checked_sub(below)?], true)
            };
            self.layers[0].iter().rev().find_map(verdict) == Some(true)
        })
    }
}

impl Base {
    fn at(prefix: &str) -> Self {
        Self { prefix_len: prefix.len(), lead: String::new() }
    }

    /// `root` is the way down from it.
    fn above(root: &str) -> Self {
        Self { prefix_len: 0, lead: fs::join(root, "") }
    }

    fn relative<'a>(&self, path: &'a str) -> std::borrow::Cow<'a, str> {
        let below = &path[self.prefix_len..];
        if self.lead.is_empty() { below.into() } else { [&self.lead, below].concat().into() }
    }
}

impl Layer {
    fn rules(&self) -> &Rules {
        self.compiled.get_or_init(|| {
            Rules::of_git(
                &Text::decode(self.bytes.clone(), &Hints::default()).with_own_endings(),
                self.ignore_case,
            )
        })
    }
}

fn decide(layers: &[Rc<Layer>], path: &str, is_folder: bool) -> Option<bool> {
    layers.iter().rev().find_map(|layer| layer.rules().hides(&layer.base.relative(path), is_folder))
}
