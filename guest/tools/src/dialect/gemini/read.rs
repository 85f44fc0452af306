//! `read_file` and `read_many_files`.

use rootbound_text::glob::Glob;
use rootbound_text::names::{self, on_one_line};
use rootbound_wit::limits;
use rootbound_wit::session::{Effect, Part};
use rootbound_wit::tools::{Content, GlobRequest, ReadRequest, TextPage, Visibility};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Filtering, GENERATED, NOISE};
use crate::call::Failure;
use crate::dialect::readings::{self, Layouts, Lines};
use crate::dialect::tool::{About, Context, Output, Tool};
use crate::dialect::{explain, searches};
use crate::{fs, tool};

const LAYOUTS: Layouts = Layouts { text, notebook: None };

/// Reads a file. Text comes as it is, without line numbers, up to 2000 lines of 2000 characters; a notice
/// says when it is only a part, and how to go on. Images, audio, video and PDF come as media.
#[derive(Deserialize, JsonSchema)]
pub struct ReadFile {
    /// The file, absolute or relative to the root.
    file_path: String,
    /// Text only: the first line to read, counted from 1.
    #[schemars(range(min = 1))]
    start_line: Option<u32>,
    /// Text only: the last line to read.
    #[schemars(range(min = 1))]
    end_line: Option<u32>,
    /// In place of start_line: how many lines to skip.
    offset: Option<u32>,
    /// In place of end_line: the most lines to read.
    #[schemars(range(min = 1))]
    limit: Option<u32>,
    /// PDF only: a page or a range of up to 20, such as "3" or "3-7", to get as text.
    pages: Option<String>,
}

impl Tool for ReadFile {
    const ABOUT: About = About {
        name: "read_file",
        display_name: "ReadFile",
        class_names: &["ReadFileTool"],
        effect: Effect::Reads,
        spellings: &[("path", "file_path")],
    };

    fn subject(&self) -> &str {
        &self.file_path
    }

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let Self { offset, limit, start_line, end_line, .. } = *self;
        let (first_line, max_lines) = Lines { offset, limit, start_line, end_line }.range()?;
        let request = ReadRequest {
            first_line,
            max_lines,
            pages: self.pages.clone(),
            ..request(context, &self.file_path)
        };
        Ok(readings::read(context, &LAYOUTS, &request).await?)
    }
}

fn request(context: &Context, path: &str) -> ReadRequest {
    ReadRequest {
        default_lines: Some(2000),
        max_line_characters: Some(2000),
        ..readings::request(context, &LAYOUTS, path)
    }
}

fn text(page: TextPage) -> String {
    if readings::is_whole(&page) {
        return page.text;
    }
    // Here a final newline counts as one more line.
    let total = page.total_lines + u64::from(page.final_newline && !page.at_least);
    let total = format!("{}{total} total lines", if page.at_least { "at least " } else { "" });
    if page.line_count == 0 {
        return format!(
            "Status: There is no text from line {} on, of {total}. Use a smaller start_line.",
            page.first_line
        );
    }
    let last = readings::last_line(&page);
    let cut = if page.cut {
        "\nLong lines are cut; grep_search shows the text around a match in one."
    } else {
        ""
    };
    let next = if readings::has_more(&page) {
        format!("\nTo go on, call read_file with start_line: {}.", last + 1)
    } else {
        String::new()
    };
    format!(
        "Status: Showing lines {}-{last} of {total}.{cut}{next}\n\n--- FILE CONTENT (truncated) ---\n{}",
        page.first_line, page.text
    )
}

