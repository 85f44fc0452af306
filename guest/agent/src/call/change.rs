//! A change from the caller's intent to the disk: checked against what the model saw, planned, approved, committed.

use std::time::Instant;

use rootbound_core::changes::{ChangeError, ChangeSet, Committed, commit};
use rootbound_core::fs::{ABSENT, Writable};
use rootbound_core::tools::{self, Intent, Plan, Target};
use rootbound_wit::limits;
use rootbound_wit::tools::{Cause, Conditions, WriteError};

use super::failure::{Failure, Reason};
use super::{Call, seen};
use crate::ledger::ReadRecord;

/// How often an edit is planned again because another writer came first.
const ATTEMPTS: usize = 100;

#[derive(Clone, Copy)]
pub struct ChangeRequest<'a> {
    pub path: &'a str,
    pub intent: Intent<'a>,
    /// What the model says the change is for.
    pub instruction: Option<&'a str>,
    /// Whether a whole-file write may drop lines that the model has not seen.
    pub discard_unseen: bool,
    pub conditions: Conditions,
}

/// A change, with all that its report needs.
pub struct Change {
    pub target: Target,
    pub plan: Plan,
    /// The model that corrected the edit, if one did.
    pub corrected_by: Option<String>,
    /// Whether the user changed the text before approving it.
    pub amended: bool,
    /// Whether CRLF that the model sent gave way to the file's own line endings.
    pub dropped_crlf: bool,
    /// Whether the model had seen every line of the file as it was.
    pub was_seen_whole: bool,
    /// Whether the file had other hard links, which keep the old bytes.
    pub split_hard_link: bool,
    /// Whether the result must be a valid notebook.
    makes_notebook: bool,
}

impl<'a> ChangeRequest<'a> {
    pub fn new(path: &'a str, intent: Intent<'a>) -> Self {
        Self {
            path,
            intent,
            instruction: None,
            discard_unseen: false,
            conditions: Conditions::default(),
        }
    }
}

impl Call {
    pub async fn change(&self, request: ChangeRequest<'_>) -> Result<Change, Failure> {
        self.try_change(request)
            .await
            .map_err(|failure| Failure { path: request.path.to_owned(), ..failure })
    }

    async fn try_change(&self, request: ChangeRequest<'_>) -> Result<Change, Failure> {
        if self.policy.read_only {
            return Err(Cause::Write(WriteError::ReadOnly).into());
        }
        let mut accepted = None;
        let mut was_approved = false;
        for _ in 0..ATTEMPTS {
            let target = Target::open(&self.workspace, request.path)?;
            let known = self.state.look(&self.host, &target.file).await?;
            let is_as_expected = request
                .conditions
                .expected
                .is_none_or(|expected| expected == target.fingerprint().unwrap_or(ABSENT));
            // The user approved the edit on older text. It is planned again only if the session itself wrote the newer.
            if !is_as_expected || (was_approved && !seen::is_current(known.as_ref(), &target)) {
                return Err(Cause::Write(WriteError::Changed).into());
            }
            let mut change = self.plan(target, known.as_ref(), request).await?;
            if request.conditions.dry_run == Some(true) {
                return Ok(change);
            }
            was_approved = self.asks_for(&change);
            if was_approved {
                self.approve(&mut change, request.instruction, &mut accepted).await?;
            }
            match self
                .commit(&change, request.path, was_approved || change.corrected_by.is_some())
                .await
            {
                Ok(committed) => {
                    change.split_hard_link = !committed.split_hard_links.is_empty();
                    let written = seen::after_writing(
                        known,
                        &change.target,
                        &change.plan,
                        request.intent,
                        change.amended,
                    );
                    self.written.borrow_mut().push(written);
                    return Ok(change);
                }
                // An edit, unlike a whole text, can be planned again on what another writer left.
                Err(Cause::Write(WriteError::Changed))
                    if !matches!(request.intent, Intent::Write(_)) => {}
                Err(cause) => return Err(cause.into()),
            }
        }
        Err(Cause::Write(WriteError::Busy).into())
    }

