//! The `.gitignore` and `.ignore` rules that hold in one folder.

use std::cell::OnceCell;
use std::rc::Rc;

use ignore::gitignore::Gitignore;
use rootbound_text::Text;
use rootbound_text::charset::Hints;
use rootbound_wit::limits;
use rootbound_wit::session::Repository;
use rootbound_wit::tools::{Skip, ToolError};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::fs::{Kind, Place, Root};

/// The files that give a folder rules of its own: git's, then those for content searches, weakest first.
pub const RULE_FILES: [&str; 3] = [".gitignore", ".ignore", ".rgignore"];

#[derive(Clone)]
pub struct Ignores {
    /// Weakest first. The first is the user's global file.
    git: Vec<Rc<Layer>>,
    search: Vec<Rc<Layer>>,
    in_repository: bool,
    /// Ignore files here or above that could not be read.
    pub unread: Vec<Skip>,
    /// Of these rules and all above them.
    pub fingerprint: u64,
}

/// One ignore file.
struct Layer {
    bytes: Vec<u8>,
    /// Paths become relative to the file's folder by losing this many bytes and gaining `lead`.
    prefix_len: usize,
    lead: String,
    compiled: OnceCell<Gitignore>,
}

impl Ignores {
    /// The rules that reach the root from outside it. `seed` stands for whatever else decides verdicts.
    pub fn outside(repository: &Repository, seed: u64) -> Rc<Self> {
        let fingerprint = seed ^ u64::from(repository.contains_root);
        let mut ignores = Self {
            git: Vec::new(),
            search: Vec::new(),
            unread: Vec::new(),
            in_repository: repository.contains_root,
            fingerprint,
        };
        let outer = repository.rules.iter().map(|rules| (rules.root.as_str(), &rules.bytes));
        for (root, bytes) in [("", &repository.global_rules)].into_iter().chain(outer) {
            let layer = ignores.layer(
                bytes.clone(),
                0,
                if root.is_empty() { String::new() } else { format!("{root}/") },
            );
            ignores.git.push(layer);
        }
        Rc::new(ignores)
    }

    /// The rules inside a folder of this one, given as a path with a final slash. `has` may rule out names unseen.
    pub fn enter(
        self: &Rc<Self>,
        root: &Root,
        prefix: &str,
        has: impl Fn(&str) -> bool,
    ) -> Rc<Self> {
        let mut unread = Vec::new();
        let mut read = |path: String| {
            root.stat(&path).ok().filter(|stat| stat.kind == Kind::File)?;
            let reason = match root
                .open_file(&path)
                .map_err(ToolError::from)
                .and_then(|file| file.read_all(limits::RULE_FILE))
            {
                Ok(bytes) => return Some(bytes),
                Err(ToolError::TooLarge(limit)) => limit.to_string(),
                Err(ToolError::Io(reason)) => reason,
                Err(_) => return None,
            };
            unread.push(Skip { path, reason: format!("its rules were not applied: {reason}") });
            None
        };
        let mut inner = self.clone();
        if has(".git") && root.stat(&[prefix, ".git"].concat()).is_ok() {
            let inner = Rc::make_mut(&mut inner);
            inner.in_repository = true;
            // A repository inside another, such as a submodule, has its own rules alone.
            if !prefix.is_empty() {
                inner.git.truncate(1);
            }
            let git = read([prefix, ".git"].concat())
                .and_then(|pointer| pointed_to(root, prefix, &pointer));
            let exclude = read(git.unwrap_or_else(|| [prefix, ".git"].concat()) + "/info/exclude");
            let exclude = inner.layer(exclude.unwrap_or_default(), prefix.len(), String::new());
            inner.git.push(exclude);
        }
        for name in RULE_FILES.into_iter().filter(|name| has(name)) {
            let Some(bytes) = read([prefix, name].concat()) else { continue };
            let inner = Rc::make_mut(&mut inner);
            inner.fingerprint ^= name.len() as u64;
            let layer = inner.layer(bytes, prefix.len(), String::new());
            if name == RULE_FILES[0] { &mut inner.git } else { &mut inner.search }.push(layer);
        }
        if !unread.is_empty() {
            let inner = Rc::make_mut(&mut inner);
            inner.fingerprint = !inner.fingerprint;
            inner.unread.append(&mut unread);
        }
        inner
    }

    fn layer(&mut self, bytes: Vec<u8>, prefix_len: usize, lead: String) -> Rc<Layer> {
        self.fingerprint = xxh3_64_with_seed(
            &bytes,
            self.fingerprint.wrapping_add((prefix_len + lead.len()) as u64),
        );
        Rc::new(Layer { bytes, prefix_len, lead, compiled: OnceCell::new() })
    }

    pub(super) fn by_git(&self, path: &str, is_folder: bool) -> bool {
        self.in_repository && decide(&self.git, path, is_folder) == Some(true)
    }

    /// `None` if no rule for content searches speaks of the path.
    pub(super) fn for_search(&self, path: &str, is_folder: bool) -> Option<bool> {
        decide(&self.search, path, is_folder)
    }
}

/// The real folder of a submodule or a worktree, whose `.git` is a file, if that lies under the root.
fn pointed_to(root: &Root, prefix: &str, pointer: &[u8]) -> Option<String> {
    let target = str::from_utf8(pointer).ok()?.strip_prefix("gitdir:")?.trim();
    let shared = target.rsplit_once("/worktrees/").map_or(target, |(shared, _)| shared);
    Some(
        Place::resolve(
            root,
            &if shared.starts_with('/') { shared.to_owned() } else { [prefix, shared].concat() },
        )
        .ok()?
        .real,
    )
}

fn decide(layers: &[Rc<Layer>], path: &str, is_folder: bool) -> Option<bool> {
    layers.iter().rev().filter(|layer| !layer.bytes.is_empty()).find_map(|layer| {
        let rules = layer.compiled.get_or_init(|| {
            let text = Text::decode(layer.bytes.clone(), &Hints::default());
            super::compile(&rootbound_text::names::composed(text.as_str()), false)
                .unwrap_or_else(|_| Gitignore::empty())
        });
        let path = rootbound_text::names::composed(&path[layer.prefix_len..]);
        let verdict = if layer.lead.is_empty() {
            rules.matched(&*path, is_folder)
        } else {
            rules.matched(layer.lead.clone() + &path, is_folder)
        };
        (!verdict.is_none()).then(|| verdict.is_ignore())
    })
}
