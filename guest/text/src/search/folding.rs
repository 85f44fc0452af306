//! Maps characters that a search may take for each other to one.

/// The Kelvin sign and the long s, which match `k` and `s` when case is ignored.
pub const FOLDING_TO_ASCII: [(char, char); 2] = [('\u{212A}', 'k'), ('\u{17F}', 's')];

#[derive(Clone, Copy, PartialEq)]
pub enum Folding {
    /// ASCII goes into lower case, and so do the two other letters whose case partners are ASCII.
    Case,
    /// Besides, all that lies between two words becomes one space. So `static\s+int` is one literal, and `\bbh\b` one
    /// of four characters.
    Words,
}

impl Folding {
    pub fn character(self, c: char) -> char {
        match FOLDING_TO_ASCII.iter().find(|(from, _)| *from == c) {
            Some((_, to)) => *to,
            None if self == Self::Words && !is_in_words(c) => ' ',
            None => c.to_ascii_lowercase(),
        }
    }

    pub fn append(self, mut folded: String, more: &str) -> String {
        for c in more.chars().map(|c| self.character(c)) {
            if self == Self::Case || c != ' ' || !folded.ends_with(' ') {
                folded.push(c);
            }
        }
        folded
    }
}

fn is_in_words(c: char) -> bool {
    match c {
        '\0'..='\u{7F}' => c.is_ascii_alphanumeric() || c == '_',
        // Whole texts are written in Cyrillic, Han or Hangul, and the table is slow.
        '\u{400}'..='\u{481}' | '\u{4E00}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7A3}' => true,
        _ => regex_syntax::is_word_character(c),
    }
}

#[test]
fn words_are_what_a_pattern_takes_for_words() {
    assert!(('\0'..=char::MAX).all(|c| is_in_words(c) == regex_syntax::is_word_character(c)));
}
