//! What kind of file a name and its first bytes make.

use rootbound_text::{charset, names};
use rootbound_wit::tools::Modality;

use crate::fs::Place;

const SNIFFED_BYTES: usize = 4096;
/// Binary whatever their first bytes look like.
pub const BINARY_EXTENSIONS: &[&str] = &[
    "7z", "a", "bin", "bz2", "class", "dll", "doc", "docx", "dylib", "exe", "gz", "jar", "lib",
    "o", "obj", "odp", "ods", "odt", "ppt", "pptx", "pyc", "pyo", "rar", "so", "tar", "war",
    "wasm", "xls", "xlsx", "zip",
];
/// Text even with a stray NUL, or a start that looks like some media's.
const SOURCE_EXTENSIONS: &[&str] = &[
    "c", "cc", "cjs", "cpp", "cs", "css", "csv", "cts", "go", "h", "hpp", "html", "java", "js",
    "json", "jsx", "kt", "log", "lua", "md", "mjs", "mts", "php", "pl", "py", "rb", "rs", "sh",
    "sql", "svg", "swift", "toml", "ts", "tsx", "txt", "xml", "yaml", "yml",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Text,
    Media(Modality, &'static str),
    Binary,
}

impl Format {
    pub fn of(place: &Place, head: &[u8]) -> Self {
        let head = &head[..head.len().min(SNIFFED_BYTES)];
        let extension = names::extension(&place.real);
        let is_source = SOURCE_EXTENSIONS.contains(&extension.as_str());
        let is_binary = charset::is_binary(head);
        let is_pdf = match extension.as_str() {
            "pdf" => {
                is_binary || memchr::memmem::find(&head[..head.len().min(1024)], b"%PDF-").is_some()
            }
            _ => head.starts_with(b"%PDF-") && (is_binary || !is_source),
        };
        if is_pdf {
            Self::Media(Modality::Pdf, "application/pdf")
        } else if BINARY_EXTENSIONS.contains(&extension.as_str()) && !is_binary && !head.is_empty()
        {
            Self::Binary
        } else if !is_binary {
            Self::Text
        } else {
            let is_mostly_text = || head.iter().filter(|byte| **byte < 9).count() * 4 < head.len();
            media(head).unwrap_or_else(|| {
                if is_source && is_mostly_text() { Self::Text } else { Self::Binary }
            })
        }
    }
}

fn media(head: &[u8]) -> Option<Format> {
    let found = infer::get(head)?;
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

pub fn is_notebook(place: &Place) -> bool {
    [&place.named, &place.real].iter().any(|path| names::extension(path) == "ipynb")
}
