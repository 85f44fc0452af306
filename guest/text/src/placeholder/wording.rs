//! Tells a comment that stands for omitted text from one that says something about the code.

use std::collections::HashMap;
use std::sync::LazyLock;

/// How clearly a line stands for text that was left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// Honest code and comments look like this too: `...`, or `// same as above`.
    Possible,
    Clear,
}

/// Placeholders are short.
const LONGEST: usize = 160;
const MARKERS: &[char] = &[
    '/', '*', '#', '<', '>', '!', '-', ';', '%', '\'', '"', '{', '}', '(', ')', '[', ']', '_',
    '（', '）', ' ', '\t',
];
const COMMENT_STARTS: [&str; 14] =
    ["//", "/*", "#", "<!--", "--", ";", "%", "{#", "{{", "REM ", "{/*", "(*", "' ", "\"\"\""];

// Each word in these lists also stands for itself with a final `s`.
/// Words that point at other text.
const POINTERS: &str =
    "additional earlier existing more old original other previous prior remainder remaining rest";
/// Words that say that text is not there, or has not changed.
const OMISSIONS: &str = "brevity continues elided intact omitted same shown snip snipped truncated unchanged unmodified untouched";
/// What such text consists of.
const SUBJECTS: &str = "\
    attribute block body case class classes code component config configuration constant content css declaration \
    definition dependencies document endpoint entries export field file function handler helper html implementation \
    import item jsx line logic markup method module option page properties prop route rule script section setting style \
    stuff test text variable";
const FILLERS: &str = "\
    a above after all and are as be been before below continue else etc everything exactly follow follows for \
    from go goes has have here in insert is it keep kept leave left of on part paste place preserve preserved put \
    remain remains so stay stays the this to todo was were will with your";
/// The same in other languages, and phrases whose words say nothing alone.
const PHRASES: &str = "\
    as before| as is| as-is|as it was|as they were|no changes|no change|省略|保持不变|保持不變|代码不变|其余代码|其他代码|其它代码|其余部分|其余内容|原有代码|现有代码|保持原样|\
    既存のコード|残りのコード|変更なし|생략|기존 코드|나머지 코드|остальной код|существующий код|без изменений|resto del código|resto do código|\
    código existente|sin cambios|reste du code|code existant|restlicher code|bestehender code|unverändert";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Pointer,
    Omission,
    Subject,
    Filler,
}

static KINDS: LazyLock<HashMap<&str, Kind>> = LazyLock::new(|| {
    let lists = [
        (POINTERS, Kind::Pointer),
        (OMISSIONS, Kind::Omission),
        (SUBJECTS, Kind::Subject),
        (FILLERS, Kind::Filler),
    ];
    lists
        .into_iter()
        .flat_map(|(list, kind)| list.split(' ').map(move |word| (word, kind)))
        .collect()
});

/// `None` if the line is ordinary code or an ordinary comment.
pub fn likeness(line: &str) -> Option<Likeness> {
    let line = line.trim();
    if line.len() > LONGEST {
        return None;
    }
    if line.ends_with("{ ... }") || line.ends_with("{...}") {
        return Some(Likeness::Possible);
    }
    let Some(comment) = comment(line) else {
        // Without a comment's marks, only brackets or dots set a line apart from prose and code.
        let is_set_apart = line.starts_with(['(', '[', '<', '*', '（', '…'])
            || line.starts_with("...")
            || has_final_dots(line);
        return if is_set_apart { judge(line, true) } else { None };
    };
    // After code, a comment is more likely about that code. `##` starts a heading in Markdown.
    let found = judge(comment, false)?;
    Some(if (comment.len() == line.len() && !line.starts_with("##")) || comment.contains("...") {
        found
    } else {
        Likeness::Possible
    })
}

pub fn is_comment(line: &str) -> bool {
    COMMENT_STARTS.iter().any(|start| line.trim_start().starts_with(start))
}

