//! The agent's `settings.json` files: the system's, the user's and the project's.
//!
//! A preference comes from the strongest file that has it. Restrictions add up, and none lifts another.
//! The project has no say in approval or in which model is consulted. A value of the wrong type is passed over.

mod file;
mod layout;
mod permissions;
mod policies;

use std::rc::Rc;

use rootbound_core::fs::Root;
use rootbound_core::rules::{Permission, read_rule_file, rule_text};
use rootbound_text::charset::Locale;
use rootbound_wit::host::AgentFiles;
use rootbound_wit::limits;
use rootbound_wit::session::{Effect, OutsideFile};
use rootbound_wit::tools::{RulesError, Visibility};
use serde_json::Value;

use super::about::About;
use file::SettingsFile;
pub use layout::{OptIn, SettingsLayout};
use policies::Policies;

/// What Qwen Code puts in front of a model's name to say who provides it.
const PROVIDERS: [&str; 5] = ["openai:", "qwen-oauth:", "gemini:", "vertex-ai:", "anthropic:"];

const ROOM_FOR_NOTES: u32 = 2000;

pub struct Settings {
    layout: &'static SettingsLayout,
    /// Weakest first.
    files: Vec<SettingsFile>,
    policies: Policies,
    home: Option<String>,
    expanded_rules: Vec<String>,
    project_text: Option<String>,
}

impl Settings {
    /// Reads the project's file afresh, and returns `last` if that is the same. `home_settings` is the user's file.
    pub fn load(
        layout: &'static SettingsLayout,
        root: &Root,
        home_settings: Option<&OutsideFile>,
        outside: &AgentFiles,
        locale: Locale,
        last: Option<Rc<Self>>,
    ) -> Result<Rc<Self>, RulesError> {
        let project_text = read_rule_file(root, layout.project_file, locale)?;
        if let Some(last) = last.filter(|last| last.project_text == project_text) {
            return Ok(last);
        }
        let own = |file: &OutsideFile| {
            SettingsFile::parse(&file.path, &rule_text(file.bytes.clone(), locale), false)
        };
        let weaker = outside.settings.iter().chain(home_settings).map(own);
        let project = project_text
            .iter()
            .map(|text| SettingsFile::parse(&root.absolute(layout.project_file), text, true));
        Ok(Rc::new(Self {
            layout,
            files: weaker
                .chain(project)
                .chain(outside.system_settings.iter().map(own))
                .collect::<Result<_, _>>()?,
            policies: Policies::parse(outside, locale)?,
            home: outside.home.clone(),
            expanded_rules: outside.expanded_rules.clone(),
            project_text,
        }))
    }

    fn preference<'a, T>(&'a self, key: &str, typed: impl Fn(&'a Value) -> Option<T>) -> Option<T> {
        self.files.iter().rev().find_map(|file| typed(file.get(key)?))
    }

    /// The files that are not the project's, strongest first.
    fn own_files(&self) -> impl Iterator<Item = &SettingsFile> {
        self.files.iter().rev().filter(|file| !file.is_project)
    }

    /// The entries of a list in all files.
    fn entries(&self, key: &str) -> impl Iterator<Item = &str> {
        self.files.iter().flat_map(move |file| file.list(key).unwrap_or_default())
    }

    /// Whether some file turns a restriction off, and none turns it on.
    fn lifts(&self, key: &str) -> bool {
        let says =
            |flag: bool| self.files.iter().any(|file| file.get(key) == Some(&Value::Bool(flag)));
        says(false) && !says(true)
    }

    pub fn new_file_bom(&self) -> Option<bool> {
        self.preference("/general/defaultFileEncoding", |name| {
            match &*name.as_str()?.to_lowercase().replace('-', "") {
                "utf8" => Some(false),
                "utf8bom" => Some(true),
                _ => None,
            }
        })
    }

    pub fn custom_ignore_files(&self) -> Vec<String> {
        let (key, defaults) = (self.layout.ignore_files_key, self.layout.default_ignore_files);
        let is_set = self.files.iter().any(|file| file.list(key).is_some());
        let listed = if is_set { self.entries(key).collect() } else { defaults.to_vec() };
        listed.into_iter().filter_map(below_root).collect()
    }

    /// The rules for paths.
    pub fn permissions(&self) -> Vec<Permission> {
        let mut found = self.policies.permissions();
        for (key, source) in permissions::LISTS {
            found.extend(
                self.entries(key)
                    .filter_map(|rule| permissions::parse(rule, source, self.home.as_deref())),
            );
        }
        for rule in &self.expanded_rules {
            // One slash starts at the root, but whoever wrote `$HOME/x` meant an absolute path.
            for rule in [rule, &rule.replacen('(', "(//", 1)] {
                found.extend(permissions::parse(rule, permissions::DENY, self.home.as_deref()));
            }
        }
        found
    }

    /// What is shown, given what a call says about respecting git's and the agent's ignore files.
    pub fn visibility(&self, respect_git: Option<bool>, respect_agent: Option<bool>) -> Visibility {
        let shows = |respect: Option<bool>, key| {
            respect.map_or_else(|| self.lifts(key), |respect| !respect)
        };
        Visibility {
            git_ignored: shows(respect_git, "/context/fileFiltering/respectGitIgnore"),
            agent_ignored: shows(respect_agent, self.layout.respect_ignore_key),
        }
    }

    /// A list that is a preference.
    pub fn list(&self, key: &str) -> Option<Vec<&str>> {
        self.files.iter().rev().find_map(|file| file.list(key))
    }

