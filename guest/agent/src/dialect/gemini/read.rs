//! `read_file`.

use rootbound_wit::session::Effect;
use rootbound_wit::tools::{ReadRequest, TextPage};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::Failure;
use crate::dialect::about::About;
use crate::dialect::layout::readings::{self, Layouts, Lines};
use crate::dialect::tool::{Context, Output, Tool};

pub const LAYOUTS: Layouts = Layouts { text, notebook: None };
/// The sound that Gemini's API takes.
const AUDIO_TYPES: [&str; 7] =
    ["audio/mpeg", "audio/wav", "audio/aiff", "audio/aac", "audio/ogg", "audio/opus", "audio/flac"];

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

pub fn request(context: &Context, path: &str) -> ReadRequest {
    ReadRequest {
        default_lines: Some(2000),
        max_line_characters: Some(2000),
        max_characters: Some(context.settings.max_characters().into()),
        no_gif: Some(true),
        audio_types: Some(AUDIO_TYPES.map(str::to_owned).into()),
        ..readings::request(context, &LAYOUTS, path)
    }
}

fn text(page: TextPage) -> String {
    if page.is_whole() {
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
    let last = page.last_line();
    let cut = if page.cut {
        "\nLong lines are cut; grep_search shows the text around a match in one."
    } else {
        ""
    };
    let next = if page.has_more() {
        format!("\nTo go on, call read_file with start_line: {}.", last + 1)
    } else {
        String::new()
    };
    format!(
        "Status: Showing lines {}-{last} of {total}.{cut}{next}\n\n--- FILE CONTENT (truncated) ---\n{}",
        page.first_line, page.text
    )
}
