//! Small phrases that replies and errors share.

use rootbound_wit::tools::{Count, Rung};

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
