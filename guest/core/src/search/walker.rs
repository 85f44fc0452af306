//! Does a share of a search: lists folders and visits files, in the order of their paths.

use std::time::{Duration, Instant};

use rootbound_wit::limits;
use rootbound_wit::tools::{Cause, Omission, PathError, Skip};

use super::folders::Folders;
use super::job::{self, Findings, FoundName, Item, ScanJob};
use super::query::{Goal, Query};
use super::scan::LineScan;
use super::selection::Choice;
use crate::fs::{Kind, ResolvedPath};
use crate::path::{RelPath, RelPathBuf};
use crate::rules::{ListedEntry, Need};
use crate::scope::Scope;
use crate::workspace::Workspace;

/// Runs the jobs that a search shares out. It keeps only the compiled patterns and rules of the last search.
#[derive(Default)]
pub struct Scanner(Option<(u64, Walker)>);

impl Scanner {
    pub fn run(
        &mut self,
        job: &[u8],
        workspace: impl FnOnce() -> Result<Workspace, Cause>,
    ) -> Vec<u8> {
        job::pack(&self.try_run(job, workspace).unwrap_or_else(Findings::failed))
    }

    fn try_run(
        &mut self,
        job: &[u8],
        workspace: impl FnOnce() -> Result<Workspace, Cause>,
    ) -> Result<Findings, Cause> {
        let ScanJob { search, goal, start, items, slice, time_left } = job::unpack(job)?;
        let walker = match self.0.take() {
            Some((last, walker)) if last == search => walker,
            _ => Walker::new(workspace()?.scope(start.root).clone(), Query::new(goal, start.path)?),
        };
        Ok(self.0.insert((search, walker)).1.run(items, slice, time_left))
    }
}

pub struct Walker {
    pub scope: Scope,
    pub query: Query,
    pub folders: Folders,
}

impl Walker {
    pub fn new(scope: Scope, query: Query) -> Self {
        Self { scope, folders: Folders::new(&query.start), query }
    }

    /// Stops between two items once `slice` has passed, and within one only when the search's time is up.
    pub fn run(&mut self, mut items: Vec<Item>, slice: Duration, time_left: Duration) -> Findings {
        let started = Instant::now();
        let scope = self.scope.clone();
        let mut findings = Findings::default();
        let mut scan = LineScan::new(&scope, self.query.budget(), started + time_left);
        items.reverse();
        while let Some(item) = items.pop() {
            let outcome = match (&item, &self.query.lines) {
                (Item::Folder(folder), _) => self
                    .list(folder, &mut findings)
                    .map(|inner| items.extend(inner.into_iter().rev())),
                (Item::Text(file, blocks), Some(lines)) => {
                    scan.scan(lines, file, blocks.as_ref(), &mut findings)
                }
                (Item::Link(link), _) => {
                    self.follow_link(link, &mut findings);
                    Ok(())
                }
                _ => self.date(item.path(), &mut findings),
            };
            findings.files_searched += u64::from(!item.is_folder());
            if let Err(cause) = outcome.or_else(|cause| self.skip(&item, cause, &mut findings)) {
                return Findings::failed(cause);
            }
            if scan.has_counted_enough() || findings.timed_out || started.elapsed() >= slice {
                break;
            }
        }
        items.reverse();
        Findings { rest: items, ..findings }
    }

    /// Notes an item that could not be searched. Fails if that must end the search.
    fn skip(&self, item: &Item, cause: Cause, findings: &mut Findings) -> Result<(), Cause> {
        let path =
            if item.is_folder() { item.path().with_slash() } else { item.path().to_string() };
        match cause {
            Cause::TooLarge(limit) if limit == limits::BACKTRACKING.into() => {
                findings.too_hard += 1;
                findings.skipped.push(Skip { path, reason: limit.to_string() });
            }
            // One bad entry does not sink a search, but the path that was asked for does.
            cause if *item.path() == *self.query.start => return Err(cause),
            Cause::NotText if !self.query.selection.takes_all_files() => {
                findings.omissions.add(Omission::Binary, path)
            }
            Cause::NotText | Cause::Path(PathError::NotFound(_) | PathError::SpecialFile) => {}
            Cause::Io(reason) => findings.skipped.push(Skip { path, reason }),
            Cause::TooLarge(limit) => {
                findings.skipped.push(Skip { path, reason: limit.to_string() })
            }
            cause => return Err(cause),
        }
        Ok(())
    }

