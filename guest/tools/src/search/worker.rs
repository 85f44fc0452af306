//! Does a share of a search: lists folders and scans files, in the order of their paths.

use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use rootbound_text::charset::{self, Charset};
use rootbound_text::lines;
use rootbound_wit::limits;
use rootbound_wit::tools::{FoundLine, Skip, ToolError};
use serde::{Deserialize, Serialize};

use super::query::{Choice, Goal, Lines, Query, pattern_error};
use super::tally::Budget;
use crate::fs::{Chunks, Kind};
use crate::rules::Entry;
use crate::workspace::{Folders, Workspace};

pub const LINE_CHARACTERS: usize = 2000;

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
    /// Only these parts of a file in UTF-8 can match.
    Blocks(Vec<Block>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Block {
    pub bytes: Range<u64>,
    pub first_line: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    search: u64,
    goal: Goal,
    start: String,
    items: Vec<Item>,
    slice: Duration,
    time_left: Duration,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Findings {
    pub files: Vec<Found>,
    pub ignored_files: u64,
    pub ignored_folders: Vec<String>,
    pub skipped: Vec<Skip>,
    pub files_searched: u64,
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
    pub matches: u64,
    pub lines: Vec<FoundLine>,
}

impl Found {
    pub fn by_name(path: String, modified: u64) -> Self {
        Self { path, modified, matches: 1, lines: Vec::new() }
    }
}

pub struct Worker {
    pub(super) workspace: Workspace,
    search: u64,
    pub(super) query: Query,
    pub(super) folders: Folders,
}

impl Worker {
    pub fn new(workspace: Workspace, search: u64, query: Query) -> Self {
        Self { workspace, search, query, folders: Folders::default() }
    }

    pub(super) fn job(&self, items: Vec<Item>, slice: Duration, time_left: Duration) -> Job {
        Job {
            search: self.search,
            goal: self.query.goal.clone(),
            start: self.query.start.clone(),
            items,
            slice,
            time_left,
        }
    }

    /// Runs a packed job. `last` keeps the compiled patterns and rules from one job of a search to the next.
    pub fn serve(
        last: &mut Option<Self>,
        job: &[u8],
        workspace: impl FnOnce() -> Result<Workspace, ToolError>,
    ) -> Vec<u8> {
        let run = |job: Job| {
            let worker = match last.take().filter(|worker| worker.search == job.search) {
                Some(worker) => worker,
                None => Self::new(workspace()?, job.search, Query::new(job.goal, job.start)?),
            };
            Ok(last.insert(worker).run(job.items, job.slice, job.time_left))
        };
        let findings = postcard::from_bytes(job).map_err(|_| ToolError::Cancelled).and_then(run);
        postcard::to_allocvec(&findings.unwrap_or_else(Findings::failed)).unwrap_or_default()
    }

    /// Stops between two items once `slice` has passed, and within one only when the search's time is up.
    pub(super) fn run(
        &mut self,
        mut items: Vec<Item>,
        slice: Duration,
        time_left: Duration,
    ) -> Findings {
        let started = Instant::now();
        let mut findings = Findings::default();
        let mut budget = self.query.budget();
        items.reverse();
        while let Some(item) = items.pop() {
            let outcome = match (&item.work, &self.query.lines) {
                (Work::Folder, _) => self
                    .list(&item.path, &mut findings)
                    .map(|children| items.extend(children.into_iter().rev())),
                (_, Some(lines)) => {
                    self.scan(lines, &item, &mut budget, started + time_left, &mut findings)
                }
                (_, None) => self.date(&item, &mut findings),
            };
            findings.files_searched += u64::from(!matches!(item.work, Work::Folder));
            // One bad entry does not sink a search, but the path that was asked for is no mere entry.
            match outcome {
                Ok(()) => {}
                Err(error) if item.path == self.query.start => return Findings::failed(error),
                Err(ToolError::NotFound(_) | ToolError::NotText) => {}
                Err(ToolError::Io(reason)) => {
                    findings.skipped.push(Skip { path: item.path, reason })
                }
                Err(ToolError::TooLarge(limit)) => {
                    findings.skipped.push(Skip { path: item.path, reason: limit.to_string() })
                }
                Err(error) => return Findings::failed(error),
            }
            if budget.counted == 0 || findings.timed_out || started.elapsed() >= slice {
                break;
            }
        }
        items.reverse();
        Findings { rest: items, ..findings }
    }

    fn list(&mut self, prefix: &str, findings: &mut Findings) -> Result<Vec<Item>, ToolError> {
        limits::FOLDER_DEPTH.check(prefix.matches('/').count())?;
        let listing = self.folders.read(&self.workspace, prefix)?;
        findings.skipped.extend(listing.skipped(prefix));
        let entries = listing
            .entries
            .iter()
            .filter(|entry| entry.kind == Kind::Folder || self.query.may_take(&entry.name));
        Ok(entries
            .filter_map(|entry| self.admit(entry, [prefix, &entry.name].concat(), findings))
            .collect())
    }

    /// The item for an entry that the query takes.
    pub(super) fn admit(
        &self,
        entry: &Entry,
        path: String,
        findings: &mut Findings,
    ) -> Option<Item> {
        match (self.query.choose(entry, &path), entry.kind) {
            (Choice::Take, Kind::Folder) => {
                return Some(Item { path: path + "/", work: Work::Folder });
            }
            (Choice::Take, Kind::Link) => return Some(Item { path, work: Work::Link }),
            (Choice::Take, _) => return Some(Item { path, work: Work::File }),
            (Choice::Count, Kind::Folder) => findings.ignored_folders.push(path + "/"),
            (Choice::Count, _) => findings.ignored_files += 1,
            (Choice::Leave, _) => {}
        }
        None
    }

    fn date(&self, item: &Item, findings: &mut Findings) -> Result<(), ToolError> {
        let stat = match (&item.work, &self.query.goal) {
            (Work::Link, Goal::Names(request)) => {
                let show_agent_ignored = request.show.is_some_and(|show| show.agent_ignored);
                self.workspace
                    .link_target(&item.path, show_agent_ignored)
                    .and_then(|target| target.stat)
            }
            _ => Some(self.workspace.root.stat(&item.path)?),
        };
        findings.files.extend(stat.map(|stat| Found::by_name(item.path.clone(), stat.modified)));
        Ok(())
    }

    fn scan(
        &self,
        wanted: &Lines,
        item: &Item,
        budget: &mut Budget,
        deadline: Instant,
        findings: &mut Findings,
    ) -> Result<(), ToolError> {
        let file = self.workspace.root.open_file(&item.path)?;
        let whole = [Block { bytes: 0..u64::MAX, first_line: 1 }];
        let (mut chunks, blocks) = match &item.work {
            Work::Blocks(blocks) => (Chunks::known(file, Charset::UTF_8), blocks.as_slice()),
            _ => (Chunks::new(file, self.workspace.system)?, whole.as_slice()),
        };
        if charset::is_binary(chunks.head()) {
            return Err(ToolError::NotText);
        }
        let mut found = Found { path: String::new(), modified: 0, matches: 0, lines: Vec::new() };
        // One match past the count tells that there are more.
        let most = wanted.max_per_file.min(budget.counted.saturating_add(1));
        'file: for block in blocks {
            chunks.seek(block.bytes.clone());
            let mut number = block.first_line;
            while let Some(chunk) = chunks.next()? {
                let mut numbered = 0;
                let take = |start: usize, line: &str| {
                    if wanted
                        .exclude
                        .as_ref()
                        .map_or(Ok(false), |exclude| exclude.is_match(line))?
                    {
                        return Ok(ControlFlow::Continue(()));
                    }
                    if !budget.is_spent() {
                        number += lines::count_newlines(
                            &chunk.text[std::mem::replace(&mut numbered, start)..start],
                        );
                        let text = lines::clip(line, LINE_CHARACTERS, || {
                            wanted.pattern.find(line).unwrap_or_default()
                        });
                        budget.spend(&item.path, &text);
                        found.lines.push(FoundLine { number, text, matches: true });
                    }
                    found.matches += 1;
                    Ok(if found.matches < most {
                        ControlFlow::Continue(())
                    } else {
                        ControlFlow::Break(())
                    })
                };
                wanted
                    .pattern
                    .for_each_line(&chunk.text, chunk.is_ascii, take)
                    .map_err(|error| pattern_error("pattern", error))?;
                findings.timed_out = !chunk.is_last && Instant::now() > deadline;
                if found.matches >= most || findings.timed_out {
                    break 'file;
                }
                if !chunk.is_last && !budget.is_spent() {
                    number += lines::count_newlines(&chunk.text[numbered..]);
                }
            }
        }
        budget.counted = budget.counted.saturating_sub(found.matches);
        if found.matches > 0 {
            findings.files.push(Found { path: item.path.clone(), ..found });
        }
        Ok(())
    }
}

impl Job {
    pub(super) fn pack(&self) -> Vec<u8> {
        postcard::to_allocvec(self).unwrap_or_default()
    }
}

impl Findings {
    pub(super) fn unpack(parcel: &[u8]) -> Self {
        postcard::from_bytes(parcel).unwrap_or_else(|_| Self::failed(ToolError::Cancelled))
    }

    fn failed(error: ToolError) -> Self {
        Self { failure: Some(error), ..Self::default() }
    }
}
