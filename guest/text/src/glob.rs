//! Globs for paths, in globset's syntax, as agents write them.

use std::borrow::Cow;

use globset::GlobBuilder;
use regex_automata::meta::Regex;
use regex_automata::util::syntax;

use crate::names;

/// Stands for `?` inside globset, whose own matches one byte and so no accented letter.
const ANY_CHARACTER: &str = "\u{1}";

/// A glob for paths with `/` between their segments. `*` stays within one segment.
pub struct Glob {
    whole: Regex,
    /// The leading segments, up to one that may span several: a folder that fails these holds no match.
    leading: Vec<Regex>,
    spans_folders: bool,
    /// Plain ASCII that every matching name holds, which is cheaper to test than `whole`.
    literal: String,
    literal_ends_name: bool,
    case_sensitive: bool,
}

impl Glob {
    /// A segment such as `[id]` also matches the name that it spells. Fails with a phrase that says why.
    pub fn new(pattern: &str, case_sensitive: bool) -> Result<Self, String> {
        let pattern = comparable(pattern, case_sensitive);
        refuse_unsupported(&pattern)?;
        let segments: Vec<_> = split_at(&pattern, '/').into_iter().map(also_literal).collect();
        let compile = |glob: &str| compile(glob, case_sensitive);
        let fixed = segments
            .iter()
            .take_while(|segment| !segment.contains("**") && !segment.contains('/'))
            .count();
        let tail = if pattern.ends_with("**") { &pattern } else { pattern.trim_end_matches('*') };
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        Ok(Self {
            whole: compile(&segments.join("/"))?,
            leading: segments[..fixed.min(segments.len() - 1)]
                .iter()
                .map(|s| compile(s))
                .collect::<Result<_, _>>()?,
            spans_folders: fixed < segments.len(),
            literal: tail[tail.trim_end_matches(is_plain).len()..].to_owned(),
            literal_ends_name: tail == pattern,
            case_sensitive,
        })
    }

    /// The glob that matches exactly this path.
    pub fn escape(path: &str) -> String {
        let is_special = |c: char| c.is_ascii_punctuation() && !"/._-".contains(c);
        path.chars().flat_map(|c| is_special(c).then_some('\\').into_iter().chain([c])).collect()
    }

    /// A quick test on a file's name: false means that no path with this name matches.
    pub fn may_match_name(&self, name: &str) -> bool {
        let skipped =
            if self.literal_ends_name { name.len().saturating_sub(self.literal.len()) } else { 0 };
        let is_literal = |part: &[u8]| part.eq_ignore_ascii_case(self.literal.as_bytes());
        self.literal.is_empty()
            || name.as_bytes()[skipped..].windows(self.literal.len()).any(is_literal)
            || !name.is_ascii()
    }

    pub fn matches(&self, path: &str) -> bool {
        self.whole.is_match(comparable(path, self.case_sensitive).as_bytes())
    }

    /// Whether anything below this folder can match.
    pub fn may_match_below(&self, folder: &str) -> bool {
        if self.leading.is_empty() {
            return self.spans_folders;
        }
        let folder = comparable(folder, self.case_sensitive);
        let mut names = folder.split('/');
        self.leading.iter().zip(names.by_ref()).all(|(segment, name)| segment.is_match(name))
            && (self.spans_folders || names.next().is_none())
    }
}

/// Whether a name matches a pattern that knows only `*` and `?`.
pub fn name_matches(pattern: &str, name: &str) -> bool {
    match pattern.strip_prefix('*') {
        // Searches test every name against such patterns.
        Some(end) if !end.contains(['*', '?']) => name.ends_with(end),
        _ => wildmatch::WildMatch::new(pattern).matches(name),
    }
}

/// The globs in a list that commas part. If there are several, the whole is one too, since a name may hold a comma.
pub fn split_list(list: &str) -> Vec<&str> {
    let mut globs: Vec<_> =
        split_at(list, ',').into_iter().map(str::trim).filter(|glob| !glob.is_empty()).collect();
    if globs.len() != 1 && !list.contains('!') {
        globs.push(list);
    }
    globs
}

/// globset ignores the case of ASCII alone.
fn comparable(text: &str, case_sensitive: bool) -> Cow<'_, str> {
    match names::composed(text) {
        Cow::Owned(composed) if !case_sensitive => {
            composed.chars().flat_map(char::to_lowercase).collect()
        }
        composed => composed,
    }
}

/// Each character that is not escaped, with the depth of the braces around it and whether it is in a class.
fn syntax_of(pattern: &str) -> impl Iterator<Item = (usize, char, usize, bool)> {
    let (mut escaped, mut depth, mut class_end) = (false, 0usize, 0);
    pattern.char_indices().filter_map(move |(at, c)| {
        if at < class_end {
            return Some((at, c, depth, true));
        }
        if std::mem::take(&mut escaped) {
            return None;
        }
        match c {
            '\\' => escaped = true,
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            '[' => {
                // A `]` that comes first is a member.
                let first = at + 1 + usize::from(pattern[at + 1..].starts_with(['!', '^']));
                let end = pattern.bytes().skip(first + 1).position(|byte| byte == b']');
                class_end = end.map_or(0, |len| first + 1 + len);
            }
            _ => {}
        }
        Some((at, c, depth, false))
    })
}

