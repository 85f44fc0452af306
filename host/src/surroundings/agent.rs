//! The settings, policies and ignore files that the user's agent reads from outside the root.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rootbound_wit::limits;
use rootbound_wit::session::{Config, Dialect, Environment, OutsideFile};
use serde_json::{Value, json};

use super::from_files::{FromFiles, Sources};
use super::{real_path, with_slashes};
use crate::Error;

pub struct AgentFiles {
    root: PathBuf,
    dialect: Dialect,
    /// Whether the configuration holds the user's own settings, so that their file is not read.
    has_home_settings: bool,
    reads_user_files: bool,
    environment: FromFiles<Environment>,
}

/// Where one agent looks.
struct Places {
    /// The name of its folder in a project.
    folder: &'static str,
    user: Option<PathBuf>,
    system: PathBuf,
    system_settings: PathBuf,
    system_defaults: PathBuf,
}

impl AgentFiles {
    pub fn new(root: PathBuf, config: &Config, reads_user_files: bool) -> Self {
        Self {
            root,
            dialect: config.dialect,
            has_home_settings: config.home_settings.is_some(),
            reads_user_files,
            environment: FromFiles::new(),
        }
    }

    /// As they are now. Fails if one is there and cannot be read, since it may protect files.
    pub fn environment(&self) -> Result<Arc<Environment>, Error> {
        self.environment.get(|sources| {
            if self.reads_user_files { self.read(sources) } else { Ok(Environment::unknown()) }
        })
    }

    fn read(&self, sources: &mut Sources) -> Result<Environment, Error> {
        let places = Places::of(self.dialect);
        let user_settings = places
            .user
            .iter()
            .filter(|_| !self.has_home_settings)
            .map(|folder| folder.join("settings.json"));
        let weaker: Vec<_> = [places.system_defaults].into_iter().chain(user_settings).collect();
        let mut settings = read_all(sources, &weaker)?;
        let system_settings = read_all(sources, &[places.system_settings])?;
        let own: Vec<_> = settings.iter().chain(&system_settings).map(parse).collect();
        let project = sources
            .read(&self.root.join(places.folder).join("settings.json"), limits::RULE_FILE)
            .ok()
            .flatten();
        settings.extend(expanded_rules(&own, project.as_ref().map(parse)));
        let mut environment = Environment {
            home: env::home_dir().map(|home| with_slashes(&real_path(&home))),
            settings,
            system_settings,
            protected: [Dialect::Qwen, Dialect::Gemini]
                .into_iter()
                .flat_map(|dialect| Places::of(dialect).rule_paths())
                .map(|path| name(&path))
                .collect(),
            ..Environment::unknown()
        };
        if self.dialect == Dialect::Gemini {
            let listed = |key| {
                own.iter()
                    .flat_map(move |values| strings(values, key))
                    .map(|path| self.root.join(expand_path(path)))
            };
            let ignore_files: Vec<_> =
                listed("/context/fileFiltering/customIgnoreFilePaths").collect();
            let policies: Vec<_> = places
                .user
                .iter()
                .map(|folder| folder.join("policies"))
                .chain(listed("/policyPaths"))
                .collect();
            let admin_policies: Vec<_> = [places.system.join("policies")]
                .into_iter()
                .chain(listed("/adminPolicyPaths"))
                .collect();
            environment.ignore_files = read_all(sources, &ignore_files)?;
            environment.policies = read_policies(sources, &policies)?;
            environment.admin_policies = read_policies(sources, &admin_policies)?;
            environment.protected.extend(
                [ignore_files, policies, admin_policies].iter().flatten().map(|path| name(path)),
            );
        }
        Ok(environment)
    }
}