/// The comment that is the line, or that ends it.
fn comment(line: &str) -> Option<&str> {
    if is_comment(line) {
        return Some(line);
    }
    let start = [" //", " /*", " # ", " <!--"].iter().filter_map(|start| line.find(start)).min()?;
    Some(&line[start..])
}

fn has_final_dots(text: &str) -> bool {
    text.ends_with("...") || text.ends_with('…')
}

fn judge(text: &str, is_bare: bool) -> Option<Likeness> {
    let text = text.trim_start_matches("REM ").trim_matches(MARKERS).to_lowercase();
    let after_dots = text.strip_prefix("...").or_else(|| text.strip_prefix('…'));
    // `...rest` and `[...items, item]` are code.
    let is_spread = |rest: &str| {
        !rest.starts_with([' ', '.'])
            && rest
                .split(' ')
                .next()
                .is_some_and(|first| first == rest || !first.chars().all(char::is_alphabetic))
    };
    if is_bare && after_dots.is_some_and(|rest| !rest.is_empty() && is_spread(rest)) {
        return None;
    }
    let words = Words::of(&text);
    let is_clear = if after_dots.is_some() {
        (words.omits || (words.points && words.has_subject)) && words.others <= 3
    } else if has_final_dots(&text) {
        (words.starts_with_cue || words.omits) && words.others <= usize::from(words.has_subject)
    } else {
        // `Other tests` may head a section, but `existing tests` and `the rest of the tests` hardly do.
        let points_away = ["rest of", "existing", "remaining"].iter().any(|cue| text.contains(cue));
        let is_plain = (words.omits || points_away) && words.others == 0;
        words.has_subject
            && (is_plain || (words.starts_with_cue && words.ends_omitting && words.others <= 2))
    };
    let has_cue = words.omits || words.points;
    let is_possible = if is_bare {
        words.others == 0
            && (after_dots.is_some() || words.omits || (words.points && words.has_subject))
    } else {
        (after_dots.is_some() && (has_cue || words.others <= 2))
            || (has_cue && words.others == 0)
            || ["existing code", "previous code", "rest of the code"]
                .iter()
                .any(|start| text.starts_with(start))
            || (words.ends_omitting && words.others <= 2)
            || (words.starts_with_cue
                && (words.has_subject || has_final_dots(&text))
                && words.others <= 1)
    };
    if is_clear { Some(Likeness::Clear) } else { is_possible.then_some(Likeness::Possible) }
}

/// What the words of a comment are like.
#[derive(Default)]
struct Words {
    points: bool,
    omits: bool,
    has_subject: bool,
    /// Whether the first word that counts points or omits.
    starts_with_cue: bool,
    ends_omitting: bool,
    /// How many are in no list, such as the names of functions.
    others: usize,
}

impl Words {
    fn of(text: &str) -> Self {
        let mut text = text.to_owned();
        for phrase in PHRASES.split('|') {
            if text.contains(phrase) {
                text = text.replace(phrase, " unchanged ");
            }
        }
        let kind =
            |word: &str| KINDS.get(word).or_else(|| KINDS.get(word.strip_suffix('s')?)).copied();
        let words =
            text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
        let words =
            words.map(|word| (word, kind(word))).filter(|(_, kind)| *kind != Some(Kind::Filler));
        let mut found = Self::default();
        for (position, (word, kind)) in words.enumerate() {
            let (points, omits) = (kind == Some(Kind::Pointer), kind == Some(Kind::Omission));
            let is_subject = kind == Some(Kind::Subject);
            found.points |= points;
            found.omits |= omits;
            found.has_subject |= is_subject;
            found.starts_with_cue |= position == 0 && (points || omits);
            found.ends_omitting = omits;
            if kind.is_none() {
                // Chinese and Japanese put no spaces between words.
                found.others +=
                    word.chars().filter(|c| *c >= '\u{3000}').count().div_ceil(3).max(1);
            }
        }
        found
    }
}
