//! A pattern that finds the matching lines in a run of lines.

use std::cell::OnceCell;
use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use fancy_regex::RegexInput;
use regex_automata::Input;
use regex_automata::meta::Regex;

use super::sieve::{LoosePattern, Sieve, compile};
use super::syntax::{self, PatternError};
use crate::lines;

/// A look-around may run to the end of the line from every start, which the step limit does not count.
/// On lines longer than this it is tried start by start, against the clock.
const LONG_LINE: usize = 4096;
const TIME_FOR_LONG_LINE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug)]
pub struct PatternOptions {
    pub case_sensitive: bool,
    pub fixed_string: bool,
    /// How far look-around and back-references may backtrack on one line.
    pub max_steps: usize,
    /// How large the compiled pattern may be.
    pub max_bytes: usize,
}

pub struct LinePattern {
    regex: String,
    loose: LoosePattern,
    sieve: Sieve,
    /// Compiled only if a line needs it: one `\w` takes longer than most indexed searches.
    unicode: OnceCell<Result<Regex, PatternError>>,
    backtracking: Option<fancy_regex::Regex>,
    max_bytes: usize,
}

impl LinePattern {
    pub fn new(pattern: &str, options: PatternOptions) -> Result<Self, PatternError> {
        let pattern =
            if options.fixed_string { regex_syntax::escape(pattern) } else { pattern.to_owned() };
        let syntax::Parsed { hir, needs_backtracking } =
            syntax::parse(&pattern, options.case_sensitive)?;
        let backtracking = needs_backtracking.then(|| {
            let mut builder = fancy_regex::RegexBuilder::new(&pattern);
            builder
                .case_insensitive(!options.case_sensitive)
                .backtrack_limit(options.max_steps)
                .seek(true);
            builder.build().map_err(|error| PatternError::Invalid(error.to_string()))
        });
        let (backtracking, loose) = (backtracking.transpose(), LoosePattern(hir));
        Ok(Self {
            sieve: loose.sieve(options.max_bytes)?,
            unicode: OnceCell::new(),
            backtracking: backtracking?,
            max_bytes: options.max_bytes,
            regex: pattern,
            loose,
        })
    }

    /// The pattern as a regular expression, even if it was given as a fixed string.
    pub fn regex(&self) -> &str {
        &self.regex
    }

    /// Calls `found` with the start and the text of each matching line of `text`, in order.
    pub fn for_each_line(
        &self,
        text: &str,
        is_ascii: bool,
        mut found: impl FnMut(usize, &str) -> Result<ControlFlow<()>, PatternError>,
    ) -> Result<(), PatternError> {
        for range in self.sieve.lines(text, is_ascii) {
            let line = lines::without_ending(&text[range.clone()]);
            let is_decided = self.backtracking.is_none() && (is_ascii || line.is_ascii());
            if (is_decided || self.is_match(line)?) && found(range.start, line)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// Whether a line, given without its ending, matches.
    pub fn is_match(&self, line: &str) -> Result<bool, PatternError> {
        match &self.backtracking {
            _ if !self.automaton_for(line)?.is_match(line) => Ok(false),
            Some(exact) if line.len() > LONG_LINE => {
                Ok(self.find_by_starts(exact, line)?.is_some())
            }
            Some(exact) => exact.is_match(line).map_err(|_| PatternError::TooManySteps),
            None => Ok(true),
        }
    }

    /// Where in a line the first match is.
    pub fn find(&self, line: &str) -> Option<Range<usize>> {
        match &self.backtracking {
            Some(exact) if line.len() > LONG_LINE => self.find_by_starts(exact, line).ok()?,
            Some(exact) => Some(exact.find(line).ok()??.range()),
            None => Some(self.automaton_for(line).ok()?.find(line)?.range()),
        }
    }

    fn find_by_starts(
        &self,
        exact: &fancy_regex::Regex,
        line: &str,
    ) -> Result<Option<Range<usize>>, PatternError> {
        let (loose, started) = (self.automaton_for(line)?, Instant::now());
        let (mut start, mut skips_ahead) = (0, true);
        while start <= line.len() {
            if skips_ahead {
                let Some(candidate) = loose.find(Input::new(line).range(start..)) else { break };
                // Finding the next of such long matches would cost more than it saves.
                (start, skips_ahead) = (candidate.start(), candidate.len() < LONG_LINE);
            }
            match exact.find_input(RegexInput::new(line).from_pos(start).anchored(true)) {
                Ok(Some(found)) => return Ok(Some(found.range())),
                Ok(None) if started.elapsed() < TIME_FOR_LONG_LINE => {}
                _ => return Err(PatternError::TooManySteps),
            }
            start += line[start..].chars().next().map_or(1, char::len_utf8);
        }
        Ok(None)
    }

    fn automaton_for(&self, line: &str) -> Result<&Regex, PatternError> {
        if line.is_ascii() {
            return Ok(&self.sieve.ascii);
        }
        self.unicode
            .get_or_init(|| compile(&self.loose.0, !self.sieve.has_literals(), self.max_bytes))
            .as_ref()
            .map_err(Clone::clone)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::charset;

    fn matching(pattern: &str, text: &str) -> Result<Vec<String>, PatternError> {
        let options = PatternOptions {
            case_sensitive: false,
            fixed_string: false,
            max_steps: 10_000,
            max_bytes: 1 << 20,
        };
        let mut lines = Vec::new();
        LinePattern::new(pattern, options)?.for_each_line(
            text,
            charset::is_ascii(text.as_bytes()),
            |_, line| {
                lines.push(line.to_owned());
                Ok(ControlFlow::Continue(()))
            },
        )?;
        Ok(lines)
    }

    #[test]
    fn lines_match_alike_whatever_their_ending() {
        for text in ["a\n\nb \n", "a\r\n\r\nb \r\n"] {
            assert_eq!(matching("^$", text).unwrap(), [""]);
            assert_eq!(matching(r"\s$", text).unwrap(), ["b "]);
            assert_eq!(matching(r"a[^x]", text).unwrap(), [""; 0]);
        }
    }

    #[test]
    fn letters_that_fold_to_ascii_match() {
        assert_eq!(matching("kiss", "no\n\u{212A}iſs\n").unwrap(), ["\u{212A}iſs"]);
    }

    #[test]
    fn look_around_keeps_the_case_of_classes() {
        assert_eq!(
            matching(r"(?-i)get[^a-z]ser(?=\()", "getUser(\ngetuser(").unwrap(),
            ["getUser("]
        );
    }

    #[test]
    fn long_lines_match_as_short_ones_do() {
        for padding in [String::new(), "é ".repeat(LONG_LINE)] {
            let text = format!("{padding}ab ab;\n{padding}ab cb;");
            for pattern in [r"(?<=ab )ab", r"\b(\w\w) \1", r"ab(?!.*c).*(?<=;)$"] {
                assert_eq!(
                    matching(pattern, &text).unwrap(),
                    [format!("{padding}ab ab;")],
                    "{pattern}"
                );
            }
        }
    }

    #[test]
    fn patterns_that_cannot_work_say_so() {
        assert_eq!(matching(r"a\nb", "a\nb"), Err(PatternError::SpansLines));
        assert_eq!(
            matching(r"^(a*)(a*)(a*)(a*)\1\2\3\4b", &("a".repeat(300) + "cb")),
            Err(PatternError::TooManySteps)
        );
    }
}
