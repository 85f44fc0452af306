//! Does a share of a search: lists folders and visits files, in the order of their paths.

use std::time::{Duration, Instant};

use rootbound_wit::limits;
use rootbound_wit::tools::{Omission, Skip, ToolError};

use super::query::{Goal, Query};
use super::scan::Scanner;
use super::work::{self, Findings, Found, Item, Job, Work};
use super::{Choice, Folders};
use crate::fs::{self, Kind, Place};
use crate::rules::{Entry, Need};
use crate::workspace::Workspace;

pub struct Worker {
    pub(super) workspace: Workspace,
    search: u64,
    pub(super) query: Query,
    pub(super) folders: Folders,
}

impl Worker {
    pub(super) fn new(workspace: Workspace, search: u64, query: Query) -> Self {
        Self { workspace, search, folders: Folders::new(&query.start), query }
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
        work::pack(&work::unpack(job).and_then(run).unwrap_or_else(Findings::failed))
    }

    /// Stops between two items once `slice` has passed, and within one only when the search's time is up.
    pub(super) fn run(
        &mut self,
        mut items: Vec<Item>,
        slice: Duration,
        time_left: Duration,
    ) -> Findings {
        let (started, workspace) = (Instant::now(), self.workspace.clone());
        let mut findings = Findings::default();
        let mut scanner = Scanner::new(&workspace, self.query.budget(), started + time_left);
        items.reverse();
        while let Some(item) = items.pop() {
            let outcome = match (&item.work, &self.query.lines) {
                (Work::Folder, _) => self
                    .list(&item.path, &mut findings)
                    .map(|children| items.extend(children.into_iter().rev())),
                (_, Some(lines)) => scanner.scan(lines, &item, &mut findings),
                (_, None) => self.date(&item, &mut findings),
            };
            findings.files_searched += u64::from(!matches!(item.work, Work::Folder));
            // One bad entry does not sink a search, but the path that was asked for is no mere entry.
            match outcome {
                Ok(()) => {}
                Err(ToolError::TooLarge(limit)) if limit == limits::BACKTRACKING.into() => {
                    findings.too_hard += 1;
                    findings.skipped.push(Skip { path: item.path, reason: limit.to_string() });
                }
                Err(error) if item.path == self.query.start => return Findings::failed(error),
                Err(ToolError::NotText) if !self.query.selection.takes_all_files() => {
                    findings.omissions.add(Omission::Binary, item.path)
                }
                Err(ToolError::NotFound(_) | ToolError::NotText | ToolError::SpecialFile) => {}
                Err(ToolError::Io(reason)) => {
                    findings.skipped.push(Skip { path: item.path, reason })
                }
                Err(ToolError::TooLarge(limit)) => {
                    findings.skipped.push(Skip { path: item.path, reason: limit.to_string() })
                }
                Err(error) => return Findings::failed(error),
            }
            if scanner.has_counted_enough() || findings.timed_out || started.elapsed() >= slice {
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
        Ok(listing.entries.iter().filter_map(|entry| self.admit(prefix, entry, findings)).collect())
    }

    /// The item for an entry of the folder at `prefix`, if the query takes it.
    pub(super) fn admit(
        &self,
        prefix: &str,
        entry: &Entry,
        findings: &mut Findings,
    ) -> Option<Item> {
        let (selection, is_folder) = (&self.query.selection, entry.kind == Kind::Folder);
        if entry.kind == Kind::File && !selection.may_take(&entry.name) {
            return None;
        }
        let path = [prefix, &entry.name, if is_folder { "/" } else { "" }].concat();
        let bare = &path[..prefix.len() + entry.name.len()];
        match selection.choose(entry, bare) {
            Choice::Take if is_folder => {
                self.match_folder(bare, findings);
                return selection.must_enter(bare).then_some(Item { path, work: Work::Folder });
            }
            Choice::Take => {
                findings.took_file = true;
                return Some(Item {
                    path,
                    work: if entry.kind == Kind::Link { Work::Link } else { Work::File },
                });
            }
            // It fits only if it leads to a folder.
            Choice::Omit(why) if entry.kind == Kind::Link && !selection.wants_file(bare) => {
                findings.omissions.add(why, path + "/")
            }
            Choice::Omit(why) => {
                let is_counted = matches!(&self.query.goal, Goal::Names(request) if request.count_ignored == Some(true));
                if is_counted && matches!(why, Omission::GitIgnored | Omission::AgentIgnored) {
                    if is_folder {
                        findings.ignored_folders.push(path.clone())
                    } else {
                        findings.ignored_files += 1
                    }
                }
                findings.omissions.add(why, path);
            }
            Choice::Leave => {}
        }
        None
    }

    fn match_folder(&self, path: &str, findings: &mut Findings) {
        if self.query.selection.wants_folder(path) {
            let stat = self.workspace.root.stat(path);
            findings
                .files
                .extend(stat.map(|stat| Found::by_name([path, "/"].concat(), stat.modified)));
        } else if self.query.lines.is_none()
            && self.query.selection.may_take(fs::split(path).1)
            && self.query.selection.wants_file(path)
        {
            findings.omissions.add(Omission::Folder, [path, "/"].concat());
        }
    }

    fn date(&self, item: &Item, findings: &mut Findings) -> Result<(), ToolError> {
        let Goal::Names(request) = &self.query.goal else { return Ok(()) };
        if !matches!(item.work, Work::Link) {
            findings.files.push(Found::by_name(
                item.path.clone(),
                self.workspace.root.stat(&item.path)?.modified,
            ));
            return Ok(());
        }
        let Some(Place { real, stat: Some(stat), .. }) =
            self.workspace.target(&item.path, Need::of(request.show))
        else {
            return Ok(());
        };
        if stat.kind == Kind::Folder && self.query.selection.wants_folder(&item.path) {
            findings.files.push(Found::by_name(item.path.clone() + "/", stat.modified));
        } else if self.query.selection.wants_file(&item.path) {
            findings.files.push(Found {
                target: Some(real),
                ..Found::by_name(item.path.clone(), stat.modified)
            });
        }
        Ok(())
    }
}
