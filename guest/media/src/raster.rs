//! Decoded pixels: scaling, turning and encoding them.

use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use pic_scale::{
    ImageSize, ImageStore, ImageStoreMut, PicScaleError, Resampling, ResamplingFunction, Scaler,
};

const JPEG_QUALITY: u8 = 92;

/// The 8-bit samples of one pixel. The discriminant is their count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Channels {
    Gray = 1,
    Rgb = 3,
    Rgba = 4,
}

/// Rows of pixels from the top, without padding. Neither side is zero.
pub(crate) struct Raster {
    pub size: (u32, u32),
    pub channels: Channels,
    pub samples: Vec<u8>,
}

impl Raster {
    pub fn blank(size: (u32, u32), channels: Channels) -> Self {
        let samples = vec![0; size.0 as usize * size.1 as usize * channels as usize];
        Self { size, channels, samples }
    }

    pub fn is_translucent(&self) -> bool {
        self.channels == Channels::Rgba
            && self.samples.as_chunks::<4>().0.iter().any(|pixel| pixel[3] != u8::MAX)
    }

    pub fn resized(self, size: (u32, u32)) -> Result<Self, PicScaleError> {
        if size == self.size {
            return Ok(self);
        }
        let scaler = Scaler::new(ResamplingFunction::CatmullRom);
        let [from, to] = [self.size, size].map(|(w, h)| ImageSize::new(w as usize, h as usize));
        let mut target = Self::blank(size, self.channels);
        match self.channels {
            Channels::Gray => {
                self.resample(&*scaler.plan_planar_resampling(from, to)?, &mut target)
            }
            Channels::Rgb => self.resample(&*scaler.plan_rgb_resampling(from, to)?, &mut target),
            Channels::Rgba => {
                // Without premultiplication the colour of clear pixels bleeds into their neighbours.
                let plan = scaler.plan_rgba_resampling(from, to, self.is_translucent())?;
                self.resample(&*plan, &mut target)
            }
        }?;
        Ok(target)
    }

    fn resample<const N: usize>(
        &self,
        plan: &Resampling<u8, N>,
        target: &mut Self,
    ) -> Result<(), PicScaleError> {
        let from =
            ImageStore::from_slice(&self.samples, self.size.0 as usize, self.size.1 as usize)?;
        let (width, height) = (target.size.0 as usize, target.size.1 as usize);
        plan.resample(&from, &mut ImageStoreMut::from_slice(&mut target.samples, width, height)?)
    }

    /// One loop for every pixel type; `image` would instantiate five transforms for each.
    pub fn upright(self, orientation: Orientation) -> Self {
        use Orientation::*;
        let (mirror_x, mirror_y) = match orientation {
            NoTransforms => return self,
            Rotate90FlipH => (false, false),
            FlipHorizontal | Rotate270 => (true, false),
            FlipVertical | Rotate90 => (false, true),
            Rotate180 | Rotate270FlipH => (true, true),
        };
        let (width, height) = self.size;
        let size = turned(self.size, orientation);
        let stride = self.channels as usize;
        let mut samples = Vec::with_capacity(self.samples.len());
        for row in 0..size.1 {
            for column in 0..size.0 {
                let (x, y) = turned((column, row), orientation);
                let x = if mirror_x { width - 1 - x } else { x };
                let y = if mirror_y { height - 1 - y } else { y };
                let start = (y * width + x) as usize * stride;
                samples.extend_from_slice(&self.samples[start..start + stride]);
            }
        }
        Self { size, channels: self.channels, samples }
    }

    /// Drops any alpha. Sides must be within JPEG's 65,535 pixels.
    pub fn to_jpeg(&self) -> Vec<u8> {
        let rgb: Vec<u8> = match self.channels {
            Channels::Gray => self.samples.iter().flat_map(|&gray| [gray; 3]).collect(),
            Channels::Rgb => self.samples.clone(),
            Channels::Rgba => {
                self.samples.as_chunks().0.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect()
            }
        };
        let image = image::RgbImage::from_raw(self.size.0, self.size.1, rgb)
            .expect("the samples fill the size");
        let mut bytes = Vec::new();
        JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY)
            .encode_image(&image)
            .expect("the size is valid and a vector takes every write");
        bytes
    }

    pub fn to_png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.size.0, self.size.1);
        encoder.set_color(match self.channels {
            Channels::Gray => png::ColorType::Grayscale,
            Channels::Rgb => png::ColorType::Rgb,
            Channels::Rgba => png::ColorType::Rgba,
        });
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.samples)?;
        writer.finish()?;
        Ok(bytes)
    }
}

/// Swaps the pair if `orientation` swaps the axes.
pub(crate) fn turned((x, y): (u32, u32), orientation: Orientation) -> (u32, u32) {
    use Orientation::*;
    match orientation {
        Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH => (y, x),
        NoTransforms | Rotate180 | FlipHorizontal | FlipVertical => (x, y),
    }
}
