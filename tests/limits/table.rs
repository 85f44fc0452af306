//! The table in `docs/limits.md` has every limit of the code, with its value.

use std::collections::BTreeMap;
use std::time::Duration;

use rootbound::limits::{self, Bound};

const PAGE: &str = include_str!("../../docs/limits.md");
const CODE: &str = include_str!("../../wit/src/limits.rs");

/// A limit as a plain number of bytes, seconds or items.
trait Amount {
    fn amount(self) -> f64;
}

impl Amount for Bound {
    fn amount(self) -> f64 {
        self.maximum as f64
    }
}

impl Amount for Duration {
    fn amount(self) -> f64 {
        self.as_secs_f64()
    }
}

impl Amount for u64 {
    fn amount(self) -> f64 {
        self as f64
    }
}

impl Amount for u32 {
    fn amount(self) -> f64 {
        self.into()
    }
}

impl Amount for usize {
    fn amount(self) -> f64 {
        self as f64
    }
}

macro_rules! amounts {
    ($($name:ident)*) => { BTreeMap::from([$((stringify!($name), limits::$name.amount())),*]) };
}

#[test]
fn the_docs_agree_with_the_code() {
    let amounts = amounts!(
        REQUEST CHANGED_FILE NOTEBOOK LINE RULE_FILE PATH PATTERN IMAGE_FILE PDF_FILE MEDIA QWEN_MEDIA
        IMAGE_PIXELS PDF_PAGES PDF_TOKENS EDITS GLOBS FOLDER_DEPTH BACKTRACKING REPLY_CHARACTERS
        COUNTED_MATCHES PAUSED_CALLS INDEX_BYTES INDEXED_PATHS SEARCH_TIME LOCK_TIME CALL_TIME
        INSTANCE_BYTES COMPILED_PATTERN JSON_DEPTH UNSEEN_LINES GIT_INDEX OFFSET MESSAGE MEDIA_SERIES
        CHANGED_FILES CHANGED_BYTES TREE_ENTRIES KEPT_BYTES KEPT_ENTRIES SESSION_CHANGES SAVED_DIFF_BYTES
        SAVED_INDEX_BYTES ALL_INDEXES_BYTES INDEX_AGE HISTORY_BYTES HISTORY_AGE USUAL_MATCHES AWAITED_RETRIES PAUSE_TIME RECHECK_TIME USUAL_CHARACTERS SETTING_CHARACTERS
    );
    for name in CODE.lines().filter_map(|line| line.strip_prefix("pub const ")?.split(':').next()) {
        let amount = amounts.get(name).unwrap_or_else(|| panic!("{name} is not listed above"));
        let row = PAGE.lines().find(|row| row.ends_with(&format!("| `{name}` |")));
        let value = row.unwrap_or_else(|| panic!("{name} has no row")).split(" | ").nth(1).unwrap();
        let (number, unit) = value.split_once(' ').unwrap_or((value, ""));
        let scale = 1024f64.powi(
            ["KiB", "MiB", "GiB"].iter().position(|u| *u == unit).map_or(0, |at| at as i32 + 1),
        );
        let stated: f64 = number.replace(',', "").parse().unwrap();
        let exact = amount / scale;
        assert!(stated == exact || stated == (exact * 10.0).round() / 10.0, "{name} is {exact}");
    }
}