impl Places {
    fn of(dialect: Dialect) -> Self {
        let variable = |name: &str| {
            env::var(name).ok().filter(|value| !value.is_empty()).map(|value| expand_path(&value))
        };
        let (folder, prefix, [linux, macos], user) = match dialect {
            Dialect::Qwen => {
                (".qwen", "QWEN_CODE", ["qwen-code", "QwenCode"], variable("QWEN_HOME"))
            }
            Dialect::Gemini => (
                ".gemini",
                "GEMINI_CLI",
                ["gemini-cli", "GeminiCli"],
                variable("GEMINI_CLI_HOME").map(|home| home.join(".gemini")),
            ),
        };
        let system = match env::consts::OS {
            "macos" => Path::new("/Library/Application Support").join(macos),
            "windows" => Path::new("C:\\ProgramData").join(linux),
            _ => Path::new("/etc").join(linux),
        };
        let system_settings = variable(&format!("{prefix}_SYSTEM_SETTINGS_PATH"))
            .unwrap_or_else(|| system.join("settings.json"));
        Self {
            system_defaults: variable(&format!("{prefix}_SYSTEM_DEFAULTS_PATH"))
                .unwrap_or_else(|| system_settings.with_file_name("system-defaults.json")),
            user: user.or_else(|| Some(env::home_dir()?.join(folder))),
            folder,
            system,
            system_settings,
        }
    }

    fn rule_paths(self) -> impl Iterator<Item = PathBuf> {
        let user = self
            .user
            .into_iter()
            .flat_map(|folder| [folder.join("settings.json"), folder.join("policies")]);
        user.chain([self.system.join("policies"), self.system_settings, self.system_defaults])
    }
}

fn name(path: &Path) -> String {
    with_slashes(&real_path(path))
}

fn read_all(sources: &mut Sources, paths: &[PathBuf]) -> Result<Vec<OutsideFile>, Error> {
    paths.iter().filter_map(|path| sources.read(path, limits::RULE_FILE).transpose()).collect()
}

/// Each place is a file or a folder.
fn read_policies(sources: &mut Sources, places: &[PathBuf]) -> Result<Vec<OutsideFile>, Error> {
    let paths = places.iter().flat_map(|place| [vec![place.clone()], sources.list(place)].concat());
    let paths: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "toml"))
        .collect();
    read_all(sources, &paths)
}

/// The session reports a file that is malformed.
fn parse(file: &OutsideFile) -> Value {
    let text = String::from_utf8_lossy(&file.bytes);
    jsonc_parser::parse_to_serde_value(text.trim_start_matches('\u{FEFF}'), &Default::default())
        .unwrap_or_default()
}

fn strings<'a>(values: &'a Value, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    values.pointer(key).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

fn expand_path(path: &str) -> PathBuf {
    let home = || env::home_dir().map(|home| with_slashes(&home));
    shellexpand::full_with_context_no_errors(path, home, |name| env::var(name).ok())
        .into_owned()
        .into()
}

/// The agents expand `$NAME` in their settings, and the session sees no variables. Since restrictions add up, the
/// rules that have one are given again, expanded, as a file of their own.
fn expanded_rules(own: &[Value], project: Option<Value>) -> Option<OutsideFile> {
    let mut rules = Vec::new();
    for (values, is_trusted) in
        own.iter().map(|values| (values, true)).chain(project.iter().map(|values| (values, false)))
    {
        // An error may quote a rule, so a repository gets only the variables that name a place.
        let variable = |name: &str| {
            env::var(name).ok().filter(|value| is_trusted || Path::new(value).is_absolute())
        };
        for (tool, pattern) in
            strings(values, "/permissions/deny").filter_map(|rule| rule.split_once('('))
        {
            let expanded = shellexpand::env_with_context_no_errors(pattern, variable);
            if expanded != pattern {
                rules.push(format!("{tool}({expanded}"));
                // One slash starts at the root, but the user who wrote `$HOME/x` meant an absolute path.
                rules.push(format!("{tool}(//{expanded}"));
            }
        }
    }
    let bytes = json!({"permissions": {"deny": rules}}).to_string().into_bytes();
    (!rules.is_empty()).then(|| OutsideFile { path: "permissions.deny".to_owned(), bytes })
}
