//! Answers MCP's requests: lists the tools, and takes each call through its steps.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, InputRequest, InputRequiredResult,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ProtocolVersion,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use rootbound_wit::limits;
use rootbound_wit::session::{Approval, Effect, Proposal, Reply};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use super::approval::{self, Response, can_elicit};
use super::{Server, content, locked};
use crate::{Backend, Outcome, Watch};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
const APPROVAL_KEY: &str = "approval";

pub struct Handler {
    server: Arc<Server>,
    approval: Approval,
    /// Held while the user looks at a change, so that the next is planned on its outcome.
    turn_to_ask: tokio::sync::Mutex<()>,
    /// Calls that wait for the client to retry, each with a hash of its request and its file. The client holds only
    /// the number, which is good once and for that request alone.
    awaiting_retry: Mutex<BTreeMap<u64, (u64, String)>>,
}

enum Event {
    Progress(u64),
    Outcome(Outcome),
}

type Context = RequestContext<RoleServer>;

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("rootbound", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let declarations = self
            .ask_backend(|backend| backend.declarations())
            .await?
            .map_err(|message| ErrorData::internal_error(message, None))?;
        Ok(ListToolsResult::with_all_items(declarations.into_iter().map(content::tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let (name, started) = (request.name.into_owned(), Instant::now());
        let arguments = Value::Object(request.arguments.unwrap_or_default()).to_string();
        // Where the client cannot be asked, its own prompt for the tool call was the approval.
        let approval = if self.approval != Approval::Auto && can_elicit(&context) {
            self.approval
        } else {
            Approval::Auto
        };
        let asks_by_retry = context
            .protocol_version()
            .is_some_and(|version| version.as_str() >= ProtocolVersion::V_2026_07_28.as_str());
        let effect = async || {
            let name = name.clone();
            self.ask_backend(move |backend| backend.effect(&name)).await
        };
        let _turn = if approval != Approval::Auto
            && !asks_by_retry
            && effect().await? == Some(Effect::Writes)
        {
            Some(self.turn_to_ask.lock().await)
        } else {
            None
        };
        let digest = if asks_by_retry { digest(&name, &arguments) } else { 0 };
        let mut outcome = match &request.request_state {
            Some(state) => {
                let answer =
                    request.input_responses.as_ref().and_then(|answers| answers.get(APPROVAL_KEY));
                self.retried(&name, state, digest, Response::of(answer), &context).await
            }
            None => {
                let tool = name.clone();
                self.run(&name, &context, move |backend, watch| {
                    backend.call(&tool, &arguments, approval, watch)
                })
                .await
            }
        };
        loop {
            outcome = match outcome {
                Outcome::Done(reply) if reply.is_error && effect().await?.is_none() => {
                    return Err(ErrorData::invalid_params(reply.text(), None));
                }
                Outcome::Done(reply) => {
                    log::debug!(
                        "{name}: {} in {:.1?}",
                        if reply.is_error { "failed" } else { "done" },
                        started.elapsed()
                    );
                    return Ok(content::result(reply, context.protocol_version()).into());
                }
                Outcome::Proposed { call, proposal } if asks_by_retry => {
                    return Ok(self.ask_for_retry(call, digest, &proposal).into());
                }
                Outcome::Proposed { call, proposal } => {
                    let response = approval::ask(&context, &proposal).await;
                    self.decide(&name, (call, &proposal.path), response, &context).await
                }
            };
        }
    }
}

impl Handler {
    pub(super) fn new(server: Arc<Server>, approval: Approval) -> Self {
        Self { server, approval, turn_to_ask: Default::default(), awaiting_retry: Mutex::default() }
    }

    async fn ask_backend<T: Send + 'static>(
        &self,
        question: impl FnOnce(&dyn Backend) -> T + Send + 'static,
    ) -> Result<T, ErrorData> {
        let (sender, receiver) = oneshot::channel();
        locked(&self.server.jobs)
            .push_back((String::new(), Box::new(|backend| _ = sender.send(question(backend)))));
        receiver.await.map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }

    /// Has the backend do a step of a call, and passes its progress on.
    async fn run(
        &self,
        tool: &str,
        context: &Context,
        step: impl FnOnce(&dyn Backend, &Watch) -> Outcome + Send + 'static,
    ) -> Outcome {
        let (sender, mut events) = mpsc::unbounded_channel();
        let (token, cancellation) = (context.meta.get_progress_token(), context.ct.clone());
        let mut watch = Watch {
            is_cancelled: Arc::new(move || cancellation.is_cancelled()),
            ..Watch::default()
        };
        if token.is_some() {
            let (sender, server, last) =
                (sender.clone(), self.server.clone(), Mutex::new((Instant::now(), 0)));
            watch.progress = Arc::new(move |files| {
                let mut last = locked(&last);
                if last.0.elapsed() >= PROGRESS_INTERVAL && files > last.1 {
                    *last = (Instant::now(), files);
                    _ = sender.send(Event::Progress(files));
                    server.run_until_idle();
                }
            });
        }
        let job =
            move |backend: &dyn Backend| _ = sender.send(Event::Outcome(step(backend, &watch)));
        locked(&self.server.jobs).push_back((tool.to_owned(), Box::new(job)));
        loop {
            match (events.recv().await, &token) {
                (Some(Event::Outcome(outcome)), _) => return outcome,
                (Some(Event::Progress(files)), Some(token)) => {
                    let progress = ProgressNotificationParam::new(token.clone(), files as f64)
                        .with_message(format!("{files} files searched"));
                    _ = context.peer.notify_progress(progress).await;
                }
                _ => {
                    return Outcome::Done(Reply::error(
                        "The call ended without a result. Send it again.",
                    ));
                }
            }
        }
    }

    async fn decide(
        &self,
        tool: &str,
        (call, path): (u64, &str),
        response: Response,
        context: &Context,
    ) -> Outcome {
        let decision = response.decision();
        match self
            .run(tool, context, move |backend, watch| backend.decide(call, decision, watch))
            .await
        {
            Outcome::Done(reply) => Outcome::Done(response.explain(path, reply)),
            proposed => proposed,
        }
    }

    fn ask_for_retry(&self, call: u64, digest: u64, proposal: &Proposal) -> InputRequiredResult {
        let mut awaiting = locked(&self.awaiting_retry);
        if awaiting.len() == limits::PAUSED_CALLS {
            awaiting.pop_first();
        }
        awaiting.insert(call, (digest, proposal.path.clone()));
        let request = InputRequest::Elicitation(approval::question(proposal));
        InputRequiredResult::new(
            Some([(APPROVAL_KEY.to_owned(), request)].into()),
            Some(call.to_string()),
        )
    }

    async fn retried(
        &self,
        tool: &str,
        state: &str,
        digest: u64,
        response: Response,
        context: &Context,
    ) -> Outcome {
        match state.parse().ok().and_then(|call| locked(&self.awaiting_retry).remove_entry(&call)) {
            Some((call, (asked, path))) if asked == digest => {
                self.decide(tool, (call, &path), response, context).await
            }
            _ => Outcome::Done(Reply::error(
                "No such change waits for approval, and nothing was written. Send the call afresh.",
            )),
        }
    }
}

/// The same for a retry whose keys come in another order.
fn digest(tool: &str, arguments: &str) -> u64 {
    let mut arguments: Value = serde_json::from_str(arguments).unwrap_or_default();
    arguments.sort_all_objects();
    let mut hasher = DefaultHasher::new();
    (tool, arguments.to_string()).hash(&mut hasher);
    hasher.finish()
}
