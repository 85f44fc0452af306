//! How much of a search is returned, and how far the rest is counted.

use rootbound_text::lines::units;
use rootbound_wit::limits;
use rootbound_wit::tools::GrepRequest;

#[derive(Clone, Copy)]
pub struct Budget {
    /// Lines that are found first, cost nothing, and are not returned.
    pub skipped: u64,
    lines: u64,
    characters: u64,
    pub counted: u64,
}

impl Budget {
    pub const UNLIMITED: Self =
        Self { skipped: 0, lines: u64::MAX, characters: u64::MAX, counted: u64::MAX };

    pub fn for_lines(request: &GrepRequest) -> Self {
        let (skipped, lines) = (
            request.offset.unwrap_or(0).into(),
            request.max_matches.unwrap_or(limits::USUAL_MATCHES).into(),
        );
        let characters = request.max_characters.unwrap_or(u64::MAX).min(limits::REPLY_CHARACTERS);
        Self { skipped, lines, characters, counted: limits::COUNTED_MATCHES.max(skipped + lines) }
    }

    pub fn is_spent(&self) -> bool {
        self.lines == 0 || self.characters == 0
    }

    /// Pays for one line, which may overdraw the budget.
    pub fn spend(&mut self, path: &str, text: &str) {
        if self.skipped > 0 {
            self.skipped -= 1;
            return;
        }
        self.lines = self.lines.saturating_sub(1);
        let characters = units(path) + units(text) + ":1:\n".len();
        self.characters = self.characters.saturating_sub(characters as u64);
    }
}
