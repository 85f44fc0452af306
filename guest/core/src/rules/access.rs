//! The rules that hold for every tool: denied paths, the agent's ignore files and permissions, and protected names.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::rc::Rc;

use rootbound_text::charset::Locale;
use rootbound_text::git::Rules;
use rootbound_text::{glob, names};
use rootbound_wit::tools::{Cause, PathError, RulesError, Visibility};

use super::git_folder::is_in_git_folder;
use super::ignores::Ignores;
use super::permissions::{CompiledPermission, through_links};
use super::policy::Policy;
use super::rule_file::read_rule_file;
use crate::fs::{self, Destination, Kind, Readable, ResolvedPath, Root};
use crate::path::{RelPath, RelPathBuf};

pub struct Access {
    pub(super) policy: Rc<Policy>,
    /// Of what was read from the root.
    files_fingerprint: u64,
    deny: Rules,
    protect: Rules,
    permissions: Vec<CompiledPermission>,
    overlaps: Vec<Overlap>,
    /// Each is judged alone, so that `!` in one cannot undo another.
    ignore_files: Vec<(String, Rules)>,
    /// Changes whenever a verdict might.
    pub(crate) fingerprint: u64,
}

/// The rules of another root that holds this one or lies in it. A path that is in both obeys both.
struct Overlap {
    access: Rc<Access>,
    /// Where the inner root is in the outer.
    path: RelPathBuf,
    is_inner: bool,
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
    /// Reads the ignore files afresh. Returns `last` if nothing has changed, which spares compiling the rules.
    pub fn load(
        root: &Root,
        all_roots: &[Rc<Root>],
        policy: Rc<Policy>,
        locale: Locale,
        last: Option<Rc<Self>>,
    ) -> Result<Rc<Self>, RulesError> {
        let mut overlaps = Vec::new();
        for other in all_roots {
            let inner = root.path_of(other);
            let Some(path) = inner.or_else(|| other.path_of(root)) else { continue };
            let known = last.as_ref().and_then(|last| last.overlaps.get(overlaps.len()));
            let known = known.map(|overlap: &Overlap| overlap.access.clone());
            let access = Self::load(other, &[], policy.clone(), locale, known)?;
            overlaps.push(Overlap { access, path: path.to_owned(), is_inner: inner.is_some() });
        }
        let mut texts = Vec::new();
        for name in &policy.ignore_files {
            texts.extend(read_rule_file(root, name, locale)?.map(|text| (name.clone(), text)));
        }
        let linked: Vec<_> =
            policy.permissions.iter().filter_map(|rule| through_links(root, rule)).collect();
        let of_others: Vec<_> = overlaps.iter().map(|other| other.access.fingerprint).collect();
        let files_fingerprint = hash(&(&texts, &linked, of_others));
        if let Some(last) = last.filter(|last| {
            Rc::ptr_eq(&last.policy, &policy) && last.files_fingerprint == files_fingerprint
        }) {
            return Ok(last);
        }
        let permissions = policy
            .permissions
            .iter()
            .chain(&linked)
            .map(|rule| CompiledPermission::new(root, rule));
        let ignore_files = policy.outside_ignore_files.iter().chain(&texts);
        Ok(Rc::new(Self {
            deny: given_rules(root, &policy.deny),
            protect: given_rules(root, &policy.protect),
            overlaps,
            permissions: permissions.collect::<Result<_, _>>()?,
            ignore_files: ignore_files
                .map(|(name, text)| (name.clone(), Rules::protecting(text, true)))
                .collect(),
            fingerprint: hash(&(&policy, files_fingerprint)),
            files_fingerprint,
            policy,
        }))
    }

    /// Where a path leads, unless the rules hide anything on the way. A link counts as itself and as its target.
    pub(crate) fn resolve(
        &self,
        root: &Root,
        path: &str,
        need: Need,
    ) -> Result<ResolvedPath, Cause> {
        let resolved = root
            .resolve_guarded(path, |step, is_folder| Ok(self.check_step(step, is_folder, need)?))?;
        for (step, is_folder) in steps(&resolved) {
            self.check_step(step, is_folder, need)?;
        }
        if !resolved.real.is_root()
            && self.is_off_limits(".git")
            && is_in_git_folder(root, &resolved)
        {
            return Err(PathError::Protected(".git".to_owned()).into());
        }
        Ok(resolved)
    }

    /// Where a path ends up. It stops at a name that the rules hide.
    pub(crate) fn destination(&self, root: &Root, path: &str) -> Result<Destination, Cause> {
        root.destination(path, |step, is_folder| {
            Ok(self.check_step(step, is_folder, Need::Content)?)
        })
    }

    /// `outer` gives git's rules as they reach the root.
    pub(crate) fn permit_read(
        &self,
        root: &Root,
        path: &str,
        outer: impl FnOnce() -> Rc<Ignores>,
    ) -> Result<(ResolvedPath, Readable), Cause> {
        let resolved = self.resolve(root, path, Need::Content)?;
        let real = &resolved.real;
        if self.policy.hides_ignored_secrets
            && resolved.kind() == Some(Kind::File)
            && names::is_secret(real.name())
        {
            let mut ignores = outer();
            for folder in [RelPath::ROOT].into_iter().chain(real.parent().steps()) {
                ignores =
                    ignores.enter(root, folder, self.takes_back(folder, true), false, |_| true);
            }
            if ignores.by_git(real, false) && !self.takes_back(real, false) {
                return Err(PathError::Ignored(".gitignore".to_owned()).into());
            }
        }
        let permit = Readable::unchecked(root.at(real.clone()));
        Ok((resolved, permit))
    }

