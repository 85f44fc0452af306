//! `list_directory`, `glob` and `grep_search`.

use std::fmt::Write;

use rootbound_core::tools;
use rootbound_text::names::on_one_line;
use rootbound_wit::session::Effect;
use rootbound_wit::tools::{FoundFile, FoundLine, GlobRequest, GrepRequest, ListRequest};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::Failure;
use crate::dialect::about::About;
use crate::dialect::layout::grep::{self, GrepOptions, Room, Rows};
use crate::dialect::layout::notes;
use crate::dialect::layout::searches::{self, DEAD_LINK};
use crate::dialect::phrases::counted;
use crate::dialect::tool::{Context, Output, Tool};

const NAMES_SHOWN: u32 = 100;
const LINES_SHOWN: u32 = 1000;

/// Lists the files and folders directly inside a folder, folders first, up to 100. Ignored entries are
/// counted, not shown.
#[derive(Deserialize, JsonSchema)]
pub struct ListDirectory {
    /// The folder, absolute or relative to the root.
    path: String,
    /// Names to leave out, with * and ? as wildcards.
    ignore: Option<Vec<String>>,
    /// Whether to hide what git ignores. Default: true.
    respect_git_ignore: Option<bool>,
    /// Which ignore files hide entries.
    file_filtering_options: Option<Filtering>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
struct Filtering {
    /// Whether to hide what git ignores. Default: true.
    respect_git_ignore: Option<bool>,
    /// Whether to hide the names that .qwenignore matches. Default: true.
    respect_qwen_ignore: Option<bool>,
}

impl Tool for ListDirectory {
    const ABOUT: About = About {
        name: "list_directory",
        display_name: "ListFiles",
        class_names: &["LSTool"],
        effect: Effect::Searches,
        spellings: &[("hide", "ignore")],
    };

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let options = self.file_filtering_options.unwrap_or_default();
        let show = context.settings.visibility(
            options.respect_git_ignore.or(self.respect_git_ignore),
            options.respect_qwen_ignore,
        );
        let request = ListRequest {
            path: Some(self.path.clone()),
            hide: self.ignore.clone(),
            show: Some(show),
        };
        let listing = tools::list(&context.call.workspace, &request)?;
        let mut text = searches::list_header(&listing);
        let shown = listing.entries.len().min(names_shown(context) as usize);
        for entry in &listing.entries[..shown] {
            text.extend([
                if entry.size.is_some() { "\n" } else { "\n[DIR] " },
                &on_one_line(&entry.name),
                if entry.dead_link { DEAD_LINK } else { "" },
            ]);
        }
        text += &truncation((listing.entries.len() - shown) as u64, "item", "items");
        let hidden = [(listing.git_ignored, "git"), (listing.agent_ignored, "qwen")]
            .into_iter()
            .filter(|(count, _)| *count > 0);
        let hidden: Vec<_> = hidden.map(|(count, by)| format!("{count} {by}-ignored")).collect();
        if !hidden.is_empty() {
            _ = write!(text, "\n\n({})", hidden.join(", "));
        }
        if shown < listing.entries.len() {
            text += &notes::after_cut_listing(context);
        }
        Ok(notes::with_gaps(text, &listing.skipped, false))
    }
}

fn names_shown(context: &Context) -> u32 {
    context.settings.max_lines(NAMES_SHOWN).min(NAMES_SHOWN)
}

fn truncation(count: u64, one: &str, many: &str) -> String {
    if count == 0 {
        String::new()
    } else {
        format!("\n---\n[{} truncated] ...", counted(count, one, many))
    }
}

/// Finds files by name and returns the absolute paths of the 100 most recently modified. Case is ignored,
/// and so are files that git ignores, unless path names their folder.
#[derive(Deserialize, JsonSchema)]
pub struct Glob {
    /// A glob such as **/*.rs or src/*.{c,h}. Only ** crosses folders. A final / finds folders.
    pattern: String,
    /// The folder to start in. Default: the root.
    path: Option<String>,
    #[schemars(extend("undeclared" = true))]
    case_sensitive: Option<bool>,
    #[schemars(extend("undeclared" = true))]
    respect_git_ignore: Option<bool>,
    #[schemars(extend("undeclared" = true))]
    respect_qwen_ignore: Option<bool>,
}

