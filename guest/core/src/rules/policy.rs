//! What the caller says must be hidden or left unchanged.

/// Which rules apply. The default hides nothing.
#[derive(Clone, Default, Hash)]
pub struct Policy {
    /// The agent's ignore files, relative to the root.
    pub ignore_files: Vec<String>,
    /// The names and texts of more ignore files, from outside the root.
    pub outside_ignore_files: Vec<(String, String)>,
    /// Rules in gitignore syntax that hide names too.
    pub deny: Vec<String>,
    /// Where the user finds the rules in `deny`.
    pub deny_source: &'static str,
    /// Rules in gitignore syntax for paths that may be read and not changed.
    pub protect: Vec<String>,
    /// Where the user finds those.
    pub protect_source: &'static str,
    pub permissions: Vec<Permission>,
    /// Paths that hold rules, and that no tool may change. They are absolute or relative to the root.
    pub protected: Vec<String>,
    /// More such paths, which are protected in any folder.
    pub protected_anywhere: Vec<&'static str>,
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
    /// Regular expressions for a text that holds the path.
    Texts {
        /// Whether it is about folders. Otherwise it is about files.
        of_folders: bool,
        /// What comes before and after the path, which is written as a JSON string. A match in any form counts.
        forms: Vec<(String, String)>,
        /// Each pattern with whether it denies. The first that matches decides.
        patterns: Vec<(String, bool)>,
    },
}
