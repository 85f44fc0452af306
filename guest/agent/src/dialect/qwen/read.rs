//! `read_file`.

use rootbound_wit::limits;
use rootbound_wit::session::Effect;
use rootbound_wit::tools::{ReadRequest, TextPage};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::Failure;
use crate::dialect::about::About;
use crate::dialect::layout::readings::{self, Layouts, Lines};
use crate::dialect::tool::{Context, Output, Tool};

const LAYOUTS: Layouts = Layouts { text, notebook: Some(super::notebook::view) };

/// Reads a file. Text comes as it is, without line numbers, up to 2000 lines or 25,000 characters; a
/// first line in brackets says when it is only a part, and how to go on. Notebooks come as cells, and
/// images, audio, video and PDF as media. Read a file before you change it.
#[derive(Deserialize, JsonSchema)]
pub struct ReadFile {
    /// The file, absolute or relative to the root.
    file_path: String,
    /// Text only: how many lines to skip.
    offset: Option<u32>,
    /// Text only: the most lines to read.
    #[schemars(range(min = 1))]
    limit: Option<u32>,
    /// PDF only: a page or a range of up to 20, such as "3" or "3-7", to get as text.
    pages: Option<String>,
    #[schemars(range(min = 1), extend("undeclared" = true))]
    start_line: Option<u32>,
    #[schemars(range(min = 1), extend("undeclared" = true))]
    end_line: Option<u32>,
}

impl Tool for ReadFile {
    const ABOUT: About = About {
        name: "read_file",
        display_name: "ReadFile",
        class_names: &["ReadFileTool"],
        effect: Effect::Reads,
        spellings: &[("path", "file_path"), ("first-line", "offset"), ("max-lines", "limit")],
    };

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let Self { offset, limit, start_line, end_line, .. } = *self;
        let (first_line, max_lines) = Lines { offset, limit, start_line, end_line }.range()?;
        let request = ReadRequest {
            first_line,
            max_lines,
            default_lines: Some(context.settings.max_lines(2000).into()),
            max_characters: Some(context.settings.max_text_characters().into()),
            // Qwen's API refuses a side of 10 pixels or less.
            min_image_side: Some(11),
            pages: self.pages.clone(),
            max_media_bytes: Some(limits::QWEN_MEDIA.maximum),
            ..readings::request(context, &LAYOUTS, &self.file_path)
        };
        Ok(readings::read(context, &LAYOUTS, &request).await?)
    }
}

fn text(page: TextPage) -> String {
    if page.is_whole() {
        return page.text;
    }
    let total =
        format!("{}{} total lines", if page.at_least { "at least " } else { "" }, page.total_lines);
    if page.line_count == 0 {
        return format!(
            "[File content truncated: offset {} is past the end of {total}. Use a smaller offset.]",
            page.first_line - 1
        );
    }
    let last = page.last_line();
    let cut = if page.cut {
        " The last line is cut; grep_search shows the text around a match in it."
    } else {
        ""
    };
    let next =
        if page.has_more() { format!(" To go on, set offset to {last}.") } else { String::new() };
    format!(
        "[File content truncated: showing lines {}-{last} of {total}.{cut}{next}]\n{}",
        page.first_line, page.text
    )
}
