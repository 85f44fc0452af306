//! What passes between a search and its workers, which may live in other instances.

use std::ops::Range;
use std::time::Duration;

use rootbound_wit::tools::{EncodingGuess, FoundLine, Skip, ToolError};
use serde::{Deserialize, Serialize};

use super::Omissions;
use super::query::Goal;

/// Something left to search. A folder's path ends in a slash, unless it is the root.
#[derive(Serialize, Deserialize)]
pub struct Item {
    pub path: String,
    pub work: Work,
}

#[derive(Serialize, Deserialize)]
pub enum Work {
    Folder,
    File,
    Link,
    /// Only these parts of a file in UTF-8 can match, as long as it has this modification time.
    Blocks(Vec<Block>, u64),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Block {
    pub bytes: Range<u64>,
    pub first_line: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    /// Tells one search from the next.
    pub search: u64,
    pub goal: Goal,
    pub start: String,
    pub items: Vec<Item>,
    pub slice: Duration,
    pub time_left: Duration,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Findings {
    pub files: Vec<Found>,
    pub omissions: Omissions,
    /// Whether the query took any file, even one that the index then ruled out.
    pub took_file: bool,
    /// For a glob that counts what is ignored.
    pub ignored_files: u64,
    pub ignored_folders: Vec<String>,
    pub skipped: Vec<Skip>,
    pub files_searched: u64,
    /// How many of the skipped files needed too much backtracking.
    pub too_hard: u64,
    /// What the slice did not reach, in order.
    pub rest: Vec<Item>,
    pub timed_out: bool,
    pub failure: Option<ToolError>,
}

#[derive(Serialize, Deserialize)]
pub struct Found {
    pub path: String,
    /// For a glob.
    pub modified: u64,
    /// For a glob, where a link leads.
    pub target: Option<String>,
    pub matches: u64,
    pub lines: Vec<FoundLine>,
    pub guess: Option<EncodingGuess>,
}

impl Found {
    pub fn by_name(path: String, modified: u64) -> Self {
        Self { path, modified, target: None, matches: 1, lines: Vec::new(), guess: None }
    }
}

impl Findings {
    pub fn failed(error: ToolError) -> Self {
        Self { failure: Some(error), ..Self::default() }
    }
}

pub fn pack(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).unwrap_or_default()
}

/// A parcel that the host has damaged ends the search.
pub fn unpack<T: serde::de::DeserializeOwned>(parcel: &[u8]) -> Result<T, ToolError> {
    postcard::from_bytes(parcel).map_err(|_| ToolError::Cancelled)
}
