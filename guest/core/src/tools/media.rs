//! Reads images, sound, film and PDF in the form that the model can take.

use std::ops::RangeInclusive;

use rootbound_media::{ImageError, ImageRules, Pdf, prepare_image};
use rootbound_wit::limits::{self, Bound};
use rootbound_wit::tools::{
    Cause, Content, Dimensions, Media, MediaError, Modality, PageImages, PageRange, PdfDocument,
    PdfError, ReadRequest, ScaledImage,
};

use crate::fs::File;
use crate::workspace::Workspace;

/// Without a range, a longer PDF is refused, unless the model can fall back on pictures of its pages.
const UNASKED_TEXT_PAGES: u32 = 10;

const _: () = assert!(limits::IMAGE_PIXELS.maximum == rootbound_media::limits::IMAGE_PIXELS);

pub fn read(
    file: &File,
    modality: Modality,
    mime_type: &str,
    pages: Option<RangeInclusive<u32>>,
    request: &ReadRequest,
) -> Result<Content, Cause> {
    let takes =
        |modality| request.modalities.as_ref().is_none_or(|taken| taken.contains(&modality));
    let limit = Bound {
        maximum: request.max_media_bytes.unwrap_or(u64::MAX).min(limits::MEDIA.maximum),
        ..limits::MEDIA
    };
    match modality {
        Modality::Pdf => {
            let bytes = file.read_all(limits::PDF_FILE)?;
            let whole =
                (pages.is_none() && takes(Modality::Pdf) && limit.check(bytes.len()).is_ok())
                    .then(|| encode(mime_type, &bytes));
            // Also a PDF that goes whole is opened first: a model's API rejects every request that holds a broken one.
            let pdf = open_pdf(bytes)?;
            match whole {
                _ if pages.is_none() && request.pdf_with_text == Some(true) => {
                    Ok(Content::PdfDocument(with_text(&pdf, whole)))
                }
                Some(whole) => Ok(Content::Media(whole)),
                None => read_pdf(&pdf, pages, takes(Modality::Image)),
            }
        }
        _ if !takes(modality) => Err(Cause::Media(MediaError::UnsupportedModality(modality))),
        Modality::Image => {
            let rules = ImageRules {
                no_gif: request.no_gif == Some(true),
                min_side: request.min_image_side.unwrap_or(0).min(64),
            };
            read_image(file.read_all(limits::IMAGE_FILE)?, mime_type, limit, rules)
        }
        Modality::Audio
            if request
                .audio_types
                .as_ref()
                .is_some_and(|taken| !taken.iter().any(|taken| taken == mime_type)) =>
        {
            Err(MediaError::UnsupportedFormat(mime_type.to_owned()).into())
        }
        Modality::Audio | Modality::Video => {
            Ok(Content::Media(encode(mime_type, &file.read_all(limit)?)))
        }
    }
}

fn encode(mime_type: &str, bytes: &[u8]) -> Media {
    Media { mime_type: mime_type.to_owned(), data: base64_simd::STANDARD.encode_to_string(bytes) }
}

fn read_image(
    bytes: Vec<u8>,
    mime_type: &str,
    limit: Bound,
    rules: ImageRules,
) -> Result<Content, Cause> {
    let picture = prepare_image(bytes, rules).map_err(|error| match error {
        ImageError::Unsupported => {
            Cause::Media(MediaError::UnsupportedFormat(mime_type.to_owned()))
        }
        ImageError::Damaged(why) => Cause::Media(MediaError::DamagedImage(why)),
        ImageError::TooManyPixels { .. } => limits::IMAGE_PIXELS.passed(),
    })?;
    limit.check(picture.bytes.len())?;
    let image = encode(picture.mime_type, &picture.bytes);
    let size = |(width, height)| Dimensions { width, height };
    Ok(match picture.scaled {
        Some(scaled) => Content::ScaledImage(ScaledImage {
            image,
            size: size(scaled.to),
            source_size: size(scaled.from),
        }),
        None => Content::Media(image),
    })
}

fn open_pdf(bytes: Vec<u8>) -> Result<Pdf, Cause> {
    Pdf::open(bytes).map_err(|error| match error {
        rootbound_media::PdfError::Locked => Cause::Media(MediaError::Pdf(PdfError::Locked)),
        rootbound_media::PdfError::Damaged => Cause::Media(MediaError::Pdf(PdfError::Damaged)),
    })
}

fn read_pdf(
    pdf: &Pdf,
    pages: Option<RangeInclusive<u32>>,
    takes_images: bool,
) -> Result<Content, Cause> {
    let total = pdf.page_count();
    let unasked = if takes_images { limits::PDF_PAGES.maximum as u32 } else { UNASKED_TEXT_PAGES };
    let range = match pages {
        Some(pages) if *pages.start() > total => {
            return Err(Cause::Media(MediaError::Pdf(PdfError::NoSuchPage(total))));
        }
        Some(pages) => PageRange { first: *pages.start(), last: total.min(*pages.end()), total },
        None if total > unasked => {
            return Err(Cause::Media(MediaError::Pdf(PdfError::RangeNeeded(total))));
        }
        None => PageRange { first: 1, last: total, total },
    };
    let (text, last) = extract(pdf, range);
    let error = match last == range.last {
        true if text.trim().is_empty() => PdfError::NoText(range),
        true => return Ok(Content::PdfText(text)),
        false => PdfError::TooMuchText(range),
    };
    if takes_images {
        Ok(Content::PdfImages(render(pdf, range)))
    } else {
        Err(Cause::Media(MediaError::Pdf(error)))
    }
}

fn with_text(pdf: &Pdf, whole: Option<Media>) -> PdfDocument {
    let (total, most) = (pdf.page_count(), limits::PDF_PAGES.maximum as u32);
    let range = PageRange { first: 1, last: total.min(most), total };
    let (text, last) = extract(pdf, range);
    PdfDocument {
        text,
        pages: PageRange { last, ..range },
        document: whole.filter(|_| total <= most),
    }
}

/// The text of as many pages as fit, and the last of them.
fn extract(pdf: &Pdf, range: PageRange) -> (String, u32) {
    let (mut text, mut last, mut tokens) = (String::new(), range.first - 1, 16.0);
    for page in pdf.texts(range.first..=range.last) {
        tokens += page.chars().map(|c| if c.is_ascii() { 0.25 } else { 1.1 }).sum::<f64>();
        if tokens > limits::PDF_TOKENS.maximum as f64 {
            break;
        }
        text.extend([&page, "\u{C}"]);
        last += 1;
    }
    (text, last)
}

/// Stops early if the pictures would pass their limit.
fn render(pdf: &Pdf, range: PageRange) -> PageImages {
    let mut bytes = 0;
    let pictures = (range.first..=range.last).map(|page| pdf.render(page)).take_while(|jpeg| {
        bytes += jpeg.len();
        limits::MEDIA_SERIES.check(bytes).is_ok()
    });
    let images: Vec<_> = pictures.map(|jpeg| encode("image/jpeg", &jpeg)).collect();
    PageImages { pages: PageRange { last: range.first + images.len() as u32 - 1, ..range }, images }
}

/// Pictures of pages of the PDF at `path`.
pub fn render_pages(
    workspace: &Workspace,
    path: &str,
    range: PageRange,
) -> Result<PageImages, Cause> {
    let (scope, path) = workspace.locate(path);
    let (_, file, _) = scope.open_file(&path)?;
    Ok(render(&open_pdf(file.read_all(limits::PDF_FILE)?)?, range))
}
