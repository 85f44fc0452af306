//! File names: the ways in which one gets misspelled, and how one is shown.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// The composed form. macOS stores accents decomposed, and people type them composed.
pub fn composed(name: &str) -> Cow<'_, str> {
    if name.is_ascii() { name.into() } else { name.nfc().collect() }
}

/// Whether two names differ only in Unicode form, spacing, shell escapes or a leading `@`.
pub fn are_alike(a: &str, b: &str) -> bool {
    fn essence(name: &str) -> impl Iterator<Item = char> {
        name.trim_start().trim_start_matches('@').nfc().filter(|c| !c.is_whitespace() && *c != '\\')
    }
    essence(a).eq(essence(b)) || a == on_one_line(b)
}

/// The name with control characters escaped, so that it cannot pass for further lines of a result.
pub fn on_one_line(name: &str) -> Cow<'_, str> {
    // Control characters beyond ASCII start with 0xC2.
    if !name.bytes().any(|byte| byte.is_ascii_control() || byte == 0xC2) {
        return name.into();
    }
    name.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

/// The extension in lower case, or an empty string.
pub fn extension(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or_else(String::new, |(_, extension)| extension.to_ascii_lowercase())
}
