//! What characters mean: their plain spelling and their script.

use unicode_normalization::char::decompose_compatible;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// Spells out presentation forms and drops control characters.
pub(super) fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            _ if c.is_whitespace() => plain.push(' '),
            _ if c.is_control() => {}
            '\u{200B}' | '\u{202A}'..='\u{202E}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}' => {}
            // A soft hyphen that is drawn is a hyphen.
            '\u{AD}' => plain.push('-'),
            // Kangxi radicals share glyphs with ideographs; then ligatures, Arabic shapes and vertical punctuation.
            '\u{2F00}'..='\u{2FDF}' | '\u{FB00}'..='\u{FE4F}' | '\u{FE70}'..='\u{FEFC}' => {
                decompose_compatible(c, |part| plain.push(part));
            }
            _ => plain.push(c),
        }
    }
    plain
}

pub(super) fn composed(text: String) -> String {
    if is_nfc_quick(text.chars()) == IsNormalized::Yes { text } else { text.nfc().collect() }
}

/// The likely text of a code that its font does not explain. Such fonts are mostly TeX's, in the OT1 or T1 layout.
pub(super) fn guess_from_code(code: u32) -> String {
    match u8::try_from(code) {
        Ok(11 | 27) => "ff".into(),
        Ok(12 | 28) => "fi".into(),
        Ok(13 | 29) => "fl".into(),
        Ok(14 | 30) => "ffi".into(),
        Ok(15 | 31) => "ffl".into(),
        Ok(latin @ (b' '..=b'~' | 0xC0..)) => char::from(latin).into(),
        _ => String::new(),
    }
}

/// Decodes a PDF text string. Without a byte order mark it is PDFDocEncoding, whose letters are Latin-1's.
pub(super) fn decode_text_string(bytes: &[u8]) -> String {
    match bytes {
        [0xFE, 0xFF, utf16 @ ..] => {
            let units = utf16.as_chunks().0.iter().map(|&pair| u16::from_be_bytes(pair));
            char::decode_utf16(units).flatten().collect()
        }
        [0xEF, 0xBB, 0xBF, utf8 @ ..] => String::from_utf8_lossy(utf8).into_owned(),
        _ => bytes.iter().copied().map(char::from).collect(),
    }
}

/// The combining mark that a free-standing accent becomes when drawn over a letter.
pub(super) fn combining_form(accent: &str) -> Option<char> {
    Some(match accent {
        "`" => '\u{300}',
        "´" => '\u{301}',
        "^" | "ˆ" => '\u{302}',
        "~" | "˜" => '\u{303}',
        "¯" | "ˉ" => '\u{304}',
        "˘" => '\u{306}',
        "˙" => '\u{307}',
        "¨" => '\u{308}',
        "˚" => '\u{30A}',
        "˝" => '\u{30B}',
        "ˇ" => '\u{30C}',
        "¸" => '\u{327}',
        "˛" => '\u{328}',
        _ => return None,
    })
}

/// Chinese and Japanese, which put no spaces between words. Korean does.
pub(super) fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{2E80}'..='\u{312F}' | '\u{3190}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}'
        | '\u{FF00}'..='\u{FF9F}' | '\u{20000}'..='\u{3FFFF}')
}

/// Letters of Hebrew, Arabic and their neighbours. Their digits run left to right.
pub(super) fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{590}'..='\u{8FF}') && !c.is_numeric()
}
