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

/// Whether a file of this name usually holds keys and passwords.
pub fn is_secret(name: &str) -> bool {
    let Some(rest) =
        name.get(..4).filter(|start| start.eq_ignore_ascii_case(".env")).map(|_| &name[4..])
    else {
        return false;
    };
    let is_template = |part: &str| {
        ["example", "sample", "template"].iter().any(|word| part.eq_ignore_ascii_case(word))
    };
    rest.is_empty() || (rest.starts_with('.') && !rest.rsplit('.').next().is_some_and(is_template))
}

/// What a name plainly is, if not a name: a model that means a place by it must not get a new file or folder.
///
/// `is_folder` says whether more of the path follows.
pub fn mistaken_for(name: &str, is_folder: bool) -> Option<Mistake> {
    let is_scheme = |scheme: &str| {
        !scheme.is_empty() && scheme.chars().all(|c| c.is_ascii_alphanumeric() || c == '+')
    };
    // systemd writes a dash in a unit's name as `\x2d`.
    if name.replace("\\x2d", "").contains('\\') {
        return Some(Mistake::Backslash);
    }
    match name.strip_suffix(':') {
        Some(drive) if drive.len() == 1 && is_scheme(drive) => Some(Mistake::Drive),
        Some(scheme) if is_folder && is_scheme(scheme) => Some(Mistake::Url),
        _ => is_variable(name, is_folder).then_some(Mistake::Variable),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mistake {
    Url,
    Drive,
    Backslash,
    Variable,
}

/// Web frameworks name routes `$id` and `$.tsx`, so a bare variable counts only in capitals.
fn is_variable(name: &str, is_folder: bool) -> bool {
    let is_part = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let is_capitals = |word: &str| {
        word.len() > 1
            && word.starts_with(|c: char| c.is_ascii_uppercase())
            && !word.contains(|c: char| c.is_lowercase() || !is_part(c))
    };
    let between = |start: &str, end: char| Some(name.split_once(start)?.1.split_once(end)?.0);
    let after_dollar = name.strip_prefix('$').and_then(|rest| rest.split(|c| !is_part(c)).next());
    after_dollar.is_some_and(is_capitals)
        || between("${", '}').is_some_and(|word| {
            is_capitals(word)
                || (is_folder && word.len() + 3 == name.len() && word.chars().all(is_part))
        })
        || (name.starts_with('%')
            && between("%", '%')
                .is_some_and(|word| word.len() > 2 && is_capitals(&word.to_uppercase())))
        || name.starts_with("$(")
        || name.starts_with("$env:")
}

#[test]
fn urls_drives_and_variables_are_told_from_odd_names() {
    use Mistake::*;
    for (name, mistake) in [
        ("file:", Some(Url)),
        ("C:", Some(Drive)),
        ("src\\ui", Some(Backslash)),
        ("my\\ notes", Some(Backslash)),
        ("$HOME", Some(Variable)),
        ("$OUT_DIR.txt", Some(Variable)),
        ("${workspaceFolder}", Some(Variable)),
        ("a-${USER}", Some(Variable)),
        ("%AppData%", Some(Variable)),
        ("$(pwd)", Some(Variable)),
        ("$userId", None),
        ("$.tsx", None),
        ("Outer$INNER", None),
        ("${{values.name}}", None),
        ("%E4%B8%AD", None),
        ("12:30", None),
        ("mnt-a\\x2db.mount", None),
    ] {
        assert_eq!(mistaken_for(name, true), mistake, "{name}");
    }
}
