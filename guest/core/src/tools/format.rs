//! What kind of file its first bytes make.

use rootbound_text::{binary, names};
use rootbound_wit::tools::Modality;

use crate::fs::ResolvedPath;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Text,
    Media(Modality, &'static str),
    Binary,
}

impl Format {
    const PDF: Self = Self::Media(Modality::Pdf, "application/pdf");

    pub fn of(head: &[u8]) -> Self {
        if !binary::is_binary(head) {
            return Self::Text;
        }
        // Some programs put a few bytes in front of a PDF. An archive that holds one has a signature of its own.
        let has_pdf_header =
            || memchr::memmem::find(&head[..head.len().min(1024)], b"%PDF-").is_some();
        match infer::get(head) {
            _ if binary::is_pdf(head) => Self::PDF,
            None if has_pdf_header() => Self::PDF,
            found => found.and_then(media).unwrap_or(Self::Binary),
        }
    }
}

fn media(found: infer::Type) -> Option<Format> {
    let modality = match found.matcher_type() {
        infer::MatcherType::Image => Modality::Image,
        infer::MatcherType::Audio => Modality::Audio,
        infer::MatcherType::Video => Modality::Video,
        _ => return None,
    };
    // Model APIs know only the registered names.
    let mime_type = match found.mime_type() {
        "audio/x-wav" => "audio/wav",
        "audio/x-flac" => "audio/flac",
        "audio/x-aiff" => "audio/aiff",
        "audio/m4a" => "audio/mp4",
        other => other,
    };
    Some(Format::Media(modality, mime_type))
}

pub fn is_notebook(path: &ResolvedPath) -> bool {
    [&path.named, &path.real].iter().any(|spelling| names::extension(spelling.as_str()) == "ipynb")
}
