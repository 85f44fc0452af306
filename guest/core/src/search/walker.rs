//! Does a share of a search: lists folders and visits files, in the order of their paths.

use std::time::{Duration, Instant};

use rootbound_wit::host::{Answer, LineQuery, Request, SiftRequest, Sifted};
use rootbound_wit::limits;
use rootbound_wit::tools::{Cause, Omission, PathError, Skip};

use super::folders::Folders;
use super::job::{Findings, FoundName, Item};
use super::query::{Goal, Query};
use super::scan::LineScan;
use super::selection::Choice;
use crate::fs::{Kind, ResolvedPath};
use crate::path::{RelPath, RelPathBuf};
use crate::pause::Host;
use crate::rules::{ListedEntry, Need};
use crate::scope::Scope;

/// How many files the host is asked about at once.
const FILES_PER_SIFT: usize = 64;

pub struct Walker {
    pub scope: Scope,
    pub query: Query,
    pub folders: Folders,
}

impl Walker {
    pub fn new(scope: Scope, query: Query) -> Self {
        Self { scope, folders: Folders::new(&query.start), query }
    }

    /// What the host is told of a search for lines.
    pub fn line_query(&self) -> Option<LineQuery> {
        let (Goal::Lines(request), Some(lines)) = (&self.query.goal, &self.query.lines) else {
            return None;
        };
        Some(LineQuery {
            regex: lines.pattern.regex().to_owned(),
            case_sensitive: request.case_sensitive == Some(true),
            root: self.scope.root.id.0 as u32,
            rules: self.scope.access.fingerprint,
        })
    }

    /// Stops between two items once `slice` has passed, and within one only when the search's time is up.
    pub async fn run(
        &mut self,
        host: &Host,
        mut items: Vec<Item>,
        slice: Duration,
        time_left: Duration,
    ) -> Findings {
        let started = Instant::now();
        let scope = self.scope.clone();
        let mut findings = Findings::default();
        let mut scan = LineScan::new(&scope, self.query.budget(), started + time_left);
        // The next item is the last.
        items.reverse();
        while let Some(next) = items.last() {
            let outcome = if host.services.sift && matches!(next, Item::Text(_)) {
                let times = [slice, time_left].map(|time| time.saturating_sub(started.elapsed()));
                self.sift(host, &mut items, times, &mut findings).await
            } else {
                self.visit(&mut items, &mut scan, &mut findings)
            };
            if let Err(cause) = outcome {
                return Findings::failed(cause);
            }
            if scan.has_counted_enough() || findings.timed_out || started.elapsed() >= slice {
                break;
            }
        }
        items.reverse();
        Findings { rest: items, ..findings }
    }

    /// Deals with the last item.
    fn visit(
        &mut self,
        items: &mut Vec<Item>,
        scan: &mut LineScan,
        findings: &mut Findings,
    ) -> Result<(), Cause> {
        let Some(item) = items.pop() else { return Ok(()) };
        let outcome = match (&item, &self.query.lines) {
            (Item::Folder(folder), _) => {
                self.list(folder, findings).map(|inner| items.extend(inner.into_iter().rev()))
            }
            (Item::Text(file), Some(lines)) => scan.scan(lines, file, None, findings),
            (Item::Sifted(file, only), Some(lines)) => {
                scan.scan(lines, file, only.as_deref(), findings)
            }
            (Item::Link(link), _) => {
                self.follow_link(link, findings);
                Ok(())
            }
            _ => self.date(item.path(), findings),
        };
        findings.files_searched += u64::from(!item.is_folder());
        outcome.or_else(|cause| self.skip(&item, cause, findings))
    }

    /// Has the host look at the files among the last items, and keeps those that may match.
    async fn sift(
        &self,
        host: &Host,
        items: &mut Vec<Item>,
        times: [Duration; 2],
        findings: &mut Findings,
    ) -> Result<(), Cause> {
        let files = items.iter().rev().take_while(|item| matches!(item, Item::Text(_)));
        let paths = files.take(FILES_PER_SIFT).map(|file| file.path().as_str().to_owned());
        let [slice, time_left] = times.map(|time| time.as_micros() as u64);
        let query = self.line_query().ok_or(Cause::Cancelled)?;
        let request = SiftRequest { query, paths: paths.collect(), slice, time_left };
        let asked = request.paths.len();
        let verdicts = match host.ask(Request::Sift(request)).await {
            Answer::Sifted(verdicts) if (1..=asked).contains(&verdicts.len()) => verdicts,
            _ => return Err(Cause::Cancelled),
        };
        let files = items.split_off(items.len() - verdicts.len());
        for (item, verdict) in files.into_iter().zip(verdicts.into_iter().rev()) {
            match (item, verdict) {
                (Item::Text(file), Sifted::Only(excerpt)) => {
                    items.push(Item::Sifted(file, Some(Box::new(excerpt))))
                }
                (Item::Text(file), Sifted::Whole) => items.push(Item::Sifted(file, None)),
                (item, Sifted::Binary) => self.skip(&item, Cause::NotText, findings)?,
                _ => findings.files_searched += 1,
            }
        }
        Ok(())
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
        listing.note_skipped(folder, &mut findings.skipped);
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
                    Goal::Lines(_) => Some(Item::Text(entry.permit(&self.scope.root, path)?)),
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
