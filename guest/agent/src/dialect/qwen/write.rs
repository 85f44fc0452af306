//! `write_file` and `edit`.

use rootbound_text::lines;
use rootbound_wit::session::Effect;
use rootbound_wit::tools::Replacement;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::{Change, Failure};
use crate::dialect::about::About;
use crate::dialect::layout::changes;
use crate::dialect::layout::excerpts::Excerpts;
use crate::dialect::tool::{Context, Output, Tool};
use crate::dialect::writing::{self, Edits, WriteOptions};

const CONTEXT_LINES: usize = 4;

/// Creates a text file, with any missing folders, or replaces the whole text of one that you have read.
/// An existing file keeps its encoding, line endings and mode. To change a part, use edit.
#[derive(Deserialize, JsonSchema)]
pub struct WriteFile {
    /// The file, absolute or relative to the root.
    file_path: String,
    /// The whole text, with nothing left out.
    content: String,
    #[serde(flatten)]
    options: WriteOptions,
}

impl Tool for WriteFile {
    const ABOUT: About = About {
        name: "write_file",
        display_name: "WriteFile",
        class_names: &["WriteFileTool"],
        effect: Effect::Writes,
        spellings: &[("path", "file_path")],
    };

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let changed = self.options.write(context, &self.file_path, &self.content).await?;
        Ok(changes::reply(context, &changed, self.options.dry_run, |change| {
            changes::report(context, change, self.options.headline(change), "", None)
        }))
    }
}

/// Replaces text in a file that you have read, and shows the lines around the change. Send old_string and
/// new_string, or edits for several changes, in any files. Nothing is written unless every one matches.
#[derive(Deserialize, JsonSchema)]
pub struct Edit {
    /// The file, absolute or relative to the root.
    file_path: Option<String>,
    /// Literal text, copied from the file, with enough around it to be unique. Empty creates a new file.
    old_string: Option<String>,
    /// The literal text to put in its place.
    new_string: Option<String>,
    /// Replace every occurrence. Default: false.
    replace_all: Option<bool>,
    /// Changes to make in order, each on the result of the one before.
    edits: Option<Vec<OneEdit>>,
    /// Only show the diff.
    dry_run: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct OneEdit {
    /// Default: the call's file_path.
    file_path: Option<String>,
    /// Literal text, copied from the file, with enough around it to be unique.
    old_string: String,
    /// The literal text to put in its place.
    new_string: String,
    /// Replace every occurrence. Default: false.
    replace_all: Option<bool>,
}

impl Tool for Edit {
    const ABOUT: About = About {
        name: "edit",
        display_name: "Edit",
        class_names: &["EditTool", "replace"],
        effect: Effect::Writes,
        spellings: &[("path", "file_path"), ("all", "replace_all"), ("replacements", "edits")],
    };

    fn listed_edits(&self) -> usize {
        self.edits.as_ref().map_or(0, Vec::len)
    }

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let listed = |edit: &OneEdit| {
            let replacement = Replacement::new(&edit.old_string, &edit.new_string);
            (edit.file_path.clone(), Replacement { all: edit.replace_all, ..replacement })
        };
        let edits = Edits {
            path: &self.file_path,
            old_string: &self.old_string,
            new_string: &self.new_string,
            all: self.replace_all,
            listed: self.edits.iter().flatten().map(listed).collect(),
            instruction: None,
        };
        let changed = edits.make(context, writing::conditions(self.dry_run)).await?;
        Ok(changes::reply(context, &changed, self.dry_run, |change| {
            let excerpts = Excerpts::of(change, CONTEXT_LINES);
            let details = layout(change, &excerpts);
            changes::report(
                context,
                change,
                changes::edited(change),
                &details,
                Some(excerpts.shown),
            )
        }))
    }
}

fn layout(change: &Change, excerpts: &Excerpts) -> String {
    let mut text = String::new();
    for excerpt in &excerpts.list {
        let lines = format!("{}-{}", excerpt.lines.start + 1, excerpt.lines.end);
        text += &if text.is_empty() {
            let total = lines::count(change.plan.after.as_str());
            format!(" Showing lines {lines} of {total} from the edited file:\n\n---\n\n")
        } else {
            format!("\n\n--- Lines {lines}:\n")
        };
        text += &excerpt.text;
    }
    text + &excerpts.remainder()
}
