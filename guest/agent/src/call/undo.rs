//! Chooses a change from the history, and takes it back.

use rootbound_core::tools;
use rootbound_text::names::on_one_line;
use rootbound_wit::host::{Answer, HistoryEntry, Request};
use rootbound_wit::invalid;
use rootbound_wit::tools::{Cause, ChangeReport, Conditions, UndoError};

use super::Call;
use super::failure::Failure;
use crate::history;

impl Call {
    /// Takes back the change with this ID, or else the latest. With `path`, only one that touched it counts.
    ///
    /// Also returns the change that it chose.
    pub async fn undo(
        &self,
        path: Option<&str>,
        id: Option<&str>,
        conditions: Conditions,
    ) -> Result<(ChangeReport, HistoryEntry), Failure> {
        self.begin_write(conditions).await?;
        let at = |cause: Cause| Failure::from(cause.at(path.unwrap_or_default()));
        let entries = self.history_entries().await.map_err(at)?;
        if let Some(id) = id.filter(|id| entries.iter().all(|entry| entry.id != *id)) {
            let problem = format!("{id:?} is not that of a change which rootbound log lists");
            return Err(at(invalid("id", problem)));
        }
        let spellings = path.map(|path| self.workspace.spellings(path));
        for entry in history::standing(entries) {
            // Each call goes further back, so an undo is taken back only by its ID.
            let is_meant = id.map_or(entry.undoes.is_none(), |id| id == entry.id);
            let is_touched =
                |paths: &Vec<String>| paths.iter().any(|path| history::touches(&entry, path));
            if !is_meant || !spellings.as_ref().is_none_or(is_touched) {
                continue;
            }
            let inverse = self.inverse(&entry.id).await.map_err(at)?;
            let first = entry.files.first().map_or("", |file| &file.path);
            let what = format!("{} of {}", entry.tool, on_one_line(first));
            let planned = tools::plan_undo(&self.workspace, &self.host, inverse, &what).await;
            if let Some(planned) = planned.map_err(|cause| cause.at(first))? {
                return Ok((
                    self.approve_and_land(planned, conditions, Some(entry.id.clone())).await?,
                    entry,
                ));
            }
        }
        Err(at(UndoError::Nothing.into()))
    }

    /// A session has its own changes. A call without one has those that the host has saved.
    async fn history_entries(&self) -> Result<Vec<HistoryEntry>, Cause> {
        if self.history.remembers() || !self.host.services.history {
            return self.history.history(&self.host).await;
        }
        match self.host.ask(Request::History).await {
            Answer::History(entries) => Ok(entries),
            _ => Err(Cause::Cancelled),
        }
    }

    async fn inverse(&self, id: &str) -> Result<Option<Vec<u8>>, Cause> {
        let in_memory = self.history.inverse(&self.host, id).await?;
        if in_memory.is_some() || !self.host.services.history {
            return Ok(in_memory);
        }
        match self.host.ask(Request::Load(id.to_owned())).await {
            Answer::Loaded(inverse) => Ok(inverse),
            _ => Err(Cause::Cancelled),
        }
    }
}
