//! `move_file`, `delete_file`, `replace_in_files` and `undo`, which every dialect has.

use rootbound_wit::session::{Effect, Part};
use rootbound_wit::tools::{DeleteRequest, GrepRequest, GrepResult, ReplaceRequest};
use schemars::JsonSchema;
use serde::Deserialize;

use super::about::About;
use super::layout::{notes, reports};
use super::phrases::counted;
use super::tool::{AnyTool, Context, Output, Tool};
use super::writing::conditions;
use crate::call::{Failure, Reason};

pub fn tools() -> [AnyTool; 4] {
    [
        AnyTool::of::<MoveFile>(),
        AnyTool::of::<DeleteFile>(),
        AnyTool::of::<ReplaceInFiles>(),
        AnyTool::of::<Undo>(),
    ]
}

pub fn is_one(about: &About) -> bool {
    [MoveFile::ABOUT, DeleteFile::ABOUT, ReplaceInFiles::ABOUT, Undo::ABOUT]
        .iter()
        .any(|own| own.name == about.name)
}

const fn about(name: &'static str, display_name: &'static str) -> About {
    About {
        name,
        display_name,
        class_names: &[],
        effect: Effect::Writes,
        spellings: &[("filter", "glob")],
    }
}

/// Moves or renames a file, folder or link. Makes missing folders, and never replaces anything.
#[derive(Deserialize, JsonSchema)]
struct MoveFile {
    source: String,
    /// The whole new path.
    destination: String,
    /// Only show the change.
    dry_run: Option<bool>,
}

impl Tool for MoveFile {
    const ABOUT: About = about("move_file", "MoveFile");

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let report = context
            .call
            .move_file(&self.source, &self.destination, conditions(self.dry_run))
            .await?;
        Ok(reports::reply(context, &report, self.dry_run, "Done:", ""))
    }
}

/// Deletes a file, folder or link. undo brings it back.
#[derive(Deserialize, JsonSchema)]
struct DeleteFile {
    path: String,
    /// Needed for a folder with entries.
    recursive: Option<bool>,
    /// Keep no copy for undo. Set only if an error asks for it.
    permanent: Option<bool>,
    /// Only show the change.
    dry_run: Option<bool>,
}

impl Tool for DeleteFile {
    const ABOUT: About = about("delete_file", "DeleteFile");

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let request = DeleteRequest {
            path: self.path.clone(),
            recursive: self.recursive,
            permanent: self.permanent,
        };
        let report = context.call.delete_file(&request, conditions(self.dry_run)).await?;
        Ok(reports::reply(context, &report, self.dry_run, "Done:", ""))
    }
}

/// Replaces every match in the files that a search covers, as one change. Needs no prior read.
#[derive(Deserialize, JsonSchema)]
struct ReplaceInFiles {
    /// Literal text, unless regex is set.
    pattern: String,
    /// With regex, $1 is a group.
    replacement: String,
    /// A folder or a file. Default: everywhere.
    path: Option<String>,
    /// Only files that match, such as *.py.
    glob: Option<String>,
    regex: Option<bool>,
    whole_word: Option<bool>,
    /// Default: true.
    case_sensitive: Option<bool>,
    /// Only show the diff.
    dry_run: Option<bool>,
}

impl Tool for ReplaceInFiles {
    const ABOUT: About = about("replace_in_files", "ReplaceInFiles");

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let request = ReplaceRequest {
            path: self.path.clone(),
            filter: self.glob.clone(),
            regex: self.regex,
            whole_word: self.whole_word,
            ignore_case: self.case_sensitive.map(|sensitive| !sensitive),
            ..ReplaceRequest::new(&self.pattern, &self.replacement)
        };
        let mut usual = GrepRequest::new("");
        usual.git_ignored = Some(context.settings.visibility(None, None).git_ignored);
        (context.narrow_search)(&mut usual);
        let (report, found) =
            match context.call.replace_in_files(&request, usual, conditions(self.dry_run)).await {
                Err(Failure { reason: Reason::NoMatch(found), .. }) => {
                    return Ok(self.no_match(&found));
                }
                outcome => outcome?,
            };
        let headline = format!(
            "Replaced {} in {}:",
            counted(report.replaced, "match", "matches"),
            counted(report.files.len() as u64, "file", "files")
        );
        let details = reports::sample(&report, &self.replacement) + &passed_over(&found, true);
        Ok(reports::reply(context, &report, self.dry_run, &headline, &details))
    }
}

impl ReplaceInFiles {
    fn no_match(&self, found: &GrepResult) -> Output {
        let mut text =
            "pattern matches in no file that may be changed. Nothing was written.".to_owned();
        if !found.any_file && self.glob.is_some() {
            text += " glob matched no file; its forms are *.ts, src/ and *.ts,*.md.";
        } else if found.skipped.is_empty() {
            let options = [
                (self.regex != Some(true), "it is literal text unless regex is true"),
                (
                    self.regex == Some(true) && !self.pattern.contains("\\n"),
                    "a regex stays within one line unless it spells out \\n",
                ),
                (
                    self.pattern.contains('\r') || self.pattern.contains("\\r"),
                    "CRLF is matched as LF and never converted",
                ),
                (self.case_sensitive != Some(false), "case counts"),
                (self.whole_word == Some(true), "only whole words match"),
            ];
            let active: Vec<_> =
                options.iter().filter(|(is_on, _)| *is_on).map(|(_, phrase)| *phrase).collect();
            text += &if active.is_empty() {
                String::new()
            } else {
                format!(" Mind that {}.", active.join(", and "))
            };
        }
        text.extend([notes::left_unchanged(&found.skipped), passed_over(found, false)]);
        Output {
            display: text.clone(),
            parts: vec![Part::Text(text)],
            is_error: true,
            shown: Vec::new(),
        }
    }
}

fn passed_over(found: &GrepResult, found_any: bool) -> String {
    let advice = notes::Advice { name_it: "To replace in one, name it in path", lift: None };
    notes::passed_over(&found.passed_over, found_any, advice)
}

/// Takes back your latest change to files. Each call goes one further back.
#[derive(Deserialize, JsonSchema)]
struct Undo {
    /// Take back the latest change that touched this path instead.
    path: Option<String>,
    /// Only show the diff.
    dry_run: Option<bool>,
    /// As the log shows it to the user.
    #[schemars(extend("undeclared" = true))]
    id: Option<String>,
}

impl Tool for Undo {
    const ABOUT: About = about("undo", "Undo");

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let (report, undone) = context
            .call
            .undo(self.path.as_deref(), self.id.as_deref(), conditions(self.dry_run))
            .await?;
        Ok(reports::reply(
            context,
            &report,
            self.dry_run,
            &format!("Took back {}:", undone.tool),
            "",
        ))
    }
}
