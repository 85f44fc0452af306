//! Rules in gitignore syntax.

use std::borrow::Cow;

use gix_glob::pattern::{Case, Mode};
use gix_glob::{Pattern, wildmatch};

use crate::names;

/// A longer list of `{a,b}` choices in one rule is taken only literally.
const MOST_CHOICES: usize = 256;
/// Stands before and after a name.
const END: u8 = b'/';

#[derive(Default)]
pub struct Rules {
    rules: Vec<Pattern>,
    /// For each rule, pairs of bytes that the name of a match must hold. Most rules fail on that, which costs far less.
    pairs: Vec<u64>,
    ignore_case: bool,
    /// Whether letters beyond ASCII count as one character and have a case, as they do for the agents.
    is_unicode: bool,
}

impl Rules {
    /// As git reads them.
    pub fn of_git(text: &str, ignore_case: bool) -> Self {
        let text = names::composed(text);
        let rules: Vec<_> =
            gix_ignore::parse(text.as_bytes(), false).map(|(rule, ..)| rule).collect();
        let pairs = rules.iter().map(|rule| pairs_of_rule(rule.text.as_ref())).collect();
        Self { rules, pairs, ignore_case, is_unicode: false }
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
        let name = path.get(name_start.unwrap_or(0)..).filter(|_| !path.is_empty())?;
        let lacking = !pairs(Some(END), name, Some(END));
        let case = if self.ignore_case { Case::Fold } else { Case::Sensitive };
        let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
        // Each turn of a loop pays for the host's check of the time limit, so a turn covers eight rules.
        let (eights, rest) = self.pairs.as_chunks::<8>();
        let may_match = |needed: &u64| needed & lacking == 0;
        let has_candidate =
            |eight: &[u64; 8]| eight.iter().fold(false, |any, one| any | may_match(one));
        let likely = eights.iter().enumerate().filter(|(_, eight)| has_candidate(eight));
        let ranges = likely.map(|(position, _)| 8 * position..8 * position + 8);
        let matches = |at: &usize| {
            may_match(&self.pairs[*at])
                && self.rules[*at].matches_repo_relative_path(
                    path.into(),
                    name_start,
                    Some(is_folder),
                    case,
                    mode,
                )
        };
        let last = self.pairs.len() - rest.len()..self.pairs.len();
        let rule =
            &self.rules[ranges.chain([last]).rev().find_map(|mut range| range.rfind(matches))?];
        Some(!rule.mode.contains(Mode::NEGATIVE))
    }
}

/// Of the plain text in the part of a rule that a name must match.
fn pairs_of_rule(rule: &[u8]) -> u64 {
    let plain = rule.split(|byte| b"[\\".contains(byte)).next().unwrap_or_default();
    let is_all_plain = plain.len() == rule.len();
    // A slash in a class parts no names.
    if !is_all_plain && rule.contains(&b'/') {
        return 0;
    }
    let name = plain.rsplit(|byte| *byte == b'/').next().unwrap_or_default();
    // Two stars may match across folders.
    if memchr::memmem::find(name, b"**").is_some() {
        return 0;
    }
    let pieces: Vec<_> = name.split(|byte| b"*?".contains(byte)).collect();
    let of_piece = |(position, piece): (usize, &&[u8])| {
        let is_last = is_all_plain && position + 1 == pieces.len();
        pairs((position == 0).then_some(END), piece, is_last.then_some(END))
    };
    pieces.iter().enumerate().map(of_piece).fold(0, |all, more| all | more)
}

/// One bit for each two neighbouring bytes, whatever their case.
fn pairs(before: Option<u8>, bytes: &[u8], after: Option<u8>) -> u64 {
    let bit = |first: u8, second: u8| {
        let pair = u32::from(u16::from_le_bytes([first, second]) | 0x2020);
        1u64 << (pair.wrapping_mul(0x9E37_79B1) >> 26)
    };
    let inner = bytes.array_windows().fold(0, |bits, [first, second]| bits | bit(*first, *second));
    let ends = [before.zip(bytes.first().copied()), bytes.last().copied().zip(after)];
    ends.into_iter().flatten().fold(inner, |bits, (first, second)| bits | bit(first, second))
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
    fn the_quick_test_never_changes_a_verdict() {
        let parts = ["", "a", "Ab", ".", "*", "**", "?", "/", "[a/]", "[!b]", "\\*"];
        let paths = ["a", "ab", "AB", ".a", "a.", "*", "a/a", "a/ab", "aab/b.a", "b/a/a.ab"];
        for number in 0..parts.len().pow(4) {
            let rule: String =
                (0..4).map(|place| parts[number / parts.len().pow(place) % parts.len()]).collect();
            let quick = Rules::of_git(&rule, number % 2 == 0);
            let plain = Rules {
                pairs: vec![0; quick.rules.len()],
                ..Rules::of_git(&rule, number % 2 == 0)
            };
            for path in paths {
                assert_eq!(quick.hides(path, true), plain.hides(path, true), "{rule} {path}");
            }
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
