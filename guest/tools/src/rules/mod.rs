//! What tools may see and change: the agent's own rules, which protect, and git's, which only tidy.

mod access;
mod editor_config;
mod ignores;
mod listing;

pub use access::{Access, Policy, read_rule_file};
pub use editor_config::EditorConfigs;
pub use ignores::{Ignores, RULE_FILES};
pub use listing::{Entry, Listing};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// Compiles lines in gitignore syntax.
fn compile(rules: &str, ignore_case: bool) -> Result<Gitignore, ignore::Error> {
    let mut builder = GitignoreBuilder::new(".");
    builder.case_insensitive(ignore_case)?;
    for line in rules.split(['\n', '\r']) {
        // Git takes a stray brace literally, and a rule that it cannot read matches nothing.
        if builder.add_line(None, line).is_err() {
            _ = builder.add_line(None, &line.replace('{', "\\{").replace('}', "\\}"));
        }
    }
    builder.build()
}
