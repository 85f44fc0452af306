//! What Gemini CLI's searches leave out, and the parameters that change it.

use rootbound_wit::tools::{GrepRequest, Visibility};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::dialect::tool::Context;

/// Folders that no search enters.
pub const NOISE: &[&str] = &["bower_components", ".svn", ".hg"];
/// Folders whose content is passed over outside a repository, unless asked for.
pub const GENERATED: &[&str] = &[".vscode", ".idea", "dist", "build", "coverage", "__pycache__"];

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
pub struct Filtering {
    /// Whether to leave out what git ignores. Default: true.
    pub respect_git_ignore: Option<bool>,
    /// Whether to leave out the names that .geminiignore matches. Their content is never shown. Default: true.
    respect_gemini_ignore: Option<bool>,
}

impl Filtering {
    pub fn visibility(self, context: &Context) -> Visibility {
        context.settings.visibility(self.respect_git_ignore, self.respect_gemini_ignore)
    }
}

pub fn names(lists: &[&[&str]]) -> Vec<String> {
    lists.concat().into_iter().map(str::to_owned).collect()
}

pub fn narrow_search(request: &mut GrepRequest) {
    request.skip_names = Some(names(&[NOISE]));
    request.skip_names_outside_git = Some(names(&[GENERATED, &["*.log", "*.tmp"]]));
}
