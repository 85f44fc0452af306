//! Runs the jobs that a search shares out.

use std::ops::ControlFlow;
use std::rc::Rc;

use rootbound_wit::host::{Answer, Request, ScanStep, Services, Sifted};
use rootbound_wit::tools::Cause;

use super::job::{self, Findings, ScanJob};
use super::query::Query;
use super::walker::Walker;
use crate::pause::{Host, Task};
use crate::workspace::Workspace;

/// A walker, with the ID of its search.
type Assigned = (u64, Walker);

#[derive(Default)]
pub struct Scanner {
    /// The compiled patterns and rules of the last search.
    last: Option<Assigned>,
    /// The job that waits for the host.
    paused: Option<Task<(Assigned, Findings)>>,
}

impl Scanner {
    pub fn start(
        &mut self,
        job: &[u8],
        services: Services,
        workspace: impl FnOnce() -> Result<Workspace, Cause>,
    ) -> ScanStep {
        match self.task(job, services, workspace) {
            Ok(task) => self.advance(task, None),
            Err(cause) => failed(cause),
        }
    }

    pub fn resume(&mut self, sifted: Vec<Sifted>) -> ScanStep {
        match self.paused.take() {
            Some(task) => self.advance(task, Some(Answer::Sifted(sifted))),
            None => failed(Cause::Cancelled),
        }
    }

    fn task(
        &mut self,
        job: &[u8],
        services: Services,
        workspace: impl FnOnce() -> Result<Workspace, Cause>,
    ) -> Result<Task<(Assigned, Findings)>, Cause> {
        let ScanJob { search, goal, start, items, slice, time_left } = job::unpack(job)?;
        let mut walker = match self.last.take() {
            Some((last, walker)) if last == search => walker,
            _ => Walker::new(workspace()?.scope(start.root).clone(), Query::new(goal, start.path)?),
        };
        let host = Rc::new(Host::new(services));
        Ok(Task::new(host.clone(), async move {
            let findings = walker.run(&host, items, slice, time_left).await;
            ((search, walker), findings)
        }))
    }

    fn advance(
        &mut self,
        mut task: Task<(Assigned, Findings)>,
        answer: Option<Answer>,
    ) -> ScanStep {
        match task.advance(answer) {
            ControlFlow::Break((walker, findings)) => {
                self.last = Some(walker);
                ScanStep::Done(job::pack(&findings))
            }
            ControlFlow::Continue(Request::Sift(request)) => {
                self.paused = Some(task);
                ScanStep::Sift(request)
            }
            ControlFlow::Continue(_) => unreachable!("a walker asks only for a sift"),
        }
    }
}

fn failed(cause: Cause) -> ScanStep {
    ScanStep::Done(job::pack(&Findings::failed(cause)))
}
