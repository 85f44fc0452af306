//! A glyph, placed in the frame of its own writing direction.

/// Lengths are in points. `x` grows along the line and `y` towards the next line, so layout never meets rotation.
#[derive(Debug, Clone)]
pub(super) struct Glyph {
    /// Never empty.
    pub text: String,
    /// The writing direction, clockwise from the page's left-to-right, below 360.
    pub degrees: u16,
    pub x: f32,
    /// The baseline.
    pub y: f32,
    pub width: f32,
    /// The em.
    pub size: f32,
    /// Whether the glyph drawn just before was a space.
    pub follows_space: bool,
}

impl Glyph {
    pub fn end(&self) -> f32 {
        self.x + self.width
    }

    pub fn first_char(&self) -> char {
        self.text.chars().next().unwrap_or(' ')
    }

    /// Whether the two sit on one line, allowing for subscripts and superscripts.
    pub fn is_level_with(&self, other: &Glyph) -> bool {
        self.degrees == other.degrees && (self.y - other.y).abs() < 0.5 * self.size.max(other.size)
    }
}