impl Tool for Glob {
    const ABOUT: About = About {
        name: "glob",
        display_name: "Glob",
        class_names: &["GlobTool", "FindFiles"],
        effect: Effect::Searches,
        spellings: &[("patterns", "pattern")],
    };

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let request = GlobRequest {
            links: Some(true),
            case_sensitive: self.case_sensitive,
            show: Some(
                context.settings.visibility(self.respect_git_ignore, self.respect_qwen_ignore),
            ),
            max_paths: Some(names_shown(context)),
            path: self.path.clone(),
            ..GlobRequest::new([&self.pattern])
        };
        let result = context.call.glob(&request).await?;
        let mut text = searches::glob_header(&self.pattern, &result, "")
            + if result.total > 0 { "\n---" } else { "" };
        let rows = result.paths.iter().map(|path| context.absolute(path));
        let shown = searches::push_rows(&mut text, rows, context.settings.max_characters());
        text += &truncation(result.total - shown as u64, "file", "files");
        text += &notes::deeper_matches(context, &request, &result).await;
        Ok(notes::after_glob(context, text, &result, shown))
    }
}

/// Searches the text of files, line by line, and returns PATH:LINE:TEXT in the order of paths. Case is
/// ignored. Binary files, .env files and files that git ignores are passed over, unless path names them.
#[derive(Deserialize, JsonSchema)]
pub struct GrepSearch {
    /// A regular expression in Rust syntax; look-around and back-references work. Escape literal ( [ { with a backslash.
    pattern: String,
    /// A folder or a file. Default: the root.
    path: Option<String>,
    /// Search only files that match this glob, such as *.js or src/**/*.{ts,tsx}. A leading ! excludes instead.
    glob: Option<String>,
    /// The most matching lines to show.
    #[schemars(range(min = 1))]
    limit: Option<u32>,
    #[serde(flatten)]
    options: GrepOptions,
}

impl Tool for GrepSearch {
    const ABOUT: About = About {
        name: "grep_search",
        display_name: "Grep",
        class_names: &["GrepTool", "RipGrepTool", "search_file_content"],
        effect: Effect::Searches,
        spellings: &[("filter", "glob")],
    };

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let request = GrepRequest {
            max_matches: Some(
                self.limit.unwrap_or(u32::MAX).min(context.settings.max_lines(LINES_SHOWN)),
            ),
            max_characters: Some(context.settings.max_text_characters().into()),
            ..self.options.request(context, &self.pattern, &self.path, &self.glob)
        };
        let hits = context.call.grep(&request).await?;
        let result = &hits.result;
        let names_only = self.options.names_only();
        let room = Room {
            rows: context.settings.max_lines(LINES_SHOWN),
            characters: context.settings.max_text_characters(),
        };
        let rows = Rows::new(context, &hits, names_only, room, |file, index| {
            self.row(file, &file.lines[index])
        });
        let mut text = grep::header(&request, result, names_only);
        if !rows.text.is_empty() {
            text.extend([":\n---", &rows.text, "\n---"]);
        }
        if let left @ 1.. = rows.left(&request, result) {
            let more = if result.total.at_least { " or more" } else { "" };
            _ = write!(text, "\n\n[{}{more} truncated] ...", counted(left, "line", "lines"));
        }
        Ok(rows.finish(context, text, &request, result))
    }
}

impl GrepSearch {
    fn row(&self, file: &FoundFile, line: &FoundLine) -> String {
        let (path, mark) = (on_one_line(&file.path), if line.matches { ':' } else { '-' });
        if self.options.names_only() {
            path.into_owned()
        } else {
            format!("{path}{mark}{}{mark}{}", line.number, line.text)
        }
    }
}
