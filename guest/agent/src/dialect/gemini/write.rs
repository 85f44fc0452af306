//! `write_file` and `replace`.

use rootbound_text::lines;
use rootbound_wit::session::Effect;
use rootbound_wit::tools::Replacement;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::{Change, Failure};
use crate::dialect::about::About;
use crate::dialect::layout::changes;
use crate::dialect::layout::excerpts::{self, Excerpts};
use crate::dialect::tool::{Context, Output, Tool};
use crate::dialect::writing::{self, Edits, WriteOptions};

const CONTEXT_LINES: usize = 5;

/// Creates a text file, with any missing folders, or replaces its whole text, and shows what changed. An
/// existing file keeps its encoding, line endings and mode. To change a part, use replace.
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
            report(context, change, self.options.headline(change))
        }))
    }
}

/// Replaces text in a file, and shows the lines around the change. Send old_string and new_string, or
/// edits for several changes, in any files. Nothing is written unless every one matches.
#[derive(Deserialize, JsonSchema)]
pub struct Replace {
    /// The file, absolute or relative to the root.
    file_path: Option<String>,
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
    allow_multiple: Option<bool>,
}

impl Tool for Replace {
    const ABOUT: About = About {
        name: "replace",
        display_name: "Edit",
        class_names: &["EditTool"],
        effect: Effect::Writes,
        spellings: &[("path", "file_path"), ("all", "allow_multiple"), ("replacements", "edits")],
    };

    fn listed_edits(&self) -> usize {
        self.edits.as_ref().map_or(0, Vec::len)
    }

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let listed = |edit: &OneEdit| {
            let replacement = Replacement::new(&edit.old_string, &edit.new_string);
            (edit.file_path.clone(), Replacement { all: edit.allow_multiple, ..replacement })
        };
        let edits = Edits {
            path: &self.file_path,
            old_string: &self.old_string,
            new_string: &self.new_string,
            all: self.allow_multiple,
            listed: self.edits.iter().flatten().map(listed).collect(),
            instruction: Some(&self.instruction),
        };
        let changed = edits.make(context, writing::conditions(self.dry_run)).await?;
        Ok(changes::reply(context, &changed, self.dry_run, |change| {
            report(context, change, changes::edited(change))
        }))
    }
}

fn report(context: &Context, change: &Change, headline: String) -> Output {
    let excerpts = Excerpts::of(change, CONTEXT_LINES);
    let details = snippet(change, &excerpts);
    changes::report(context, change, headline, &details, Some(excerpts.shown))
}

/// The changed lines with their neighbours, and dots for each gap. An unchanged file comes whole.
fn snippet(change: &Change, excerpts: &Excerpts) -> String {
    let after = change.plan.after.as_str();
    if change.plan.hunks.is_empty() {
        return excerpts::clipped(after)
            .map(|text| format!(" It now reads:\n{text}"))
            .unwrap_or_default();
    }
    let Some(last) = excerpts.list.last() else { return String::new() };
    let mut text = " It now reads:".to_owned();
    for excerpt in &excerpts.list {
        text.extend([if excerpt.lines.start > 0 { "\n...\n" } else { "\n" }, &excerpt.text]);
    }
    if (last.lines.end as u64) < lines::count(after) {
        text += "\n...";
    }
    text + &excerpts.remainder()
}
