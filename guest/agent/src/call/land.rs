//! The steps that every kind of change shares: clear up after a dead process, check the rules again, commit, and record.

use std::collections::{BTreeSet, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::time::{Instant, SystemTime};

use rootbound_core::changes::{
    self, ChangeError, ChangeSet, Completed, FileChange, Inverse, Planned, commit,
};
use rootbound_core::path::{RootId, RootPath};
use rootbound_core::workspace::Workspace;
use rootbound_text::lines;
use rootbound_wit::host::{Answer, HistoryEntry, Request, SavedChange};
use rootbound_wit::session::Decision;
use rootbound_wit::tools::{
    Cause, Caveat, ChangeReport, ChangedFile, Conditions, FileAction, RulesError, WriteError,
};
use rootbound_wit::{invalid, limits};

use super::failure::Failure;
use super::{Call, approve};
use crate::ledger::Followed;

/// A larger inverse is not kept in memory too once the host has saved it.
const SMALL_BYTES: usize = 1 << 20;

/// Fails unless the roots and rules, read afresh, still permit a change.
pub type Recheck<'a> = &'a dyn Fn(&Workspace) -> Result<(), ChangeError>;

/// How a change is to be committed.
pub struct Landing<'a> {
    pub recheck: Recheck<'a>,
    /// Whether the call has waited for the user or a model.
    pub has_waited: bool,
    /// The ID of the change that it takes back.
    pub undoes: Option<String>,
    /// What the model knew of files, which the change carries along.
    pub followed: Vec<Followed>,
}

impl Call {
    /// Comes before a change is planned.
    pub(super) async fn begin_write(&self, conditions: Conditions) -> Result<(), Failure> {
        if self.policy.read_only {
            return Err(Cause::Write(WriteError::ReadOnly).into());
        }
        if conditions.dry_run != Some(true) {
            let mut recovered = changes::recover(&self.workspace, &self.host)
                .await
                .map_err(|error| self.failure(error).in_recovery())?;
            for Completed { files, roots, inverse } in std::mem::take(&mut recovered.completed) {
                let entry = HistoryEntry {
                    tool: "recovered".to_owned(),
                    ..self.history_entry(&files, None)
                };
                self.save(entry, roots, "", (inverse, false)).await;
            }
            self.recovered.replace(recovered);
        }
        Ok(())
    }

    /// Has a change approved that the user cannot amend, and commits it.
    pub(super) async fn approve_and_land(
        &self,
        mut planned: Planned,
        conditions: Conditions,
        undoes: Option<String>,
    ) -> Result<ChangeReport, Failure> {
        let first = RootPath::clone(planned.set.changes()[0].file());
        if conditions.expected.is_some_and(|expected| expected != planned.report.previous) {
            return Err(self.failure(ChangeError::new(&first, WriteError::Changed)));
        }
        let deletes = matches!(planned.set.changes()[0], FileChange::Delete { copy: Some(_), .. });
        if deletes && !self.history.remembers() && !self.host.services.history {
            planned.report.diff += "\\ No history is kept here, so this cannot be undone\n";
            planned.report.caveats.push(Caveat::NoUndo);
        }
        if conditions.dry_run == Some(true) {
            return Ok(planned.report);
        }
        let has_waited = self.asks_for(&planned);
        if has_waited && self.ask(approve::proposal(&planned.report)).await != Decision::Accept {
            return Err(self.failure(ChangeError::new(&first, WriteError::Declined)));
        }
        let set = planned.set.clone();
        let landing = Landing {
            recheck: &|now| self.recheck_set(now, &set),
            has_waited,
            undoes,
            followed: followed(&set),
        };
        let split = self.land(&mut planned, landing).await.map_err(|error| self.failure(error))?;
        if !split.is_empty() {
            planned.report.caveats.push(Caveat::HardLinkSplit);
        }
        Ok(planned.report)
    }

