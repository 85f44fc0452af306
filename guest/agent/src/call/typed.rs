//! The typed calls, which go the same way as a model's and return the tools' own results.

use rootbound_core::fs::{self, ABSENT};
use rootbound_core::tools::{self, Intent};
use rootbound_wit::host::{self, FileEdit, Outcome};
use rootbound_wit::tools::{Cause, Change, ToolError};

use super::Call;
use super::change::ChangeRequest;
use super::failure::{Failure, Reason};

impl Call {
    pub async fn run_typed(self, call: host::Call) -> Outcome {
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
            host::Call::Change(request) => self.typed_change(request).await.map(Outcome::Change),
            host::Call::Named(_) => {
                Err(Cause::Other("A call by name needs a dialect.".to_owned()).at("."))
            }
        };
        outcome.unwrap_or_else(Outcome::Failed)
    }

    async fn typed_change(&self, request: &host::ChangeRequest) -> Result<Change, ToolError> {
        let intent = match &request.edit {
            FileEdit::Write(content) => Intent::Write(content),
            FileEdit::Replace(replacements) => Intent::Edit(replacements),
            FileEdit::Cell(edit) => Intent::Cell(edit),
        };
        let asked = ChangeRequest {
            conditions: request.conditions,
            ..ChangeRequest::new(&request.path, intent)
        };
        match self.change(asked).await {
            Ok(change) => Ok(Change {
                location: change.target.location(),
                previous: Some(change.target.fingerprint().unwrap_or(ABSENT)),
                fingerprint: change.plan.fingerprint(),
                guess: fs::encoding_guess(change.plan.after.encoding()),
                diff: change.plan.diff,
                rungs: change.plan.rungs,
            }),
            Err(Failure { path, reason: Reason::Tool(cause), .. }) => {
                Err(ToolError { path, cause })
            }
            Err(failure) => {
                unreachable!("only a model's call is held to what it has seen: {failure:?}")
            }
        }
    }
}
