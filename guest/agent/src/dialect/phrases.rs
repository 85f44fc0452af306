//! Small phrases that replies and errors share.

use rootbound_text::lines;
use rootbound_text::names::on_one_line;
use rootbound_wit::tools::{Count, Rung};

const PATH_CHARACTERS: usize = 200;

pub fn count(count: Count) -> String {
    format!("{}{}", if count.at_least { "at least " } else { "" }, count.value)
}

/// `1 line`, `2 lines`.
pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// What a loose match overlooked.
pub fn forgiven(rung: Rung) -> Option<&'static str> {
    match rung {
        Rung::Exact => None,
        Rung::Typography => {
            Some("with typographic quotes, dashes, spaces and Unicode form ignored")
        }
        Rung::TrailingSpace => Some("with trailing whitespace ignored"),
        Rung::Indentation => Some("with indentation ignored"),
        Rung::Spacing => Some("with the spacing between tokens ignored"),
        Rung::Escapes => Some("with its extra escapes undone"),
    }
}

/// Up to `most` of `total` items, and how many more there are.
pub fn first_few(items: impl Iterator<Item = String>, total: u64, most: usize) -> String {
    let shown: Vec<_> = items.take(most).collect();
    match total - shown.len() as u64 {
        0 => shown.join(", "),
        more => format!("{}, and {more} more", shown.join(", ")),
    }
}

pub fn short(path: &str) -> String {
    let path = on_one_line(path);
    lines::clip(&path, PATH_CHARACTERS, || path.len()..path.len())
}
