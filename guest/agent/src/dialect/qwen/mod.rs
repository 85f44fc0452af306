//! Qwen Code's tools.

mod find;
mod notebook;
mod read;
mod write;

use super::description::{Description, settings_paths, system_folder};
use super::explain::Vocabulary;
use super::refactor;
use super::settings::{OptIn, SettingsLayout};
use super::tool::AnyTool;

const PROJECT_SETTINGS: &str = ".qwen/settings.json";

pub const DESCRIPTION: Description = Description {
    tools: || {
        let own = [
            AnyTool::of::<find::ListDirectory>(),
            AnyTool::of::<read::ReadFile>(),
            AnyTool::of::<write::WriteFile>(),
            AnyTool::of::<write::Edit>(),
            AnyTool::of::<notebook::NotebookEdit>(),
            AnyTool::of::<find::Glob>(),
            AnyTool::of::<find::GrepSearch>(),
        ];
        own.into_iter().chain(refactor::tools()).collect()
    },
    vocabulary: Vocabulary {
        read: "read_file",
        write: "write_file",
        edit: "edit",
        notebook_edit: Some("notebook_edit"),
        glob: "glob",
        old_text: "old_string",
        new_text: "new_string",
    },
    demands_prior_read: true,
    guards_notebooks: true,
    cell_id_prefix: Some("qwen-cell-"),
    narrow_search: |_| {},
    add_rules: |_| {},
    settings: SettingsLayout {
        project_file: PROJECT_SETTINGS,
        protected: &[PROJECT_SETTINGS],
        ignore_file: ".qwenignore",
        ignore_files_key: "/context/fileFiltering/customIgnoreFiles",
        default_ignore_files: &[".agentignore", ".aiignore"],
        respect_ignore_key: "/context/fileFiltering/respectQwenIgnore",
        default_characters: Some(25_000),
        empty_core_list_is_unset: true,
        narrowed_exclude_is_path_rule: true,
        may_skip_approval: false,
        opt_in: &[OptIn {
            tool: "list_directory",
            key: "/tools/listDirectory/enabled",
            why_off: "tools.listDirectory.enabled in settings.json is not true. Use glob with * for files and */ for folders",
        }],
    },
    paths: |os| {
        settings_paths(
            PROJECT_SETTINGS,
            ["$QWEN_HOME", "~/.qwen"],
            &system_folder(os, "qwen-code", "QwenCode"),
            "QWEN_CODE",
        )
    },
};
