//! What the dialects' listings and globs share.

use rootbound_text::lines;
use rootbound_text::names::on_one_line;
use rootbound_wit::tools::{GlobResult, Listing};

/// Follows the name in a listing.
pub const DEAD_LINK: &str = " (a link that cannot be followed)";

/// An argument as a header repeats it.
pub fn echo(argument: &str) -> String {
    lines::clip(argument, 400, || 0..0)
}

/// A glob's first line. `aside` follows the folder.
pub fn glob_header(pattern: &str, result: &GlobResult, aside: &str) -> String {
    let what = format!(
        "matching \"{}\" within {}{aside}",
        echo(pattern),
        on_one_line(&result.location.path)
    );
    match result.total {
        0 => format!("No files found {what}"),
        total => {
            format!("Found {total} file(s) {what}, sorted by modification time (newest first):")
        }
    }
}

/// A listing's first line.
pub fn list_header(listing: &Listing) -> String {
    let path = on_one_line(&listing.location.path);
    let is_empty = listing.entries.is_empty()
        && listing.git_ignored + listing.agent_ignored == 0
        && listing.skipped.is_empty();
    if is_empty {
        format!("Directory {path} is empty.")
    } else {
        format!("Directory listing for {path}:")
    }
}

/// Adds rows while they fit, and returns how many did.
pub fn push_rows(
    text: &mut String,
    rows: impl Iterator<Item = String>,
    max_characters: u32,
) -> usize {
    let (mut characters, mut shown) = (0, 0);
    for row in rows {
        characters += lines::units(&row) + 1;
        if characters > max_characters as usize {
            break;
        }
        text.extend(["\n", &row]);
        shown += 1;
    }
    shown
}
