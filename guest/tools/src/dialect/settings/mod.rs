//! The agent's `settings.json` files: the system's, the user's and the project's.
//!
//! A preference comes from the strongest file that has it. Restrictions add up, and none lifts another.
//! The project has no say in approval or in which model is consulted. A value of the wrong type is passed over.

mod permissions;
mod policies;

use std::rc::Rc;

use jsonc_parser::ParseOptions;
use rootbound_text::charset::Locale;
use rootbound_wit::limits;
use rootbound_wit::session::{Config, Dialect, Effect, Environment, OutsideFile};
use rootbound_wit::tools::Visibility;
use serde_json::Value;

use super::tool::About;
use crate::fs::Root;
use crate::rules::{Permission, read_rule_file, rule_text};
use policies::Policies;

/// What Qwen Code puts in front of a model's name to say who provides it.
const PROVIDERS: [&str; 5] = ["openai:", "qwen-oauth:", "gemini:", "vertex-ai:", "anthropic:"];

const ROOM_FOR_NOTES: u32 = 2000;

pub struct Settings {
    dialect: Dialect,
    /// Weakest first.
    files: Vec<File>,
    policies: Policies,
    home: Option<String>,
    project_text: Option<String>,
}

struct File {
    values: Value,
    is_project: bool,
}

impl File {
    /// `key` is a JSON pointer. Old files have some keys at the top.
    fn get(&self, key: &str) -> Option<&Value> {
        let old_key = match key {
            "/tools/core" => "/coreTools",
            "/tools/exclude" => "/excludeTools",
            "/tools/approvalMode" => "/approvalMode",
            _ => key
                .strip_prefix("/context")
                .filter(|rest| rest.starts_with("/fileFiltering"))
                .unwrap_or(key),
        };
        self.values.pointer(key).or_else(|| self.values.pointer(old_key))
    }

    /// One string counts as a list of one.
    fn list(&self, key: &str) -> Option<Vec<&str>> {
        match self.get(key)? {
            Value::Array(items) => Some(items.iter().filter_map(Value::as_str).collect()),
            other => Some(vec![other.as_str()?]),
        }
    }

    fn lists(&self, key: &str, tool: &About) -> bool {
        self.list(key).is_some_and(|list| list.iter().any(|name| tool.answers_to(name)))
    }
}

impl Settings {
    /// Reads the project's file afresh. Fails with a message for the user.
    pub fn load(
        root: &Root,
        config: &Config,
        environment: &Environment,
        locale: Locale,
        last: Option<Rc<Self>>,
    ) -> Result<Rc<Self>, String> {
        let path = match config.dialect {
            Dialect::Qwen => ".qwen/settings.json",
            Dialect::Gemini => ".gemini/settings.json",
        };
        let project_text = read_rule_file(root, path, locale)?;
        if let Some(last) = last.filter(|last| last.project_text == project_text) {
            return Ok(last);
        }
        let own =
            |file: &OutsideFile| parse(&file.path, &rule_text(file.bytes.clone(), locale), false);
        let project = project_text.iter().map(|text| parse(&root.absolute(path), text, true));
        let weaker = environment.settings.iter().chain(&config.home_settings).map(own);
        Ok(Rc::new(Self {
            dialect: config.dialect,
            files: weaker
                .chain(project)
                .chain(environment.system_settings.iter().map(own))
                .collect::<Result<_, _>>()?,
            policies: Policies::parse(environment, locale)?,
            home: environment.home.clone(),
            project_text,
        }))
    }

    fn preference<'a, T>(&'a self, key: &str, typed: impl Fn(&'a Value) -> Option<T>) -> Option<T> {
        self.files.iter().rev().find_map(|file| typed(file.get(key)?))
    }

    /// The files that are not the project's, strongest first.
    fn own_files(&self) -> impl Iterator<Item = &File> {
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
        let (key, defaults): (_, &[_]) = match self.dialect {
            Dialect::Qwen => {
                ("/context/fileFiltering/customIgnoreFiles", &[".agentignore", ".aiignore"])
            }
            Dialect::Gemini => ("/context/fileFiltering/customIgnoreFilePaths", &[]),
        };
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
        found
    }

    /// What is shown, given what a call says about respecting git's and the agent's ignore files.
    pub fn visibility(&self, respect_git: Option<bool>, respect_agent: Option<bool>) -> Visibility {
        let agent = match self.dialect {
            Dialect::Qwen => "/context/fileFiltering/respectQwenIgnore",
            Dialect::Gemini => "/context/fileFiltering/respectGeminiIgnore",
        };
        let shows = |respect: Option<bool>, key| {
            respect.map_or_else(|| self.lifts(key), |respect| !respect)
        };
        Visibility {
            git_ignored: shows(respect_git, "/context/fileFiltering/respectGitIgnore"),
            agent_ignored: shows(respect_agent, agent),
        }
    }

    /// The names of the agent's memory files.
    pub fn context_files(&self) -> Vec<&str> {
        self.files
            .iter()
            .rev()
            .find_map(|file| file.list("/context/fileName"))
            .unwrap_or_else(|| vec!["GEMINI.md"])
    }

    pub fn max_lines(&self, default: u32) -> u32 {
        self.limit("/tools/truncateToolOutputLines").unwrap_or(default)
    }

    /// How many characters of files or names one result may hold. `default` is the dialect's own limit, if it has one.
    pub fn max_characters(&self, default: Option<u32>) -> u32 {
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
        // Qwen Code takes an empty list as no list.
        let has_core = |file: &&File| {
            file.list("/tools/core")
                .is_some_and(|core| self.dialect == Dialect::Gemini || !core.is_empty())
        };
        let mut with_core = self.files.iter().filter(has_core).peekable();
        let is_opt_in = self.dialect == Dialect::Qwen && tool.name == "list_directory";
        // In Qwen Code, an entry with a pattern is a rule for paths.
        let excludes = |entry: &str| {
            tool.answers_to(entry) && (self.dialect == Dialect::Gemini || !entry.contains('('))
        };
        if self.entries("/tools/exclude").any(excludes) {
            Some("tools.exclude in settings.json lists it")
        } else if self.entries("/tools/disabled").any(|entry| tool.answers_to(entry)) {
            Some("tools.disabled in settings.json lists it")
        } else if self.policies.turn_off(tool) {
            Some("a policy denies it")
        } else if is_opt_in
            && self.preference("/tools/listDirectory/enabled", Value::as_bool) == Some(true)
        {
            None
        } else if with_core.peek().is_some() {
            (!with_core.all(|file| file.lists("/tools/core", tool)))
                .then_some("tools.core in settings.json does not list it")
        } else {
            is_opt_in.then_some("tools.listDirectory.enabled in settings.json is not true. Use glob with * for files and */ for folders")
        }
    }

    pub fn preapproves(&self, tool: &About) -> bool {
        // An entry that is narrowed to some arguments approves nothing here.
        let names_whole = |file: &File, key| {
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
        self.dialect == Dialect::Gemini
            && is_allowed
            && !self.own_files().any(|file| file.lists("/tools/confirmationRequired", tool))
            && !self.policies.ask_for(tool)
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

fn parse(path: &str, text: &str, is_project: bool) -> Result<File, String> {
    let options = ParseOptions {
        allow_missing_commas: false,
        allow_loose_object_property_names: false,
        ..ParseOptions::default()
    };
    let values: Option<Value> = jsonc_parser::parse_to_serde_value(text, &options).map_err(|error| {
        format!("The settings in {path} are malformed: {error}. The file is untouched, and no tool runs until the user mends it.")
    })?;
    Ok(File { values: values.unwrap_or_default(), is_project })
}
