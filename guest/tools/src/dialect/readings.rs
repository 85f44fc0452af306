//! What both dialects' reads share: everything but the layout of text and notebooks.

use rootbound_text::line_set::LineSet;
use rootbound_text::names::on_one_line;
use rootbound_text::{lines, pages};
use rootbound_wit::invalid;
use rootbound_wit::session::{Doubt, Part};
use rootbound_wit::tools::{
    Content, EncodingGuess, Media, Notebook, ReadRequest, Reading, TextPage, ToolError,
};

use super::media;
use super::tool::{Context, Output, ignored};
use crate::tool;

/// A dialect's own layouts.
pub struct Layouts {
    pub text: fn(TextPage) -> String,
    /// `None` reads notebooks as text.
    pub notebook: Option<NotebookLayout>,
    /// The MIME types of sound that the dialect's API takes; `None` is all.
    pub audio: Option<&'static [&'static str]>,
}

/// Also says whether every cell is shown.
type NotebookLayout = fn(&Notebook) -> (String, bool);

/// The lines that a read asks for, in either of the ways that agents have.
pub struct Lines {
    pub offset: Option<u32>,
    pub limit: Option<u32>,
    pub start_line: Option<u32>,
    pub end_line: Option<u32>,
}

impl Lines {
    /// The first line, from 1, and how many.
    pub fn range(&self) -> Result<(Option<u64>, Option<u64>), ToolError> {
        let (by_offset, by_number) =
            (self.offset.map(|offset| u64::from(offset) + 1), self.start_line.map(u64::from));
        // Models that must fill in every parameter send an offset of 0 beside the line that they mean.
        if self.offset > Some(0) && by_number.is_some() && by_number != by_offset {
            return Err(invalid("start_line", "and offset name different lines. Send one of them"));
        }
        let first = by_number.or(by_offset);
        let to_end =
            self.end_line.map(|last| (u64::from(last) + 1).saturating_sub(first.unwrap_or(1)));
        if to_end == Some(0) {
            return Err(invalid(
                "end_line",
                format!("comes before start_line. Send {} or more", first.unwrap_or(1)),
            ));
        }
        Ok((first, to_end.into_iter().chain(self.limit.map(u64::from)).min()))
    }
}

pub fn request(context: &Context, layouts: &Layouts, path: &str) -> ReadRequest {
    ReadRequest {
        modalities: context.call.terms.modalities.clone(),
        pdf_with_text: Some(context.call.terms.modalities.is_none()),
        raw_notebook: Some(layouts.notebook.is_none()),
        ..tool::read::request(path.to_owned())
    }
}

pub fn fetch(
    context: &Context,
    layouts: &Layouts,
    request: &ReadRequest,
) -> Result<Reading, ToolError> {
    let reading = tool::read::read(&context.call.workspace, request)?;
    match (&reading.content, layouts.audio) {
        (Content::Media(Media { mime_type, .. }), Some(taken))
            if mime_type.starts_with("audio/") && !taken.contains(&mime_type.as_str()) =>
        {
            Err(invalid(
                "path",
                format!(
                    "is {mime_type}, a format that the model does not take. Convert it to MP3, WAV or FLAC first"
                ),
            ))
        }
        _ => Ok(reading),
    }
}

pub async fn read(
    context: &Context,
    layouts: &Layouts,
    request: &ReadRequest,
) -> Result<Output, ToolError> {
    match fetch(context, layouts, request) {
        Ok(reading) => {
            let display = format!("Read {}", on_one_line(&reading.location.path));
            let has_range = request.first_line.is_some() || request.max_lines.is_some();
            let is_error = !has_range
                && matches!(&reading.content, Content::Text(page) if page.notebook_fault.is_some());
            let note = match reading.content {
                Content::Text(_) if request.pages.is_some() => {
                    Some(ignored("pages", "this is no PDF"))
                }
                Content::Text(_) | Content::Binary => None,
                _ if has_range => Some(ignored("the range of lines", "this is not a text file")),
                Content::Media(_) | Content::ScaledImage(_) if request.pages.is_some() => {
                    Some(ignored("pages", "this is no PDF"))
                }
                _ => None,
            };
            let parts = parts(context, layouts, request, reading).into_iter().chain(note).collect();
            Ok(Output { parts, display, is_error })
        }
        Err(error) => {
            let transcript = context.call.transcribe(&request.path, error).await?;
            Ok(Output::text(media::transcription(&transcript)))
        }
    }
}

