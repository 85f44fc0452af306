//! Finds the text that an edit means. Each rung forgives one more kind of difference, strictest first.
//!
//! No rung forgives a changed word or symbol, and a loose match counts only if it is the only one.
//! An exact match is written as it was sent, and a loose one is merged.

mod margin;
mod spacing;

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

use crate::spelling::{self, plain};
use crate::{Splice, lines, merge};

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
    /// The text matches loosely here, but the change could be written in more than one way.
    Uncertain(Range<usize>),
}

type Find = fn(text: &str, old: &str) -> Vec<Range<usize>>;

const RUNGS: [(Rung, Find); 5] = [
    (Rung::Exact, find_exact),
    (Rung::Typography, find_typographic),
    (Rung::TrailingSpace, |text, old| find_lines(text, old, str::trim_end)),
    (Rung::Indentation, |text, old| find_lines(text, old, str::trim)),
    (Rung::Spacing, spacing::find),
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
        let starts: Vec<_> = memmem::find_iter(text.as_bytes(), old).collect();
        if !starts.is_empty()
            && !starts.iter().any(|start| margin::misleads(text, *start, old, new))
        {
            let splice =
                |start| Splice { range: margin::replaced(text, start, old, new), text: new.into() };
            return Ok(Located {
                rung: Rung::Exact,
                splices: starts.into_iter().map(splice).collect(),
            });
        }
        if starts.len() > 1 {
            let lines = lines::numbers(text, starts.into_iter().take(MAX_COUNTED));
            return Err(Miss::Ambiguous(Rung::Indentation, lines));
        }
    }
    match (find(text, old), unescape(old)) {
        (Err(Miss::Absent), Cow::Owned(old)) => match find(text, &old) {
            Ok((rung, found)) => Ok(Located {
                rung: Rung::Escapes,
                ..write(text, rung, found, &old, &unescape(new))?
            }),
            Err(Miss::Ambiguous(_, lines)) => Err(Miss::Ambiguous(Rung::Escapes, lines)),
            Err(miss) => Err(miss),
        },
        (outcome, _) => outcome.and_then(|(rung, found)| write(text, rung, found, old, new)),
    }
}

/// The change from `old` to `new`, made within a passage that was found some other way and may differ in its words.
pub fn locate_within(
    text: &str,
    passage: Range<usize>,
    old: &str,
    new: &str,
) -> Option<Splice<'static>> {
    let in_text = |found: Range<usize>| passage.start + found.start..passage.start + found.end;
    match find(&text[passage.clone()], old) {
        Ok((rung, found)) => write(text, rung, in_text(found), old, new).ok()?.splices.pop(),
        Err(Miss::Absent) => {
            let rebased = merge::rebase(&text[passage.clone()], old, new)?;
            merge::merge(text, in_text(rebased.found), &rebased.old, &rebased.new)
        }
        Err(_) => None,
    }
}

/// The one place that matches `old`, which is not empty, on the strictest rung that has any.
pub fn find(text: &str, old: &str) -> Result<(Rung, Range<usize>), Miss> {
    // Blank text would match any blank line once white space is forgiven.
    let rungs = if old.trim().is_empty() { &RUNGS[..1] } else { &RUNGS };
    for (rung, find) in rungs {
        match find(text, old).as_slice() {
            [] => {}
            [only] => return Ok((*rung, only.clone())),
            several => return Err(ambiguous(text, *rung, several)),
        }
    }
    Err(Miss::Absent)
}

fn write(
    text: &str,
    mut rung: Rung,
    found: Range<usize>,
    old: &str,
    new: &str,
) -> Result<Located<'static>, Miss> {
    if rung == Rung::Exact && margin::misleads(text, found.start, old, new) {
        rung = Rung::Indentation;
        if let several @ [_, _, ..] = find_lines(text, old, str::trim).as_slice() {
            return Err(ambiguous(text, rung, several));
        }
    }
    let splice = match rung {
        Rung::Exact => Splice {
            range: margin::replaced(text, found.start, old, new),
            text: new.to_owned().into(),
        },
        _ => merge::merge(text, found.clone(), old, new).ok_or(Miss::Uncertain(found))?,
    };
    Ok(Located { rung, splices: vec![splice] })
}

fn ambiguous(text: &str, rung: Rung, matches: &[Range<usize>]) -> Miss {
    Miss::Ambiguous(rung, lines::numbers(text, matches.iter().map(|found| found.start)))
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

fn find_typographic(text: &str, old: &str) -> Vec<Range<usize>> {
    let found = find_exact(&plain(text), &plain(old));
    let starts = spelling::offsets_before_plain(text, found.iter().map(|found| found.start));
    let ends = spelling::offsets_before_plain(text, found.iter().map(|found| found.end));
    starts.into_iter().zip(ends).filter_map(|(start, end)| Some(start?..end?)).collect()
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
        let after = Text::new(text.into()).splice(&located.splices).unwrap();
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
            ("  x = f( a ) + 1\n", "f(a)", "g(\n  a)", Rung::Spacing, "  x = g(\n    a ) + 1\n"),
            ("un cafe\u{301} noir", "café n", "café, n", Rung::Typography, "un cafe\u{301}, noir"),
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