    pub fn max_lines(&self, default: u32) -> u32 {
        self.limit("/tools/truncateToolOutputLines").unwrap_or(default)
    }

    /// How many characters one result may hold.
    pub fn max_characters(&self) -> u32 {
        self.characters(None)
    }

    /// The same for a read or a content search, for which the agent may have a lower default.
    pub fn max_text_characters(&self) -> u32 {
        self.characters(self.layout.default_characters)
    }

    fn characters(&self, default: Option<u32>) -> u32 {
        let limit = self.limit("/tools/truncateToolOutputThreshold").or(default);
        limit.unwrap_or(limits::USUAL_CHARACTERS - ROOM_FOR_NOTES).min(limits::SETTING_CHARACTERS)
    }

    /// Zero or less means no limit.
    fn limit(&self, key: &str) -> Option<u32> {
        self.preference(key, Value::as_f64)
            .map(|limit| if limit > 0.0 { limit.ceil() as u32 } else { u32::MAX })
    }

    /// Why a tool may not be used, whatever `--tools` says.
    pub fn why_forbidden(&self, tool: &About) -> Option<&'static str> {
        let says = |key, value: &str| {
            self.files.iter().any(|file| file.get(key).is_some_and(|given| given == value))
        };
        let writes = tool.effect == Effect::Writes;
        if self.entries("/permissions/deny").any(|rule| permissions::names_whole(rule, tool)) {
            Some("permissions.deny in settings.json lists it")
        } else if writes && says("/general/defaultApprovalMode", "plan") {
            Some("general.defaultApprovalMode is plan")
        } else if writes && says("/tools/approvalMode", "plan") {
            Some("tools.approvalMode is plan")
        } else {
            (writes && says("/tools/executionSandbox/filesystem", "read-only"))
                .then_some("tools.executionSandbox is read-only")
        }
    }

    /// Why the settings do not choose a tool.
    pub fn why_off(&self, tool: &About) -> Option<&'static str> {
        let layout = self.layout;
        let excludes = |entry: &str| {
            tool.answers_to(entry) && !(layout.narrowed_exclude_is_path_rule && entry.contains('('))
        };
        let has_core = |file: &&SettingsFile| {
            file.list("/tools/core")
                .is_some_and(|core| !(core.is_empty() && layout.empty_core_list_is_unset))
        };
        let mut with_core = self.files.iter().filter(has_core).peekable();
        let opt_in = layout.opt_in.iter().find(|opt_in| opt_in.tool == tool.name);
        if self.entries("/tools/exclude").any(excludes) {
            Some("tools.exclude in settings.json lists it")
        } else if self.entries("/tools/disabled").any(|entry| tool.answers_to(entry)) {
            Some("tools.disabled in settings.json lists it")
        } else if self.policies.turn_off(tool) {
            Some("a policy denies it")
        } else if opt_in
            .is_some_and(|opt_in| self.preference(opt_in.key, Value::as_bool) == Some(true))
        {
            None
        } else if with_core.peek().is_some() {
            (!with_core.all(|file| file.lists("/tools/core", tool)))
                .then_some("tools.core in settings.json does not list it")
        } else {
            opt_in.map(|opt_in| opt_in.why_off)
        }
    }

    pub fn names_as_core(&self, tool: &About) -> bool {
        self.own_files().any(|file| file.lists("/tools/core", tool))
    }

    pub fn preapproves(&self, tool: &About) -> bool {
        // An entry that is narrowed to some arguments approves nothing here.
        let names_whole = |file: &SettingsFile, key| {
            file.list(key)
                .into_iter()
                .flatten()
                .any(|name| !name.contains('(') && tool.answers_to(name))
        };
        let mode =
            self.own_files().find_map(|file| file.get("/general/defaultApprovalMode")?.as_str());
        let is_allowed = mode == Some("auto_edit")
            || self.own_files().any(|file| {
                names_whole(file, "/tools/allowed") || names_whole(file, "/tools/core")
            });
        self.layout.may_skip_approval && is_allowed && !self.demands_approval(tool)
    }

    pub fn demands_approval(&self, tool: &About) -> bool {
        self.own_files().any(|file| file.lists("/tools/confirmationRequired", tool))
            || self.policies.ask_for(tool)
    }

    pub fn allows_correction(&self) -> bool {
        !self
            .files
            .iter()
            .any(|file| file.get("/tools/disableLLMCorrection") == Some(&Value::Bool(true)))
    }

    /// Qwen Code stores `PROVIDER:MODEL`, and may add a NUL and a URL. The endpoint is the host's to choose.
    pub fn vision_model(&self) -> Option<String> {
        let stored = self
            .own_files()
            .find_map(|file| file.get("/visionModel")?.as_str())?
            .split('\0')
            .next()?;
        let name =
            PROVIDERS.iter().find_map(|provider| stored.strip_prefix(provider)).unwrap_or(stored);
        (!name.is_empty()).then(|| name.to_owned())
    }

    pub fn vision_time_limit(&self) -> u32 {
        self.preference("/visionBridgeTimeoutMs", |limit| {
            limit.as_u64()?.try_into().ok().filter(|limit| *limit > 0)
        })
        .unwrap_or(30_000)
    }
}

/// A path as the agents join it to the root. `None` if it leaves the root.
fn below_root(path: &str) -> Option<String> {
    let mut names = Vec::new();
    for name in path.trim().split(['/', '\\']).filter(|name| !matches!(*name, "" | ".")) {
        if name == ".." {
            names.pop()?;
        } else {
            names.push(name);
        }
    }
    names.first().filter(|first| **first != "~").map(|_| names.join("/"))
}