pub fn parts(
    context: &Context,
    layouts: &Layouts,
    request: &ReadRequest,
    mut reading: Reading,
) -> Vec<Part> {
    let path = on_one_line(&reading.location.path).into_owned();
    let mut parts = Vec::new();
    if reading.substituted {
        parts.push(Part::Text(format!(
            "[That name does not exist. This is {path}, which differs only in how it is typed.]"
        )));
    }
    match std::mem::replace(&mut reading.content, Content::Binary) {
        Content::Text(page) => {
            parts.extend(page.notebook_fault.as_ref().map(|why| {
                Part::Text(format!("[{path} does not parse as a notebook: {why}. Until it does, it is read and changed as text.]"))
            }));
            let guess = page.guess.as_ref().and_then(|guess| weak_guess("This file", guess));
            context.call.saw(&reading, whole_lines(&page), None);
            parts.push(Part::Text((layouts.text)(page)));
            parts.extend(guess.map(Part::Text));
        }
        Content::Notebook(notebook) => {
            let (text, is_whole) =
                layouts.notebook.map(|layout| layout(&notebook)).unwrap_or_default();
            match is_whole {
                true => context.call.saw(&reading, LineSet::all(), None),
                false => context.call.saw(&reading, LineSet::default(), Some(Doubt::CellsLeftOut)),
            }
            parts.push(Part::Text(text));
        }
        Content::Media(media) => parts.push(Part::InlineData(media)),
        Content::ScaledImage(scaled) => parts.extend(media::scaled_image(scaled)),
        Content::PdfText(text) => {
            let wanted = request.pages.as_deref().and_then(pages::parse);
            let blank = media::blank_pages(&text, wanted.map_or(1, |range| *range.start()));
            parts.extend([Part::Text(text)].into_iter().chain(blank));
        }
        Content::PdfDocument(document) => parts.extend(media::pdf_document(&path, document)),
        Content::PdfImages(pictures) => {
            let wanted = request.pages.as_deref().and_then(pages::parse);
            parts.extend(media::pdf_pictures(
                &path,
                pictures,
                wanted.map_or(u32::MAX, |range| *range.end()),
            ));
        }
        Content::Binary => {
            parts.push(Part::Text(media::binary(&on_one_line(&reading.location.real_path))))
        }
    }
    parts
}

/// The note for text that may be shown wrongly.
pub fn weak_guess(subject: &str, guess: &EncodingGuess) -> Option<String> {
    let note = || {
        format!(
            "[{subject} is not UTF-8. Its encoding is guessed to be {} from few characters, which may be shown wrongly.]",
            guess.name
        )
    };
    guess.weak.then(note)
}

/// The lines that a page shows uncut.
fn whole_lines(page: &TextPage) -> LineSet {
    if is_whole(page) {
        return LineSet::all();
    }
    let first = page.first_line - 1;
    if !page.cut {
        return std::iter::once(first..first + page.line_count).collect();
    }
    let whole =
        (first..).zip(page.text.split_terminator('\n')).filter(|(_, line)| !lines::is_cut(line));
    whole.map(|(index, _)| index..index + 1).collect()
}

/// Whether a page is the whole file.
pub fn is_whole(page: &TextPage) -> bool {
    page.line_count == page.total_lines && !page.cut && !page.at_least
}

pub fn last_line(page: &TextPage) -> u64 {
    page.first_line + page.line_count - 1
}

/// Whether lines follow the page.
pub fn has_more(page: &TextPage) -> bool {
    page.at_least || last_line(page) < page.total_lines
}
