//! Finds the text that an edit means. Each rung forgives one more kind of difference, strictest first.
//!
//! No rung forgives a changed word or symbol, and a loose match counts only if it is the only one.

mod indent;
mod tokens;

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

use crate::{Splice, lines};

/// Counting stops here, since overlapping matches take quadratic time.
pub const MAX_COUNTED: usize = 1000;

/// The difference that had to be forgiven.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rung {
    Exact,
    Typography,
    TrailingSpace,
    Indentation,
    Spacing,
    Escapes,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Located<'a> {
    pub rung: Rung,
    pub splices: Vec<Splice<'a>>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Miss {
    Absent,
    /// Carries the line on which each match starts, up to [`MAX_COUNTED`].
    Ambiguous(Rung, Vec<u64>),
}

type Find = fn(text: &str, old: &str) -> Vec<Range<usize>>;
type Fit = fn(text: &str, found: Range<usize>, old: &str, new: &str) -> Splice<'static>;

const RUNGS: [(Rung, Find, Fit); 5] = [
    (Rung::Exact, find_exact, fit_literally),
    (Rung::Typography, find_typographic, fit_literally),
    (Rung::TrailingSpace, |text, old| find_lines(text, old, str::trim_end), fit_lines),
    (Rung::Indentation, |text, old| find_lines(text, old, str::trim), fit_indented),
    (Rung::Spacing, tokens::find, tokens::fit),
];

/// Works out where `new` goes in place of `old`, which is not empty. All three texts have LF endings.
pub fn locate<'a>(text: &str, old: &str, new: &'a str, all: bool) -> Result<Located<'a>, Miss> {
    // Text copied from a shell ends in the CR of a line ending, which the file keeps for itself.
    if let Some(trimmed) = old
        .strip_suffix('\r')
        .filter(|trimmed| !trimmed.is_empty() && !trimmed.ends_with('\r') && !text.contains(old))
    {
        return locate(text, trimmed, new.strip_suffix('\r').unwrap_or(new), all);
    }
    if all {
        let splice = |start| Splice { range: start..start + old.len(), text: new.into() };
        let splices: Vec<_> = memmem::find_iter(text.as_bytes(), old).map(splice).collect();
        if !splices.is_empty() {
            return Ok(Located { rung: Rung::Exact, splices });
        }
    }
    match (climb(text, old, new), unescape(old)) {
        (Err(Miss::Absent), Cow::Owned(old)) => match climb(text, &old, &unescape(new)) {
            Ok(located) => Ok(Located { rung: Rung::Escapes, ..located }),
            Err(Miss::Ambiguous(_, lines)) => Err(Miss::Ambiguous(Rung::Escapes, lines)),
            Err(Miss::Absent) => Err(Miss::Absent),
        },
        (outcome, _) => outcome,
    }
}

fn climb(text: &str, old: &str, new: &str) -> Result<Located<'static>, Miss> {
    // Blank text would match any blank line once white space is forgiven.
    let rungs = if old.trim().is_empty() { &RUNGS[..1] } else { &RUNGS };
    for (rung, find, fit) in rungs {
        match find(text, old).as_slice() {
            [] => {}
            [only] => {
                return Ok(Located {
                    rung: *rung,
                    splices: vec![fit(text, only.clone(), old, new)],
                });
            }
            several => {
                return Err(Miss::Ambiguous(
                    *rung,
                    lines::numbers(text, several.iter().map(|m| m.start)),
                ));
            }
        }
    }
    Err(Miss::Absent)
}

/// Where `needle` starts, overlaps included.
fn starts(haystack: &[u8], needle: &[u8]) -> Vec<usize> {
    let finder = memmem::Finder::new(needle);
    let next = |from: usize| Some(from + finder.find(haystack.get(from..)?)?);
    std::iter::successors(next(0), |previous| next(previous + 1)).take(MAX_COUNTED).collect()
}

/// For each of rising `offsets`, how many `separator`s come before it.
fn separators_before(haystack: &[u8], separator: u8, offsets: &[usize]) -> Vec<usize> {
    let (mut counted, mut count) = (0, 0);
    let count_to = |offset: &usize| {
        count += bytecount::count(&haystack[counted..*offset], separator);
        counted = *offset;
        count
    };
    offsets.iter().map(count_to).collect()
}

/// The items at rising `indices`.
fn pick<T>(mut items: impl Iterator<Item = T>, indices: impl IntoIterator<Item = usize>) -> Vec<T> {
    let mut next = 0;
    let item_at = |index: usize| items.nth(index - std::mem::replace(&mut next, index + 1));
    indices.into_iter().map_while(item_at).collect()
}

fn find_exact(text: &str, old: &str) -> Vec<Range<usize>> {
    starts(text.as_bytes(), old.as_bytes())
        .into_iter()
        .map(|start| start..start + old.len())
        .collect()
}

fn plain_form(c: char) -> char {
    match c {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{2018}'..='\u{201B}' => '\'',
        '\u{201C}'..='\u{201F}' => '"',
        '\u{A0}' | '\u{2002}'..='\u{200A}' | '\u{202F}' | '\u{205F}' | '\u{3000}' => ' ',
        _ => c,
    }
}

fn plain(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.chars().map(plain_form).collect() }
}

