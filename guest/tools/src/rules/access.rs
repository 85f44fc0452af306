//! The rules that hold for every tool: `--deny`, the agent's ignore files and permissions, and protected names.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use rootbound_text::charset::Locale;
use rootbound_text::git::Rules;
use rootbound_text::{glob, names};
use rootbound_wit::tools::{ToolError, Visibility};

use super::permissions::{Compiled, through_links};
use super::{Ignores, Policy, is_in_git_folder, protected, read_rule_file, unusable};
use crate::fs::{self, Kind, Place, Root};

pub struct Access {
    policy: Policy,
    deny: Rules,
    permissions: Vec<Compiled>,
    /// Each is judged alone, so that `!` in one cannot undo another.
    ignore_files: Vec<(String, Rules)>,
    /// Changes whenever a verdict might.
    pub fingerprint: u64,
}

/// What a tool wants of a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// The agent's ignore files do not stand in the way.
    Name,
    Content,
}

impl Need {
    /// For a listing or a glob.
    pub fn of(show: Option<Visibility>) -> Self {
        if show.is_some_and(|show| show.agent_ignored) { Self::Name } else { Self::Content }
    }
}

impl Access {
    /// Reads the ignore files afresh. Fails with a message for the user.
    pub fn load(
        root: &Root,
        mut policy: Policy,
        locale: Locale,
        last: Option<Rc<Self>>,
    ) -> Result<Rc<Self>, String> {
        let mut texts = std::mem::take(&mut policy.outside_ignore_files);
        for name in &policy.ignore_files {
            texts.extend(read_rule_file(root, name, locale)?.map(|text| (name.clone(), text)));
        }
        let linked: Vec<_> =
            policy.permissions.iter().filter_map(|rule| through_links(root, rule)).collect();
        policy.permissions.extend(linked);
        let mut hasher = DefaultHasher::new();
        (&policy, &texts).hash(&mut hasher);
        let fingerprint = hasher.finish();
        if let Some(last) = last.filter(|last| last.fingerprint == fingerprint) {
            return Ok(last);
        }
        let deny =
            policy.deny.iter().map(|rule| anchored(root, rule)).collect::<Vec<_>>().join("\n");
        let permissions = policy
            .permissions
            .iter()
            .map(|rule| Compiled::new(root, rule).map_err(|why| unusable(rule.source, why)));
        Ok(Rc::new(Self {
            // Where the file system ignores case, `SECRET` would otherwise open what `secret` hides.
            deny: Rules::protecting(&deny, !deny.is_empty() && root.ignores_case()),
            permissions: permissions.collect::<Result<_, _>>()?,
            ignore_files: texts
                .into_iter()
                .map(|(name, text)| (name, Rules::protecting(&text, true)))
                .collect(),
            policy,
            fingerprint,
        }))
    }

    /// A link counts as itself and as its target.
    pub fn check(&self, root: &Root, place: &Place, need: Need) -> Result<(), ToolError> {
        with_folders(place)
            .try_for_each(|(path, is_folder)| self.check_step(path, is_folder, need))?;
        if !place.real.is_empty() && self.is_off_limits(".git") && is_in_git_folder(root, place) {
            return Err(ToolError::Protected(".git".to_owned()));
        }
        Ok(())
    }

    /// Judges one path, whatever holds for the folders above it.
    pub fn check_step(&self, path: &str, is_folder: bool, need: Need) -> Result<(), ToolError> {
        let name = fs::split(path).1;
        if self.is_off_limits(name) || fs::is_scratch(name) {
            return Err(ToolError::Protected(name.to_owned()));
        }
        let ignoring = || self.ignoring_file(path, is_folder).filter(|_| need == Need::Content);
        match self.denying_rules(path, is_folder).or_else(ignoring) {
            Some(rules) => Err(ToolError::Ignored(rules.to_owned())),
            None => Ok(()),
        }
    }

