//! What a dialect and the user's settings say must be hidden or left unchanged.

/// Which rules apply.
#[derive(Clone, Hash)]
pub struct Policy {
    /// Relative to the root.
    pub ignore_files: Vec<String>,
    /// The names and texts of more ignore files, from outside the root.
    pub outside_ignore_files: Vec<(String, String)>,
    /// Rules in gitignore syntax that hide names too.
    pub deny: Vec<String>,
    pub permissions: Vec<Permission>,
    /// Absolute paths that hold rules, and that no tool may change.
    pub protected: Vec<String>,
    /// Names that are refused anywhere in a path, even for reading. `*` is a wildcard.
    pub off_limits: &'static [&'static str],
    /// Folders that listings and searches leave out unless a call names them, and in which nothing is written.
    pub dependencies: &'static [&'static str],
    /// Whether `!rule` in an ignore file takes a path back from git's rules.
    pub overrides_git: bool,
    /// Whether a `.env.*` file that git ignores is refused even when a call names it.
    pub hides_ignored_secrets: bool,
}

/// A rule from the agent's settings.
#[derive(Clone, Hash)]
pub struct Permission {
    /// Where the user finds it.
    pub source: &'static str,
    /// Whether it hides what it matches. Otherwise it only forbids changes.
    pub hides: bool,
    pub subject: Subject,
}

#[derive(Clone, Hash)]
pub enum Subject {
    /// A glob for paths, absolute or from the root.
    Paths(String),
    /// Regular expressions for a call's arguments as JSON, each with whether it denies. The first that matches decides.
    Arguments {
        /// The parameter that holds the path.
        parameter: &'static str,
        rules: Vec<(String, bool)>,
    },
}

pub const AGENT_IGNORE_FILES: [&str; 4] =
    [".qwenignore", ".geminiignore", ".agentignore", ".aiignore"];

impl Default for Policy {
    fn default() -> Self {
        Self {
            ignore_files: AGENT_IGNORE_FILES.map(str::to_owned).into(),
            outside_ignore_files: Vec::new(),
            deny: Vec::new(),
            permissions: Vec::new(),
            protected: Vec::new(),
            off_limits: &[],
            dependencies: &[],
            overrides_git: false,
            hides_ignored_secrets: false,
        }
    }
}
