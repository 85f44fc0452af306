//! The library's face: a session, and the callback that approves its changes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rootbound_front::Watch;
use rootbound_wit::host::{Call, ChangeRequest, Outcome};
use rootbound_wit::session::{Approval, Decision, Declaration, Proposal, Reply};
use rootbound_wit::tools::{
    Cause, CellEdit, Change, ChangeReport, Conditions, DeleteRequest, FileEdit, FileRequest,
    GlobRequest, GlobResult, GrepRequest, GrepResult, ListRequest, Listing, ReadRequest, Reading,
    ReplaceRequest, Replacement, ToolError,
};
use serde_json::Value;

use crate::error::{Error, Stop};
use crate::indexing::SavedIndex;
use crate::session::{Progress, Session};
use crate::threads::{self, outside_async};

pub(crate) type Approver = Arc<dyn Fn(&Proposal) -> Decision + Send + Sync>;

/// One agent's conversation with its roots. Clones share it, and may call at the same time.
#[derive(Clone)]
pub struct Workspace {
    pub(crate) session: Arc<Session>,
    /// `None` approves everything.
    pub(crate) approver: Option<Approver>,
}

/// Calls that a model makes, by name.
impl Workspace {
    /// The tools that are on. [`declare`](crate::declare) shapes them for a model's API.
    pub fn declarations(&self) -> Result<Vec<Declaration>, Error> {
        outside_async(|| self.session.declarations()).map_err(|error| Error::Setup(error.message))
    }

    /// Calls a tool with the model's arguments, and blocks until it has ended.
    pub fn call(&self, tool: &str, arguments: &Value) -> Reply {
        self.call_watched(tool, arguments, &Watch::default())
    }

    /// As [`Self::call`], with progress and cancellation.
    pub fn call_watched(&self, tool: &str, arguments: &Value, watch: &Watch) -> Reply {
        outside_async(|| self.reply(&named(tool, arguments), watch))
    }

    /// As [`Self::call`], on a pool of threads, under any async runtime. Dropping the future cancels a
    /// search, and a change that has not begun to be written.
    pub async fn call_async(&self, tool: &str, arguments: &Value) -> Reply {
        let guard = CancelOnDrop(Arc::default());
        let cancelled = guard.0.clone();
        let watch = Watch {
            is_cancelled: Arc::new(move || cancelled.load(Ordering::Relaxed)),
            ..Watch::default()
        };
        let (workspace, call) = (self.clone(), named(tool, arguments));
        let running = threads::spawn(move || workspace.reply(&call, &watch));
        running.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
    }

    /// Builds the index now, and blocks until it is complete. Searches are right without this.
    pub fn wait_for_index(&self) {
        // Whatever stops it, the next call reports.
        _ = outside_async(|| self.session.wait_for_index());
    }

    /// Compares the saved index with the files, which takes about as long as a search.
    pub fn saved_index(&self) -> SavedIndex {
        self.session.saved_index()
    }

    fn reply(&self, call: &Call, watch: &Watch) -> Reply {
        self.run(call, watch).map_or_else(|stop| Reply::error(stop.message()), Outcome::into_reply)
    }

    fn run(&self, call: &Call, watch: &Watch) -> Result<Outcome, Stop> {
        let approval = if self.approver.is_some() { Approval::Ask } else { Approval::Auto };
        let mut progress = self.session.call(call, approval, watch)?;
        loop {
            let paused = match progress {
                Progress::Done(outcome) => return Ok(outcome),
                Progress::Proposed(paused) => paused,
            };
            let decision = self
                .approver
                .as_ref()
                .map_or(Decision::Accept, |approver| approver(&paused.proposal));
            progress = self.session.decide(*paused, decision, watch)?;
        }
    }
}

/// Typed calls, which a program makes. They block.
///
/// They obey the rules for paths and need approval as any change does. They demand no prior read, and what they
/// return does not count as seen by the model.
impl Workspace {
    /// Lists one folder.
    pub fn list_directory(&self, request: ListRequest) -> Result<Listing, ToolError> {
        self.typed(Call::ListDirectory(request))
    }

