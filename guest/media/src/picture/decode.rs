//! Strict decoding of the four formats that models take.

use std::io::Cursor;
use std::num::NonZeroU64;

use image::ImageFormat;
use image::metadata::Orientation;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{ImageError, damaged};
use crate::limits::IMAGE_PIXELS;
use crate::raster::{Channels, Raster};

/// Row buffers and scaling weights grow with a side, so a sliver can exhaust memory within the pixel limit.
const LONGEST_SIDE: u32 = 1 << 20;

/// Which frames of an animation must decode.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Frames {
    First,
    All,
}

pub(super) struct Decoded {
    pub mime_type: &'static str,
    /// The first frame.
    pub raster: Raster,
    pub orientation: Orientation,
}

pub(super) fn decode(bytes: &[u8], frames: Frames) -> Result<Decoded, ImageError> {
    let format = image::guess_format(bytes).map_err(|_| ImageError::Unsupported)?;
    let (raster, orientation) = match format {
        ImageFormat::Png => png(bytes, frames),
        ImageFormat::Jpeg => jpeg(bytes),
        ImageFormat::Gif => gif(bytes, frames),
        ImageFormat::WebP => webp(bytes, frames),
        _ => Err(ImageError::Unsupported),
    }?;
    Ok(Decoded { mime_type: format.to_mime_type(), raster, orientation })
}

fn png(bytes: &[u8], frames: Frames) -> Result<(Raster, Orientation), ImageError> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let size = checked(decoder.read_header_info().map_err(damaged)?.size())?;
    let mut reader = decoder.read_info().map_err(damaged)?;
    let color = reader.output_color_type().0;
    let channels = match color {
        png::ColorType::Grayscale => Channels::Gray,
        png::ColorType::Rgb | png::ColorType::Indexed => Channels::Rgb,
        png::ColorType::GrayscaleAlpha | png::ColorType::Rgba => Channels::Rgba,
    };
    let mut raster = Raster::blank(size, channels);
    let later_frames = reader.info().animation_control.map_or(0, |animation| {
        animation.num_frames.saturating_sub(reader.info().frame_control.is_some().into())
    });
    reader.next_frame(&mut raster.samples).map_err(damaged)?;
    if frames == Frames::All && later_frames > 0 {
        let mut scratch = vec![0; raster.samples.len()];
        for _ in 0..later_frames {
            reader.next_frame(&mut scratch).map_err(damaged)?;
        }
    }
    reader.finish().map_err(damaged)?;
    if color == png::ColorType::GrayscaleAlpha {
        widen_gray_alpha(&mut raster.samples);
    }
    Ok((raster, orientation(reader.info().exif_metadata.as_deref())))
}

/// Spreads the gray and alpha pairs in the first half of `samples` over all of it, as RGBA.
fn widen_gray_alpha(samples: &mut [u8]) {
    for pixel in (0..samples.len() / 4).rev() {
        let (gray, alpha) = (samples[2 * pixel], samples[2 * pixel + 1]);
        samples[4 * pixel..][..4].copy_from_slice(&[gray, gray, gray, alpha]);
    }
}

fn jpeg(bytes: &[u8]) -> Result<(Raster, Orientation), ImageError> {
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    // Cameras leave harmless padding between headers, so only the scans are read strictly.
    let mut decoder = zune_jpeg::JpegDecoder::new_with_options(
        ZCursor::new(bytes),
        options.set_strict_mode(false),
    );
    decoder.decode_headers().map_err(damaged)?;
    decoder.set_options(options.set_strict_mode(true));
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let mut raster = Raster::blank(checked((width as u32, height as u32))?, Channels::Rgb);
    decoder.decode_into(&mut raster.samples).map_err(damaged)?;
    Ok((raster, orientation(decoder.exif().map(Vec::as_slice))))
}

fn gif(bytes: &[u8], frames: Frames) -> Result<(Raster, Orientation), ImageError> {
    const FRAME_BYTES: NonZeroU64 = NonZeroU64::new(4 * IMAGE_PIXELS).unwrap();
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    options.set_memory_limit(gif::MemoryLimit::Bytes(FRAME_BYTES));
    let mut decoder = options.read_info(bytes).map_err(damaged)?;
    let size = checked((decoder.width().into(), decoder.height().into()))?;
    let frame = decoder.read_next_frame().map_err(damaged)?.ok_or_else(|| damaged("no frame"))?;

    // A frame may cover part of the screen, or overhang it.
    let mut raster = Raster::blank(size, Channels::Rgba);
    let screen_rows = raster.samples.chunks_mut(4 * size.0 as usize).skip(frame.top.into());
    let frame_rows = frame.buffer.chunks(4 * usize::from(frame.width.max(1)));
    for (screen_row, frame_row) in screen_rows.zip(frame_rows) {
        let target = screen_row.get_mut(4 * usize::from(frame.left)..).unwrap_or_default();
        let length = target.len().min(frame_row.len());
        target[..length].copy_from_slice(&frame_row[..length]);
    }
    while frames == Frames::All && decoder.read_next_frame().map_err(damaged)?.is_some() {}
    Ok((raster, Orientation::NoTransforms))
}

fn webp(bytes: &[u8], frames: Frames) -> Result<(Raster, Orientation), ImageError> {
    // The lossy decoder pads missing data with zeros, so the container's length is the proof.
    let declared =
        bytes.get(4..).and_then(<[u8]>::first_chunk).map_or(0, |n| u32::from_le_bytes(*n));
    if (bytes.len() as u64) < u64::from(declared) + 8 {
        return Err(damaged("unexpected end of file"));
    }
    let mut decoder = image_webp::WebPDecoder::new(Cursor::new(bytes)).map_err(damaged)?;
    decoder.set_memory_limit(bytes.len());
    let channels = if decoder.has_alpha() { Channels::Rgba } else { Channels::Rgb };
    let mut raster = Raster::blank(checked(decoder.dimensions())?, channels);
    if frames == Frames::All && decoder.is_animated() {
        for _ in 0..decoder.num_frames() {
            decoder.read_frame(&mut raster.samples).map_err(damaged)?;
        }
        decoder.reset_animation();
    }
    decoder.read_image(&mut raster.samples).map_err(damaged)?;
    let exif = decoder.exif_metadata().map_err(damaged)?;
    Ok((raster, orientation(exif.as_deref())))
}

/// Passes a declared size that is safe to allocate.
fn checked((width, height): (u32, u32)) -> Result<(u32, u32), ImageError> {
    match u64::from(width) * u64::from(height) {
        0 => Err(damaged("no pixels")),
        pixels if pixels > IMAGE_PIXELS => Err(ImageError::TooManyPixels { pixels }),
        _ if width.max(height) > LONGEST_SIDE => Err(damaged("a side of over a million pixels")),
        _ => Ok((width, height)),
    }
}

fn orientation(exif: Option<&[u8]>) -> Orientation {
    exif.map(|exif| exif.strip_prefix(b"Exif\0\0").unwrap_or(exif))
        .and_then(Orientation::from_exif_chunk)
        .unwrap_or(Orientation::NoTransforms)
}
