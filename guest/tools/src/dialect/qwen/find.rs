//! `list_directory`, `glob` and `grep_search`.

use std::fmt::Write;

use rootbound_text::lines;
use rootbound_text::names::on_one_line;
use rootbound_wit::session::Effect;
use rootbound_wit::tools::{FoundFile, FoundLine, GlobRequest, GrepRequest, ListRequest};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::Failure;
use crate::dialect::searches::{self, GrepOptions, counted};
use crate::dialect::tool::{About, Context, Output, Tool};
use crate::tool;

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
        spellings: &[],
    };

    fn subject(&self) -> &str {
        &self.path
    }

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
        let listing = tool::list::list(&context.call.workspace, &request)?;
        let mut text = searches::list_header(&listing);
        let shown = listing.entries.len().min(names_shown(context) as usize);
        for entry in &listing.entries[..shown] {
            text.extend([
                if entry.size.is_some() { "\n" } else { "\n[DIR] " },
                &on_one_line(&entry.name),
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
        Ok(searches::with_gaps(text, &listing.skipped, false))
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
    /// A glob such as **/*.rs or src/*.{c,h}. Only ** crosses folders.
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

    fn subject(&self) -> &str {
        self.path.as_deref().unwrap_or(".")
    }

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let request = GlobRequest {
            links: Some(true),
            case_sensitive: self.case_sensitive,
            show: Some(
                context.settings.visibility(self.respect_git_ignore, self.respect_qwen_ignore),
            ),
            max_paths: Some(names_shown(context)),
            ..tool::glob::request(vec![self.pattern.clone()], self.path.clone())
        };
        let result = context.call.glob(&request).await?;
        let mut text = searches::glob_header(&self.pattern, &result, "")
            + if result.total > 0 { "\n---" } else { "" };
        result.paths.iter().for_each(|path| text.extend(["\n", &context.absolute(path)]));
        text += &truncation(result.total - result.paths.len() as u64, "file", "files");
        Ok(searches::with_gaps(text, &result.skipped, result.timed_out))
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

    fn subject(&self) -> &str {
        self.path.as_deref().unwrap_or(".")
    }

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let request = GrepRequest {
            max_matches: Some(
                self.limit.unwrap_or(u32::MAX).min(context.settings.max_lines(LINES_SHOWN)),
            ),
            max_characters: Some(context.settings.max_characters()),
            ..self.options.request(context, &self.pattern, &self.path, &self.glob)
        };
        let result = context.call.grep(&request).await?;
        let mut text = searches::grep_header(&request, &result, self.options.names_only());
        if result.total.value > 0 {
            text += ":\n---";
            let shown = self.push_rows(context, &mut text, &result.files);
            text += "\n---";
            if shown < result.total.value {
                _ = write!(
                    text,
                    "\n\n[{} truncated] ...",
                    counted(result.total.value - shown, "line", "lines")
                );
            }
            if !self.options.names_only() {
                text += &searches::weak_guesses(&result.files);
            }
        }
        Ok(searches::with_gaps(text, &result.skipped, result.timed_out))
    }
}

impl GrepSearch {
    /// Adds as many lines as the limits allow, and returns how many of them are matches.
    fn push_rows(&self, context: &Context, text: &mut String, files: &[FoundFile]) -> u64 {
        let mut characters_left = context.settings.max_characters() as usize;
        let (mut rows_left, mut shown) = (context.settings.max_lines(LINES_SHOWN) as usize, 0);
        for file in files {
            let mut whole_rows = 0;
            for line in &file.lines {
                let row = self.row(file, line);
                let fitting = lines::first_units(&row, characters_left);
                let is_cut = fitting.len() < row.len();
                if rows_left == 0 || characters_left == 0 || (is_cut && shown > 0) {
                    break;
                }
                text.extend(["\n", fitting, if is_cut { "..." } else { "" }]);
                characters_left = characters_left.saturating_sub(lines::units(fitting) + 1);
                rows_left -= 1;
                shown += u64::from(line.matches);
                whole_rows += usize::from(!is_cut);
            }
            if !self.options.names_only() {
                context.call.saw_hits(file, whole_rows);
            }
            if whole_rows < file.lines.len() {
                break;
            }
        }
        shown
    }

    fn row(&self, file: &FoundFile, line: &FoundLine) -> String {
        let (path, mark) = (on_one_line(&file.path), if line.matches { ':' } else { '-' });
        if self.options.names_only() {
            path.into_owned()
        } else {
            format!("{path}{mark}{}{mark}{}", line.number, line.text)
        }
    }
}
