//! Why a pattern that found nothing may not mean what its writer thinks.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suspicion {
    /// It has an escape that is an operator in `grep`, such as `\|`.
    BasicSyntax,
    /// It looks like code whose brackets or signs were not escaped.
    PlainCode,
    AcrossLines,
    /// It looks for the CR of a line ending.
    LineEnding,
    /// It is taken as plain text, and looks like a regular expression.
    NotPlain,
}

pub fn suspicion(pattern: &str, is_fixed: bool) -> Option<Suspicion> {
    let has_any = |text: &str, parts: &[&str]| parts.iter().any(|part| text.contains(part));
    if is_fixed {
        return has_any(pattern, &["|", ".*", "\\b", "\\s", "\\w", "\\(", "\\."])
            .then_some(Suspicion::NotPlain);
    }
    let pattern = pattern.replace("\\\\", "");
    let is_count = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit());
    // `\|\|` is how one searches for `||`.
    if pattern.replace("\\|\\|", "").contains("\\|")
        || has_any(&pattern, &["]\\+", "w\\+"])
        || pattern.split("\\{").skip(1).any(is_count)
    {
        return Some(Suspicion::BasicSyntax);
    }
    if has_any(&pattern, &["[\\s\\S]", "[\\S\\s]", "[\\w\\W]", "(?s", "\\n"]) {
        return Some(Suspicion::AcrossLines);
    }
    if has_any(&pattern, &["\\r", "\r"]) {
        return Some(Suspicion::LineEnding);
    }
    looks_like_code(&pattern).then_some(Suspicion::PlainCode)
}

/// Whoever writes an escape, a choice or a range knows that it is a regular expression.
fn looks_like_code(pattern: &str) -> bool {
    if ["\\", "|", "(?", "[^", "a-z", "A-Z", "0-9", ")?", ")*", ")+"]
        .iter()
        .any(|part| pattern.contains(part))
    {
        return false;
    }
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let is_code = |pair: &[u8]| {
        (is_word(pair[0]) && b"([".contains(&pair[1])) || (pair[0] == b'$' && pair[1] != b')')
    };
    pattern.as_bytes().windows(2).any(is_code)
        || [" (", " + ", " * ", " ? ", "++", "?."].iter().any(|part| pattern.contains(part))
}

#[test]
fn only_likely_mistakes_are_suspected() {
    use Suspicion::*;
    for (pattern, expected) in [
        (r"load\|save", Some(BasicSyntax)),
        (r"[0-9]\{3\}", Some(BasicSyntax)),
        (r"struct \{[\s\S]*?Name", Some(AcrossLines)),
        (r"\r$", Some(LineEnding)),
        ("loadUser(id)", Some(PlainCode)),
        ("items[0]", Some(PlainCode)),
        ("$user->name", Some(PlainCode)),
        ("if (ready)", Some(PlainCode)),
        (r"a \|\| b", None),
        (r"loadUser\(", None),
        ("get(User|Id)", None),
        ("x[0-9]+$", None),
        ("fn .*main", None),
    ] {
        assert_eq!(suspicion(pattern, false), expected, "{pattern}");
    }
    assert_eq!([suspicion("a|b", true), suspicion("f(x)", true)], [Some(NotPlain), None]);
}
