//! All that differs between dialects, as data. A new dialect must fill in every field.

use rootbound_core::rules::Policy;
use rootbound_wit::host::{AgentPaths, FileSources};
use rootbound_wit::tools::GrepRequest;

use super::explain::Vocabulary;
use super::settings::SettingsLayout;
use super::tool::AnyTool;

pub struct Description {
    pub tools: fn() -> Vec<AnyTool>,
    pub vocabulary: Vocabulary,
    /// Whether a file must have been read before it is changed.
    pub demands_prior_read: bool,
    /// Whether notebooks change only cell by cell.
    pub guards_notebooks: bool,
    /// Starts the ID of a new notebook cell, if the dialect has a way of its own.
    pub cell_id_prefix: Option<&'static str>,
    /// Makes a search leave out what the agent's own does.
    pub narrow_search: fn(&mut GrepRequest),
    /// Adds what the agent hides or protects whatever its settings say.
    pub add_rules: fn(&mut Policy),
    pub settings: SettingsLayout,
    /// Where the agent's files are on an operating system, as Rust names that.
    pub paths: fn(&str) -> AgentPaths,
}

/// The paths of an agent that keeps a `settings.json` at each level, and nothing else.
///
/// `home` are the choices for the user's folder. The system's files are in `system`, unless variables that start with
/// `prefix` say otherwise.
pub fn settings_paths(
    project_settings: &str,
    home: [&str; 2],
    system: &str,
    prefix: &str,
) -> AgentPaths {
    let none = || FileSources { paths: Vec::new(), keys: Vec::new() };
    let moved = format!("${prefix}_SYSTEM_SETTINGS_PATH");
    AgentPaths {
        default_settings: vec![
            format!("${prefix}_SYSTEM_DEFAULTS_PATH"),
            format!("{moved}/../system-defaults.json"),
            format!("{system}/system-defaults.json"),
        ],
        user_settings: home.map(|folder| format!("{folder}/settings.json")).into(),
        project_settings: project_settings.to_owned(),
        system_settings: vec![moved, format!("{system}/settings.json")],
        rules_with_variables: "/permissions/deny".to_owned(),
        roots: none(),
        ignore_files: none(),
        policies: none(),
        admin_policies: none(),
        protected: Vec::new(),
    }
}

/// The system's folder for a program, which macOS names in its own way.
pub fn system_folder(os: &str, name: &str, on_macos: &str) -> String {
    match os {
        "macos" => format!("/Library/Application Support/{on_macos}"),
        "windows" => format!("C:/ProgramData/{name}"),
        _ => format!("/etc/{name}"),
    }
}
