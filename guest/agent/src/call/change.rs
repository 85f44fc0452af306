//! A change to the text of named files: checked against what the model saw, planned, approved, and planned again if
//! another writer came first.

use rootbound_core::changes::{ChangeError, FileChange, Planned};
use rootbound_core::fs::ABSENT;
use rootbound_core::tools::{self, Intent, Plan, Target};
use rootbound_core::workspace::Workspace;
use rootbound_wit::session::{Decision, Proposal};
use rootbound_wit::tools::{Cause, Caveat, ChangeReport, Conditions, WriteError};
use rootbound_wit::{invalid, limits};

use super::failure::{Failure, Reason};
use super::land::Landing;
use super::{Call, approve, seen};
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
    /// `None` keeps the mode.
    pub executable: Option<bool>,
    /// The fingerprint that the file must have.
    pub expected: Option<u64>,
    /// Where each replacement stands in the caller's own list. Empty if it has no other.
    pub positions: &'a [usize],
}

pub struct Changed {
    /// One for each request.
    pub files: Vec<Change>,
    pub report: ChangeReport,
}

/// The change to one file, with all that its report needs.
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
    /// The mode of a file that had another.
    pub new_mode: Option<u32>,
    /// Whether the result must be a valid notebook.
    makes_notebook: bool,
    /// What the model had seen of the file.
    known: Option<ReadRecord>,
}

impl<'a> ChangeRequest<'a> {
    pub fn new(path: &'a str, intent: Intent<'a>) -> Self {
        Self {
            path,
            intent,
            instruction: None,
            discard_unseen: false,
            executable: None,
            expected: None,
            positions: &[],
        }
    }

    /// A failure as the caller knows the file and its edits.
    fn blame(&self, failure: impl Into<Failure>) -> Failure {
        let failure = failure.into();
        let edit = failure.edit.map(|edit| self.positions.get(edit).copied().unwrap_or(edit));
        Failure { path: self.path.to_owned(), edit, ..failure }
    }
}

