//! Answers MCP's requests: lists the tools, and takes each call through its steps.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, InputRequest, InputRequiredResult,
    ListToolsResult, PaginatedRequestParams, ProtocolVersion, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use rootbound_wit::session::{Approval, Effect, Reply};
use serde_json::Value;
use tokio::sync::{Mutex, RwLock};
use tokio::time::timeout;

use super::approval::{self, Response, can_elicit};
use super::retries::{self, Retries};
use super::runtime::blocking;
use super::{content, progress};
use crate::backend::{Backend, Outcome, PendingChange, Watch};

const APPROVAL_KEY: &str = "approval";
/// How long a call waits for those that were sent before it.
const ORDER_TIME: Duration = Duration::from_secs(1);

pub struct Handler {
    backend: Arc<dyn Backend>,
    approval: Approval,
    /// Makes calls that are sent together take effect in the order sent. Reads share it, and a write has it alone.
    order: RwLock<()>,
    /// Held while the user looks at a change, so that the next is planned on its outcome.
    turn_to_ask: Mutex<()>,
    retries: Retries,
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
        let backend = self.backend.clone();
        let declarations = blocking(move || backend.declarations()).await;
        let declarations =
            declarations.map_err(|error| ErrorData::internal_error(error.message, None))?;
        Ok(ListToolsResult::with_all_items(declarations.into_iter().map(content::tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let started = Instant::now();
        let name = request.name.into_owned();
        let effect = self.backend.effect(&name);
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        // Where the client cannot be asked, its own prompt for the tool call was the approval.
        let asks = effect == Some(Effect::Writes)
            && self.approval != Approval::Auto
            && can_elicit(&context);
        let by_retry = context
            .protocol_version()
            .is_some_and(|version| version.as_str() >= ProtocolVersion::V_2026_07_28.as_str());
        let digest = if asks && by_retry { retries::digest(&name, arguments.clone()) } else { 0 };
        let _turn = if asks && !by_retry { Some(self.turn_to_ask.lock().await) } else { None };

        let mut outcome = if let Some(ticket) = &request.request_state {
            let response = Response::of(
                request.input_responses.as_ref().and_then(|answers| answers.get(APPROVAL_KEY)),
            );
            match self.retries.take(ticket, digest) {
                Some(change) => self.decide(change, response, &context).await,
                None => Outcome::Done(Reply::error(
                    "No such change waits for approval, and nothing was written. Send the call afresh.",
                )),
            }
        } else {
            let (backend, tool) = (self.backend.clone(), name.clone());
            let approval = if asks { self.approval } else { Approval::Auto };
            self.run(effect, &context, move |watch| {
                backend.call(tool, arguments.to_string(), approval, watch)
            })
            .await
        };
        loop {
            outcome = match outcome {
                Outcome::Done(reply) if effect.is_none() => {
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
                Outcome::Proposed(change) if by_retry => {
                    let question = InputRequest::Elicitation(approval::question(change.proposal()));
                    let ticket = self.retries.put(digest, change);
                    return Ok(InputRequiredResult::new(
                        Some([(APPROVAL_KEY.to_owned(), question)].into()),
                        Some(ticket),
                    )
                    .into());
                }
                Outcome::Proposed(change) => {
                    let question = approval::question(change.proposal());
                    let response = approval::ask(&context, question).await;
                    self.decide(change, response, &context).await
                }
            };
        }
    }
}

impl Handler {
    pub fn new(backend: Arc<dyn Backend>, approval: Approval) -> Self {
        Self {
            backend,
            approval,
            order: RwLock::default(),
            turn_to_ask: Mutex::default(),
            retries: Retries::new(),
        }
    }

    /// Has the backend do one step of a call, in its turn.
    async fn run(
        &self,
        effect: Option<Effect>,
        context: &Context,
        step: impl FnOnce(&Watch) -> Outcome + Send + 'static,
    ) -> Outcome {
        let watch = progress::watch(context);
        let step = blocking(move || step(&watch));
        if effect == Some(Effect::Writes) {
            let _alone = timeout(ORDER_TIME, self.order.write()).await;
            return step.await;
        }
        let shared = timeout(ORDER_TIME, self.order.read()).await;
        // A search may take long, so later calls do not wait for it.
        let _shared = shared.ok().filter(|_| effect == Some(Effect::Reads));
        step.await
    }

    async fn decide(
        &self,
        change: Box<dyn PendingChange>,
        response: Response,
        context: &Context,
    ) -> Outcome {
        let (path, decision) = (change.proposal().path.clone(), response.decision());
        match self
            .run(Some(Effect::Writes), context, move |watch| change.decide(decision, watch))
            .await
        {
            Outcome::Done(reply) => Outcome::Done(response.explain(&path, reply)),
            proposed => proposed,
        }
    }
}
