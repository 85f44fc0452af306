pub struct Pdf;
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum PdfError {
    #[error("the PDF needs a password")]
    Locked,
    #[error("the PDF is damaged")]
    Damaged,
}
impl Pdf {
    pub fn open(_bytes: Vec<u8>) -> Result<Pdf, PdfError> {
        Err(PdfError::Damaged)
    }
    pub fn page_count(&self) -> u32 {
        0
    }
    pub fn texts(&self, pages: std::ops::RangeInclusive<u32>) -> impl Iterator<Item = String> + '_ {
        pages.map(|_| String::new())
    }
    pub fn render(&self, _page: u32) -> Vec<u8> {
        Vec::new()
    }
}
