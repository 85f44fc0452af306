//! Reads every file that some globs match, as far as one reply has room.

use rootbound_text::glob::Glob;
use rootbound_text::{lines, names};
use rootbound_wit::limits;
use rootbound_wit::tools::{Content, GlobRequest, GlobResult, Media, ReadRequest, ToolError};

use super::glob::glob;
use super::read::{FileRead, read};
use crate::path::file_name;
use crate::rules::Need;
use crate::search::Searcher;
use crate::workspace::Workspace;

/// Room for the heading that a reply puts above each file, besides its path.
const HEADING_CHARACTERS: usize = 20;
/// Room for a note on a file, or for its error.
const NOTE_CHARACTERS: usize = 300;

pub struct ReadManyRequest {
    pub files: GlobRequest,
    /// How each file is read. Its path is not used.
    pub each: ReadRequest,
    pub max_characters: usize,
}

/// Paths are relative to the root, and in order.
pub struct ManyFiles {
    pub found: GlobResult,
    pub read: Vec<(String, Result<FileRead, ToolError>)>,
    /// Binary files, media and secrets that no pattern names.
    pub unnamed: Vec<String>,
    /// Those for which there was no room.
    pub unread: Vec<String>,
    /// The patterns that are plain paths and led to no file.
    pub missed: Vec<String>,
}

pub async fn read_many(
    workspace: &Workspace,
    searcher: Searcher<'_>,
    request: &ReadManyRequest,
) -> Result<ManyFiles, ToolError> {
    let patterns = &request.files.patterns;
    let mut found = glob(workspace, searcher, &request.files).await?;
    let mut paths = std::mem::take(&mut found.paths);
    paths.sort();
    let missed =
        patterns.iter().filter(|pattern| is_missed(workspace, pattern, &paths)).cloned().collect();
    let mut many =
        ManyFiles { found, read: Vec::new(), unnamed: Vec::new(), unread: Vec::new(), missed };
    let (mut characters, mut media_bytes) = (0, 0);
    for path in paths {
        if !many.unread.is_empty() {
            many.unread.push(path);
            continue;
        }
        if names::is_secret(file_name(&path))
            && !patterns.iter().any(|pattern| names_secret(pattern, &path))
        {
            many.unnamed.push(path);
            continue;
        }
        let is_named = patterns.iter().any(|pattern| names_file(pattern, &path));
        let one = ReadRequest {
            path: workspace.absolute(&path),
            text_only: Some(!is_named),
            ..request.each.clone()
        };
        let outcome = read(workspace, &one);
        let content = outcome.as_ref().map(|read| &read.reading.content);
        if !is_named && content == Ok(&Content::Binary) {
            many.unnamed.push(path);
            continue;
        }
        let (text, media) = content.map_or((NOTE_CHARACTERS, 0), size);
        characters += text + one.path.len() + HEADING_CHARACTERS;
        media_bytes += media;
        let fits =
            characters <= request.max_characters && limits::MEDIA_SERIES.check(media_bytes).is_ok();
        if fits || many.read.is_empty() {
            many.read.push((path, outcome));
        } else {
            many.unread.push(path);
        }
    }
    Ok(many)
}

fn is_missed(workspace: &Workspace, pattern: &str, found: &[String]) -> bool {
    if pattern.contains(['*', '?', '[', '{']) {
        return false;
    }
    let (scope, located) = workspace.locate(pattern);
    let was_found = |path: &str| found.contains(&scope.root.shown(path));
    match scope.find(&located, Need::Content) {
        Some(target) => !was_found(target.real.as_str()) && !was_found(target.named.as_str()),
        None => !workspace.scopes().iter().any(|scope| {
            found.iter().any(|path| path.eq_ignore_ascii_case(&scope.root.shown(pattern)))
        }),
    }
}

/// Whether a pattern holds the file's name or extension.
fn names_file(pattern: &str, path: &str) -> bool {
    let (pattern, extension) = (pattern.to_lowercase(), names::extension(path));
    pattern.contains(&file_name(path).to_lowercase())
        || (!extension.is_empty() && pattern.contains(&format!(".{extension}")))
}

/// Whether a pattern spells out `.env` and matches this very file.
fn names_secret(pattern: &str, path: &str) -> bool {
    // Of an absolute pattern, the walk has matched the folders already.
    let glob = if pattern.starts_with('/') {
        format!("**/{}", file_name(pattern))
    } else {
        pattern.trim_start_matches("./").to_owned()
    };
    file_name(pattern).starts_with(".env")
        && Glob::new(&glob, false).is_ok_and(|glob| glob.matches(path))
}

/// The characters and the bytes of media that showing this takes, at most.
fn size(content: &Content) -> (usize, usize) {
    let bytes = |media: &Media| media.data.len() / 4 * 3;
    let (text, media) = match content {
        Content::Text(page) if page.is_whole() && page.guess.is_none() => {
            return (lines::units(&page.text), 0);
        }
        Content::Text(page) => (page.text.as_str(), 0),
        Content::PdfText(text) => (text.as_str(), 0),
        Content::PdfDocument(pdf) => (pdf.text.as_str(), pdf.document.iter().map(bytes).sum()),
        Content::PdfImages(pictures) => ("", pictures.images.iter().map(bytes).sum()),
        Content::Media(media) => ("", bytes(media)),
        Content::ScaledImage(scaled) => ("", bytes(&scaled.image)),
        Content::Notebook(_) | Content::Binary => ("", 0),
    };
    (lines::units(text) + NOTE_CHARACTERS, media)
}
