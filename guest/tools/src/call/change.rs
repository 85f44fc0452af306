//! A change from the model's intent to the disk: checked against what it saw, planned, approved, applied.

use rootbound_text::{Text, names};
use rootbound_wit::session::{Answer, Decision, Proposal, Request, View};
use rootbound_wit::tools::{CellEdit, Replacement, Rung, ToolError};

use super::{Asking, Call, Failure};
use crate::fs::{self, Stored};
use crate::tool::change::Target;
use crate::tool::{format, notebook};

/// How often an edit is planned again because another writer came first.
const ATTEMPTS: usize = 100;
const BUILD_FILES: &[&str] = &[
    "build",
    "build.bazel",
    "build.gradle",
    "build.gradle.kts",
    "build.rs",
    "cargo.toml",
    "cmakelists.txt",
    "dockerfile",
    "gemfile",
    "gnumakefile",
    "go.mod",
    "justfile",
    "makefile",
    "package.json",
    "pom.xml",
    "pyproject.toml",
    "setup.py",
];

#[derive(Clone, Copy)]
pub enum Intent<'a> {
    Write(&'a str),
    Edit(&'a [Replacement]),
    Cell(&'a CellEdit),
}

/// A change that is on disk.
pub struct Applied<'a> {
    pub target: Target<'a>,
    pub after: Text,
    pub rungs: Vec<Rung>,
    pub replacements: usize,
    /// The model that corrected the edit, if one did.
    pub corrected_by: Option<String>,
    /// The notebook cell that was changed.
    pub cell_id: String,
    pub ids_shifted: bool,
    /// Whether the user changed the text before approving it.
    pub amended: bool,
    /// Whether CRLF that the model sent gave way to the file's own line endings.
    pub dropped_crlf: bool,
    pub stored: Stored,
}

impl Call {
    pub async fn change(
        &self,
        path: &str,
        intent: Intent<'_>,
        instruction: Option<&str>,
    ) -> Result<Applied<'_>, Failure> {
        let mut accepted = None;
        for _ in 0..ATTEMPTS {
            let target = Target::open(&self.workspace, path)?;
            let view = self.check_seen(&target, intent)?;
            let mut change = self.plan(target, intent, instruction).await?;
            let asks = self.asks_for(&change);
            if asks {
                self.approve(&mut change, instruction, &mut accepted).await?;
            }
            let outcome = match if asks { self.recheck(&change.target, path) } else { Ok(()) } {
                Ok(()) => change.target.apply(&self.host, &change.after).await,
                Err(refusal) => Err(refusal),
            };
            match outcome {
                Ok(stored) => {
                    let view = if change.ids_shifted || (change.amended && view == View::AllCells) {
                        View::ShiftedCells
                    } else {
                        view
                    };
                    self.memory.borrow_mut().note(
                        &change.target.place.real,
                        fs::fingerprint(change.after.bytes()),
                        view,
                    );
                    return Ok(Applied { stored, ..change });
                }
                // An edit means the same on newer text, but one that was approved goes on only over text that the model knows.
                Err(ToolError::Changed)
                    if !matches!(intent, Intent::Write(_))
                        && (!asks || self.knows_current(path)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Err(ToolError::Busy.into())
    }

    /// Fails unless the model knows enough of the file. Returns what it will know after the change.
    fn check_seen(&self, target: &Target, intent: Intent) -> Result<View, Failure> {
        let is_notebook = self.terms.guards_notebooks && format::is_notebook(&target.place);
        let (Some(current), Some(text)) = (target.fingerprint(), target.text()) else {
            return Ok(View::Text);
        };
        match intent {
            Intent::Cell(_) if !is_notebook => return Ok(View::Text),
            // Editors create a notebook as an empty file, which has no cell to edit.
            Intent::Write(_) if is_notebook && text.as_str().trim().is_empty() => {
                return Ok(View::Text);
            }
            Intent::Write(_) | Intent::Edit(_) if is_notebook => return Err(Failure::RawNotebook),
            Intent::Edit([first, ..]) if first.old_text.is_empty() => {
                return Err(ToolError::Exists.into());
            }
            _ => {}
        }
        let strict = self.terms.demands_prior_read;
        match (self.memory.borrow().get(&target.place.real), intent) {
            (None, _) if strict => Err(Failure::Unread),
            (None, Intent::Write(_)) => Ok(View::Text),
            (None, Intent::Edit(_)) => Ok(View::Glimpse),
            (None, Intent::Cell(_)) => Ok(View::AllCells),
            (Some((seen, _)), Intent::Edit(_)) if seen != current && !strict => Ok(View::Outdated),
            (Some((seen, _)), _) if seen != current => Err(Failure::Stale),
            (Some((_, View::Outdated)), Intent::Write(_) | Intent::Cell(_)) => Err(Failure::Stale),
            (Some((_, View::Glimpse)), Intent::Cell(_)) => Err(Failure::Unread),
            (Some((_, View::SomeCells)), _) => Err(Failure::CellsUnseen),
            (Some((_, View::ShiftedCells)), _) => Err(Failure::CellsShifted),
            (Some(_), Intent::Write(_)) => Ok(View::Text),
            (Some((_, view)), _) => Ok(view),
        }
    }

    async fn plan<'a>(
        &self,
        target: Target<'a>,
        intent: Intent<'_>,
        instruction: Option<&str>,
    ) -> Result<Applied<'a>, Failure> {
        let plain = |target, after| Applied {
            target,
            after,
            rungs: Vec::new(),
            replacements: 0,
            corrected_by: None,
            cell_id: String::new(),
            ids_shifted: false,
            amended: false,
            dropped_crlf: false,
            stored: Stored::default(),
        };
        let change = match intent {
            Intent::Write(content) => {
                let after = target.plan_write(content)?;
                Applied {
                    dropped_crlf: content.contains("\r\n") && !after.bytes().contains(&b'\r'),
                    ..plain(target, after)
                }
            }
            Intent::Edit(replacements) => {
                let (planned, corrected_by) =
                    self.plan_correcting(&target, replacements, instruction).await?;
                Applied {
                    rungs: planned.rungs,
                    replacements: planned.count,
                    corrected_by,
                    ..plain(target, planned.after)
                }
            }
            Intent::Cell(edit) => {
                let planned = notebook::plan(&target, edit)?;
                return Ok(Applied {
                    cell_id: planned.id,
                    ids_shifted: planned.ids_shifted,
                    ..plain(target, planned.after)
                });
            }
        };
        self.check_notebook(&change)?;
        Ok(change)
    }

    fn check_notebook(&self, change: &Applied) -> Result<(), ToolError> {
        let is_notebook = self.terms.guards_notebooks && format::is_notebook(&change.target.place);
        if is_notebook { notebook::validate(change.after.as_str()) } else { Ok(()) }
    }

    fn asks_for(&self, change: &Applied) -> bool {
        let name = fs::split(&change.target.place.real).1.to_ascii_lowercase();
        let is_build_file = || {
            BUILD_FILES.contains(&name.as_str())
                || matches!(&*names::extension(&name), "mk" | "cmake" | "bzl")
        };
        let asks = self.terms.asking == Asking::Always
            || (self.terms.asking == Asking::ForBuildFiles && is_build_file());
        asks && !change.target.is_unchanged_by(&change.after)
    }

    /// `accepted` holds the lines that the user has agreed to remove and add, which need no second question.
    async fn approve(
        &self,
        change: &mut Applied<'_>,
        instruction: Option<&str>,
        accepted: &mut Option<String>,
    ) -> Result<(), Failure> {
        let mut proposal = Proposal {
            path: change.target.place.real.clone(),
            creates: change.target.text().is_none(),
            diff: change.target.unified(&change.target.diff(&change.after)),
            content: change.after.as_str().to_owned(),
            instruction: instruction.map(str::to_owned),
            corrected_by: change.corrected_by.clone(),
        };
        if change.target.text().is_some_and(|before| before.as_str() == proposal.content) {
            proposal.diff += "\\ Only line endings or the byte-order mark change\n";
        }
        let changed_lines = proposal
            .diff
            .split_inclusive('\n')
            .filter(|line| line.starts_with(['-', '+']))
            .collect();
        if accepted.take().as_ref() == Some(&changed_lines) {
            *accepted = Some(changed_lines);
            return Ok(());
        }
        match self.host.ask(Request::Approve(proposal)).await {
            Answer::Decision(Decision::Accept) => {
                *accepted = Some(changed_lines);
                Ok(())
            }
            Answer::Decision(Decision::Amend(content)) => {
                change.amended = content != change.after.as_str();
                change.after = change.target.with_content(&content)?;
                Ok(self.check_notebook(change)?)
            }
            _ => Err(Failure::Declined),
        }
    }

    /// While the user thought, links may have moved and the rules may have changed.
    fn recheck(&self, target: &Target, path: &str) -> Result<(), ToolError> {
        let root = &self.workspace.root;
        let place = fs::Place::resolve(root, path)?;
        self.workspace
            .access
            .reload(root, self.workspace.system)
            .map_err(ToolError::UnusableRoot)?
            .check_write(root, &place)?;
        if place.real == target.place.real { Ok(()) } else { Err(ToolError::Changed) }
    }

    fn knows_current(&self, path: &str) -> bool {
        Target::open(&self.workspace, path).is_ok_and(|now| {
            self.memory
                .borrow()
                .get(&now.place.real)
                .is_some_and(|(seen, _)| Some(seen) == now.fingerprint())
        })
    }
}
