//! The bounds on what is decoded and on what is sent to a model.

/// The most pixels that an image may declare. Decoding takes up to 12 bytes a pixel, which must fit in 1 GiB.
pub const IMAGE_PIXELS: u64 = 8192 * 8192;
/// The longest side of an image sent to a model, in pixels.
pub const IMAGE_SIDE: u32 = 1568;
/// The most patches that an image sent to a model may cover.
pub const IMAGE_PATCHES: u32 = 1568;
/// The side of a patch, in pixels.
pub const PATCH_SIDE: u32 = 28;
/// The largest image sent without re-encoding, in bytes. As base64 it stays under 5 MB.
pub const IMAGE_BYTES: usize = 3_500_000;
/// The longer side of a rendered PDF page, in pixels.
pub const PAGE_SIDE: u32 = 1600;
