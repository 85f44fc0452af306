//! Turns the bytes of an image file into a picture that a model accepts.

mod decode;

use image::metadata::Orientation;

use crate::limits::{IMAGE_BYTES, IMAGE_PATCHES, IMAGE_PIXELS, IMAGE_SIDE, PATCH_SIDE};
use crate::raster::turned;
use decode::{Decoded, Frames};

/// An image that is whole, upright and within the [limits](crate::limits).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Picture {
    /// The type of `bytes`, which may differ from the source's.
    pub mime_type: &'static str,
    /// The encoded image.
    pub bytes: Vec<u8>,
    /// `None` if the picture has as many pixels as its source.
    pub scaled: Option<Scaled>,
}

/// Width and height in pixels, before and after scaling.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Scaled {
    /// The source's size once upright.
    pub from: (u32, u32),
    /// The picture's size.
    pub to: (u32, u32),
}

/// What one model's API refuses, beyond the limits that hold for all.
#[derive(Debug, Clone, Copy, Default)]
pub struct ImageRules {
    /// Whether a GIF must become a PNG.
    pub no_gif: bool,
    /// A picture with a shorter side is enlarged.
    pub min_side: u32,
}

/// Why bytes cannot be sent as an image.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ImageError {
    /// The bytes start like none of the supported formats.
    #[error("not a PNG, JPEG, GIF or WebP image")]
    Unsupported,
    /// Decoding failed. Carries the decoder's reason.
    #[error("the image is damaged: {0}")]
    Damaged(String),
    /// The header declares more than [`IMAGE_PIXELS`].
    #[error("the image has {pixels} pixels, over the limit of {IMAGE_PIXELS}")]
    TooManyPixels {
        /// Width times height.
        pixels: u64,
    },
}

/// Decodes `bytes` to prove that they are a whole image, whose type they alone decide.
///
/// A small, upright image is returned byte for byte. Any other is turned upright by its EXIF data, scaled, and
/// encoded as JPEG, or as PNG if it is a GIF, is enlarged or has transparency. An animation keeps its first frame.
pub fn prepare_image(bytes: Vec<u8>, rules: ImageRules) -> Result<Picture, ImageError> {
    // Later frames matter only in a file that may be passed on as it is.
    let is_light = bytes.len() <= IMAGE_BYTES;
    let frames = if is_light { Frames::All } else { Frames::First };
    let Decoded { mime_type, raster, orientation } = decode::decode(&bytes, frames)?;

    let ((width, height), is_gif) = (raster.size, mime_type == "image/gif");
    let zoom = rules.min_side.div_ceil(width.min(height)).max(1);
    let (width, height) = fit((width.saturating_mul(zoom), height.saturating_mul(zoom)));
    let size = (width.max(rules.min_side), height.max(rules.min_side));
    if is_light
        && !(is_gif && rules.no_gif)
        && size == raster.size
        && orientation == Orientation::NoTransforms
    {
        return Ok(Picture { mime_type, bytes, scaled: None });
    }
    drop(bytes);

    let scaled = (size != raster.size)
        .then(|| Scaled { from: turned(raster.size, orientation), to: turned(size, orientation) });
    let is_lossless = is_gif || zoom > 1 || raster.is_translucent();
    let raster = raster.resized(size).map_err(damaged)?.upright(orientation);
    Ok(if is_lossless {
        Picture { mime_type: "image/png", bytes: raster.to_png().map_err(damaged)?, scaled }
    } else {
        Picture { mime_type: "image/jpeg", bytes: raster.to_jpeg(), scaled }
    })
}

/// The largest size of the same shape within the side and patch limits.
fn fit((width, height): (u32, u32)) -> (u32, u32) {
    let longer = width.max(height);
    let scale = |side: u32, to: u32| {
        (f64::from(side) * f64::from(to) / f64::from(longer)).round().max(1.0) as u32
    };
    (1..=longer.min(IMAGE_SIDE))
        .rev()
        .map(|to| (scale(width, to), scale(height, to)))
        .find(|(w, h)| w.div_ceil(PATCH_SIDE) * h.div_ceil(PATCH_SIDE) <= IMAGE_PATCHES)
        .unwrap_or((1, 1))
}

fn damaged(reason: impl ToString) -> ImageError {
    ImageError::Damaged(reason.to_string().trim().to_owned())
}
