//! Runs a page's drawing instructions and keeps the glyphs, visible or not, in the order drawn.

use hayro::hayro_interpret::font::{self, GlyphRun};
use hayro::hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, SoftMask, TransformExt, interpret_page,
};
use hayro::hayro_syntax::object::{self, Dict};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, BezPath, Point, Rect, Vec2};

use super::glyph::Glyph;
use super::unicode;

/// Glyph space has this many units to the em.
const EM: f64 = 1000.0;
/// Far more than a legible page holds. Nested forms can draw without bound, and memory is finite.
const MOST_GLYPHS: usize = 1_000_000;

pub(super) fn glyphs<'a>(page: &Page<'a>, fonts: &InterpreterCache<'a>) -> Vec<Glyph> {
    let (width, height) = page.render_dimensions();
    let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
    let transform = page.initial_transform(true).to_kurbo();
    let mut context =
        Context::new(transform, bounds, fonts, page.xref(), InterpreterSettings::default());
    let mut collector = Collector { bounds, ..Collector::default() };
    interpret_page(page, &mut context, &mut collector);
    collector.glyphs
}

#[derive(Default)]
struct Collector {
    bounds: Rect,
    glyphs: Vec<Glyph>,
    after_space: bool,
    marked_depth: usize,
    replacement: Option<Replacement>,
}

/// An open `ActualText` span: the text that its glyphs stand for.
struct Replacement {
    text: String,
    depth: usize,
    first_glyph: usize,
}

impl Collector {
    /// `frame` maps glyph space to the page, with the line along its x axis.
    fn place(&mut self, text: String, frame: Affine, advance: f64, em: f64) {
        if text.trim().is_empty() {
            self.after_space |= !text.is_empty();
            return;
        }
        let [a, b, c, d, x, y] = frame.as_coeffs();
        let along = Vec2::new(a, b) * advance.signum();
        let size = Vec2::new(c, d).length() * em;
        let width = along.length() * advance.abs();
        let is_on_page = self.bounds.inflate(size, size).contains(Point::new(x, y));
        let is_sane = (1e-3..1e6).contains(&size) && width < 1e6;
        if !is_on_page || !is_sane || self.glyphs.len() >= MOST_GLYPHS {
            return;
        }
        let degrees = direction(along);
        let (sin, cos) = f64::from(degrees).to_radians().sin_cos();
        self.glyphs.push(Glyph {
            text,
            degrees,
            x: (x * cos + y * sin) as f32,
            y: (y * cos - x * sin) as f32,
            width: width as f32,
            size: size as f32,
            follows_space: std::mem::take(&mut self.after_space),
        });
    }

    fn replace(&mut self, Replacement { text, first_glyph, .. }: Replacement) {
        let covered = self.glyphs.split_off(first_glyph);
        let Some(first) = covered.first() else { return };
        if text.trim().is_empty() {
            self.after_space |= !text.is_empty();
            return;
        }
        let (start, end) = covered
            .iter()
            .filter(|glyph| glyph.is_level_with(first))
            .fold((first.x, first.end()), |(x, end), glyph| (x.min(glyph.x), end.max(glyph.end())));
        self.glyphs.push(Glyph { text, x: start, width: end - start, ..*first });
    }
}

impl<'a> Device<'a> for Collector {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        let em = em_of(run);
        for glyph in run.glyphs() {
            let mut text = text_of(glyph);
            if text.is_empty() && self.replacement.is_some() {
                // Holds the place of the replacement.
                text.push(char::REPLACEMENT_CHARACTER);
            }
            let frame = props.transform * glyph.transform();
            if run.writing_mode() == WritingMode::Vertical {
                // hayro does not expose vertical metrics; these are the format's defaults.
                let downwards = Affine::new([0.0, -1.0, 1.0, 0.0, 0.5 * EM, 0.88 * EM]);
                self.place(text, frame * downwards, EM, EM);
            } else {
                self.place(text, frame, advance_of(glyph), em);
            }
        }
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        self.marked_depth += 1;
        if self.replacement.is_none()
            && let Some(text) = properties.and_then(|p| p.get::<object::String<'_>>(b"ActualText"))
        {
            self.replacement = Some(Replacement {
                text: unicode::plain(&unicode::decode_text_string(text.as_bytes())),
                depth: self.marked_depth,
                first_glyph: self.glyphs.len(),
            });
        }
    }

    fn end_marked_content(&mut self) {
        if let Some(replacement) = self.replacement.take_if(|open| open.depth == self.marked_depth)
        {
            self.replace(replacement);
        }
        self.marked_depth = self.marked_depth.saturating_sub(1);
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}
    fn draw_rect(&mut self, _: &Rect, _: DrawProps<'a>, _: &DrawMode) {}
    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn push_clip_rect(&mut self, _: &Rect) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'a>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
    }
    fn pop_transparency_group(&mut self) {}
}

fn text_of(glyph: &font::Glyph<'_>) -> String {
    match (glyph.as_unicode(), glyph) {
        (Some(BfString::Char(c)), _) => unicode::plain(c.encode_utf8(&mut [0; 4])),
        (Some(BfString::String(text)), _) => unicode::plain(&text),
        // Codes in TrueType and CID subsets are arbitrary: no text is better than gibberish.
        (None, font::Glyph::Outline(outline)) if outline.font_data().is_some() => String::new(),
        (None, _) => unicode::guess_from_code(glyph.char_code()),
    }
}

fn advance_of(glyph: &font::Glyph<'_>) -> f64 {
    let advance = match glyph {
        font::Glyph::Outline(outline) => outline.advance_width(),
        font::Glyph::Type3(drawing) => drawing.advance_width(),
    };
    advance.map_or(0.5 * EM, f64::from)
}

/// A Type 3 font has a scale of its own choosing, which only its advances reveal.
fn em_of(run: &GlyphRun<'_, '_>) -> f64 {
    let glyphs = run.glyphs();
    if !glyphs.first().is_some_and(|glyph| matches!(**glyph, font::Glyph::Type3(_))) {
        return EM;
    }
    let mean =
        glyphs.iter().map(|glyph| advance_of(glyph).abs()).sum::<f64>() / glyphs.len() as f64;
    if mean == 0.0 || (0.2 * EM..1.5 * EM).contains(&mean) { EM } else { 2.0 * mean }
}

/// Snaps to a right angle when near one, since each line of a scan has its own slight skew.
fn direction(along: Vec2) -> u16 {
    let degrees = along.atan2().to_degrees();
    let square = (degrees / 90.0).round() * 90.0;
    let snapped = if (degrees - square).abs() < 5.0 { square } else { degrees.round() };
    (snapped as i32).rem_euclid(360) as u16
}
