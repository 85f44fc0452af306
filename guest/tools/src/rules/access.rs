//! The rules that hold for every tool: `--deny`, the agent's ignore files, and protected names.

use std::rc::Rc;

use ignore::Match;
use ignore::gitignore::Gitignore;
use rootbound_text::charset::{Hints, Locale};
use rootbound_text::{Text, glob, names};
use rootbound_wit::limits;
use rootbound_wit::tools::ToolError;

use crate::fs::{self, Kind, Place, Root};

const AGENT_IGNORE_FILES: [&str; 4] = [".qwenignore", ".geminiignore", ".agentignore", ".aiignore"];
const SETTINGS_FILES: [&str; 2] = [".qwen/settings.json", ".gemini/settings.json"];

/// Which rules apply.
#[derive(Clone)]
pub struct Policy {
    /// Relative to the root.
    pub ignore_files: Vec<String>,
    pub deny: Vec<String>,
    /// Names that are refused anywhere in a path, even for reading. `*` is a wildcard.
    pub off_limits: &'static [&'static str],
    /// Whether `!rule` in an ignore file takes a path back from git's rules.
    pub overrides_git: bool,
}

impl Default for Policy {
    fn default() -> Self {
        let ignore_files = AGENT_IGNORE_FILES.map(str::to_owned).into();
        Self { ignore_files, deny: Vec::new(), off_limits: &[], overrides_git: false }
    }
}

pub struct Access {
    policy: Policy,
    deny: Gitignore,
    /// Each is judged alone, so that `!` in one cannot undo another.
    ignore_files: Vec<(String, Gitignore)>,
    /// Changes whenever a verdict might.
    pub fingerprint: u64,
}

/// The text of an ignore or settings file, or `None` if there is none. Fails with a message for the user.
pub fn read_rule_file(root: &Root, path: &str, locale: Locale) -> Result<Option<String>, String> {
    let read = || match Place::resolve(root, path) {
        Ok(place) if place.kind() == Some(Kind::File) => {
            let bytes = root.open_file(&place.real)?.read_all(limits::RULE_FILE)?;
            Ok(Some(Text::decode(bytes, &Hints { locale, configured: None }).as_str().to_owned()))
        }
        Ok(_) | Err(ToolError::NotFolder(_)) => Ok(None),
        Err(error) => Err(error),
    };
    read().map_err(|error| match error {
        ToolError::Io(reason) => unusable(path, reason),
        ToolError::TooLarge(limit) => unusable(path, limit),
        _ => unusable(path, "it is a link that is absolute, loops or leaves the root"),
    })
}

fn unusable(rules: &str, reason: impl std::fmt::Display) -> String {
    format!(
        "The rules in {rules} cannot be read: {reason}. They may protect files, so no tool runs until the user mends this."
    )
}

impl Access {
    /// Reads the ignore files afresh. Fails with a message for the user.
    pub fn load(
        root: &Root,
        policy: Policy,
        locale: Locale,
        last: Option<Rc<Self>>,
    ) -> Result<Rc<Self>, String> {
        let mut texts = Vec::new();
        for name in &policy.ignore_files {
            let text = read_rule_file(root, name, locale)?;
            texts.extend(text.map(|text| (name.clone(), text)));
        }
        let parts =
            policy.ignore_files.iter().chain(texts.iter().flat_map(|(name, text)| [name, text]));
        let fingerprint =
            fs::fingerprint(parts.map(String::as_str).collect::<Vec<_>>().join("\0").as_bytes());
        if let Some(last) = last.filter(|last| last.fingerprint == fingerprint) {
            return Ok(last);
        }
        let compile = |name: &str, rules: &str| {
            // Where the file system ignores case, `SECRET` would otherwise open what `secret` hides.
            let compiled =
                super::compile(&names::composed(rules), !rules.is_empty() && root.ignores_case());
            compiled.map_err(|error| unusable(name, error))
        };
        let deny =
            policy.deny.iter().map(|rule| anchored(root, rule)).collect::<Vec<_>>().join("\n");
        let ignore_files =
            texts.iter().map(|(name, text)| Ok((name.clone(), compile(name, text)?)));
        Ok(Rc::new(Self {
            deny: compile("--deny", &deny)?,
            ignore_files: ignore_files.collect::<Result<_, String>>()?,
            policy,
            fingerprint,
        }))
    }

