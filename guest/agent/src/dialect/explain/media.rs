//! Words for media that cannot be sent.

use rootbound_wit::limits;
use rootbound_wit::tools::{MediaError, Modality, PageRange, PdfError};

use super::{Explanation, TELL_USER, Wording, say};

const BY_EYE: &str = "Use a model that takes images, or an OCR tool.";

impl Wording<'_> {
    pub(super) fn media_error(&self, path: &str, error: MediaError) -> Explanation {
        let pages = self.about.spell("pages");
        match error {
            MediaError::UnsupportedModality(modality) => {
                let (kind, other_way) = match modality {
                    Modality::Image => {
                        ("an image", "Use an OCR tool, or ask the user to describe it.")
                    }
                    Modality::Audio => {
                        ("audio", "Use a speech-to-text tool, or ask the user for a transcript.")
                    }
                    Modality::Video => (
                        "video",
                        "Use a tool that extracts frames or subtitles, or ask the user to describe it.",
                    ),
                    Modality::Pdf => ("a PDF", &*format!("Send {pages} to get its text.")),
                };
                say(
                    format!("{path} is {kind}, which this model does not support as input."),
                    other_way,
                )
            }
            MediaError::UnsupportedFormat(kind) if kind.starts_with("audio/") => say(
                format!("{path} is {kind}, a format that the model does not take."),
                "Convert it to MP3, WAV or FLAC first.",
            ),
            MediaError::UnsupportedFormat(kind) => say(
                format!("{path} is {kind}, a format that models do not take."),
                "Convert it to PNG or JPEG first.",
            ),
            MediaError::DamagedImage(why) => {
                say(format!("{path} is a damaged image and cannot be decoded: {why}."), TELL_USER)
            }
            MediaError::Pdf(error) => pdf(path, &pages, error),
        }
    }
}

/// `pages` is the parameter's name.
fn pdf(path: &str, pages: &str, error: PdfError) -> Explanation {
    let those = |range: PageRange| format!("pages {}-{} of {path}", range.first, range.last);
    let budget = limits::PDF_TOKENS.maximum;
    match error {
        PdfError::Locked => say(
            format!("{path} is an encrypted PDF that needs a password."),
            "Ask the user for an unlocked copy.",
        ),
        PdfError::Damaged => say(
            format!("{path} is a damaged PDF and cannot be parsed."),
            "Ask the user for another copy.",
        ),
        PdfError::NoSuchPage(total) => say(
            format!("{path} has only {total} page(s)."),
            format!("Send {pages} within 1-{total}."),
        ),
        PdfError::RangeNeeded(total) => say(
            format!("{path} has {total} pages, too many to read at once."),
            format!(
                "Send {pages} with a range of at most {}, such as \"1-5\".",
                limits::PDF_PAGES.maximum
            ),
        ),
        PdfError::NoText(range) => {
            say(format!("There is no text on {}, which may be scans.", those(range)), BY_EYE)
        }
        PdfError::TooMuchText(range) if range.first == range.last => say(
            format!(
                "Page {} of {path} alone holds more than the limit of {budget} tokens.",
                range.first
            ),
            BY_EYE,
        ),
        PdfError::TooMuchText(range) => say(
            format!("The text of {} exceeds the limit of {budget} tokens.", those(range)),
            format!(
                "Send a narrower range of {pages}, such as \"{}-{}\".",
                range.first,
                range.first.midpoint(range.last)
            ),
        ),
    }
}
