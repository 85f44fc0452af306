//! Reads the settings, policies and ignore files that the user's agent keeps outside the root.
//! The dialect says where they are, and the guest what they mean.

use std::env;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rootbound_wit::host::{AgentFiles, AgentPaths, FileSources};
use rootbound_wit::limits;
use rootbound_wit::session::OutsideFile;
use serde_json::Value;

use super::from_files::{FromFiles, Sources};
use super::paths::{real_path, with_slashes};
use crate::error::Error;

pub struct AgentFileReader {
    root: PathBuf,
    /// `None` reads nothing.
    paths: Option<AgentPaths>,
    /// The host's own folders.
    private: Vec<String>,
    files: FromFiles<AgentFiles>,
}

impl AgentFileReader {
    pub fn new(root: &Path, paths: Option<AgentPaths>, private: Vec<String>) -> Self {
        Self { root: root.to_owned(), paths, private, files: FromFiles::new() }
    }

    /// The folders that the user's or the system's settings add to the project. Those that do not exist are left out.
    pub fn more_roots(root: &Path, paths: &AgentPaths) -> Result<Vec<PathBuf>, Error> {
        let files = [&paths.default_settings, &paths.user_settings, &paths.system_settings];
        let settings =
            read_all(&mut Sources::default(), files.into_iter().filter_map(|file| choose(file)))?;
        let mut folders =
            locate(root, &paths.roots, &settings.iter().map(parse).collect::<Vec<_>>());
        folders.retain(|folder| folder.is_dir());
        Ok(folders)
    }

    /// As they are now. Fails if one is there and cannot be read, since it may protect files.
    pub fn current(&self) -> Result<Arc<AgentFiles>, Error> {
        self.files.get(|sources| {
            let files = self.paths.as_ref().map(|paths| self.read(paths, sources)).transpose()?;
            Ok(AgentFiles { private: self.private.clone(), ..files.unwrap_or_default() })
        })
    }

    fn read(&self, paths: &AgentPaths, sources: &mut Sources) -> Result<AgentFiles, Error> {
        let settings = read_all(
            sources,
            choose(&paths.default_settings).into_iter().chain(choose(&paths.user_settings)),
        )?;
        let system_settings = read_all(sources, choose(&paths.system_settings))?;
        let own: Vec<_> = settings.iter().chain(&system_settings).map(parse).collect();
        // The guest reports a project's file that cannot be read.
        let project = sources
            .read(&self.root.join(&paths.project_settings), limits::RULE_FILE)
            .ok()
            .flatten();

        let mut expanded_rules = Vec::new();
        for values in &own {
            expanded_rules.extend(expand_rules(values, &paths.rules_with_variables, |_| true));
        }
        // An error may quote a rule, so a repository gets only the variables that name a place.
        for values in project.iter().map(parse) {
            expanded_rules.extend(expand_rules(&values, &paths.rules_with_variables, |value| {
                Path::new(value).is_absolute()
            }));
        }

        let [ignore_files, policies, admin_policies] =
            [&paths.ignore_files, &paths.policies, &paths.admin_policies]
                .map(|kind| locate(&self.root, kind, &own));
        let fixed = paths.protected.iter().filter_map(|choices| choose(choices));
        let protected = fixed.chain([ignore_files.as_slice(), &policies, &admin_policies].concat());
        Ok(AgentFiles {
            home: env::home_dir().map(|home| with_slashes(&real_path(&home))),
            protected: protected.map(|path| with_slashes(&real_path(&path))).collect(),
            ignore_files: read_all(sources, ignore_files)?,
            policies: read_policies(sources, &policies)?,
            admin_policies: read_policies(sources, &admin_policies)?,
            settings,
            system_settings,
            expanded_rules,
            private: Vec::new(),
        })
    }
}

fn locate(root: &Path, kind: &FileSources, settings: &[Value]) -> Vec<PathBuf> {
    let mut paths: Vec<_> = kind.paths.iter().filter_map(|choices| choose(choices)).collect();
    for key in &kind.keys {
        let listed = settings.iter().flat_map(|values| strings(values, key));
        paths.extend(
            listed
                .filter(|path| !path.trim().is_empty())
                .map(|path| root.join(expand(path.trim()))),
        );
    }
    paths
}

/// The first path whose variables are all set. `..` in it takes back the name before, even that of a file.
fn choose(choices: &[String]) -> Option<PathBuf> {
    let (mut chosen, rest) = choices.iter().find_map(|choice| {
        let (start, rest) = choice
            .split_once('/')
            .filter(|(start, _)| start.starts_with(['$', '~']))
            .unwrap_or((choice, ""));
        Some((start_of_choice(start)?, rest))
    })?;
    for name in Path::new(rest).components() {
        if name == Component::ParentDir {
            chosen.pop();
        } else {
            chosen.push(name);
        }
    }
    Some(chosen)
}

/// `None` for an unknown home folder, or a variable that is unset or empty.
fn start_of_choice(start: &str) -> Option<PathBuf> {
    match start.strip_prefix('$') {
        Some(name) => {
            env::var(name).ok().filter(|value| !value.is_empty()).map(|value| expand(&value))
        }
        None if start == "~" => env::home_dir(),
        None => Some(start.into()),
    }
}

/// Fills in `~` and the variables of a path that the user wrote. An unset one stays as it is.
fn expand(path: &str) -> PathBuf {
    let home = || env::home_dir().map(|home| with_slashes(&home));
    shellexpand::full_with_context_no_errors(path, home, |name| env::var(name).ok())
        .into_owned()
        .into()
}

/// The rules that have a variable, expanded. The agents do that, and a guest sees no variables.
fn expand_rules(values: &Value, key: &str, may_use: impl Fn(&str) -> bool) -> Vec<String> {
    let mut expanded = Vec::new();
    for rule in strings(values, key) {
        let filled = shellexpand::env_with_context_no_errors(rule, |name| {
            env::var(name).ok().filter(|value| may_use(value))
        });
        if filled != rule {
            expanded.push(filled.into_owned());
        }
    }
    expanded
}

fn read_all(
    sources: &mut Sources,
    paths: impl IntoIterator<Item = PathBuf>,
) -> Result<Vec<OutsideFile>, Error> {
    paths
        .into_iter()
        .filter_map(|path| sources.read(&path, limits::RULE_FILE).transpose())
        .collect()
}

/// Each place is a file or a folder.
fn read_policies(sources: &mut Sources, places: &[PathBuf]) -> Result<Vec<OutsideFile>, Error> {
    let mut paths = Vec::new();
    for place in places {
        paths.push(place.clone());
        paths.extend(sources.list(place));
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    read_all(sources, paths)
}

/// The guest reports a file that is malformed.
fn parse(file: &OutsideFile) -> Value {
    let text = String::from_utf8_lossy(&file.bytes);
    jsonc_parser::parse_to_serde_value(text.trim_start_matches('\u{FEFF}'), &Default::default())
        .unwrap_or_default()
}

fn strings<'a>(values: &'a Value, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    values.pointer(key).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}
