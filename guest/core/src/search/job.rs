//! What passes between a search and its scanners, which may live in other instances.

use std::cmp::Ordering;
use std::time::Duration;

use rootbound_wit::host::Excerpt;
use rootbound_wit::tools::{Cause, EncodingGuess, FoundLine, Skip};
use serde::{Deserialize, Serialize};

use super::omissions::Omissions;
use super::query::Goal;
use crate::fs::Readable;
use crate::path::{RelPath, RelPathBuf, RootPath, walk_order};

/// Something left to search.
#[derive(Serialize, Deserialize)]
pub enum Item {
    Folder(RelPathBuf),
    /// A file that a glob matches, still to be dated.
    Name(RelPathBuf),
    /// A link that a glob matches, still to be followed.
    Link(RelPathBuf),
    /// A file whose lines are to be searched.
    Text(Readable),
    /// Such a file once the host has looked at it, with the only parts that can match if it could tell them.
    Sifted(Readable, Option<Box<Excerpt>>),
}

#[derive(Serialize, Deserialize)]
pub struct ScanJob {
    /// Tells one search from the next.
    pub search: u64,
    pub goal: Goal,
    pub start: RootPath,
    pub items: Vec<Item>,
    pub slice: Duration,
    pub time_left: Duration,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Findings {
    /// For a glob.
    pub names: Vec<FoundName>,
    /// For a grep.
    pub files: Vec<Found>,
    pub omissions: Omissions,
    /// Whether the query took any file, even one that the index then ruled out.
    pub took_file: bool,
    /// For a glob that counts what is ignored.
    pub ignored_files: u64,
    pub ignored_folders: Vec<RelPathBuf>,
    pub skipped: Vec<Skip>,
    pub files_searched: u64,
    /// How many of the skipped files needed too much backtracking.
    pub too_hard: u64,
    /// What the slice did not reach, in order.
    pub rest: Vec<Item>,
    pub timed_out: bool,
    pub failure: Option<Cause>,
}

#[derive(Serialize, Deserialize)]
pub struct FoundName {
    /// As a result shows it: a folder's ends in a slash.
    pub path: String,
    pub modified: u64,
    /// Where it leads, if it is a link to a file.
    pub target: Option<RelPathBuf>,
}

/// A file with matches.
#[derive(Serialize, Deserialize)]
pub struct Found {
    pub file: Readable,
    pub matches: u64,
    /// Those that fit the budget.
    pub lines: Vec<FoundLine>,
    pub guess: Option<EncodingGuess>,
    /// Of the file, if the index has it.
    pub fingerprint: Option<u64>,
}

impl Item {
    pub fn path(&self) -> &RelPath {
        match self {
            Self::Folder(path) | Self::Name(path) | Self::Link(path) => path,
            Self::Text(file) | Self::Sifted(file, _) => &file.path,
        }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder(_))
    }

    pub fn order(&self, other: &Self) -> Ordering {
        walk_order(
            (self.path().as_str(), self.is_folder()),
            (other.path().as_str(), other.is_folder()),
        )
    }
}

impl FoundName {
    pub fn new(path: impl Into<String>, modified: u64) -> Self {
        Self { path: path.into(), modified, target: None }
    }
}

impl Findings {
    pub fn failed(cause: Cause) -> Self {
        Self { failure: Some(cause), ..Self::default() }
    }
}

pub fn pack(value: &impl Serialize) -> Vec<u8> {
    postcard::to_vec(value).unwrap_or_default()
}

/// Bytes that the host has damaged end the search.
pub fn unpack<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Result<T, Cause> {
    postcard::from_bytes(bytes).map_err(|_| Cause::Cancelled)
}
