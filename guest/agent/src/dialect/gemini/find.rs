//! `list_directory`, `glob` and `grep_search`.

use std::fmt::Write;

use rootbound_core::tools;
use rootbound_text::names::on_one_line;
use rootbound_wit::session::Effect;
use rootbound_wit::tools::{FoundFile, GlobRequest, GrepRequest, ListRequest};
use schemars::JsonSchema;
use serde::Deserialize;

use super::filtering::{Filtering, NOISE, names, narrow_search};
use crate::call::Failure;
use crate::dialect::about::About;
use crate::dialect::layout::grep::{self, GrepOptions, Room, Rows};
use crate::dialect::layout::notes;
use crate::dialect::layout::searches::{self, DEAD_LINK};
use crate::dialect::phrases;
use crate::dialect::tool::{Context, Output, Tool};
use rootbound_core::path::file_name;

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
        spellings: &[("path", "dir_path"), ("hide", "ignore")],
    };

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let mut filtering = self.file_filtering_options.unwrap_or_default();
        filtering.respect_git_ignore = filtering.respect_git_ignore.or(self.respect_git_ignore);
        let request = ListRequest {
            path: Some(self.dir_path.clone()),
            hide: self.ignore.clone(),
            show: Some(filtering.visibility(context)),
        };
        let listing = tools::list(&context.call.workspace, &request)?;
        let mut text = searches::list_header(&listing);
        let rows =
            listing.entries.iter().map(|entry| match (on_one_line(&entry.name), entry.size) {
                (name, _) if entry.dead_link => format!("{name}{DEAD_LINK}"),
                (name, Some(size)) => format!("{name} ({size} bytes)"),
                (name, None) => format!("[DIR] {name}"),
            });
        let shown = searches::push_rows(&mut text, rows, context.settings.max_characters());
        if shown < listing.entries.len() {
            text.extend([
                truncation((listing.entries.len() - shown) as u64),
                notes::after_cut_listing(context),
            ]);
        }
        if let ignored @ 1.. = listing.git_ignored + listing.agent_ignored {
            _ = write!(text, "\n\n({ignored} ignored)");
        }
        Ok(notes::with_gaps(text, &listing.skipped, false))
    }
}

fn truncation(count: u64) -> String {
    if count == 0 { String::new() } else { format!("\n[{count} more truncated]") }
}

/// Finds files by name and returns their absolute paths, the most recently modified first. node_modules
/// and version-control folders are entered only if named.
#[derive(Deserialize, JsonSchema)]
pub struct Glob {
    /// A glob such as **/*.py or src/*.{c,h}. Only ** crosses folders. A final / finds folders.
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

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let max_characters = context.settings.max_characters();
        let request = GlobRequest {
            // Each row is longer than the root's name.
            max_paths: Some(max_characters / (context.absolute("").chars().count() as u32 + 2)),
            skip_names: Some(names(&[NOISE])),
            case_sensitive: self.case_sensitive,
            show: Some(self.filtering.visibility(context)),
            count_ignored: Some(true),
            path: self.dir_path.clone(),
            ..GlobRequest::new([&self.pattern])
        };
        let result = context.call.glob(&request).await?;
        let ignored = match result.ignored.value {
            0 => String::new(),
            _ => format!(" ({} additional files were ignored)", phrases::count(result.ignored)),
        };
        let mut text = searches::glob_header(&self.pattern, &result, &ignored);
        let shown = searches::push_rows(
            &mut text,
            result.paths.iter().map(|path| context.absolute(path)),
            max_characters,
        );
        text += &truncation(result.total - shown as u64);
        text += &notes::deeper_matches(context, &request, &result).await;
        Ok(notes::after_glob(context, text, &result, shown))
    }
}

/// Searches the text of files, line by line, and returns the matches under their files. Up to three
/// matches come with the lines around them. Binary files, node_modules and ignored files are passed over, unless
/// dir_path names them.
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

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let names_only = self.options.names_only();
        let max_characters = context.settings.max_characters();
        let mut request = GrepRequest {
            max_matches: Some(self.total_max_matches.unwrap_or(100)),
            max_characters: Some(max_characters.into()),
            ..self.options.request(context, &self.pattern, &self.dir_path, &self.include_pattern)
        };
        if !self.options.no_ignore() {
            narrow_search(&mut request);
        }
        let mut hits = context.call.grep(&request).await?;
        let returned = hits
            .result
            .files
            .iter()
            .flat_map(|file| &file.lines)
            .filter(|line| line.matches)
            .count();
        if returned <= 3 && !names_only && request.before.is_none() && request.after.is_none() {
            let around = if returned == 1 { 50 } else { 15 };
            // Context that nobody asked for must leave room for the matches.
            hits.add_context(around, around, Some((max_characters / 2).into()));
        }
        let result = &hits.result;
        let folder = format!("{}/", result.location.real_path);
        let rows = Rows::new(
            context,
            &hits,
            names_only,
            Room { rows: u32::MAX, characters: max_characters },
            |file, index| self.row(&folder, file, index),
        );
        let mut text = grep::header(&request, result, names_only);
        if rows.left(&request, result) > 0 || result.total.at_least {
            _ = write!(text, " (results limited to {} matches for performance)", rows.matches);
        }
        if !rows.text.is_empty() {
            text.extend([":", &rows.text, if names_only { "" } else { "\n---" }]);
        }
        Ok(rows.finish(context, text, &request, result))
    }
}

impl GrepSearch {
    /// A file's first row has its name above it.
    fn row(&self, folder: &str, file: &FoundFile, index: usize) -> String {
        let name = match file.path.strip_prefix(folder) {
            Some(below) => below,
            None if folder == "/" => &file.path,
            None => file_name(&file.path),
        };
        let name = on_one_line(name);
        if self.options.names_only() {
            return name.into_owned();
        }
        let (heading, line) = (
            if index == 0 { format!("---\nFile: {name}\n") } else { String::new() },
            &file.lines[index],
        );
        format!(
            "{heading}L{}{} {}",
            line.number,
            if line.matches { ':' } else { '-' },
            line.text.trim_end()
        )
    }
}