    pub fn check_write(&self, root: &Root, place: &Place) -> Result<(), ToolError> {
        self.check(root, place, Need::Content)?;
        let forbids = |rule: &&Compiled| {
            with_folders(place).any(|(path, is_folder)| rule.matches(path, is_folder))
        };
        if let Some(rule) = self.permissions.iter().filter(|rule| !rule.hides).find(forbids) {
            return Err(ToolError::Protected(format!("paths in {}", rule.source)));
        }
        match protected::find(root, &self.policy, place) {
            Some(name) => Err(ToolError::Protected(name.to_owned())),
            None => Ok(()),
        }
    }

    /// Whether the policy hides a file because it may hold secrets and git ignores it. `outer` reaches the root.
    pub fn hides_as_secret(
        &self,
        root: &Root,
        path: &str,
        outer: impl FnOnce() -> Rc<Ignores>,
    ) -> bool {
        if !self.policy.hides_ignored_secrets || !names::is_secret(fs::split(path).1) {
            return false;
        }
        let mut ignores = outer().enter(root, self, "", false, |_| true);
        for (slash, _) in path.match_indices('/') {
            ignores = ignores.enter(root, self, &path[..=slash], false, |_| true);
        }
        ignores.by_git(path, false) && !self.takes_back(path, false)
    }

    pub(super) fn is_dependency(&self, folder_name: &str) -> bool {
        self.policy.dependencies.contains(&folder_name)
    }

    pub(super) fn is_off_limits(&self, name: &str) -> bool {
        self.policy.off_limits.iter().any(|pattern| match pattern.split_once('*') {
            Some((start, _)) => {
                name.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start))
                    && glob::name_matches(pattern, &name.to_ascii_lowercase())
            }
            None => name.trim_end_matches(['.', ' ']).eq_ignore_ascii_case(pattern),
        })
    }

    /// Where the rule is that hides even the name of this path.
    pub(super) fn denying_rules(&self, path: &str, is_folder: bool) -> Option<&str> {
        if self.deny.hides(path, is_folder) == Some(true) {
            return Some("--deny");
        }
        self.permissions
            .iter()
            .find(|rule| rule.hides && rule.matches(path, is_folder))
            .map(|rule| rule.source)
    }

    /// The agent's ignore file that matches this path, whatever it says of the folders above.
    pub(super) fn ignoring_file(&self, path: &str, is_folder: bool) -> Option<&str> {
        self.ignore_files
            .iter()
            .find(|(_, rules)| rules.hides(path, is_folder) == Some(true))
            .map(|(name, _)| name.as_str())
    }

    /// Whether an exception in the agent's ignore files takes a path back from git's rules.
    pub(super) fn takes_back(&self, path: &str, is_folder: bool) -> bool {
        self.policy.overrides_git
            && self
                .ignore_files
                .iter()
                .any(|(_, rules)| rules.hides(path, is_folder) == Some(false))
    }
}

/// A `--deny` rule may start as a path does in a shell.
fn anchored(root: &Root, rule: &str) -> String {
    let below_root = root
        .names()
        .iter()
        .filter(|name| !name.is_empty())
        .find_map(|name| rule.strip_prefix(name)?.strip_prefix('/'));
    below_root
        .or(rule.strip_prefix("./"))
        .map_or_else(|| rule.to_owned(), |rest| format!("/{rest}"))
}

/// Both spellings of a place and every folder above them, each with whether it is a folder.
fn with_folders(place: &Place) -> impl Iterator<Item = (&str, bool)> {
    let spellings = [Some(&place.real), (place.named != place.real).then_some(&place.named)];
    spellings.into_iter().flatten().filter(|path| !path.is_empty()).flat_map(|path| {
        let folders = path.match_indices('/').map(|(at, _)| (&path[..at], true));
        folders.chain([(path.as_str(), place.kind() == Some(Kind::Folder))])
    })
}