    fn list(&mut self, folder: &RelPath, findings: &mut Findings) -> Result<Vec<Item>, Cause> {
        limits::FOLDER_DEPTH.check(folder.names().count())?;
        let listing = self.folders.read(&self.scope, folder)?;
        findings.skipped.extend(listing.skipped(folder));
        Ok(listing.entries.iter().filter_map(|entry| self.admit(folder, entry, findings)).collect())
    }

    /// The item for an entry of a folder, if the query takes it.
    pub fn admit(
        &self,
        folder: &RelPath,
        entry: &ListedEntry,
        findings: &mut Findings,
    ) -> Option<Item> {
        let selection = &self.query.selection;
        if entry.kind == Kind::File && !selection.may_take(&entry.name) {
            return None;
        }
        let path = folder.join(&entry.name);
        match (selection.choose(entry, &path), entry.kind) {
            (Choice::Take, Kind::Folder) => {
                self.match_folder(&path, findings);
                selection.must_enter(&path).then_some(Item::Folder(path))
            }
            (Choice::Take, kind) => {
                findings.took_file = true;
                match &self.query.goal {
                    Goal::Lines(_) => Some(Item::Text(entry.permit(&self.scope.root, path)?, None)),
                    Goal::Names(_) if kind == Kind::Link => Some(Item::Link(path)),
                    Goal::Names(_) => Some(Item::Name(path)),
                }
            }
            (Choice::Omit(why), kind) => {
                self.omit(why, kind, path, findings);
                None
            }
            (Choice::Leave, _) => None,
        }
    }

    fn omit(&self, why: Omission, kind: Kind, path: RelPathBuf, findings: &mut Findings) {
        // Such a link fits only if it leads to a folder.
        if kind == Kind::Link && !self.query.selection.wants_file(&path) {
            return findings.omissions.add(why, path.with_slash());
        }
        let counts_ignored =
            matches!(&self.query.goal, Goal::Names(request) if request.count_ignored == Some(true));
        let is_counted =
            counts_ignored && matches!(why, Omission::GitIgnored | Omission::AgentIgnored);
        if kind == Kind::Folder {
            findings.omissions.add(why, path.with_slash());
            findings.ignored_folders.extend(is_counted.then_some(path));
        } else {
            findings.omissions.add(why, path.into());
            findings.ignored_files += u64::from(is_counted);
        }
    }

    fn match_folder(&self, folder: &RelPath, findings: &mut Findings) {
        let selection = &self.query.selection;
        if selection.wants_folder(folder) {
            if let Ok(stat) = self.scope.root.stat(folder) {
                findings.names.push(FoundName::new(folder.with_slash(), stat.modified));
            }
        } else if self.query.lines.is_none()
            && selection.may_take(folder.name())
            && selection.wants_file(folder)
        {
            findings.omissions.add(Omission::Folder, folder.with_slash());
        }
    }

    fn date(&self, file: &RelPath, findings: &mut Findings) -> Result<(), Cause> {
        findings.names.push(FoundName::new(file.as_str(), self.scope.root.stat(file)?.modified));
        Ok(())
    }

    fn follow_link(&self, link: &RelPath, findings: &mut Findings) {
        let Goal::Names(request) = &self.query.goal else { return };
        let Some(ResolvedPath { real, stat: Some(stat), .. }) =
            self.scope.find(link.as_str(), Need::of(request.show))
        else {
            return;
        };
        if stat.kind == Kind::Folder && self.query.selection.wants_folder(link) {
            findings.names.push(FoundName::new(link.with_slash(), stat.modified));
        } else if self.query.selection.wants_file(link) {
            findings.names.push(FoundName {
                target: Some(real),
                ..FoundName::new(link.as_str(), stat.modified)
            });
        }
    }
}
