//! The passage of a file that is most like a text which the file does not hold. It is shown, never written.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use crate::{diff, lines};

const BUCKETS: usize = 1 << 16;
const SHOWN_LINE_CHARACTERS: usize = 400;
/// A longer passage is cut, so that a miss cannot flood the model.
const SHOWN_BYTES: usize = 50_000;

#[derive(Debug, PartialEq, Eq)]
pub struct Passage {
    pub first_line: u64,
    pub text: String,
    /// The first difference, in words; empty for a match.
    pub difference: String,
}

/// Takes time linear in the two texts. `None` if nothing comes close.
pub fn find(text: &str, wanted: &str) -> Option<Passage> {
    let wanted = wanted.trim_matches('\n');
    if let Some(bare) = without_line_numbers(wanted)
        && let Some(passage) = find_alike(text, &bare)
        && without_line_numbers(&passage.text).is_none()
    {
        let difference =
            "the lines do not start with line numbers, so leave those out of both texts".to_owned();
        return Some(Passage { difference, ..passage });
    }
    find_alike(text, wanted)
}

/// The whole lines around a match, cut if they are very long.
pub fn show(text: &str, found: Range<usize>) -> Passage {
    let longest = text[found.clone()].split('\n').map(str::len).max().unwrap_or_default();
    let last = found.end - usize::from(text[found.clone()].ends_with('\n'));
    cut(clipped(text, lines::widen(text, found.start..last, 0), found, longest))
}

/// The text as the file has it, if it was pasted from a search result or a numbered listing.
fn without_line_numbers(text: &str) -> Option<String> {
    let mut bare = Vec::new();
    let mut last = None;
    for line in text.lines() {
        let (number, rest) = split_line_number(line)?;
        if last.replace(number).is_some_and(|last| number != last + 1) {
            return None;
        }
        bare.push(rest);
    }
    Some(bare.join("\n"))
}

/// Knows `12: `, `12 | `, `12→`, `12` and a tab, `L12: ` and `path:12:`.
fn split_line_number(line: &str) -> Option<(u64, &str)> {
    let line = line.trim_start();
    let start = line.split(char::is_whitespace).next()?;
    let after_path = start.match_indices([':', '-']).map(|(at, _)| &line[at + 1..]);
    [line.strip_prefix('L').unwrap_or(line)].into_iter().chain(after_path.take(8)).find_map(
        |line| {
            let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
            let number: u32 = line[..line.len() - rest.len()].parse().ok()?;
            Some((
                number.into(),
                rest.trim_start_matches(' ').strip_prefix([':', '-', '|', '│', '→', '\t'])?,
            ))
        },
    )
}

fn find_alike(text: &str, wanted: &str) -> Option<Passage> {
    let mut profile = Profile::of(wanted);
    let focus = profile.best_window(text)?;
    let focus = text.floor_char_boundary(focus.start)..text.ceil_char_boundary(focus.end);
    let count = lines::count(wanted) as usize;
    // The window is right to within a line or two, since it knows nothing of line breaks.
    let earliest = lines::widen(text, focus.start..focus.start, 2).start;
    let candidates = (0..5).map(|shift| {
        let start = earliest + lines::start_of(&text[earliest..], shift);
        start..start + lines::start_of(&text[start..], count)
    });
    let range = candidates.rev().max_by_key(|range| profile.shared(&text[range.clone()]))?;
    let longest = wanted.split('\n').map(str::len).max().unwrap_or_default();
    let passage = clipped(text, range, focus, longest);
    Some(cut(Passage {
        difference: describe(&passage.text, wanted, passage.first_line),
        ..passage
    }))
}

/// The lines in `range`. One that is far longer than `longest` is shown only around `focus`.
fn clipped(text: &str, range: Range<usize>, focus: Range<usize>, longest: usize) -> Passage {
    let mut line_start = range.start;
    let shown = text[range.clone()].trim_end_matches('\n').split('\n').map(|line| {
        let in_line = |offset: usize| offset.saturating_sub(line_start).min(line.len());
        let focus = in_line(focus.start)..in_line(focus.end);
        line_start += line.len() + 1;
        lines::clip(line, SHOWN_LINE_CHARACTERS.max(2 * longest), || focus)
    });
    Passage {
        first_line: 1 + lines::count_newlines(&text[..range.start]),
        text: shown.collect::<Vec<_>>().join("\n"),
        difference: String::new(),
    }
}

fn cut(mut passage: Passage) -> Passage {
    if passage.text.len() > SHOWN_BYTES {
        passage
            .text
            .replace_range(passage.text.floor_char_boundary(SHOWN_BYTES).., lines::CUT_MARK);
    }
    passage
}

/// How often each trigram occurs in the wanted text, blind to case and white space.
struct Profile {
    spare: Vec<i32>,
    total: usize,
}

fn trigrams(text: &str) -> impl Iterator<Item = (usize, usize)> {
    let mut gram = 0u32;
    let visible = text.bytes().enumerate().filter(|(_, byte)| !byte.is_ascii_whitespace());
    let buckets = visible.map(move |(at, byte)| {
        gram = (gram << 8 | u32::from(byte.to_ascii_lowercase())) & 0xFF_FFFF;
        (at, (gram.wrapping_mul(0x9E37_79B1) >> 16) as usize)
    });
    buckets.skip(2)
}

impl Profile {
    fn of(wanted: &str) -> Self {
        let mut spare = vec![0; BUCKETS];
        let total = trigrams(wanted).map(|(_, bucket)| spare[bucket] += 1).count();
        Self { spare, total }
    }