    /// Reads a page of a text file, or whatever else a file holds.
    pub fn read_file(&self, request: ReadRequest) -> Result<Reading, ToolError> {
        self.typed(Call::ReadFile(request))
    }

    /// Finds files or folders by name.
    pub fn glob(&self, request: GlobRequest) -> Result<GlobResult, ToolError> {
        self.typed(Call::Glob(request))
    }

    /// Finds lines.
    pub fn grep(&self, request: GrepRequest) -> Result<GrepResult, ToolError> {
        self.typed(Call::Grep(request))
    }

    /// Creates a file, with its folders, or replaces its text.
    pub fn write_file(
        &self,
        path: &str,
        content: &str,
        conditions: Conditions,
    ) -> Result<Change, ToolError> {
        self.edit_one(path, FileEdit::Write(content.to_owned()), conditions)
    }

    /// Applies replacements in order, each to the result of the last: all of them, or none.
    pub fn edit_file(
        &self,
        path: &str,
        replacements: &[Replacement],
        conditions: Conditions,
    ) -> Result<Change, ToolError> {
        self.edit_one(path, FileEdit::Replace(replacements.to_vec()), conditions)
    }

    /// Changes one cell of a notebook.
    pub fn edit_notebook(
        &self,
        path: &str,
        edit: CellEdit,
        conditions: Conditions,
    ) -> Result<Change, ToolError> {
        self.edit_one(path, FileEdit::Cell(edit), conditions)
    }

    /// Changes several text files, each named once: all of them, or none. It can also append, and set a mode.
    pub fn change_files(
        &self,
        files: Vec<FileRequest>,
        conditions: Conditions,
    ) -> Result<ChangeReport, ToolError> {
        self.typed(Call::Change((ChangeRequest::Files(files), conditions)))
    }

    /// Moves a file, a folder or a link. It makes missing folders, and never replaces what is there.
    pub fn move_file(
        &self,
        source: &str,
        destination: &str,
        conditions: Conditions,
    ) -> Result<ChangeReport, ToolError> {
        self.typed(Call::Change((
            ChangeRequest::Move((source.to_owned(), destination.to_owned())),
            conditions,
        )))
    }

    /// Deletes a file, a folder or a link.
    pub fn delete_file(
        &self,
        request: DeleteRequest,
        conditions: Conditions,
    ) -> Result<ChangeReport, ToolError> {
        self.typed(Call::Change((ChangeRequest::Delete(request), conditions)))
    }

    /// Replaces every match in the files that [`Self::grep`] would look into.
    pub fn replace_in_files(
        &self,
        request: ReplaceRequest,
        conditions: Conditions,
    ) -> Result<ChangeReport, ToolError> {
        self.typed(Call::Change((ChangeRequest::Replace(request), conditions)))
    }

    /// Takes back this workspace's latest change that still stands, or the latest that touched `path`.
    pub fn undo(
        &self,
        path: Option<&str>,
        conditions: Conditions,
    ) -> Result<ChangeReport, ToolError> {
        self.typed(Call::Change((ChangeRequest::Undo(path.map(str::to_owned)), conditions)))
    }

    fn edit_one(
        &self,
        path: &str,
        edit: FileEdit,
        conditions: Conditions,
    ) -> Result<Change, ToolError> {
        self.typed(Call::Edit((FileRequest::new(path, edit), conditions)))
    }

    fn typed<T: TryFrom<Outcome, Error = ToolError>>(&self, call: Call) -> Result<T, ToolError> {
        let outcome = outside_async(|| self.run(&call, &Watch::default()));
        outcome
            .map_err(|stop| Cause::Other(stop.message()).at(call.path().unwrap_or_default()))?
            .try_into()
    }
}

fn named(tool: &str, arguments: &Value) -> Call {
    // OpenAI's API gives arguments as a string of JSON.
    Call::Named((
        tool.to_owned(),
        arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned),
    ))
}

struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
