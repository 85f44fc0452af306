//! Where one agent's settings differ from another's. Keys are JSON pointers.

pub struct SettingsLayout {
    /// Relative to the root.
    pub project_file: &'static str,
    /// The paths in a project that hold the agent's settings and policies.
    pub protected: &'static [&'static str],
    /// The agent's own ignore file in the root.
    pub ignore_file: &'static str,
    /// Lists more ignore files.
    pub ignore_files_key: &'static str,
    pub default_ignore_files: &'static [&'static str],
    /// Says whether the ignore files hide names too.
    pub respect_ignore_key: &'static str,
    /// The characters in a read or a content search, if the agent has a limit of its own.
    pub default_characters: Option<u32>,
    /// Whether `tools.core: []` leaves every tool on.
    pub empty_core_list_is_unset: bool,
    /// Whether `Tool(PATTERN)` in `tools.exclude` is about paths, and leaves the tool on.
    pub narrowed_exclude_is_path_rule: bool,
    /// Whether the user's own settings can let a tool write without asking.
    pub may_skip_approval: bool,
    pub opt_in: &'static [OptIn],
}

/// A tool that is off until a setting turns it on.
pub struct OptIn {
    pub tool: &'static str,
    pub key: &'static str,
    pub why_off: &'static str,
}
