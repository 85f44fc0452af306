//! Gemini CLI's tools.

mod find;
mod read;
mod read_many;
mod write;

use rootbound_wit::tools::Visibility;
use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::{Context, Entry};
use crate::rules::Policy;

/// Folders that no search enters.
const NOISE: &[&str] = &["bower_components", ".svn", ".hg"];
/// Folders whose content is passed over outside a repository, unless asked for.
const GENERATED: &[&str] = &[".vscode", ".idea", "dist", "build", "coverage", "__pycache__"];

pub fn policy() -> Policy {
    Policy {
        off_limits: &[".git", ".env", "gha-creds-*.json"],
        dependencies: &["node_modules"],
        overrides_git: true,
        hides_ignored_secrets: true,
        ..Policy::default()
    }
}

pub fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<find::ListDirectory>(),
        Entry::of::<read::ReadFile>(),
        Entry::of::<read_many::ReadManyFiles>(),
        Entry::of::<write::WriteFile>(),
        Entry::of::<write::Replace>(),
        Entry::of::<find::Glob>(),
        Entry::of::<find::GrepSearch>(),
    ]
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
struct Filtering {
    /// Whether to leave out what git ignores. Default: true.
    respect_git_ignore: Option<bool>,
    /// Whether to leave out the names that .geminiignore matches. Their content is never shown. Default: true.
    respect_gemini_ignore: Option<bool>,
}

impl Filtering {
    fn visibility(self, context: &Context) -> Visibility {
        context.settings.visibility(self.respect_git_ignore, self.respect_gemini_ignore)
    }
}

fn names(lists: &[&[&str]]) -> Vec<String> {
    lists.concat().into_iter().map(str::to_owned).collect()
}
