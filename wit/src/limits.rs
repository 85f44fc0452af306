//! Every stated limit. `docs/limits.md` has the same table.

use std::time::Duration;

use crate::tools::{Cause, Limit};

/// A limit, with the words in which a refusal names it.
#[derive(Clone, Copy, Debug)]
pub struct Bound {
    pub subject: &'static str,
    pub maximum: u64,
    pub unit: &'static str,
}

const fn bytes(subject: &'static str, maximum: u64) -> Bound {
    Bound { subject, maximum, unit: "bytes" }
}

pub const REQUEST: Bound = bytes("a request", 64 << 20);
pub const MESSAGE: Bound = bytes("an MCP message", 10 << 20);
pub const CHANGED_FILE: Bound = bytes("a file that is changed", 128 << 20);
pub const NOTEBOOK: Bound = bytes("a notebook", CHANGED_FILE.maximum);
pub const LINE: Bound = bytes("a line", 256 << 20);
pub const RULE_FILE: Bound = bytes("an ignore or settings file", 4 << 20);
pub const GIT_INDEX: Bound = bytes("git's index", 512 << 20);
pub const PATH: Bound = bytes("a path", 4096);
pub const PATTERN: Bound = bytes("a pattern", 32 << 10);
pub const COMPILED_PATTERN: Bound = bytes("a compiled pattern", 64 << 20);
pub const IMAGE_FILE: Bound = bytes("an image", 100 << 20);
pub const PDF_FILE: Bound = bytes("a PDF", 512 << 20);
pub const MEDIA: Bound = bytes("media in a reply", 20 << 20);
/// 9.9 MiB once in base64.
pub const QWEN_MEDIA: Bound = Bound { maximum: (99 << 20) / 10 * 3 / 4, ..MEDIA };
/// Pages of a PDF, or the files of a bulk read. In base64 they fit one MCP message.
pub const MEDIA_SERIES: Bound = bytes("several pictures in one reply", 7 << 20);
pub const IMAGE_PIXELS: Bound = Bound { subject: "an image", maximum: 8192 * 8192, unit: "pixels" };
pub const PDF_PAGES: Bound = Bound { subject: "one read of a PDF", maximum: 20, unit: "pages" };
pub const PDF_TOKENS: Bound =
    Bound { subject: "the text of PDF pages", maximum: 12_000, unit: "tokens" };
pub const EDITS: Bound = Bound { subject: "one call", maximum: 1000, unit: "edits" };
pub const CHANGED_FILES: Bound = Bound { subject: "one change", maximum: 10_000, unit: "files" };
pub const CHANGED_BYTES: Bound = bytes("the files of one change", 256 << 20);
pub const TREE_ENTRIES: Bound =
    Bound { subject: "a folder that is moved or deleted", maximum: 500_000, unit: "entries" };
pub const KEPT_BYTES: Bound = bytes("a deletion that can be undone", 256 << 20);
pub const KEPT_ENTRIES: Bound = Bound { maximum: 100_000, unit: "entries", ..KEPT_BYTES };
pub const GLOBS: Bound = Bound { subject: "one call", maximum: 1000, unit: "patterns" };
pub const OFFSET: Bound =
    Bound { subject: "the offset of a search", maximum: 100_000, unit: "matches" };
pub const FOLDER_DEPTH: Bound =
    Bound { subject: "a search", maximum: 256, unit: "levels of folders" };
/// serde_json's own limit.
pub const JSON_DEPTH: Bound = Bound { subject: "JSON arguments", maximum: 127, unit: "levels" };
pub const BACKTRACKING: Bound =
    Bound { subject: "backtracking on one line", maximum: 1_000_000, unit: "steps" };

/// The text of a dialect's reply stays below this, unless the settings say otherwise.
pub const USUAL_CHARACTERS: u32 = 100_000;
/// The most that the settings can allow. It fits an MCP message even if JSON escapes every character.
pub const SETTING_CHARACTERS: u32 = 1_500_000;
/// The text of a result of the typed interface is cut here.
pub const REPLY_CHARACTERS: u64 = 8 << 20;
/// After a partial read or a search hit, a whole-file write may drop this many lines that the model has not seen.
pub const UNSEEN_LINES: u64 = 20;
/// The matches that a typed search returns, unless it asks for another number.
pub const USUAL_MATCHES: u32 = 1000;
/// Matching lines are counted exactly up to here.
pub const COUNTED_MATCHES: u64 = 10_000;
/// The changes that a session can undo. The oldest go first, also once they take more than [`KEPT_BYTES`].
pub const SESSION_CHANGES: usize = 10_000;
/// The diff that the history keeps of one change is cut here.
pub const SAVED_DIFF_BYTES: usize = 1 << 20;
/// The saved history of all roots. The oldest changes go first.
pub const HISTORY_BYTES: u64 = 1 << 30;
pub const HISTORY_AGE: Duration = Duration::from_secs(30 * 24 * 3600);
/// Calls that may wait for an answer at once. One more ends the oldest.
pub const PAUSED_CALLS: usize = 256;
/// Changes that may wait for an MCP client's retry at once. Each holds an instance. One more ends the oldest.
pub const AWAITED_RETRIES: usize = 64;
/// After this long, a call that waits for an answer may be forgotten.
pub const PAUSE_TIME: Duration = Duration::from_secs(3600);
/// The part of a root's search index that is kept in memory. Files that do not fit are scanned.
pub const INDEX_BYTES: usize = 256 << 20;
/// The part that is saved.
pub const SAVED_INDEX_BYTES: usize = 1 << 30;
/// The saved indexes of all roots.
pub const ALL_INDEXES_BYTES: u64 = 2 << 30;
/// After this long without use, a saved index is removed.
pub const INDEX_AGE: Duration = Duration::from_secs(30 * 24 * 3600);
/// The files of one root that are indexed, and likewise its folders. The rest are scanned.
pub const INDEXED_PATHS: usize = 500_000;
/// After this long a search returns what it has.
pub const SEARCH_TIME: Duration = Duration::from_secs(30);
/// How long a write waits for other processes that write in its folder.
pub const LOCK_TIME: Duration = Duration::from_secs(10);
/// Rules that were read longer ago than this are read again before a write. A sync alone takes about as long.
pub const RECHECK_TIME: Duration = Duration::from_millis(1);
/// How long rootbound's host lets the component run without a pause, which bounds PDF and image work.
pub const CALL_TIME: Duration = Duration::from_secs(60);
/// The memory of one instance under rootbound's host.
pub const INSTANCE_BYTES: usize = 2 << 30;

impl Bound {
    /// Fails if `amount` is past the limit.
    pub fn check(self, amount: impl TryInto<u64>) -> Result<(), Cause> {
        if amount.try_into().is_ok_and(|amount| amount <= self.maximum) {
            Ok(())
        } else {
            Err(self.passed())
        }
    }

    pub fn passed(self) -> Cause {
        Cause::TooLarge(self.into())
    }
}

impl From<Bound> for Limit {
    fn from(Bound { subject, maximum, unit }: Bound) -> Self {
        Self { subject: subject.to_owned(), maximum, unit: unit.to_owned() }
    }
}

impl std::fmt::Display for Limit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the limit for {} is ", self.subject)?;
        match self.maximum {
            maximum if self.unit == "bytes" && maximum >= 1 << 20 => {
                write!(f, "{} MiB", (maximum as f64 / f64::from(1 << 20) * 10.0).round() / 10.0)
            }
            maximum => write!(f, "{maximum} {}", self.unit),
        }
    }
}
