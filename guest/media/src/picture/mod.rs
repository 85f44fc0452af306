pub struct Picture {
    pub mime_type: &'static str,
    pub bytes: Vec<u8>,
    pub scaled: Option<Scaled>,
}
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Scaled {
    pub from: (u32, u32),
    pub to: (u32, u32),
}
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ImageError {
    #[error("not a PNG, JPEG, GIF or WebP image")]
    Unsupported,
    #[error("the image is damaged: {0}")]
    Damaged(String),
    #[error("the image has {pixels} pixels")]
    TooManyPixels { pixels: u64 },
}
pub fn prepare_image(_bytes: Vec<u8>) -> Result<Picture, ImageError> {
    Err(ImageError::Unsupported)
}
