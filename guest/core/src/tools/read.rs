//! Reads a file: a page of its text, or whatever else it holds.

use std::ops::RangeInclusive;

use rootbound_text::{Text, lines, pages, with_lf};
use rootbound_wit::invalid;
use rootbound_wit::limits;
use rootbound_wit::tools::{
    Cause, Content, NotebookError, ReadRequest, Reading, TextPage, ToolError,
};

use super::format::{self, Format};
use super::{media, notebook};
use crate::fs::{self, Chunks, File, ResolvedPath};
use crate::path::RootPath;
use crate::scope::Scope;
use crate::workspace::Workspace;

pub struct FileRead {
    pub reading: Reading,
    pub file: RootPath,
}

pub fn read(workspace: &Workspace, request: &ReadRequest) -> Result<FileRead, ToolError> {
    let (scope, path) = workspace.locate(&request.path);
    read_in(scope, &path, request).map_err(|cause| cause.at(&request.path))
}

fn read_in(scope: &Scope, path: &str, request: &ReadRequest) -> Result<FileRead, Cause> {
    let pages = request.pages.as_deref().map(page_range).transpose()?;
    let (path, file, substituted) = scope.open_file(path)?;
    let (content, fingerprint) = content(scope, &path, file, pages, request)?;
    let reading =
        Reading { location: path.location(&scope.root), substituted, fingerprint, content };
    Ok(FileRead { reading, file: scope.root.at(path.real) })
}

/// Also returns the fingerprint, if the file is one that can be changed.
fn content(
    scope: &Scope,
    path: &ResolvedPath,
    file: File,
    pages: Option<RangeInclusive<u32>>,
    request: &ReadRequest,
) -> Result<(Content, Option<u64>), Cause> {
    let mut notebook_fault = None;
    if format::is_notebook(path) && request.raw_notebook != Some(true) {
        let text = Text::decode(file.read_all(limits::NOTEBOOK)?, &scope.hints(&path.real));
        match notebook::view(text.as_str()) {
            Ok(notebook) => {
                check_no_range(request)?;
                return Ok((Content::Notebook(notebook), Some(fs::fingerprint(text.bytes()))));
            }
            Err(Cause::Notebook(NotebookError::Malformed(why))) => notebook_fault = Some(why),
            Err(error) => return Err(error),
        }
    }
    let chunks = Chunks::new(file, scope.hints(&path.real))?;
    Ok(match Format::of(chunks.head()) {
        Format::Text => {
            let is_changeable = limits::CHANGED_FILE.check(path.as_file()?.size).is_ok();
            let mut chunks = if is_changeable { chunks.with_fingerprint() } else { chunks };
            let page = TextPage { notebook_fault, ..page(&mut chunks, request, is_changeable)? };
            (Content::Text(page), chunks.fingerprint())
        }
        Format::Media(modality, mime_type) if request.text_only != Some(true) => {
            (media::read(chunks.file(), modality, mime_type, pages, request)?, None)
        }
        Format::Media(..) | Format::Binary => (Content::Binary, None),
    })
}

fn check_no_range(request: &ReadRequest) -> Result<(), Cause> {
    let ranges = [
        ("first-line", request.first_line.is_some()),
        ("max-lines", request.max_lines.is_some()),
        ("pages", request.pages.is_some()),
    ];
    match ranges.into_iter().find(|(_, is_given)| *is_given) {
        Some((name, _)) => Err(invalid(
            name,
            "does not apply to a notebook, which is read whole. Send the path alone",
        )),
        None => Ok(()),
    }
}

fn page_range(text: &str) -> Result<RangeInclusive<u32>, Cause> {
    let range = pages::parse(text).ok_or_else(|| {
        invalid(
            "pages",
            "must be one page, such as \"3\", or a closed range, such as \"3-7\", counted from 1",
        )
    })?;
    limits::PDF_PAGES.check(range.end() - range.start() + 1)?;
    Ok(range)
}

fn page(chunks: &mut Chunks, request: &ReadRequest, read_to_end: bool) -> Result<TextPage, Cause> {
    let first_line = request.first_line.unwrap_or(1).max(1);
    let mut page = PageWriter::new(request);
    let (mut total_lines, mut at_least, mut final_newline) = (0, false, false);
    while let Some(chunk) = chunks.next()? {
        let count = lines::count(&chunk.text);
        if !page.is_full && total_lines + count >= first_line {
            let skipped = (first_line - 1).saturating_sub(total_lines);
            page.push_lines(
                &chunk.text[lines::start_of(&chunk.text, skipped as usize)..],
                count - skipped,
            );
        }
        total_lines += count;
        final_newline =
            if chunk.text.is_empty() { final_newline } else { chunk.text.ends_with('\n') };
        if page.is_full && !read_to_end && !chunk.is_last {
            at_least = true;
            break;
        }
    }
    Ok(TextPage {
        text: page.text,
        first_line,
        line_count: page.line_count,
        cut: page.cut,
        total_lines,
        at_least,
        final_newline,
        guess: chunks.guess(),
        notebook_fault: None,
    })
}

struct PageWriter {
    text: String,
    line_count: u64,
    cut: bool,
    is_full: bool,
    max_lines: u64,
    max_units: usize,
    max_line_units: usize,
    units_left: usize,
}

impl PageWriter {
    fn new(request: &ReadRequest) -> Self {
        let units =
            |limit: Option<u64>| limit.unwrap_or(u64::MAX).min(limits::REPLY_CHARACTERS) as usize;
        Self {
            text: String::new(),
            line_count: 0,
            cut: false,
            is_full: false,
            max_lines: request.max_lines.or(request.default_lines).unwrap_or(u64::MAX),
            max_units: units(request.max_characters),
            max_line_units: units(request.max_line_characters),
            units_left: units(request.max_characters),
        }
    }

    fn push_lines(&mut self, text: &str, count: u64) {
        let fits_whole = self.line_count + count <= self.max_lines
            && text.len() <= self.units_left.min(self.max_line_units);
        if fits_whole {
            let text = with_lf(text);
            self.units_left -= lines::units(&text);
            self.text += &text;
            self.line_count += count;
            return;
        }
        for line in text.split_inclusive('\n') {
            self.is_full |= self.line_count == self.max_lines;
            if self.is_full {
                return;
            }
            self.push_line(lines::without_ending(line), line.ends_with('\n'));
        }
    }

    fn push_line(&mut self, line: &str, has_newline: bool) {
        let within_line = lines::first_units(line, self.max_line_units);
        let shown = lines::first_units(within_line, self.units_left);
        self.is_full = shown.len() < within_line.len() || self.units_left == 0;
        // A line that the next page can show whole is left for it.
        if self.is_full
            && self.line_count > 0
            && (shown.is_empty() || lines::first_units(within_line, self.max_units) == within_line)
        {
            return;
        }
        let is_cut = shown.len() < line.len();
        self.text.extend([
            shown,
            if is_cut { lines::CUT_MARK } else { "" },
            if has_newline { "\n" } else { "" },
        ]);
        self.units_left = self.units_left.saturating_sub(lines::units(shown) + 1);
        self.line_count += 1;
        self.cut |= is_cut;
    }
}