    async fn plan(
        &self,
        target: Target,
        known: Option<&ReadRecord>,
        request: ChangeRequest<'_>,
    ) -> Result<Change, Failure> {
        let intent = request.intent;
        let makes_notebook = self.check_notebook_rules(&target, intent)?;
        // An empty notebook has nothing to see, and a cell edit of any other file fails with a better error.
        let needs_read =
            if matches!(intent, Intent::Cell(_)) { makes_notebook } else { !makes_notebook };
        if needs_read {
            seen::check_read(
                known,
                &target,
                intent,
                request.discard_unseen,
                self.policy.demands_prior_read,
            )?;
        }
        let (plan, corrected_by) = match intent {
            Intent::Edit(replacements) => {
                self.plan_correcting(&target, replacements, request.instruction).await?
            }
            _ => (tools::plan(&target, intent)?, None),
        };
        let mut dropped_crlf = false;
        let mut was_seen_whole = false;
        if let Intent::Write(content) = intent {
            if !request.discard_unseen {
                seen::check_dropped(known, &target, &plan)?;
            }
            dropped_crlf = content.contains("\r\n") && !plan.after.bytes().contains(&b'\r');
            was_seen_whole = seen::is_whole(known, &target);
        }
        let change = Change {
            target,
            plan,
            corrected_by,
            amended: false,
            dropped_crlf,
            was_seen_whole,
            split_hard_link: false,
            makes_notebook,
        };
        if !matches!(intent, Intent::Cell(_)) {
            change.check_notebook()?;
        }
        Ok(change)
    }

    /// Where notebooks change only by cell, refuses to change one as text. Returns whether the result must be one.
    fn check_notebook_rules(&self, target: &Target, intent: Intent) -> Result<bool, Reason> {
        if !self.policy.guards_notebooks || !target.is_notebook() {
            return Ok(false);
        }
        // Editors create a notebook as an empty file, which has no cell to edit.
        if matches!(intent, Intent::Cell(_)) || target.old_text().trim().is_empty() {
            return Ok(true);
        }
        // One that does not parse is text, so that it can be mended.
        if tools::parses_as_notebook(target.old_text()) {
            Err(Reason::RawNotebook)
        } else {
            Ok(false)
        }
    }

    /// `has_waited` says that the call has waited for the user or a model.
    async fn commit(
        &self,
        change: &Change,
        path: &str,
        has_waited: bool,
    ) -> Result<Committed, Cause> {
        let file = &change.target.file;
        let mut checked = self.started;
        // This comes before any folder is made.
        if has_waited {
            self.recheck(path, file)?;
            checked = Instant::now();
        }
        let is_allowed = || {
            if checked.elapsed() < limits::RECHECK_TIME {
                Ok(())
            } else {
                self.recheck(path, file).map_err(|cause| ChangeError::new(file, cause))
            }
        };
        let set = ChangeSet::new(change.target.change(&change.plan).into_iter().collect())
            .map_err(|error| error.cause)?;
        commit(&self.workspace, &self.host, &set, &is_allowed).await.map_err(|error| error.cause)
    }

    /// During a wait, links may have moved and the rules may have changed.
    fn recheck(&self, path: &str, file: &Writable) -> Result<(), Cause> {
        let (_, now) = (self.reload)()?.scope_of(path).writable(path)?;
        if now == *file { Ok(()) } else { Err(WriteError::Changed.into()) }
    }
}

impl Change {
    /// Puts a whole text that the user wrote in place of the planned one.
    pub(super) fn amend(&mut self, content: &str) -> Result<(), Cause> {
        self.amended = content != self.plan.after.as_str();
        let planned = std::mem::replace(&mut self.plan, self.target.plan_verbatim(content)?);
        (self.plan.rungs, self.plan.replaced) = (planned.rungs, planned.replaced);
        (self.plan.cell_id, self.plan.cells_shifted) = (planned.cell_id, planned.cells_shifted);
        self.check_notebook()
    }

    fn check_notebook(&self) -> Result<(), Cause> {
        if self.makes_notebook {
            tools::validate_notebook(self.plan.after.as_str())
        } else {
            Ok(())
        }
    }
}
