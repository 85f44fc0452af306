//! A PDF document, read as text or drawn as pictures.
//!
//! Text passes through `collect` (glyphs as drawn), `repair` (glyphs as meant), `runs` (pieces of lines), `columns`
//! (blocks in reading order) and `lines` (the string).

mod annotations;
mod bidi;
mod collect;
mod columns;
mod glyph;
mod lines;
mod repair;
mod runs;
mod unicode;

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use hayro::hayro_interpret::{InterpreterCache, InterpreterSettings};
use hayro::hayro_syntax::page::Page;
use hayro::hayro_syntax::{self, DecryptionError, LoadPdfError};
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};

use crate::limits::PAGE_SIDE;
use crate::raster::{Channels, Raster};
use glyph::Glyph;

/// A document with at least one page. Pages are counted from 1.
pub struct Pdf(hayro_syntax::Pdf);

/// Why a document cannot be opened.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum PdfError {
    /// It is encrypted, and the empty password does not open it.
    #[error("the PDF is password-protected")]
    Locked,
    /// It does not parse, or has no pages.
    #[error("the PDF is damaged")]
    Damaged,
}

impl Pdf {
    /// Reads the document's structure. Page contents are parsed on demand.
    pub fn open(bytes: Vec<u8>) -> Result<Pdf, PdfError> {
        use DecryptionError::{PasswordProtected, UnsupportedAlgorithm};
        match hayro_syntax::Pdf::new(bytes) {
            Ok(pdf) if !pdf.pages().is_empty() => Ok(Pdf(pdf)),
            Err(LoadPdfError::Decryption(PasswordProtected | UnsupportedAlgorithm)) => {
                Err(PdfError::Locked)
            }
            _ => Err(PdfError::Damaged),
        }
    }

    /// The number of pages.
    pub fn page_count(&self) -> u32 {
        self.0.pages().len() as u32
    }

    /// The text of each page in reading order, then its form values and comments, extracted lazily. Every line
    /// ends in `\n`, the only control character; a page without text is empty. Pages out of range are left out.
    pub fn texts(&self, pages: RangeInclusive<u32>) -> impl Iterator<Item = String> + '_ {
        let fonts = InterpreterCache::new();
        (*pages.start()..=self.page_count().min(*pages.end()))
            .filter_map(|number| self.page(number))
            .map(move |page| read(collect::glyphs(page, &fonts)) + &annotations::text(page))
    }

    /// The page on white, as a JPEG of at most [`PAGE_SIDE`] pixels on its longer side. Empty for a page out of range.
    pub fn render(&self, page: u32) -> Vec<u8> {
        let Some(page) = self.page(page) else { return Vec::new() };
        let (width, height) = page.render_dimensions();
        // hayro truncates the scaled size: half a pixel more absorbs rounding, and keeps a sliver one pixel wide.
        let scale = |side: f32| ((PAGE_SIDE as f32 + 0.5) / width.max(height)).max(1.5 / side);
        let pixmap = hayro::render(
            page,
            &RenderCache::new(),
            &InterpreterSettings::default(),
            &RenderSettings::default(),
            &PixmapSettings { x_scale: scale(width), y_scale: scale(height), bg_color: WHITE },
        );
        let size = (u32::from(pixmap.width()), u32::from(pixmap.height()));
        let samples = pixmap.data_as_u8_slice().to_vec();
        if samples.is_empty() {
            // Only a page of infinite size has no pixels.
            return Raster { size: (1, 1), channels: Channels::Gray, samples: vec![u8::MAX] }
                .to_jpeg();
        }
        Raster { size, channels: Channels::Rgba, samples }.to_jpeg()
    }

    fn page(&self, number: u32) -> Option<&Page<'_>> {
        self.0.pages().get(number.checked_sub(1)? as usize)
    }
}

/// Reads each direction of writing on its own, the commonest first.
fn read(drawn: Vec<Glyph>) -> String {
    let mut directions: Vec<Vec<Glyph>> = Vec::new();
    for glyph in repair::repair(drawn) {
        match directions.iter_mut().find(|glyphs| glyphs[0].degrees == glyph.degrees) {
            Some(glyphs) => glyphs.push(glyph),
            None => directions.push(vec![glyph]),
        }
    }
    let mut text = String::new();
    while let Some(next) = (0..directions.len()).min_by_key(|&i| Reverse(directions[i].len())) {
        let glyphs = directions.remove(next);
        for block in columns::blocks(runs::runs(&glyphs)) {
            if !text.is_empty() {
                text.push('\n');
            }
            lines::write(block, &mut text);
        }
    }
    unicode::composed(text)
}
