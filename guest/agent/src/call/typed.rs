//! The typed calls, which go the same way as a model's and return the tools' own results.

use rootbound_core::fs::{self, ABSENT};
use rootbound_core::tools::{self, Intent};
use rootbound_wit::host::{self, Outcome};
use rootbound_wit::tools::{
    Cause, Change, ChangeReport, Conditions, EditError, FileEdit, FileRequest, GrepRequest,
    ToolError,
};

use super::Call;
use super::change::ChangeRequest;
use super::failure::{Failure, Reason};

impl Call {
    pub async fn run_typed(mut self, call: host::Call) -> Outcome {
        self.tool = function_name(&call).to_owned();
        let outcome = match &call {
            host::Call::ListDirectory(request) => {
                tools::list(&self.workspace, request).map(Outcome::Listing)
            }
            host::Call::ReadFile(request) => {
                tools::read(&self.workspace, request).map(|read| Outcome::Reading(read.reading))
            }
            host::Call::Glob(request) => self.glob(request).await.map(Outcome::Paths),
            host::Call::Grep(request) => {
                self.grep(request).await.map(|hits| Outcome::Lines(hits.result))
            }
            host::Call::Edit((request, conditions)) => {
                self.typed_edit(request, *conditions).await.map(Outcome::Edited).map_err(tool_error)
            }
            host::Call::Change((request, conditions)) => self
                .typed_change(request, *conditions)
                .await
                .map(Outcome::Changed)
                .map_err(tool_error),
            host::Call::Recover => self
                .begin_write(Conditions::default())
                .await
                .map(|()| Outcome::Recovered)
                .map_err(tool_error),
            host::Call::Named(_) => {
                Err(Cause::Other("A call by name needs a dialect.".to_owned()).at("."))
            }
        };
        outcome.unwrap_or_else(Outcome::Failed)
    }

    async fn typed_edit(
        &self,
        request: &FileRequest,
        conditions: Conditions,
    ) -> Result<Change, Failure> {
        let asked = ChangeRequest { expected: conditions.expected, ..change_request(request) };
        let change = self
            .change(&[asked], Conditions { expected: None, ..conditions })
            .await?
            .files
            .remove(0);
        Ok(Change {
            location: change.target.location(),
            previous: Some(change.target.fingerprint().unwrap_or(ABSENT)),
            fingerprint: change.plan.fingerprint(),
            guess: fs::encoding_guess(change.plan.after.encoding()),
            diff: change.plan.diff,
            rungs: change.plan.rungs,
        })
    }

    async fn typed_change(
        &self,
        request: &host::ChangeRequest,
        conditions: Conditions,
    ) -> Result<ChangeReport, Failure> {
        match request {
            host::ChangeRequest::Files(files) => {
                let requests: Vec<_> = files.iter().map(change_request).collect();
                Ok(self.change(&requests, conditions).await?.report)
            }
            host::ChangeRequest::Move((source, destination)) => {
                self.move_file(source, destination, conditions).await
            }
            host::ChangeRequest::Delete(request) => self.delete_file(request, conditions).await,
            host::ChangeRequest::Replace(request) => {
                Ok(self.replace_in_files(request, GrepRequest::new(""), conditions).await?.0)
            }
            host::ChangeRequest::Undo(path) => {
                Ok(self.undo(path.as_deref(), None, conditions).await?.0)
            }
        }
    }
}

fn change_request(request: &FileRequest) -> ChangeRequest<'_> {
    let intent = match &request.edit {
        FileEdit::Write(content) => Intent::Write(content),
        FileEdit::Append(content) => Intent::Append(content),
        FileEdit::Replace(replacements) => Intent::Edit(replacements),
        FileEdit::Cell(edit) => Intent::Cell(edit),
    };
    ChangeRequest { executable: request.executable, ..ChangeRequest::new(&request.path, intent) }
}

/// For the history.
fn function_name(call: &host::Call) -> &'static str {
    match call {
        host::Call::Edit((request, _)) => match request.edit {
            FileEdit::Write(_) | FileEdit::Append(_) => "write_file",
            FileEdit::Replace(_) => "edit_file",
            FileEdit::Cell(_) => "edit_notebook",
        },
        host::Call::Change((request, _)) => match request {
            host::ChangeRequest::Files(_) => "change_files",
            host::ChangeRequest::Move(_) => "move_file",
            host::ChangeRequest::Delete(_) => "delete_file",
            host::ChangeRequest::Replace(_) => "replace_in_files",
            host::ChangeRequest::Undo(_) => "undo",
        },
        _ => "",
    }
}

fn tool_error(Failure { path, reason, .. }: Failure) -> ToolError {
    match reason {
        Reason::Tool(cause) => cause.at(&path),
        Reason::Unrecovered(why) => Cause::Io(why).at(&path),
        Reason::NoMatch(_) => Cause::Edit(EditError::NoMatch).at(&path),
        other => unreachable!("only a model's call is held to what it has seen: {other:?}"),
    }
}
