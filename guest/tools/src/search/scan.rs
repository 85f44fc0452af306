//! Finds the matching lines of one file.

use std::ops::ControlFlow;
use std::time::Instant;

use rootbound_text::search::PatternError;
use rootbound_text::{binary, lines};
use rootbound_wit::limits;
use rootbound_wit::tools::{FoundLine, ToolError};

use super::budget::Budget;
use super::query::{Lines, pattern_error};
use super::work::{Block, Findings, Found, Item, Work};
use crate::fs::{Chunks, File};
use crate::workspace::{self, Workspace};

pub const LINE_CHARACTERS: usize = 2000;

/// Scans the files of one slice.
pub struct Scanner<'a> {
    workspace: &'a Workspace,
    budget: Budget,
    deadline: Instant,
    folder: Option<(String, File)>,
}

impl<'a> Scanner<'a> {
    pub fn new(workspace: &'a Workspace, budget: Budget, deadline: Instant) -> Self {
        Self { workspace, budget, deadline, folder: None }
    }

    pub fn has_counted_enough(&self) -> bool {
        self.budget.counted == 0
    }

    pub fn scan(
        &mut self,
        wanted: &Lines,
        item: &Item,
        findings: &mut Findings,
    ) -> Result<(), ToolError> {
        let (root, whole) = (&self.workspace.root, [Block { bytes: 0..u64::MAX, first_line: 1 }]);
        let file = match item.work {
            Work::Blocks(..) => root.open_file(&item.path)?,
            _ => root.open_sibling(&item.path, &mut self.folder)?,
        };
        let (mut chunks, blocks) = match &item.work {
            // An edit that runs beside this search may have moved the blocks.
            Work::Blocks(blocks, modified) if file.stat()?.modified == *modified => {
                (Chunks::of_utf8(file), blocks.as_slice())
            }
            _ => (Chunks::new(file, self.workspace.hints(&item.path))?, whole.as_slice()),
        };
        if binary::is_binary(chunks.head()) {
            return Err(ToolError::NotText);
        }
        let budget = &mut self.budget;
        let (mut matches, mut found) = (0, Vec::new());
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
                        found.push(FoundLine { number, text, matches: true });
                    }
                    matches += 1;
                    Ok(if matches < most {
                        ControlFlow::Continue(())
                    } else {
                        ControlFlow::Break(())
                    })
                };
                wanted.pattern.for_each_line(&chunk.text, chunk.is_ascii, take).map_err(
                    |error| match error {
                        PatternError::TooManySteps => limits::BACKTRACKING.passed(),
                        other => pattern_error("pattern", other),
                    },
                )?;
                findings.timed_out =
                    (!chunk.is_last || blocks.len() > 1) && Instant::now() > self.deadline;
                if matches >= most || findings.timed_out {
                    break 'file;
                }
                if !chunk.is_last && !budget.is_spent() {
                    number += lines::count_newlines(&chunk.text[numbered..]);
                }
            }
        }
        budget.counted = budget.counted.saturating_sub(matches);
        findings.files.extend((matches > 0).then(|| Found {
            path: item.path.clone(),
            modified: 0,
            target: None,
            matches,
            lines: found,
            guess: workspace::guess(chunks.encoding()),
        }));
        Ok(())
    }
}