fn find_typographic(text: &str, old: &str) -> Vec<Range<usize>> {
    let mut characters = text.chars();
    let (mut plain_at, mut text_at) = (0, 0);
    let in_text = |found: Range<usize>| {
        while plain_at < found.start
            && let Some(c) = characters.next()
        {
            plain_at += plain_form(c).len_utf8();
            text_at += c.len_utf8();
        }
        text_at
            ..text_at
                + characters.clone().take(old.chars().count()).map(char::len_utf8).sum::<usize>()
    };
    find_exact(&plain(text), &plain(old)).into_iter().map(in_text).collect()
}

/// Runs of whole lines that equal those of `old` once each is trimmed. A run excludes its last newline.
fn find_lines(text: &str, old: &str, trim: fn(&str) -> &str) -> Vec<Range<usize>> {
    let trimmed = |text: &str| {
        let lines = text.split_terminator('\n');
        lines.fold(String::from("\n"), |joined, line| joined + &plain(trim(line)) + "\n")
    };
    let haystack = trimmed(text);
    let found = starts(haystack.as_bytes(), trimmed(old).as_bytes());
    let line_starts =
        std::iter::once(0).chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1));
    let count = lines::count(old) as usize;
    let run = |start: usize| {
        let end = memchr::memchr_iter(b'\n', &text.as_bytes()[start..]).nth(count - 1);
        start..end.map_or(text.len(), |end| start + end)
    };
    pick(line_starts, separators_before(haystack.as_bytes(), b'\n', &found))
        .into_iter()
        .map(run)
        .collect()
}

fn fit_literally(_: &str, range: Range<usize>, _: &str, new: &str) -> Splice<'static> {
    Splice { range, text: new.to_owned().into() }
}

/// The newline after the lines goes with them if `old` ends in one. If the file has none, `new` loses its own.
fn fit_lines(text: &str, lines: Range<usize>, old: &str, new: &str) -> Splice<'static> {
    match (old.ends_with('\n'), lines.end < text.len()) {
        (true, true) => fit_literally(text, lines.start..lines.end + 1, old, new),
        (true, false) => fit_literally(text, lines, old, new.strip_suffix('\n').unwrap_or(new)),
        (false, _) => fit_literally(text, lines, old, new),
    }
}

fn fit_indented(text: &str, lines: Range<usize>, old: &str, new: &str) -> Splice<'static> {
    let pairs = old.split('\n').zip(text[lines.clone()].split('\n'));
    let new = indent::refit(pairs, new, &text[lines::widen(text, lines.clone(), 30)]);
    fit_lines(text, lines, old, &new)
}

/// Undoes one level of escaping, as a model adds when it writes JSON inside JSON.
fn unescape(text: &str) -> Cow<'_, str> {
    let mut result = String::new();
    let mut characters = text.chars().peekable();
    while let Some(c) = characters.next() {
        let escaped = characters.next_if(|next| c == '\\' && "nrt\"'`\\".contains(*next));
        result.push(match escaped {
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            other => other.unwrap_or(c),
        });
    }
    if result == text { text.into() } else { crate::with_lf(&result).into_owned().into() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Text;

    fn edit(text: &str, old: &str, new: &str) -> Result<(Rung, String), Miss> {
        let located = locate(text, old, new, false)?;
        let after = Text::decode(text.into(), None).splice(&located.splices).unwrap();
        Ok((located.rung, after.as_str().to_owned()))
    }

    #[test]
    fn each_rung_forgives_its_difference() {
        for (text, old, new, rung, after) in [
            ("é “a” b", "\"a\"", "c", Rung::Typography, "é c b"),
            ("a \nb\t\nc", "a\nb\n", "", Rung::TrailingSpace, "c"),
            (
                "\tif a:\n\t\tb\n",
                "if a:\n  b",
                "if a:\n  if c:\n    b",
                Rung::Indentation,
                "\tif a:\n\t\tif c:\n\t\t\tb\n",
            ),
            (
                "f:\n    a\n    b\n",
                "\ta\n\tb",
                "\tif a:\n\t\tb",
                Rung::Indentation,
                "f:\n    if a:\n        b\n",
            ),
            (
                "  a\n    b\n",
                "    a\n        b",
                "    a\n        b\n            c",
                Rung::Indentation,
                "  a\n    b\n      c\n",
            ),
            ("  x = f( a ) + 1\n", "f(a)", "g(\n  a)", Rung::Spacing, "  x = g(\n    a) + 1\n"),
            ("a\n  f( b )\nc\n", "f(b)\n", "", Rung::Spacing, "a\nc\n"),
            ("a\n\"b\"\n", "a\\n\\\"b\\\"", "c\\nd", Rung::Escapes, "c\nd\n"),
        ] {
            assert_eq!(edit(text, old, new), Ok((rung, after.to_owned())), "{old:?}");
        }
    }

    #[test]
    fn spacing_that_carries_meaning_is_not_forgiven() {
        for (text, old) in [
            ("n=1.5", "n = 1"),
            ("a==b", "a ="),
            ("a - -b", "a--b"),
            ("say(\"a  b\")", "say( \"a b\" )"),
            ("return x", "returnx"),
            ("# a\nb\n", "# a b"),
            ("a\n\nb", " \n"),
        ] {
            assert_eq!(edit(text, old, "z"), Err(Miss::Absent), "{old:?}");
        }
    }

    #[test]
    fn overlapping_loose_matches_are_several() {
        assert_eq!(
            edit("a \na \na \n", "a\na\n", "b"),
            Err(Miss::Ambiguous(Rung::TrailingSpace, vec![1, 2]))
        );
    }
}
