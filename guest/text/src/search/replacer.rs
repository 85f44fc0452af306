//! Finds every match of a pattern in a text, with what takes its place.

use std::ops::ControlFlow;

use fancy_regex::{Regex, RegexBuilder};

use super::pattern::{LinePattern, PatternOptions};
use super::syntax::PatternError;
use super::template::Template;
use crate::{Splice, charset, with_lf};

#[derive(Clone, Copy)]
pub struct ReplaceOptions {
    pub pattern: PatternOptions,
    pub whole_word: bool,
    /// How many bytes the replacements in one text may hold.
    pub max_inserted: usize,
}

#[derive(Debug, PartialEq)]
pub enum ReplaceError {
    Pattern(PatternError),
    /// Carries a phrase.
    Replacement(String),
    TooMuchText,
}

pub struct Replacer {
    regex: Regex,
    template: Template,
    /// Finds the lines with a match. `None` if matches may span lines.
    lines: Option<LinePattern>,
    search: String,
    max_inserted: usize,
}

impl From<PatternError> for ReplaceError {
    fn from(error: PatternError) -> Self {
        Self::Pattern(error)
    }
}

impl Replacer {
    pub fn new(
        pattern: &str,
        replacement: &str,
        options: ReplaceOptions,
    ) -> Result<Self, ReplaceError> {
        if pattern != replacement && with_lf(pattern) == with_lf(replacement) {
            let problem = "differs from pattern only in line endings, which no tool converts";
            return Err(ReplaceError::Replacement(problem.to_owned()));
        }
        let (pattern, replacement) = (with_lf(pattern), with_lf(replacement));
        let is_literal = options.pattern.fixed_string;
        let source = match (is_literal, options.whole_word) {
            (true, false) => regex_syntax::escape(&pattern),
            (true, true) => literal_word(&pattern),
            (false, false) => pattern.to_string(),
            (false, true) => format!(r"\b{{start-half}}(?:{pattern})\b{{end-half}}"),
        };
        let spans_lines = pattern.contains('\n') || (!is_literal && spells_newline(&pattern));
        let as_regex = PatternOptions { fixed_string: false, ..options.pattern };
        let lines = (!spans_lines).then(|| LinePattern::new(&source, as_regex)).transpose()?;
        let regex = RegexBuilder::new(&source)
            .case_insensitive(!as_regex.case_sensitive)
            .multi_line(true)
            .backtrack_limit(as_regex.max_steps)
            .build()
            .map_err(|error| PatternError::Invalid(error.to_string()))?;
        let template = if is_literal {
            Template::literal(&replacement)
        } else {
            Template::parse(&replacement, &regex).map_err(ReplaceError::Replacement)?
        };
        let search = match (spans_lines, is_literal) {
            (false, _) => source,
            (true, true) => {
                let longest = pattern.split('\n').max_by_key(|line| line.len());
                format!("(?:{})", regex_syntax::escape(longest.unwrap_or_default()))
            }
            (true, false) => "^".to_owned(),
        };
        Ok(Self { regex, template, lines, search, max_inserted: options.max_inserted })
    }

    /// A regular expression that matches a line of every text which has a match.
    pub fn search_pattern(&self) -> &str {
        &self.search
    }

    /// One for each match, in order.
    pub fn splices(&self, text: &str) -> Result<Vec<Splice<'static>>, ReplaceError> {
        let mut parts = Vec::new();
        match &self.lines {
            None => parts.push(0..text.len()),
            Some(lines) => {
                lines.for_each_line(text, charset::is_ascii(text.as_bytes()), |start, line| {
                    parts.push(start..start + line.len());
                    Ok(ControlFlow::Continue(()))
                })?
            }
        }
        let (mut splices, mut inserted) = (Vec::new(), 0);
        for part in parts {
            for captures in self.regex.captures_iter(&text[part.clone()]) {
                let captures = captures.map_err(|_| PatternError::TooManySteps)?;
                let Some(found) = captures.get(0) else { continue };
                let text = self.template.expand(&captures);
                inserted += text.len();
                if inserted > self.max_inserted {
                    return Err(ReplaceError::TooMuchText);
                }
                let range = part.start + found.start()..part.start + found.end();
                splices.push(Splice { range, text: text.into() });
            }
        }
        Ok(splices)
    }
}

/// Only an end that is itself part of a word needs a boundary, so `run(` matches in `run(x)`.
fn literal_word(text: &str) -> String {
    let boundary = |end: Option<char>| {
        if end.is_some_and(regex_syntax::is_word_character) { r"\b" } else { "" }
    };
    [boundary(text.chars().next()), &regex_syntax::escape(text), boundary(text.chars().last())]
        .concat()
}

/// Whether a regular expression has `\n` outside a class. In `[^\n]` it only keeps a match within its line.
fn spells_newline(pattern: &str) -> bool {
    let (mut characters, mut is_in_class) = (pattern.chars(), false);
    while let Some(character) = characters.next() {
        match character {
            '\\' if characters.next() == Some('n') && !is_in_class => return true,
            '[' => is_in_class = true,
            ']' => is_in_class = false,
            _ => {}
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replaced(
        text: &str,
        pattern: &str,
        replacement: &str,
        flags: &str,
    ) -> Result<String, ReplaceError> {
        let pattern_options = PatternOptions {
            case_sensitive: !flags.contains('i'),
            fixed_string: !flags.contains('r'),
            max_steps: 10_000,
            max_bytes: 1 << 22,
        };
        let options = ReplaceOptions {
            pattern: pattern_options,
            whole_word: flags.contains('w'),
            max_inserted: 100,
        };
        let splices = Replacer::new(pattern, replacement, options)?.splices(text)?;
        Ok(crate::text::apply(text, &splices))
    }

    #[test]
    fn each_kind_of_pattern_replaces_what_it_says() {
        for (text, pattern, replacement, flags, expected) in [
            ("f(a) $1", "f(a)", "$1\\1", "", "$1\\1 $1"),
            ("ctx Ctx ctxs éctx", "ctx", "c", "w", "c Ctx ctxs éctx"),
            ("ctx Ctx", "ctx", "c", "i", "c c"),
            ("run(x) rerun(x)", "run(", "go(", "w", "go(x) rerun(x)"),
            ("foo foobar foob", "foo|foobar", "x", "rw", "x x foob"),
            ("a=b", r"(\w)=(?<right>\w)", "${right}$1st$$ $&$", "r", "bast$ a=b$"),
            ("a \nb;\n", r"\s+$|[^;\n]*;", "", "r", "a\n\n"),
            ("a", "(a)", "$1${\\}n\n", "r", "a\\n\n"),
            ("ab cb", r"(?<=a)b", "x", "r", "ax cb"),
            ("a\nb\na\n", "a\r\nb", "c", "", "c\na\n"),
            ("import a\nx\n", r"^import .*\n", "", "r", "x\n"),
        ] {
            assert_eq!(replaced(text, pattern, replacement, flags).unwrap(), expected, "{pattern}");
        }
    }

    #[test]
    fn an_unknown_group_and_an_ambiguous_escape_are_refused() {
        for replacement in ["$2", "$name", "${x}", r"\0", r"\1", r"\g<1>", r"$1\n", r"\t"] {
            let outcome = replaced("a", "(a)", replacement, "r");
            assert!(matches!(outcome, Err(ReplaceError::Replacement(_))), "{replacement}");
        }
        assert_eq!(replaced(&"a".repeat(60), "a", "bb", ""), Err(ReplaceError::TooMuchText));
    }
}