/// Reads every file that matches some globs, in the order of paths, each under a line with its path.
/// Images, audio and PDF come only if a pattern holds their name or extension.
#[derive(Deserialize, JsonSchema)]
pub struct ReadManyFiles {
    /// Globs or paths, relative to the root, such as src/**/*.ts.
    include: Vec<String>,
    /// Globs for files to leave out.
    exclude: Option<Vec<String>>,
    /// Whether to leave out build output and editor folders. Default: true.
    #[serde(rename = "useDefaultExcludes")]
    use_default_excludes: Option<bool>,
    /// Which ignore files apply.
    file_filtering_options: Option<Filtering>,
    /// Gemini CLI takes it, and lets the globs decide.
    #[schemars(extend("undeclared" = true))]
    #[serde(rename = "recursive")]
    _recursive: Option<bool>,
}

impl Tool for ReadManyFiles {
    const ABOUT: About = About {
        name: "read_many_files",
        display_name: "ReadManyFiles",
        class_names: &["ReadManyFilesTool"],
        effect: Effect::Searches,
        spellings: &[("patterns", "include")],
    };

    fn subject(&self) -> &str {
        "."
    }

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let mut found = context.call.glob(&self.selection(context)).await?;
        found.paths.sort();
        let (mut parts, mut size, mut count) = (Vec::new(), 0, 0);
        for (position, path) in found.paths.iter().enumerate() {
            if size > limits::REPLY_CHARACTERS as usize {
                let left = found.paths.len() - position;
                parts.push(Part::Text(format!("[{left} more file(s) truncated from {path:?} on, at the limit for one reply. Narrow include.]")));
                break;
            }
            let read = self.read(context, path);
            count += usize::from(!read.is_empty());
            size += read
                .iter()
                .map(|part| match part {
                    Part::Text(text) => text.len(),
                    Part::InlineData(media) => media.data.len(),
                })
                .sum::<usize>();
            parts.extend(read);
        }
        let end = if count == 0 {
            "No files that can be shown match include."
        } else {
            "\n--- End of content ---"
        };
        parts.extend(searches::with_gaps(end.to_owned(), &found.skipped, found.timed_out).parts);
        Ok(Output::new(parts, format!("Read {count} file(s)")))
    }
}

impl ReadManyFiles {
    fn selection(&self, context: &Context) -> GlobRequest {
        let mut exclude = self.exclude.clone().unwrap_or_default();
        let uses_defaults = self.use_default_excludes != Some(false);
        if uses_defaults {
            let names =
                context.settings.context_files().into_iter().chain([".DS_Store".to_owned()]);
            exclude.extend(names.map(|name| format!("**/{}", Glob::escape(&name))));
        }
        GlobRequest {
            exclude: Some(exclude),
            skip_names: uses_defaults.then(|| super::names(&[NOISE, GENERATED])),
            show: Some(Visibility {
                agent_ignored: false,
                ..self.file_filtering_options.unwrap_or_default().visibility(context)
            }),
            ..tool::glob::request(self.include.clone(), None)
        }
    }

    /// The parts for one file; none if it is passed over.
    fn read(&self, context: &Context, path: &str) -> Vec<Part> {
        let (name, extension) =
            (fs::split(path).1.to_lowercase(), format!(".{}", names::extension(path)));
        let is_named = |pattern: &String| {
            pattern.to_lowercase().contains(&name)
                || (extension.len() > 1 && pattern.to_lowercase().contains(&extension))
        };
        let is_asked_for = self.include.iter().any(is_named);
        let mut request = request(context, &context.call.workspace.root.absolute(path));
        request.text_only = Some(!is_asked_for);
        let headed =
            |text: &str| Part::Text(format!("--- {} ---\n\n{text}\n\n", context.absolute(path)));
        match tool::read::read(&context.call.workspace, &request) {
            Ok(reading) if reading.content == Content::Binary && !is_asked_for => Vec::new(),
            Ok(reading) => {
                let mut parts = readings::parts(context, &LAYOUTS, reading);
                if let Some(Part::Text(text)) = parts.first() {
                    parts[0] = headed(text);
                }
                parts
            }
            Err(error) => vec![headed(&format!(
                "[{}]",
                explain::failure(context, &on_one_line(path), 0, error.into())
            ))],
        }
    }
}
