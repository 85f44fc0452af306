//! Git's rules, and those of `.ignore` and `.rgignore`, as they hold in one folder.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;

use rootbound_text::Text;
use rootbound_text::charset::Hints;
use rootbound_text::git::{self, Rules, Tracked};
use rootbound_wit::limits;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::git_folder::GitFolder;
use super::git_state::GitState;
use super::rule_file;
use crate::fs::Root;
use crate::path::{RelPath, RelPathBuf};

/// The files that give a folder rules of its own.
pub const RULE_FILES: [&str; 3] = [".gitignore", ".ignore", ".rgignore"];
// Their positions there.
const GIT: usize = 0;
const IGNORE: usize = 1;
const RG_IGNORE: usize = 2;

#[derive(Clone)]
pub struct Ignores {
    git: Rc<GitState>,
    worktree: Option<Rc<Worktree>>,
    /// For each of [`RULE_FILES`], its layers, weakest first. Git's start with the global file and `info/exclude`.
    layers: [Vec<Rc<Layer>>; 3],
    /// Whether this is an ignored folder that a walk enters only for the tracked files in it.
    only_tracked: bool,
    /// Whether a rule matches this folder or one above it.
    pub is_in_ignored_folder: bool,
    /// Files here or above that could not be read, each with what follows from that.
    pub unread: Vec<(RelPathBuf, String)>,
    /// Of these rules and all above them.
    pub fingerprint: u64,
}

#[derive(Default)]
struct Worktree {
    top: Base,
    tracked: Rc<Tracked>,
    ignore_case: bool,
    /// Its git folders that lie in the root.
    git_folders: Vec<RelPathBuf>,
}

/// One ignore file.
struct Layer {
    bytes: Vec<u8>,
    base: Base,
    ignore_case: bool,
    compiled: OnceCell<Rules>,
}

/// A folder in the root or above it. Paths become relative to it by losing `strip` bytes and gaining `lead`.
#[derive(Clone, Default)]
struct Base {
    strip: usize,
    lead: String,
}

impl Ignores {
    /// The rules that reach the root from outside it. `seed` stands for whatever else decides verdicts.
    pub fn outside(git: &Rc<GitState>, seed: u64) -> Rc<Self> {
        let mut ignores = Self {
            git: git.clone(),
            worktree: None,
            layers: Default::default(),
            only_tracked: false,
            is_in_ignored_folder: false,
            unread: Vec::new(),
            fingerprint: seed,
        };
        let outside = &git.outside;
        if !outside.contains_root {
            return Rc::new(ignores);
        }
        let tracked = git
            .tracked_outside()
            .unwrap_or_else(|| ignores.note_unread_index(&RelPath::ROOT.join(".git"), None));
        let ignore_case = outside.ignore_case == Some(true);
        let worktree = Worktree {
            top: Base::above(&outside.root),
            tracked,
            ignore_case,
            git_folders: Vec::new(),
        };
        ignores.start_repository(worktree, None);
        for rules in &outside.rules {
            ignores.push(GIT, rules.bytes.clone(), Base::above(&rules.root));
        }
        // The user named the root, so if it lies in an ignored folder, the rules from above hide nothing.
        if ignores.hides_folder_above_root() {
            ignores.layers[GIT].clear();
        }
        Rc::new(ignores)
    }

