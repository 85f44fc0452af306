//! `write_file` and `replace`.

use rootbound_text::diff::Diff;
use rootbound_text::lines;
use rootbound_wit::session::Effect;
use rootbound_wit::tools::Replacement;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::{Change, Failure, Intent};
use crate::dialect::changes;
use crate::dialect::tool::{About, Context, Output, Tool};

const CONTEXT_LINES: usize = 5;

/// Creates a text file, with any missing folders, or replaces its whole text, and shows what changed. An
/// existing file keeps its encoding, line endings and mode. To change a part, use replace.
#[derive(Deserialize, JsonSchema)]
pub struct WriteFile {
    /// The file, absolute or relative to the root.
    file_path: String,
    /// The whole text. A placeholder such as "// rest of code ..." is refused.
    content: String,
}

impl Tool for WriteFile {
    const ABOUT: About = About {
        name: "write_file",
        display_name: "WriteFile",
        class_names: &["WriteFileTool"],
        effect: Effect::Writes,
        aliases: &[],
        spellings: &[("path", "file_path")],
    };

    fn subject(&self) -> &str {
        &self.file_path
    }

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let change =
            context.call.change(&self.file_path, Intent::Write(&self.content), None).await?;
        Ok(changes::report(&change, changes::written(context, &change), |diff| {
            snippet(&change, diff)
        }))
    }
}

/// Replaces text in a file, and shows the lines around the change. Send old_string and new_string, or
/// edits for several changes at once. Nothing is written unless every one matches.
#[derive(Deserialize, JsonSchema)]
pub struct Replace {
    /// The file, absolute or relative to the root.
    file_path: String,
    /// What the change is for, in a sentence. The user sees it beside the diff.
    instruction: String,
    /// Literal text, copied from the file, with enough around it to be unique. Empty creates a new file.
    old_string: Option<String>,
    /// The literal text to put in its place.
    new_string: Option<String>,
    /// Replace every occurrence. Default: false.
    allow_multiple: Option<bool>,
    /// Changes to make in order, each on the result of the one before.
    edits: Option<Vec<OneEdit>>,
}

#[derive(Deserialize, JsonSchema)]
struct OneEdit {
    /// Literal text, copied from the file, with enough around it to be unique.
    old_string: String,
    /// The literal text to put in its place.
    new_string: String,
    /// Replace every occurrence. Default: false.
    allow_multiple: Option<bool>,
}

impl Tool for Replace {
    const ABOUT: About = About {
        name: "replace",
        display_name: "Edit",
        class_names: &["EditTool"],
        effect: Effect::Writes,
        aliases: &[],
        spellings: &[("path", "file_path"), ("all", "allow_multiple"), ("replacements", "edits")],
    };

    fn subject(&self) -> &str {
        &self.file_path
    }

    fn listed_edits(&self) -> usize {
        self.edits.as_ref().map_or(0, Vec::len)
    }

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let replacement = |edit: &OneEdit| Replacement {
            old_text: edit.old_string.clone(),
            new_text: edit.new_string.clone(),
            all: edit.allow_multiple,
        };
        let listed = self.edits.iter().flatten().map(replacement).collect();
        let replacements =
            changes::replacements(&self.old_string, &self.new_string, self.allow_multiple, listed)?;
        let change = context
            .call
            .change(&self.file_path, Intent::Edit(&replacements), Some(&self.instruction))
            .await?;
        Ok(changes::report(&change, changes::edited(context, &change), |diff| {
            snippet(&change, diff)
        }))
    }
}

/// The changed lines with their neighbours, and dots for each gap. An unchanged file comes whole.
fn snippet(change: &Change, diff: &Diff) -> Option<String> {
    let (runs, after) = (diff.changed_lines(CONTEXT_LINES), change.after.as_str());
    let text = match runs.last() {
        None => changes::excerpt(after.split_inclusive('\n'))?,
        Some(last) => {
            let gap = |is_there: bool| is_there.then_some("...");
            let shown = runs.iter().flat_map(|run| {
                gap(run.start > 0).into_iter().chain(diff.new_lines(run.clone()).iter().copied())
            });
            changes::excerpt(shown.chain(gap((last.end as u64) < lines::count(after))))?
        }
    };
    Some(format!(" It now reads:\n{text}"))
}
