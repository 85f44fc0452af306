//! Images and PDF as bytes in, bytes or text out. Knows nothing of files, tools or a dialect's wording.

pub mod limits;
mod pdf;
mod picture;
mod raster;

pub use pdf::{Pdf, PdfError};
pub use picture::{ImageError, ImageRules, Picture, Scaled, prepare_image};