    /// The rules inside a folder of this one, or inside the root.
    ///
    /// `is_taken_back` says that git's rules do not hide it, and `is_named` that a call names it or a folder below it.
    /// `may_hold` spares looking for a name that the caller knows is not there.
    pub fn enter(
        self: &Rc<Self>,
        root: &Root,
        folder: &RelPath,
        is_taken_back: bool,
        is_named: bool,
        may_hold: impl Fn(&str) -> bool,
    ) -> Rc<Self> {
        let mut inner = self.clone();
        if !folder.is_root() {
            let by_git = self.git_rule_hides(folder, true) && !is_taken_back;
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
        let holds = |name: &str| may_hold(name) && root.exists(&folder.join(name));
        if holds(".git") {
            Rc::make_mut(&mut inner).enter_repository(root, folder);
        }
        for (kind, name) in RULE_FILES.into_iter().enumerate().filter(|(_, name)| holds(name)) {
            let inner = Rc::make_mut(&mut inner);
            let bytes = inner.read(root, &folder.join(name)).unwrap_or_default();
            inner.push(kind, bytes, Base::at(folder));
        }
        inner
    }

    /// A repository inside another, such as a submodule, has its own rules alone.
    fn enter_repository(&mut self, root: &Root, folder: &RelPath) {
        let is_nested = self.worktree.is_some() && !folder.is_root();
        let is_known_to_host = self.worktree.is_some() && folder.is_root();
        let Some(GitFolder { own, common }) = GitFolder::of(root, folder) else {
            if !is_known_to_host {
                self.start_repository(
                    Worktree { top: Base::at(folder), ..Worktree::default() },
                    None,
                );
            }
            return;
        };
        // Git takes an empty `.git` for no repository.
        if is_nested && root.list(&own).is_ok_and(|names| names.entries.is_empty()) {
            return;
        }
        let config = if is_known_to_host && self.git.outside.ignore_case.is_some() {
            git::Config::default()
        } else {
            git::Config::parse(&self.read(root, &common.join("config")).unwrap_or_default())
        };
        let ignore_case = config.ignore_case.or(self.git.outside.ignore_case) == Some(true);
        let global =
            config.excludes_file.and_then(|path| self.read_through_links(root, folder, &path));
        let exclude = self.read_through_links(root, &common, "info/exclude");
        let tracked = match self.git.tracked_in(root, &own, ignore_case) {
            Ok(Some(tracked)) => tracked,
            Ok(None) => self.note_unread_index(&own, None),
            Err(cause) => self.note_unread_index(&own, rule_file::io_reason(cause)),
        };
        self.start_repository(
            Worktree {
                top: Base::at(folder),
                tracked,
                ignore_case,
                git_folders: vec![own, common],
            },
            global,
        );
        self.push(GIT, exclude.unwrap_or_default(), Base::at(folder));
    }

    /// Without `global_rules` of its own, the user's hold.
    fn start_repository(&mut self, worktree: Worktree, global_rules: Option<Vec<u8>>) {
        let facts = format!(
            "{} {} {:?}",
            worktree.tracked.fingerprint, worktree.ignore_case, worktree.git_folders
        );
        self.fingerprint = xxh3_64_with_seed(facts.as_bytes(), self.fingerprint);
        let top = worktree.top.clone();
        self.worktree = Some(Rc::new(worktree));
        self.only_tracked = false;
        self.layers[GIT].clear();
        self.push(GIT, global_rules.unwrap_or_else(|| self.git.outside.global_rules.clone()), top);
    }

    fn push(&mut self, kind: usize, bytes: Vec<u8>, base: Base) {
        let seed =
            self.fingerprint.wrapping_add((3 * (base.strip + base.lead.len()) + kind) as u64);
        self.fingerprint = xxh3_64_with_seed(&bytes, seed);
        let ignore_case =
            kind == GIT && self.worktree.as_ref().is_some_and(|worktree| worktree.ignore_case);
        if !bytes.is_empty() {
            self.layers[kind].push(Rc::new(Layer {
                bytes,
                base,
                ignore_case,
                compiled: OnceCell::new(),
            }));
        }
    }

    /// Git follows links to its own files, though not to a `.gitignore`.
    fn read_through_links(&mut self, root: &Root, folder: &RelPath, path: &str) -> Option<Vec<u8>> {
        self.read(root, &root.resolve_from(folder, path).ok()?.real)
    }

    /// A regular file's bytes. One that is there and cannot be read is noted.
    fn read(&mut self, root: &Root, path: &RelPath) -> Option<Vec<u8>> {
        if !root.is_file(path) {
            return None;
        }
        match rule_file::read_all(root, path, limits::RULE_FILE) {
            Ok(bytes) => Some(bytes),
            Err(cause) => {
                self.note_unread(
                    path.to_owned(),
                    format!("its rules were not applied: {}", rule_file::io_reason(cause)?),
                );
                None
            }
        }
    }

    /// Returns an index that tracks nothing.
    fn note_unread_index(&mut self, git_folder: &RelPath, reason: Option<String>) -> Rc<Tracked> {
        let reason = reason.as_deref().unwrap_or("it is damaged");
        self.note_unread(
            git_folder.join("index"),
            format!("tracked files that a rule matches are missed: {reason}"),
        );
        Rc::default()
    }

    fn note_unread(&mut self, path: RelPathBuf, reason: String) {
        self.fingerprint = !self.fingerprint;
        self.unread.push((path, reason));
    }

    pub fn is_in_repository(&self) -> bool {
        self.worktree.is_some()
    }

    pub(super) fn is_git_folder(&self, path: &RelPath) -> bool {
        self.worktree
            .as_ref()
            .is_some_and(|worktree| worktree.git_folders.iter().any(|folder| **folder == *path))
    }

    /// A tracked file is never hidden, nor a folder that holds one.
    pub(super) fn by_git(&self, path: &RelPath, is_folder: bool) -> bool {
        self.git_rule_hides(path, is_folder)
            && self
                .worktree
                .as_ref()
                .is_some_and(|worktree| !worktree.tracked.contains(&worktree.top.relative(path)))
    }

    fn git_rule_hides(&self, path: &RelPath, is_folder: bool) -> bool {
        self.worktree.is_some()
            && (self.only_tracked || self.decide(GIT, path, is_folder) == Some(true))
    }

    /// `None` if no rule for content searches speaks of the path. As in ripgrep, `.rgignore` wins at any depth.
    pub(super) fn for_search(&self, path: &RelPath, is_folder: bool) -> Option<bool> {
        self.decide(RG_IGNORE, path, is_folder).or_else(|| self.decide(IGNORE, path, is_folder))
    }

    fn decide(&self, kind: usize, path: &RelPath, is_folder: bool) -> Option<bool> {
        self.layers[kind]
            .iter()
            .rev()
            .find_map(|layer| layer.rules().hides(&layer.base.relative(path), is_folder))
    }

    fn hides_folder_above_root(&self) -> bool {
        let leads = self.layers[GIT].iter().map(|layer| layer.base.lead.as_str());
        let longest = leads.max_by_key(|lead| lead.len()).unwrap_or_default();
        longest.match_indices('/').any(|(end, _)| {
            // How much of the way to the root lies below this folder.
            let below = longest.len() - end;
            let verdict = self.layers[GIT].iter().rev().find_map(|layer| {
                let lead = &layer.base.lead;
                layer.rules().hides(&lead[..lead.len().checked_sub(below)?], true)
            });
            verdict == Some(true)
        })
    }
}

impl Base {
    fn at(folder: &RelPath) -> Self {
        Self { strip: folder.with_slash().len(), lead: String::new() }
    }

    /// `way_to_root` leads down from it.
    fn above(way_to_root: &str) -> Self {
        Self {
            strip: 0,
            lead: if way_to_root.is_empty() { String::new() } else { format!("{way_to_root}/") },
        }
    }

    fn relative<'a>(&self, path: &'a RelPath) -> Cow<'a, str> {
        let below = &path.as_str()[self.strip..];
        if self.lead.is_empty() { below.into() } else { [&self.lead, below].concat().into() }
    }
}

impl Layer {
    fn rules(&self) -> &Rules {
        self.compiled.get_or_init(|| {
            let text = Text::decode(self.bytes.clone(), &Hints::default());
            Rules::of_git(&text.with_own_endings(), self.ignore_case)
        })
    }
}