/// The parts between the separators that lie outside braces and classes.
fn split_at(pattern: &str, separator: char) -> Vec<&str> {
    let separators = syntax_of(pattern)
        .filter(|&(_, c, depth, in_class)| c == separator && depth == 0 && !in_class);
    let mut start = 0;
    let ends = separators.map(|(at, ..)| at).chain([pattern.len()]);
    ends.map(|end| &pattern[std::mem::replace(&mut start, end + 1)..end]).collect()
}

fn also_literal(segment: &str) -> String {
    if !segment.contains(['[', '{']) || segment.contains(['\\', '/']) || segment.contains("**") {
        return segment.to_owned();
    }
    let literal = segment.split('*').map(Glob::escape).collect::<Vec<_>>().join("*");
    // Inside braces a bare comma would part the segment.
    let mut pattern = segment.to_owned();
    let commas: Vec<_> = syntax_of(segment)
        .filter(|&(_, c, depth, in_class)| c == ',' && depth == 0 && !in_class)
        .collect();
    commas.into_iter().rev().for_each(|(at, ..)| pattern.insert(at, '\\'));
    if GlobBuilder::new(segment).build().is_ok() {
        format!("{{{pattern},{literal}}}")
    } else {
        segment.to_owned()
    }
}

fn refuse_unsupported(pattern: &str) -> Result<(), String> {
    for (at, c, depth, in_class) in syntax_of(pattern) {
        let rest = &pattern[at + c.len_utf8()..];
        let inner = |close: char| rest.split(close).next().unwrap_or_default();
        // `*(1).txt` is far more often a copy's name than a repetition.
        let is_extended = rest.starts_with('(')
            && ("@!+".contains(c) || ("*?".contains(c) && inner(')').contains('|')));
        if in_class && !c.is_ascii() {
            return Err(format!(
                "has {c} in a [class], which is not supported; list the choices as {{a,b}}"
            ));
        } else if is_extended && !in_class {
            return Err(format!(
                "uses the extended pattern {c}(...), which is not supported; list the choices as {{a,b}}"
            ));
        } else if c == '{'
            && depth > 0
            && inner('}').contains("..")
            && !inner('}').contains([',', '/'])
        {
            return Err(
                "uses a range such as {1..3}, which is not supported; write {1,2,3} or [1-3]"
                    .to_owned(),
            );
        }
    }
    Ok(())
}

fn compile(glob: &str, case_sensitive: bool) -> Result<Regex, String> {
    let mut marked = glob.to_owned();
    for (at, ..) in syntax_of(glob).filter(|&(_, c, _, in_class)| c == '?' && !in_class) {
        marked.replace_range(at..=at, ANY_CHARACTER);
    }
    let mut builder = GlobBuilder::new(&marked);
    builder
        .literal_separator(true)
        .backslash_escape(true)
        .empty_alternates(true)
        .case_insensitive(!case_sensitive);
    let glob = builder.build().map_err(|error| format!("is not a valid glob: {}", error.kind()))?;
    Regex::builder()
        .syntax(syntax::Config::new().utf8(false).dot_matches_new_line(true))
        .configure(Regex::config().utf8_empty(false).auto_prefilter(false).onepass(false))
        .build(&glob.regex().replace(ANY_CHARACTER, "(?u:[^/])"))
        .map_err(|_| "is too complex a glob; split it over several calls".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str, path: &str) -> bool {
        let glob = Glob::new(pattern, false).unwrap();
        let mut folders = path.match_indices('/').map(|(at, _)| &path[..at]);
        let name = path.rsplit('/').next().unwrap();
        folders.all(|folder| glob.may_match_below(folder))
            && glob.may_match_name(name)
            && glob.matches(path)
    }

    #[test]
    fn names_match_as_people_read_them() {
        for (pattern, path) in [
            ("caf?.txt", "café.txt"),
            ("CAFÉ.*", "cafe\u{301}.txt"),
            ("**/[id]/*.tsx", "app/[id]/page.tsx"),
            ("**/[id].js", "p/i.js"),
            ("{src/a,lib}/*.c", "src/a/x.c"),
            ("{**/*.rs,*.toml}", "a/b/c.rs"),
            ("a,[b]/c", "a,b/c"),
            ("*(1).txt", "notes (1).txt"),
            ("[]/,]*", "]a"),
        ] {
            assert!(matches(pattern, path), "{pattern} {path}");
        }
    }

    #[test]
    fn folders_that_cannot_hold_a_match_are_not_entered() {
        let glob = Glob::new("src/*/x.c", false).unwrap();
        let entered = ["src", "src/a", "src/a/b", "lib"].map(|folder| glob.may_match_below(folder));
        assert_eq!(entered, [true, true, false, false]);
    }
}