    /// Returns the modified files that had other hard links.
    pub(super) async fn land(
        &self,
        planned: &mut Planned,
        landing: Landing<'_>,
    ) -> Result<Vec<RootPath>, ChangeError> {
        let Planned { set, report } = planned;
        let Some(first) = set.changes().first() else { return Ok(Vec::new()) };
        // During a wait, links may have moved and the rules may have changed.
        let recheck = || {
            (landing.recheck)(
                &(self.reload)().map_err(|cause| ChangeError::new(first.file(), cause))?,
            )
        };
        let mut checked = self.started;
        // This comes before any folder is made.
        if landing.has_waited {
            recheck()?;
            checked = Instant::now();
        }
        let is_allowed =
            || if checked.elapsed() < limits::RECHECK_TIME { Ok(()) } else { recheck() };
        let committed = commit(&self.workspace, &self.host, set, &is_allowed).await?;
        let needs_copy = committed.inverse.has_copies() && landing.undoes.is_none();
        let entry = self.history_entry(&report.files, landing.undoes);
        let is_kept = self.keep(entry, (set, report), &committed.inverse, landing.followed).await;
        if !is_kept && self.host.services.history && !report.caveats.contains(&Caveat::NoUndo) {
            if needs_copy {
                let problem = "must be true to delete this, since the history cannot be written and so keeps no copy";
                return Err(committed
                    .revoke(ChangeError::new(first.file(), invalid("permanent", problem)))
                    .await);
            }
            report.caveats.push(Caveat::NoUndo);
        }
        Ok(committed.split_hard_links.clone())
    }

    pub(super) fn failure(&self, ChangeError { file, cause }: ChangeError) -> Failure {
        let root = self.workspace.root(file.root);
        let path =
            if file.path.is_root() { root.absolute("") } else { self.workspace.shown(&file) };
        cause.at(&path).into()
    }

    fn recheck_set(&self, now: &Workspace, set: &ChangeSet) -> Result<(), ChangeError> {
        let mut folders = HashSet::new();
        for file in set.files().filter(|file| folders.insert(file.folder())) {
            if !now.has_same_rules(&self.workspace) {
                return Err(ChangeError::new(file, RulesError::Changed));
            }
            now.check_folder_of(file).map_err(|cause| ChangeError::new(file, cause))?;
        }
        Ok(())
    }

    /// Gives a change to the host's history and to the session's. Returns whether either has it.
    async fn keep(
        &self,
        entry: HistoryEntry,
        (set, report): (&ChangeSet, &ChangeReport),
        inverse: &Inverse<'_>,
        followed: Vec<Followed>,
    ) -> bool {
        if !self.host.services.history && !self.history.remembers() {
            return false;
        }
        let encoded = inverse.encode();
        let roots = set.files().map(|file| file.root).collect();
        let is_saved = self
            .save(entry.clone(), roots, &report.diff, (encoded.clone(), inverse.has_copies()))
            .await;
        let in_memory = Some(encoded).filter(|encoded| !is_saved || encoded.len() <= SMALL_BYTES);
        self.history.remember(&self.host, entry, in_memory, followed).await || is_saved
    }

    /// Returns whether the host has saved it.
    async fn save(
        &self,
        entry: HistoryEntry,
        roots: BTreeSet<RootId>,
        diff: &str,
        (inverse, must_sync): (Vec<u8>, bool),
    ) -> bool {
        let roots = roots.iter().map(|root| root.0 as u32).collect();
        let diff = lines::clip(diff, limits::SAVED_DIFF_BYTES, || 0..0);
        let saved = SavedChange { entry, roots, diff, inverse, must_sync };
        self.host.services.history
            && self.host.ask(Request::Save(saved)).await == Answer::Done(true)
    }

    fn history_entry(&self, changed: &[ChangedFile], undoes: Option<String>) -> HistoryEntry {
        let mut files: Vec<ChangedFile> = Vec::new();
        for file in changed {
            let path = self.workspace.absolute(&file.path);
            match files
                .last_mut()
                .filter(|folder| folder.path.ends_with('/') && path.starts_with(&folder.path))
            {
                Some(folder) => {
                    folder.lines_added += file.lines_added;
                    folder.lines_removed += file.lines_removed;
                }
                None => {
                    let action = match &file.action {
                        FileAction::MoveFrom(source) => {
                            FileAction::MoveFrom(self.workspace.absolute(source))
                        }
                        other => other.clone(),
                    };
                    files.push(ChangedFile { path, action, ..*file });
                }
            }
        }
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        let id = format!("{:08x}", RandomState::new().hash_one(time) as u32);
        HistoryEntry { id, time, tool: self.tool.clone(), files, undoes }
    }
}

fn followed(set: &ChangeSet) -> Vec<Followed> {
    let follow = |change: &FileChange| match change {
        FileChange::Modify { file, before, after, .. } => Some(Followed::Rewritten {
            file: RootPath::clone(file),
            before: before.fingerprint(),
            lines: lines::count_in_bytes(before.bytes()),
            after: after.fingerprint(),
        }),
        FileChange::Move { from, to, .. } => {
            Some(Followed::Moved { from: RootPath::clone(from), to: RootPath::clone(to) })
        }
        _ => None,
    };
    set.changes().iter().filter_map(follow).collect()
}
