//! What the dialects' reads share: everything but the layout of text and notebooks.

use rootbound_core::tools::{self, FileRead};
use rootbound_text::line_set::LineSet;
use rootbound_text::names::on_one_line;
use rootbound_text::{lines, pages};
use rootbound_wit::invalid;
use rootbound_wit::session::Part;
use rootbound_wit::tools::{
    Cause, Content, EncodingGuess, Notebook, ReadRequest, TextPage, ToolError,
};

use super::media;
use crate::dialect::tool::{Context, Output, ignored};
use crate::ledger::{Doubt, ReadRecord, Shown};

/// A dialect's own layouts.
pub struct Layouts {
    pub text: fn(TextPage) -> String,
    /// `None` reads notebooks as text.
    pub notebook: Option<NotebookLayout>,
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
    pub fn range(&self) -> Result<(Option<u64>, Option<u64>), Cause> {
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
        modalities: context.call.policy.modalities.clone(),
        pdf_with_text: Some(context.call.policy.modalities.is_none()),
        raw_notebook: Some(layouts.notebook.is_none()),
        ..ReadRequest::new(path)
    }
}

pub async fn read(
    context: &Context,
    layouts: &Layouts,
    request: &ReadRequest,
) -> Result<Output, ToolError> {
    let read = match tools::read(&context.call.workspace, request) {
        Ok(read) => read,
        Err(ToolError { path, cause }) => {
            let transcript =
                context.call.transcribe(&path, cause).await.map_err(|cause| cause.at(&path))?;
            return Ok(Output::text(media::transcription(context.vocabulary.read, &transcript)));
        }
    };
    let content = &read.reading.content;
    let has_range = request.first_line.is_some() || request.max_lines.is_some();
    let is_error =
        !has_range && matches!(content, Content::Text(page) if page.notebook_fault.is_some());
    let no_pdf =
        || request.pages.as_ref().map(|_| ignored(&context.about.spell("pages"), "this is no PDF"));
    let note = match content {
        Content::Text(_) => no_pdf(),
        Content::Binary => None,
        _ if has_range => Some(ignored("the range of lines", "this is not a text file")),
        Content::Media(_) | Content::ScaledImage(_) => no_pdf(),
        _ => None,
    };
    let mut output = show(context, layouts, request, read);
    output.parts.extend(note);
    Ok(Output { is_error, ..output })
}

pub fn show(
    context: &Context,
    layouts: &Layouts,
    request: &ReadRequest,
    FileRead { reading, file }: FileRead,
) -> Output {
    let path = on_one_line(&reading.location.path).into_owned();
    let tool = context.vocabulary.read;
    let asked_pages = request.pages.as_deref().and_then(pages::parse).unwrap_or(1..=u32::MAX);
    let mut parts = Vec::new();
    let mut lines = LineSet::default();
    let mut doubt = None;
    if reading.substituted {
        parts.push(Part::Text(format!(
            "[That name does not exist. This is {path}, which differs only in how it is typed.]"
        )));
    }
    match reading.content {
        Content::Text(page) => {
            if let Some(why) = &page.notebook_fault {
                let note = format!(
                    "[{path} does not parse as a notebook: {why}. Until it does, it is read and changed as text.]"
                );
                parts.push(Part::Text(note));
            }
            let guess = page.guess.as_ref().and_then(|guess| weak_guess("This file", guess));
            lines = whole_lines(&page);
            parts.push(Part::Text((layouts.text)(page)));
            parts.extend(guess.map(Part::Text));
        }
        Content::Notebook(notebook) => {
            let (text, is_whole) =
                layouts.notebook.map(|layout| layout(&notebook)).unwrap_or_default();
            if is_whole {
                lines = LineSet::all();
            } else {
                doubt = Some(Doubt::CellsLeftOut);
            }
            parts.push(Part::Text(text));
        }
        Content::Media(media) => parts.push(Part::InlineData(media)),
        Content::ScaledImage(scaled) => parts.extend(media::scaled_image(scaled)),
        Content::PdfText(text) => {
            let blank = media::blank_pages(&text, *asked_pages.start());
            parts.push(Part::Text(text));
            parts.extend(blank);
        }
        Content::PdfDocument(document) => parts.extend(media::pdf_document(tool, &path, document)),
        Content::PdfImages(pictures) => {
            parts.extend(media::pdf_pictures(tool, &path, pictures, *asked_pages.end()))
        }
        Content::Binary => {
            parts.push(Part::Text(media::binary(&on_one_line(&reading.location.real_path))))
        }
    }
    let shown = reading
        .fingerprint
        .map(|fingerprint| Shown { file, record: ReadRecord { fingerprint, lines, doubt } });
    Output {
        parts,
        display: format!("Read {path}"),
        is_error: false,
        shown: shown.into_iter().collect(),
    }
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
    if page.is_whole() {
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
