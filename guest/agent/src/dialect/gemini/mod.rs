//! Gemini CLI's tools.

mod filtering;
mod find;
mod read;
mod read_many;
mod write;

use rootbound_wit::host::{AgentPaths, FileSources};

use super::description::{Description, settings_paths, system_folder};
use super::explain::Vocabulary;
use super::refactor;
use super::settings::SettingsLayout;
use super::tool::AnyTool;

const PROJECT_SETTINGS: &str = ".gemini/settings.json";
const IGNORE_FILES_KEY: &str = "/context/fileFiltering/customIgnoreFilePaths";

pub const DESCRIPTION: Description = Description {
    tools: || {
        let own = [
            AnyTool::of::<find::ListDirectory>(),
            AnyTool::of::<read::ReadFile>(),
            AnyTool::of::<read_many::ReadManyFiles>(),
            AnyTool::of::<write::WriteFile>(),
            AnyTool::of::<write::Replace>(),
            AnyTool::of::<find::Glob>(),
            AnyTool::of::<find::GrepSearch>(),
        ];
        own.into_iter().chain(refactor::tools()).collect()
    },
    vocabulary: Vocabulary {
        read: "read_file",
        write: "write_file",
        edit: "replace",
        notebook_edit: None,
        glob: "glob",
        old_text: "old_string",
        new_text: "new_string",
    },
    demands_prior_read: false,
    guards_notebooks: false,
    cell_id_prefix: None,
    narrow_search: filtering::narrow_search,
    add_rules: |rules| {
        rules.off_limits = &[".git", ".env", "gha-creds-*.json"];
        rules.dependencies = &["node_modules"];
        rules.overrides_git = true;
        rules.hides_ignored_secrets = true;
    },
    settings: SettingsLayout {
        project_file: PROJECT_SETTINGS,
        protected: &[PROJECT_SETTINGS, ".gemini/policies"],
        ignore_file: ".geminiignore",
        ignore_files_key: IGNORE_FILES_KEY,
        default_ignore_files: &[],
        respect_ignore_key: "/context/fileFiltering/respectGeminiIgnore",
        default_characters: None,
        empty_core_list_is_unset: false,
        narrowed_exclude_is_path_rule: false,
        may_skip_approval: true,
        opt_in: &[],
    },
    paths,
};

fn paths(os: &str) -> AgentPaths {
    let home = ["$GEMINI_CLI_HOME/.gemini", "~/.gemini"];
    let system = system_folder(os, "gemini-cli", "GeminiCli");
    let sources = |paths, key: &str| FileSources { paths, keys: vec![key.to_owned()] };
    AgentPaths {
        roots: sources(Vec::new(), "/context/includeDirectories"),
        ignore_files: sources(Vec::new(), IGNORE_FILES_KEY),
        policies: sources(
            vec![home.map(|folder| format!("{folder}/policies")).into()],
            "/policyPaths",
        ),
        admin_policies: sources(vec![vec![format!("{system}/policies")]], "/adminPolicyPaths"),
        ..settings_paths(PROJECT_SETTINGS, home, &system, "GEMINI_CLI")
    }
}
