//! `list_directory`, `glob` and `grep_search`.

use std::fmt::Write;

use rootbound_text::names::on_one_line;
use rootbound_wit::limits;
use rootbound_wit::session::Effect;
use rootbound_wit::tools::{GlobRequest, GrepRequest, GrepResult, ListRequest};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Filtering, GENERATED, NOISE, names};
use crate::call::Failure;
use crate::dialect::searches::{self, GrepOptions};
use crate::dialect::tool::{About, Context, Output, Tool};
use crate::{fs, tool};

/// Lists the files and folders directly inside a folder, folders first, with the size of each file.
/// Ignored entries are counted, not shown.
#[derive(Deserialize, JsonSchema)]
pub struct ListDirectory {
    /// The folder, absolute or relative to the root.
    dir_path: String,
    /// Names to leave out, with * and ? as wildcards.
    ignore: Option<Vec<String>>,
    /// Which ignore files hide entries.
    file_filtering_options: Option<Filtering>,
    #[schemars(extend("undeclared" = true))]
    respect_git_ignore: Option<bool>,
}

impl Tool for ListDirectory {
    const ABOUT: About = About {
        name: "list_directory",
        display_name: "ReadFolder",
        class_names: &["LSTool"],
        effect: Effect::Searches,
        spellings: &[("path", "dir_path")],
    };

    fn subject(&self) -> &str {
        &self.dir_path
    }

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let mut filtering = self.file_filtering_options.unwrap_or_default();
        filtering.respect_git_ignore = filtering.respect_git_ignore.or(self.respect_git_ignore);
        let request = ListRequest {
            path: Some(self.dir_path.clone()),
            hide: self.ignore.clone(),
            show: Some(filtering.visibility(context)),
        };
        let listing = tool::list::list(&context.call.workspace, &request)?;
        let mut text = searches::list_header(&listing);
        push_rows(
            &mut text,
            listing.entries.iter().map(|entry| match (on_one_line(&entry.name), entry.size) {
                (name, Some(size)) => format!("{name} ({size} bytes)"),
                (name, None) => format!("[DIR] {name}"),
            }),
        );
        if let ignored @ 1.. = listing.git_ignored + listing.agent_ignored {
            _ = write!(text, "\n\n({ignored} ignored)");
        }
        Ok(searches::with_gaps(text, &listing.skipped, false))
    }
}

/// This dialect sets no limit of its own on names.
fn push_rows(text: &mut String, mut rows: impl ExactSizeIterator<Item = String>) {
    while text.len() < limits::REPLY_CHARACTERS as usize
        && let Some(row) = rows.next()
    {
        text.extend(["\n", &row]);
    }
    if rows.len() > 0 {
        _ = write!(
            text,
            "\n[{} more truncated, at the limit for one reply. Narrow the search.]",
            rows.len()
        );
    }
}

/// Finds files by name and returns their absolute paths, the most recently modified first. node_modules
/// and version-control folders are never entered.
#[derive(Deserialize, JsonSchema)]
pub struct Glob {
    /// A glob such as **/*.py or src/*.{c,h}. Only ** crosses folders.
    pattern: String,
    /// The folder to start in. Default: the root.
    dir_path: Option<String>,
    /// Whether letter case counts. Default: false.
    case_sensitive: Option<bool>,
    #[serde(flatten)]
    filtering: Filtering,
}

impl Tool for Glob {
    const ABOUT: About = About {
        name: "glob",
        display_name: "FindFiles",
        class_names: &["GlobTool"],
        effect: Effect::Searches,
        spellings: &[("path", "dir_path"), ("patterns", "pattern")],
    };

    fn subject(&self) -> &str {
        self.dir_path.as_deref().unwrap_or(".")
    }

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let request = GlobRequest {
            skip_names: Some(names(&[NOISE])),
            case_sensitive: self.case_sensitive,
            show: Some(self.filtering.visibility(context)),
            count_ignored: Some(true),
            ..tool::glob::request(vec![self.pattern.clone()], self.dir_path.clone())
        };
        let result = context.call.glob(&request).await?;
        let ignored = match result.ignored.value {
            0 => String::new(),
            _ => format!(" ({} additional files were ignored)", searches::count(result.ignored)),
        };
        let mut text = searches::glob_header(&self.pattern, &result, &ignored);
        push_rows(&mut text, result.paths.iter().map(|path| context.absolute(path)));
        Ok(searches::with_gaps(text, &result.skipped, result.timed_out))
    }
}

/// Searches the text of files, line by line, and returns the matches under their files. Up to three
/// matches come with the lines around them. Binary files, logs, build output and ignored files are passed over.
#[derive(Deserialize, JsonSchema)]
pub struct GrepSearch {
    /// A regular expression in Rust syntax; look-around and back-references work. Escape literal ( [ { with a backslash.
    pattern: String,
    /// A folder or a file. Default: the root.
    dir_path: Option<String>,
    /// Search only files that match this glob, such as *.js or src/**/*.{ts,tsx}.
    include_pattern: Option<String>,
    /// The most matches to show. Default: 100.
    #[schemars(range(min = 1))]
    total_max_matches: Option<u32>,
    #[serde(flatten)]
    options: GrepOptions,
}

impl Tool for GrepSearch {
    const ABOUT: About = About {
        name: "grep_search",
        display_name: "SearchText",
        class_names: &["GrepTool", "RipGrepTool", "search_file_content"],
        effect: Effect::Searches,
        spellings: &[("path", "dir_path"), ("filter", "include_pattern")],
    };

    fn subject(&self) -> &str {
        self.dir_path.as_deref().unwrap_or(".")
    }

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let names_only = self.options.names_only();
        let request = GrepRequest {
            skip_names: (!self.options.no_ignore())
                .then(|| names(&[NOISE, GENERATED, &["*.log", "*.tmp"]])),
            max_matches: Some(self.total_max_matches.unwrap_or(100)),
            ..self.options.request(context, &self.pattern, &self.dir_path, &self.include_pattern)
        };
        let mut result = context.call.grep(&request).await?;
        let shown =
            result.files.iter().flat_map(|file| &file.lines).filter(|line| line.matches).count()
                as u64;
        if shown <= 3 && !names_only && request.before.is_none() && request.after.is_none() {
            let around = if shown == 1 { 50 } else { 15 };
            tool::grep::add_context(
                &context.call.workspace,
                &mut result.files,
                around,
                around,
                None,
            );
        }
        let mut text = searches::grep_header(&request, &result, names_only);
        if shown < result.total.value || result.total.at_least {
            _ = write!(text, " (results limited to {shown} matches for performance)");
        }
        if shown > 0 {
            push_matches(&mut text, &result, names_only);
        }
        if !names_only {
            result.files.iter().for_each(|file| context.call.saw_hits(file, file.lines.len()));
            text += &searches::weak_guesses(&result.files);
        }
        Ok(searches::with_gaps(text, &result.skipped, result.timed_out))
    }
}

fn push_matches(text: &mut String, result: &GrepResult, names_only: bool) {
    let folder = fs::join(&result.location.real_path, "");
    *text += if names_only { ":" } else { ":\n---" };
    for file in &result.files {
        let name = on_one_line(file.path.strip_prefix(&folder).unwrap_or(fs::split(&file.path).1));
        if names_only {
            text.extend(["\n", &name]);
            continue;
        }
        text.extend(["\nFile: ", &name]);
        for line in &file.lines {
            _ = write!(
                text,
                "\nL{}{} {}",
                line.number,
                if line.matches { ':' } else { '-' },
                line.text.trim_end()
            );
        }
        *text += "\n---";
    }
}
