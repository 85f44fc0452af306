//! Merges what the scanners find, in the order of paths, and keeps only what will be returned.

use rootbound_text::search::PatternError;
use rootbound_wit::tools::{Cause, Count, Skip};

use super::budget::Budget;
use super::job::{Findings, Found, FoundName};
use super::omissions::Omissions;
use super::query::pattern_error;
use crate::path::{RelPath, RelPathBuf};

/// A minified file or two may defeat a pattern that backtracks. Past this many, the pattern is at error.
const TOO_HARD_FILES: u64 = 20;

pub struct Tally {
    budget: Budget,
    /// For a glob, in no order.
    pub names: Vec<FoundName>,
    /// For a grep, in the order of their paths.
    pub files: Vec<Found>,
    pub total: Count,
    /// For a grep, how many matches each file has after those in `files`, once finished.
    pub rest: Vec<(RelPathBuf, u64)>,
    /// For a grep, every file with matches, and how many it has.
    counts: Vec<(RelPathBuf, u64)>,
    pub omissions: Omissions,
    pub took_file: bool,
    pub ignored_files: u64,
    pub ignored_folders: Vec<RelPathBuf>,
    pub skipped: Vec<Skip>,
    pub files_searched: u64,
    pub timed_out: bool,
    too_hard: u64,
    /// The last file with a line to return, once the budget is spent.
    last_returned: Option<RelPathBuf>,
}

impl Tally {
    pub(super) fn new(budget: Budget) -> Self {
        Self {
            budget,
            names: Vec::new(),
            files: Vec::new(),
            total: Count { value: 0, at_least: false },
            rest: Vec::new(),
            counts: Vec::new(),
            omissions: Omissions::default(),
            took_file: false,
            ignored_files: 0,
            ignored_folders: Vec::new(),
            skipped: Vec::new(),
            files_searched: 0,
            timed_out: false,
            too_hard: 0,
            last_returned: None,
        }
    }

    pub(super) fn add(&mut self, mut findings: Findings) -> Result<(), Cause> {
        if let Some(failure) = findings.failure {
            return Err(failure);
        }
        self.total.value += findings.files.iter().map(|file| file.matches).sum::<u64>();
        self.omissions.append(findings.omissions);
        self.took_file |= findings.took_file;
        self.ignored_files += findings.ignored_files;
        self.ignored_folders.append(&mut findings.ignored_folders);
        self.skipped.append(&mut findings.skipped);
        self.files_searched += findings.files_searched;
        self.timed_out |= findings.timed_out;
        self.too_hard += findings.too_hard;
        if self.too_hard > TOO_HARD_FILES {
            return Err(pattern_error("pattern", PatternError::TooManySteps));
        }
        let has_lines = findings.files.iter().any(|file| !file.lines.is_empty());
        self.names.append(&mut findings.names);
        self.counts
            .extend(findings.files.iter().map(|found| (found.file.path.clone(), found.matches)));
        self.files.extend(findings.files.into_iter().filter(|found| !found.lines.is_empty()));
        if has_lines {
            self.drop_unaffordable();
        }
        Ok(())
    }

    fn drop_unaffordable(&mut self) {
        self.files.sort_by(|a, b| a.file.path.cmp(&b.file.path));
        let mut budget = self.budget;
        for found in &mut self.files {
            found.lines.retain(|line| {
                let is_affordable = !budget.is_spent();
                budget.spend(found.file.path.as_str(), &line.text);
                is_affordable
            });
        }
        self.files.retain(|found| !found.lines.is_empty());
        self.last_returned =
            self.files.last().filter(|_| budget.is_spent()).map(|found| found.file.path.clone());
    }

    /// Whether nothing from this path on can change the result.
    pub(super) fn is_settled_before(&self, path: &RelPath) -> bool {
        self.total.value > self.budget.counted
            && self.last_returned.as_deref().is_some_and(|last| last < path)
    }

    pub(super) fn finish(mut self) -> Result<Self, Cause> {
        if self.too_hard > 0 && self.total.value == 0 {
            return Err(pattern_error("pattern", PatternError::TooManySteps));
        }
        self.skipped.sort_by(|a, b| a.path.cmp(&b.path));
        self.ignored_folders.sort();
        // How far the scanners got past this point depends on timing, so nothing from there is reported.
        if self.total.value > self.budget.counted {
            self.total = Count { value: self.budget.counted, at_least: true };
            self.skipped.retain(|skip| {
                self.last_returned.as_ref().is_none_or(|last| skip.path.as_str() <= last.as_str())
            });
            self.omissions = Omissions::default();
        } else {
            self.count_rest();
        }
        self.drop_offset();
        Ok(self)
    }

    fn count_rest(&mut self) {
        let mut kept: u64 = self.files.iter().map(|file| file.lines.len() as u64).sum();
        self.counts.sort_unstable();
        for (path, count) in self.counts.drain(..) {
            let here = kept.min(count);
            kept -= here;
            self.rest.push((path, count - here));
        }
    }

    fn drop_offset(&mut self) {
        let mut left = self.budget.skipped as usize;
        self.files.retain_mut(|file| {
            let dropped = file.lines.drain(..left.min(file.lines.len())).count();
            left -= dropped;
            dropped == 0 || !file.lines.is_empty()
        });
    }
}