    /// Fails unless the place may be shown by name. A link counts as itself and as its target.
    pub fn check_shown(&self, place: &Place) -> Result<(), ToolError> {
        for (path, is_folder) in with_folders(place) {
            let name = fs::split(path).1;
            if self.is_off_limits(name) || fs::is_scratch(name) {
                return Err(ToolError::Protected(name.to_owned()));
            }
            if self.is_denied(path, is_folder) {
                return Err(ToolError::Ignored("--deny".to_owned()));
            }
        }
        Ok(())
    }

    pub fn check_read(&self, place: &Place) -> Result<(), ToolError> {
        self.check_shown(place)?;
        let hidden =
            with_folders(place).find_map(|(path, is_folder)| match self.verdict(path, is_folder) {
                Match::Ignore(file) => Some(file.to_owned()),
                _ => None,
            });
        hidden.map_or(Ok(()), |file| Err(ToolError::Ignored(file)))
    }

    /// A tool must not plant a git hook, which runs outside the sandbox, nor lift its own limits.
    pub fn check_write(&self, root: &Root, place: &Place) -> Result<(), ToolError> {
        self.check_read(place)?;
        let paths = [&place.named, &place.real].map(|path| canonical(path));
        if paths
            .iter()
            .flat_map(|path| path.split('/'))
            .any(|name| name == ".git" || name == "git~1")
        {
            return Err(ToolError::Protected(".git".to_owned()));
        }
        let configured = self
            .policy
            .ignore_files
            .iter()
            .map(String::as_str)
            .filter(|file| !AGENT_IGNORE_FILES.contains(file));
        for rules in
            AGENT_IGNORE_FILES.into_iter().chain(SETTINGS_FILES).chain(configured).chain([".git"])
        {
            // The rule file may itself be a link, whose target is then just as protected.
            let target = Place::resolve(root, rules)
                .ok()
                .map(|place| place.real)
                .filter(|real| real != rules);
            let files: Vec<_> =
                target.iter().map(String::as_str).chain([rules]).map(canonical).collect();
            let is_at = |path: &str, file: &str| {
                path.strip_prefix(file).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            };
            let is_nested_settings = |path: &str| {
                SETTINGS_FILES.contains(&rules)
                    && path.strip_suffix(rules).is_some_and(|above| above.ends_with('/'))
            };
            if paths
                .iter()
                .any(|path| files.iter().any(|file| is_at(path, file)) || is_nested_settings(path))
            {
                return Err(ToolError::Protected(rules.to_owned()));
            }
        }
        Ok(())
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

    pub(super) fn is_denied(&self, path: &str, is_folder: bool) -> bool {
        !self.deny.is_empty() && self.deny.matched(&*names::composed(path), is_folder).is_ignore()
    }

    /// What the ignore files say of this path, whatever they say of its folders. Carries the file that decides.
    pub(super) fn verdict(&self, path: &str, is_folder: bool) -> Match<&str> {
        let mut verdict = Match::None;
        for (file, rules) in &self.ignore_files {
            match rules.matched(&*names::composed(path), is_folder) {
                Match::Ignore(_) => return Match::Ignore(file),
                Match::Whitelist(_) if self.policy.overrides_git => {
                    verdict = Match::Whitelist(file.as_str())
                }
                _ => {}
            }
        }
        verdict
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

/// The spelling under which macOS or Windows would find the same file.
fn canonical(path: &str) -> String {
    path.split('/')
        .map(|name| name.trim_end_matches(['.', ' ']).to_lowercase())
        .collect::<Vec<_>>()
        .join("/")
}
