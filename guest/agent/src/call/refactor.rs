//! Moving, deleting, and replacing in many files. None needs a prior read.

use rootbound_core::changes::Planned;
use rootbound_core::tools::{self, Replacing};
use rootbound_wit::host::{Answer, Request};
use rootbound_wit::tools::{
    Cause, ChangeReport, Conditions, DeleteRequest, EditError, GrepRequest, GrepResult,
    ReplaceRequest, ToolError,
};

use super::Call;
use super::failure::{Failure, Reason};

impl Call {
    pub async fn move_file(
        &self,
        source: &str,
        destination: &str,
        conditions: Conditions,
    ) -> Result<ChangeReport, Failure> {
        self.begin_write(conditions).await?;
        let planned = tools::plan_move(&self.workspace, &self.host, source, destination)?;
        self.approve_and_land(planned, conditions, None).await
    }

    pub async fn delete_file(
        &self,
        request: &DeleteRequest,
        conditions: Conditions,
    ) -> Result<ChangeReport, Failure> {
        self.begin_write(conditions).await?;
        let planned = tools::plan_delete(&self.workspace, &self.host, request).await?;
        self.approve_and_land(planned, conditions, None).await
    }

    /// `usual` has what the caller's own searches leave out. Also returns the search that found the files.
    pub async fn replace_in_files(
        &self,
        request: &ReplaceRequest,
        usual: GrepRequest,
        conditions: Conditions,
    ) -> Result<(ChangeReport, GrepResult), Failure> {
        self.begin_write(conditions).await?;
        let start = request.path.as_deref().unwrap_or(".");
        let replacing = Replacing::new(request).map_err(|cause| cause.at(start))?;
        let found = self.grep_with_index(replacing.search(usual)).await?;
        let all = replacing.plan(&self.workspace, &found, self.policy.guards_notebooks)?;
        let mut changes = Vec::new();
        for (target, plan) in &all.files {
            let change = target.change(&self.host, plan, None).await;
            changes.extend(
                change.map(|change| (change, Some((plan.diff.as_str(), plan.hunks.as_slice())))),
            );
        }
        if changes.is_empty() {
            let reason = if all.has_idle_match {
                Reason::Tool(Cause::Edit(EditError::Unchanged))
            } else {
                Reason::NoMatch(Box::new(GrepResult { skipped: all.skipped, ..found }))
            };
            return Err(Failure { path: start.to_owned(), ..reason.into() });
        }
        let mut planned = Planned::new(&self.workspace, self.host.services, changes)
            .map_err(|error| self.failure(error))?;
        planned.report.replaced = all.files.iter().map(|(_, plan)| plan.replaced as u64).sum();
        planned.report.skipped = all.skipped;
        Ok((self.approve_and_land(planned, conditions, None).await?, found))
    }

    /// A host that spreads the session over instances keeps the index in another.
    async fn grep_with_index(&self, request: GrepRequest) -> Result<GrepResult, ToolError> {
        if !self.host.services.shared_state {
            return Ok(self.grep(&request).await?.result);
        }
        match self.host.ask(Request::Grep(request)).await {
            Answer::Lines(outcome) => outcome,
            _ => Err(Cause::Cancelled.at(".")),
        }
    }
}
