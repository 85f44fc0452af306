//! Finds the matching lines of one file.

use std::ops::ControlFlow;
use std::time::Instant;

use rootbound_text::search::PatternError;
use rootbound_text::{binary, lines};
use rootbound_wit::host::{Block, Excerpt};
use rootbound_wit::limits;
use rootbound_wit::tools::{Cause, FoundLine};

use super::budget::Budget;
use super::job::{Findings, Found};
use super::query::{WantedLines, pattern_error};
use crate::fs::{Chunks, OpenFolder, Readable};
use crate::scope::Scope;

/// Where a line that a search shows is cut.
pub const LINE_CHARACTERS: usize = 2000;
const WHOLE_FILE: &[Block] = &[Block { start: 0, end: u64::MAX, first_line: 1 }];

/// Scans the files of one slice.
pub struct LineScan<'a> {
    scope: &'a Scope,
    budget: Budget,
    deadline: Instant,
    folder: OpenFolder,
}

impl<'a> LineScan<'a> {
    pub fn new(scope: &'a Scope, budget: Budget, deadline: Instant) -> Self {
        Self { scope, budget, deadline, folder: OpenFolder::default() }
    }

    pub fn has_counted_enough(&self) -> bool {
        self.budget.counted == 0
    }

    pub fn scan(
        &mut self,
        wanted: &WantedLines,
        file: &Readable,
        only: Option<&Excerpt>,
        findings: &mut Findings,
    ) -> Result<(), Cause> {
        let (mut chunks, only) = self.open(file, only)?;
        let blocks = only.map_or(WHOLE_FILE, |only| &only.blocks);
        let budget = &mut self.budget;
        let mut found = Vec::new();
        let mut matches = 0;
        // One match past the count tells that there are more.
        let most = wanted.max_per_file.min(budget.counted.saturating_add(1));
        'file: for block in blocks {
            chunks.seek(block.start..block.end);
            let mut number = block.first_line;
            while let Some(chunk) = chunks.next()? {
                // Lines are numbered only as far as one is returned.
                let mut numbered_to = 0;
                let outcome =
                    wanted.pattern.for_each_line(&chunk.text, chunk.is_ascii, |start, line| {
                        if wanted.excludes(line)? {
                            return Ok(ControlFlow::Continue(()));
                        }
                        if !budget.is_spent() {
                            number += lines::count_newlines(&chunk.text[numbered_to..start]);
                            numbered_to = start;
                            let text = lines::clip(line, LINE_CHARACTERS, || {
                                wanted.pattern.find(line).unwrap_or_default()
                            });
                            budget.spend(file.path.as_str(), &text);
                            found.push(FoundLine { number, text, matches: true });
                        }
                        matches += 1;
                        Ok(if matches < most {
                            ControlFlow::Continue(())
                        } else {
                            ControlFlow::Break(())
                        })
                    });
                outcome.map_err(|error| match error {
                    PatternError::TooManySteps => limits::BACKTRACKING.passed(),
                    other => pattern_error("pattern", other),
                })?;
                findings.timed_out =
                    (!chunk.is_last || blocks.len() > 1) && Instant::now() > self.deadline;
                if matches >= most || findings.timed_out {
                    break 'file;
                }
                if !chunk.is_last && !budget.is_spent() {
                    number += lines::count_newlines(&chunk.text[numbered_to..]);
                }
            }
        }
        budget.counted = budget.counted.saturating_sub(matches);
        if matches > 0 {
            findings.files.push(Found {
                file: file.clone(),
                matches,
                lines: found,
                guess: chunks.guess(),
                fingerprint: only.and_then(|only| only.fingerprint),
            });
        }
        Ok(())
    }

    /// The file, and its excerpt if that still holds.
    fn open<'b>(
        &mut self,
        file: &Readable,
        only: Option<&'b Excerpt>,
    ) -> Result<(Chunks, Option<&'b Excerpt>), Cause> {
        let root = &self.scope.root;
        // The files that the host leaves are scattered, and the others come folder by folder.
        let open = if only.is_some() {
            root.open(file)?
        } else {
            root.open_sibling(file, &mut self.folder)?
        };
        if let Some(excerpt) = only {
            // An edit that runs beside this search may have moved the blocks.
            let now = open.stat()?;
            if (now.size, now.modified) == (excerpt.size, excerpt.modified) {
                return Ok((Chunks::of_utf8(open), only));
            }
        }
        let chunks = Chunks::new(open, self.scope.hints(&file.path))?;
        if binary::is_binary(chunks.head()) { Err(Cause::NotText) } else { Ok((chunks, None)) }
    }
}