impl Call {
    /// Changes every file, or none.
    pub async fn change(
        &self,
        requests: &[ChangeRequest<'_>],
        conditions: Conditions,
    ) -> Result<Changed, Failure> {
        let first =
            requests.first().ok_or_else(|| invalid("files", "must name at least one file"))?;
        limits::CHANGED_FILES.check(requests.len()).map_err(|cause| first.blame(cause))?;
        self.begin_write(conditions).await?;
        let mut accepted = None;
        let mut was_approved = false;
        for _ in 0..ATTEMPTS {
            let mut files = self.plan_each(requests, was_approved).await?;
            let mut planned = self.gather(requests, &mut files).await?;
            if conditions.expected.is_some_and(|expected| expected != planned.report.previous) {
                return Err(first.blame(Cause::Write(WriteError::Changed)));
            }
            if conditions.dry_run == Some(true) {
                return Ok(Changed { files, report: planned.report });
            }
            was_approved = self.asks_for(&planned);
            if was_approved
                && self.approve(requests, &mut files, &planned.report, &mut accepted).await?
            {
                planned = self.gather(requests, &mut files).await?;
            }
            let landing = Landing {
                recheck: &|now| recheck(now, requests, &files),
                has_waited: was_approved || files.iter().any(|file| file.corrected_by.is_some()),
                undoes: None,
                followed: Vec::new(),
            };
            let error = match self.land(&mut planned, landing).await {
                Ok(split_hard_links) => {
                    for (file, request) in files.iter_mut().zip(requests) {
                        file.split_hard_link = split_hard_links.contains(&file.target.file);
                        let known = file.known.take();
                        let written = seen::after_writing(
                            known,
                            &file.target,
                            &file.plan,
                            request.intent,
                            file.amended,
                        );
                        self.written.borrow_mut().extend(written);
                    }
                    return Ok(Changed { files, report: planned.report });
                }
                Err(error) => error,
            };
            // An edit, unlike a whole text, can be planned again on what another writer left.
            let is_whole = |request: &ChangeRequest| matches!(request.intent, Intent::Write(_));
            if error.cause != Cause::Write(WriteError::Changed) || requests.iter().any(is_whole) {
                return Err(self.failure_in(requests, &files, error));
            }
        }
        Err(first.blame(Cause::Write(WriteError::Busy)))
    }

    async fn plan_each(
        &self,
        requests: &[ChangeRequest<'_>],
        was_approved: bool,
    ) -> Result<Vec<Change>, Failure> {
        let (mut files, mut bytes) = (Vec::new(), 0);
        for request in requests {
            let target = Target::open(&self.workspace, request.path)
                .map_err(|cause| request.blame(cause))?;
            let known = self.state.look(&self.host, &target.file).await?;
            let is_as_expected = request
                .expected
                .is_none_or(|expected| expected == target.fingerprint().unwrap_or(ABSENT));
            // The user approved the edit on older text. It is planned again only if the session itself wrote the newer.
            if !is_as_expected || (was_approved && !seen::is_current(known.as_ref(), &target)) {
                return Err(request.blame(Cause::Write(WriteError::Changed)));
            }
            let file = self
                .plan(target, known, *request)
                .await
                .map_err(|failure| request.blame(failure))?;
            bytes += file.plan.after.bytes().len().max(file.target.old_text().len());
            limits::CHANGED_BYTES.check(bytes).map_err(|cause| request.blame(cause))?;
            files.push(file);
        }
        Ok(files)
    }

    async fn gather(
        &self,
        requests: &[ChangeRequest<'_>],
        files: &mut [Change],
    ) -> Result<Planned, Failure> {
        let mut changes = Vec::new();
        for (Change { target, plan, new_mode, .. }, request) in files.iter_mut().zip(requests) {
            let change = target.change(&self.host, plan, request.executable).await;
            if let Some(FileChange::Modify { mode, .. }) = &change {
                *new_mode = mode.map(|mode| mode.after);
            }
            changes.extend(
                change.map(|change| (change, Some((plan.diff.as_str(), plan.hunks.as_slice())))),
            );
        }
        let planned = Planned::new(&self.workspace, self.host.services, changes);
        let mut planned = planned.map_err(|error| self.failure_in(requests, files, error))?;
        planned.report.replaced = files.iter().map(|file| file.plan.replaced as u64).sum();
        if !self.host.services.modes
            && requests.iter().any(|request| request.executable == Some(true))
        {
            planned.report.caveats.push(Caveat::ModeNotSet);
        }
        Ok(planned)
    }

    /// Returns whether the user amended a file. `accepted` holds the lines that the user has agreed to remove and add,
    /// which need no second question.
    async fn approve(
        &self,
        requests: &[ChangeRequest<'_>],
        files: &mut [Change],
        report: &ChangeReport,
        accepted: &mut Option<String>,
    ) -> Result<bool, Failure> {
        let changed_lines =
            report.diff.split_inclusive('\n').filter(|line| line.starts_with(['-', '+'])).collect();
        if accepted.as_ref() == Some(&changed_lines) {
            return Ok(false);
        }
        *accepted = None;
        let is_shown_first =
            |file: &Change| self.workspace.shown(&file.target.file) == report.files[0].path;
        let first = files.iter().position(is_shown_first).unwrap_or_default();
        let proposal = Proposal {
            content: files[first].plan.after.as_str().to_owned(),
            instruction: requests[first].instruction.map(str::to_owned),
            corrected_by: files.iter().find_map(|file| file.corrected_by.clone()),
            ..approve::proposal(report)
        };
        match self.ask(proposal).await {
            Decision::Accept => *accepted = Some(changed_lines),
            Decision::Amend(content) => {
                files[first].amend(&content).map_err(|cause| requests[first].blame(cause))?
            }
            Decision::Decline => {
                return Err(requests[first].blame(Cause::Write(WriteError::Declined)));
            }
        }
        Ok(accepted.is_none())
    }

    fn failure_in(
        &self,
        requests: &[ChangeRequest<'_>],
        files: &[Change],
        error: ChangeError,
    ) -> Failure {
        match files.iter().position(|file| *file.target.file == *error.file) {
            Some(position) => requests[position].blame(error.cause),
            None => self.failure(error),
        }
    }

    async fn plan(
        &self,
        target: Target,
        record: Option<ReadRecord>,
        request: ChangeRequest<'_>,
    ) -> Result<Change, Failure> {
        let (intent, known) = (request.intent, record.as_ref());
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
        if let Intent::Write(content) | Intent::Append(content) = intent {
            dropped_crlf = content.contains("\r\n") && !plan.after.bytes().contains(&b'\r');
        }
        if let Intent::Write(_) = intent {
            if !request.discard_unseen {
                seen::check_dropped(known, &target, &plan)?;
            }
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
            new_mode: None,
            makes_notebook,
            known: record,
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
}

fn recheck(
    now: &Workspace,
    requests: &[ChangeRequest<'_>],
    files: &[Change],
) -> Result<(), ChangeError> {
    for (request, Change { target, .. }) in requests.iter().zip(files) {
        let (_, file) =
            now.writable(request.path).map_err(|cause| ChangeError::new(&target.file, cause))?;
        if file != target.file {
            return Err(ChangeError::new(&target.file, WriteError::Changed));
        }
    }
    Ok(())
}

impl Change {
    /// Puts a whole text that the user wrote in place of the planned one.
    fn amend(&mut self, content: &str) -> Result<(), Cause> {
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
