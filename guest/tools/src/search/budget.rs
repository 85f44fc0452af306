//! How much of a search is returned, and how far the rest is counted.

use rootbound_text::lines::units;
use rootbound_wit::limits;

#[derive(Clone, Copy)]
pub struct Budget {
    lines: u64,
    characters: u64,
    pub counted: u64,
}

impl Budget {
    pub const UNLIMITED: Self = Self { lines: u64::MAX, characters: u64::MAX, counted: u64::MAX };

    pub fn for_lines(lines: u64, characters: Option<u64>) -> Self {
        let characters = characters.unwrap_or(u64::MAX).min(limits::REPLY_CHARACTERS);
        Self { lines, characters, counted: lines.max(limits::COUNTED_MATCHES) }
    }

    pub fn is_spent(&self) -> bool {
        self.lines == 0 || self.characters == 0
    }

    /// Pays for one line, which may overdraw the budget.
    pub fn spend(&mut self, path: &str, text: &str) {
        self.lines = self.lines.saturating_sub(1);
        let characters = units(path) + units(text) + ":1:\n".len();
        self.characters = self.characters.saturating_sub(characters as u64);
    }
}
