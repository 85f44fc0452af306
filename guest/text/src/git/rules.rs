//! Rules in gitignore syntax.

use std::borrow::Cow;

use gix_glob::pattern::{Case, Mode};
use gix_glob::{Pattern, wildmatch};

use crate::names;

/// A longer list of `{a,b}` choices in one rule is taken only literally.
const MOST_CHOICES: usize = 256;

#[derive(Default)]
pub struct Rules {
    rules: Vec<Rule>,
    ignore_case: bool,
    /// Whether letters beyond ASCII count as one character and have a case, as they do for the agents.
    is_unicode: bool,
}

/// Most rules fail on `letters` or `last`, which cost far less than the pattern.
struct Rule {
    /// Those that a match must hold, as [`letters`] gives them.
    letters: u64,
    /// The byte that a match must end in, in lower case.
    last: Option<u8>,
    pattern: Pattern,
}

impl Rules {
    /// As git reads them.
    pub fn of_git(text: &str, ignore_case: bool) -> Self {
        let text = names::composed(text);
        let rules =
            gix_ignore::parse(text.as_bytes(), false).map(|(pattern, ..)| Rule::new(pattern));
        Self { rules: rules.collect(), ignore_case, is_unicode: false }
    }

    /// Rules that protect files. They hide whatever either agent's parser, or the user, would take them to mean.
    pub fn protecting(text: &str, ignore_case: bool) -> Self {
        let mut lines = Vec::new();
        for line in text.split(['\n', '\r']) {
            lines.push(line.to_owned());
            // One agent trims each line. Of an exception, only the reading that all agree on counts.
            let trimmed = line.trim();
            if !trimmed.starts_with(['!', '#']) {
                lines.extend((trimmed != line).then(|| trimmed.to_owned()));
                lines.extend(expand_braces(trimmed));
                // The agents take these two as members of the class, where git negates it.
                if trimmed.contains("[!") || trimmed.contains("[^") {
                    lines.push(trimmed.replace("[!", "[\\!").replace("[^", "[\\^"));
                }
            }
        }
        let text = lines.join("\n");
        let text = if ignore_case { text.to_lowercase() } else { text };
        Self { is_unicode: true, ..Self::of_git(&text, ignore_case) }
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// Whether the last rule that matches a path hides it; `None` if none does. The folders above it do not count.
    pub fn hides(&self, path: &str, is_folder: bool) -> Option<bool> {
        if self.rules.is_empty() {
            return None;
        }
        let Cow::Owned(mut path) = names::composed(path) else {
            return self.decide(path.as_bytes(), is_folder);
        };
        if !self.is_unicode {
            return self.decide(path.as_bytes(), is_folder);
        }
        if self.ignore_case {
            path = path.to_lowercase();
        }
        // Git's `?` stands for one byte.
        let narrow: Vec<u8> =
            path.chars().map(|c| if c.is_ascii() { c as u8 } else { 0xFF }).collect();
        self.decide(path.as_bytes(), is_folder).or_else(|| self.decide(&narrow, is_folder))
    }

    fn decide(&self, path: &[u8], is_folder: bool) -> Option<bool> {
        let name_start = memchr::memrchr(b'/', path).map(|slash| slash + 1);
        let (in_path, last) = (letters(path), path.last()?.to_ascii_lowercase());
        let case = if self.ignore_case { Case::Fold } else { Case::Sensitive };
        let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
        let rule = self.rules.iter().rev().find(|rule| {
            rule.letters & !in_path == 0
                && rule.last.is_none_or(|byte| byte == last)
                && rule.pattern.matches_repo_relative_path(
                    path.into(),
                    name_start,
                    Some(is_folder),
                    case,
                    mode,
                )
        })?;
        Some(!rule.pattern.mode.contains(Mode::NEGATIVE))
    }
}

impl Rule {
    fn new(pattern: Pattern) -> Self {
        let text: &[u8] = pattern.text.as_ref();
        let plain = text.split(|byte| b"[\\".contains(byte)).next().unwrap_or_default();
        let last = text.last().filter(|byte| plain.len() == text.len() && !b"*?".contains(byte));
        Self { letters: letters(plain), last: last.map(u8::to_ascii_lowercase), pattern }
    }
}

/// One bit for each ASCII letter and digit that occurs, whatever its case.
fn letters(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .filter(|byte| byte.is_ascii_alphanumeric())
        .fold(0, |bits, byte| bits | 1 << ((byte | 0x20) % 48))
}

/// The rules that `*.{pem,key}` lists; none if it has no such choices.
fn expand_braces(rule: &str) -> Vec<String> {
    let (mut done, mut pending) = (Vec::new(), vec![rule.to_owned()]);
    while let Some(next) = pending.pop().filter(|_| done.len() < MOST_CHOICES) {
        let group = next
            .split_once('}')
            .and_then(|(before, after)| Some((before.rsplit_once('{')?, after)));
        match group {
            Some(((before, choices), after)) if choices.contains(',') => {
                pending.extend(choices.split(',').map(|choice| [before, choice, after].concat()));
            }
            _ if next != rule => done.push(next),
            _ => {}
        }
    }
    done
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn git_takes_braces_and_carriage_returns_literally() {
        let rules = Rules::of_git("Icon\r\r\n*.{js,map}\r\n[[:digit:]]x\n!1x\n", false);
        for (path, verdict) in [
            ("Icon", None),
            ("Icon\r", Some(true)),
            ("a.js", None),
            ("a.{js,map}", Some(true)),
            ("d/2x", Some(true)),
            ("1x", Some(false)),
        ] {
            assert_eq!(rules.hides(path, true), verdict, "{path:?}");
        }
    }

    #[test]
    fn protecting_rules_hide_under_every_reading() {
        let rules =
            Rules::protecting("*.{pem,key}\n{{name}}\r  Indented \nCLÉ?\ncl?f\n  !a.pem\n", true);
        for path in
            ["a.PEM", "b.key", "c.{pem,key}", "{{name}}", "indented", "clés", "cléf", "a.pem"]
        {
            assert_eq!(rules.hides(path, false), Some(true), "{path}");
        }
        assert_eq!(rules.hides("name", false), None);
    }
}