    /// The stretch of the same length that shares the most trigrams, if that is at least two in five.
    fn best_window(&self, text: &str) -> Option<Range<usize>> {
        let mut spare = self.spare.clone();
        let mut leaving = trigrams(text);
        let (mut shared, mut start) = (0, 0);
        let mut best = (0, 0..0);
        for (seen, (end, bucket)) in trigrams(text).enumerate() {
            shared += usize::from(spare[bucket] > 0);
            spare[bucket] -= 1;
            if seen >= self.total
                && let Some((at, bucket)) = leaving.next()
            {
                spare[bucket] += 1;
                shared -= usize::from(spare[bucket] > 0);
                start = at;
            }
            if shared > best.0 {
                best = (shared, start..end + 1);
            }
        }
        (best.0 > 0 && best.0 * 5 >= self.total * 2).then_some(best.1)
    }

    fn shared(&mut self, passage: &str) -> usize {
        let take = |(_, bucket): &(usize, usize)| {
            self.spare[*bucket] -= 1;
            self.spare[*bucket] >= 0
        };
        let shared = trigrams(passage).filter(take).count();
        trigrams(passage).for_each(|(_, bucket)| self.spare[bucket] += 1);
        shared
    }
}

fn describe(passage: &str, wanted: &str, first_line: u64) -> String {
    let last = lines::count(wanted).saturating_sub(1) as usize;
    let pairs =
        || passage.split('\n').chain(std::iter::repeat("")).zip(wanted.split('\n')).enumerate();
    // The first and last lines of the wanted text may be parts of lines.
    let differs = |index: usize, actual: &str, given: &str| {
        actual != given
            && !(index == 0 && actual.ends_with(given))
            && !(index == last && actual.starts_with(given))
    };
    let in_words =
        pairs().find(|(index, (actual, given))| differs(*index, actual.trim(), given.trim()));
    let Some((index, (actual, given))) =
        in_words.or_else(|| pairs().find(|(i, (a, g))| differs(*i, a, g)))
    else {
        return "the blank lines around it differ".to_owned();
    };
    let (actual, given) =
        if in_words.is_some() { (actual.trim(), given.trim()) } else { (actual, given) };
    let (in_actual, in_given) = diff::trim(actual, 0..actual.len(), given, 0..given.len());
    let (has, sent) = (whole_words(actual, in_actual), whole_words(given, in_given));
    let kind = if has.split_whitespace().collect::<String>()
        == sent.split_whitespace().collect::<String>()
    {
        " (tabs or spaces differ)"
    } else if has.to_lowercase() == sent.to_lowercase() {
        " (letter case differs)"
    } else if has.nfc().eq(sent.nfc()) {
        " (the accents are in another Unicode form)"
    } else {
        ""
    };
    let quoted = |text: &str| format!("{:?}", lines::clip(text, 80, || 0..0));
    format!(
        "line {} has {} where you sent {}{kind}",
        first_line + index as u64,
        quoted(has),
        quoted(sent)
    )
}

fn whole_words(line: &str, range: Range<usize>) -> &str {
    let is_word = |c: char| !c.is_whitespace();
    let start = line[..range.start].trim_end_matches(is_word).len();
    &line[start..line.len() - line[range.end..].trim_start_matches(is_word).len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_passage_has_the_right_lines_and_names_the_token() {
        let text = "a();\n\nif (role !== 'admin') {\n  deny();\n}\nb();\n";
        let passage = find(text, "if (role === 'admin') {\n  deny();\n}\n").unwrap();
        assert_eq!(
            (passage.first_line, passage.text.as_str()),
            (3, "if (role !== 'admin') {\n  deny();\n}")
        );
        assert_eq!(passage.difference, r#"line 3 has "!==" where you sent "===""#);
    }

    #[test]
    fn a_passage_deep_in_a_minified_line_is_shown_briefly() {
        let text = "var a=1;".repeat(10_000) + "openHatch(4711,true);" + &"var b=2;".repeat(10_000);
        let passage = find(&text, "openHatch(4712,true)").unwrap();
        assert!(passage.text.contains("openHatch(4711,true)") && passage.text.len() < 500);
    }

    #[test]
    fn a_long_passage_is_cut_but_its_difference_is_named() {
        let text: String = (1..=20_000).map(|number| format!("line {number}\n")).collect();
        let passage = find(&text, &text.replace("line 19000", "lime 19000")).unwrap();
        assert!(passage.text.len() < SHOWN_BYTES + 100 && passage.text.ends_with(lines::CUT_MARK));
        assert_eq!(passage.difference, r#"line 19000 has "line" where you sent "lime""#);
    }

    #[test]
    fn accents_that_only_look_alike_are_named() {
        let passage = find("un cafe\u{301} noir\n", "un caf\u{E9} noir").unwrap();
        assert!(passage.difference.ends_with("another Unicode form)"), "{}", passage.difference);
    }

    #[test]
    fn pasted_line_numbers_are_named() {
        let text = "def f():\n    count = 1\n    if count:\n";
        for [second, third] in [
            ["2 | ", "3 | "],
            ["     2\t", "     3\t"],
            ["2→", "3→"],
            ["L2: ", "L3- "],
            ["a-b.py:2:", "a-b.py-3-"],
        ] {
            let passage =
                find(text, &format!("{second}    count = 1\n{third}    if count:")).unwrap();
            assert_eq!(
                (passage.first_line, passage.text.as_str()),
                (2, "    count = 1\n    if count:")
            );
            assert!(passage.difference.contains("line numbers"), "{second}");
        }
        assert!(
            !find("1: red\n2: green\n", "1: red\n2: greed")
                .unwrap()
                .difference
                .contains("line numbers")
        );
    }

    #[test]
    fn unrelated_text_has_no_passage() {
        assert_eq!(find("north\nsouth\n", "a quite different thing"), None);
    }
}
