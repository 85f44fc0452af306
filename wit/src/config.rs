//! What the WIT's `options` resource collects.

use crate::dialect::Dialect;
use crate::session::{OtherRoot, OutsideFile, Purpose};
use crate::tools::Modality;

/// How a session behaves. `None` for a flag means false.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Config {
    pub dialect: Dialect,
    /// The first root: the name of a preopen, or a folder below one. With `None` every preopen is a root.
    pub root: Option<String>,
    /// Other absolute spellings of the first root.
    pub root_aliases: Option<Vec<String>>,
    pub other_roots: Vec<OtherRoot>,
    /// Offer no tool that writes.
    pub read_only: Option<bool>,
    /// The tools that are on, by name or as `all`, whatever the settings say.
    pub tools: Option<Vec<String>>,
    /// The session serves one call, so it demands no prior read, and every tool refuses an unknown argument.
    pub one_shot: Option<bool>,
    /// Rules in gitignore syntax for paths that no tool may show, read or write.
    pub deny: Option<Vec<String>>,
    /// Rules in gitignore syntax for paths that may be read and not changed.
    pub protect: Vec<String>,
    /// What the model takes besides text. `None` is everything, and a PDF then comes with its text.
    pub modalities: Option<Vec<Modality>>,
    /// The user's `settings.json`. The project's is read from the root.
    pub home_settings: Option<OutsideFile>,
    /// A locale such as `zh_CN.GBK`, or a Windows code page such as `936`.
    pub system_encoding: Option<String>,
    /// Apply the rules of Windows to paths, batch files and PowerShell scripts.
    pub windows: Option<bool>,
    /// After how many milliseconds a search returns what it has. `None` is 30,000.
    pub search_time_limit: Option<u32>,
    /// What the host has a model for.
    pub models: Vec<Purpose>,
}

impl Config {
    /// The defaults for a dialect.
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, ..Self::default() }
    }

    pub fn is_read_only(&self) -> bool {
        self.read_only == Some(true)
    }

    pub fn is_one_shot(&self) -> bool {
        self.one_shot == Some(true)
    }
}
