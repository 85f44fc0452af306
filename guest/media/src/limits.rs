//! The bounds on what is decoded and on what is sent to a model.

/// The most pixels that an image may declare.
pub const IMAGE_PIXELS: u64 = 100_000_000;
/// The longest side of an image sent to a model, in pixels.
pub const IMAGE_SIDE: u32 = 1568;