    /// Where the rule is that forbids changing this path, whatever holds for the folders above it.
    pub(super) fn forbidding_rules(&self, path: &RelPath, is_folder: bool) -> Option<String> {
        if self.protect.hides(path.as_str(), is_folder) == Some(true) {
            return Some(format!("paths in {}", self.policy.protect_source));
        }
        let own = self.permissions.iter().find(|rule| !rule.hides && rule.matches(path, is_folder));
        own.map(|rule| format!("paths in {}", rule.source))
            .or_else(|| self.in_other_roots(path, is_folder, Self::forbidding_rules))
    }

    /// Where the roots are that lie in this one.
    pub(crate) fn inner_roots(&self) -> Vec<&RelPath> {
        self.overlaps.iter().filter(|other| other.is_inner).map(|other| &*other.path).collect()
    }

    /// Where this root is in those that hold it.
    pub(crate) fn in_outer_roots(&self) -> Vec<&RelPath> {
        self.overlaps.iter().filter(|other| !other.is_inner).map(|other| &*other.path).collect()
    }

    /// The first verdict on a path from the other roots in which it lies.
    fn in_other_roots<'a, T>(
        &'a self,
        path: &RelPath,
        is_folder: bool,
        judge: fn(&'a Self, &RelPath, bool) -> Option<T>,
    ) -> Option<T> {
        self.overlaps.iter().find_map(|other| {
            if other.is_inner {
                judge(
                    &other.access,
                    path.below(&other.path).filter(|rest| !rest.is_root())?,
                    is_folder,
                )
            } else {
                let of_folders_above =
                    other.path.steps().find_map(|folder| judge(&other.access, folder, true));
                of_folders_above
                    .or_else(|| judge(&other.access, &other.path.extended(path), is_folder))
            }
        })
    }

    /// Judges one path, whatever holds for the folders above it.
    pub(super) fn check_step(
        &self,
        path: &RelPath,
        is_folder: bool,
        need: Need,
    ) -> Result<(), PathError> {
        if self.is_off_limits(path.name()) || fs::is_temporary(path.name()) {
            return Err(PathError::Protected(path.name().to_owned()));
        }
        let mut source = self.denying_rules(path, is_folder);
        if source.is_none() && need == Need::Content {
            source = self.ignoring_file(path, is_folder);
        }
        source.map_or(Ok(()), |source| Err(PathError::Ignored(source.to_owned())))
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
    pub(super) fn denying_rules(&self, path: &RelPath, is_folder: bool) -> Option<&str> {
        if self.deny.hides(path.as_str(), is_folder) == Some(true) {
            return Some(self.policy.deny_source);
        }
        self.permissions
            .iter()
            .find(|rule| rule.hides && rule.matches(path, is_folder))
            .map(|rule| rule.source)
            .or_else(|| self.in_other_roots(path, is_folder, Self::denying_rules))
    }

    /// The agent's ignore file that matches this path, whatever it says of the folders above.
    pub(super) fn ignoring_file(&self, path: &RelPath, is_folder: bool) -> Option<&str> {
        let found = self
            .ignore_files
            .iter()
            .find(|(_, rules)| rules.hides(path.as_str(), is_folder) == Some(true));
        found
            .map(|(name, _)| name.as_str())
            .or_else(|| self.in_other_roots(path, is_folder, Self::ignoring_file))
    }

    /// Whether an exception in the agent's ignore files takes a path back from git's rules.
    pub(crate) fn takes_back(&self, path: &RelPath, is_folder: bool) -> bool {
        self.policy.overrides_git
            && self
                .ignore_files
                .iter()
                .any(|(_, rules)| rules.hides(path.as_str(), is_folder) == Some(false))
    }
}

fn hash(value: &impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

fn given_rules(root: &Root, rules: &[String]) -> Rules {
    let text = rules.iter().map(|rule| anchored(root, rule)).collect::<Vec<_>>().join("\n");
    // Where the file system ignores case, `SECRET` would otherwise open what `secret` hides.
    Rules::protecting(&text, !text.is_empty() && root.ignores_case())
}

/// A rule may start as a path does in a shell.
fn anchored(root: &Root, rule: &str) -> String {
    let mut names = root.names().iter().filter(|name| !name.is_empty());
    match names
        .find_map(|name| rule.strip_prefix(name)?.strip_prefix('/'))
        .or(rule.strip_prefix("./"))
    {
        Some(below_root) => format!("/{below_root}"),
        None => rule.to_owned(),
    }
}

/// Both spellings of a path and every folder above them, each with whether it is a folder.
pub(super) fn steps(resolved: &ResolvedPath) -> impl Iterator<Item = (&RelPath, bool)> {
    let named = (resolved.named != resolved.real).then_some(&resolved.named);
    let spellings = [&resolved.real].into_iter().chain(named);
    spellings
        .flat_map(|path| path.steps().map(|step| (step, *step != **path || resolved.is_folder())))
}
