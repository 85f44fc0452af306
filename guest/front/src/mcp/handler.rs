//! Answers MCP's requests: lists the tools, and takes each call through its steps.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, DiscoverResult, Implementation,
    InitializeRequestParams, InitializeResult, InputRequest, InputRequiredResult, ListToolsResult,
    PaginatedRequestParams, ProtocolVersion, ServerCapabilities, ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use rootbound_wit::session::{Approval, Effect, Reply};
use serde_json::Value;
use tokio::sync::{Mutex, RwLock};
use tokio::time::timeout;

use super::approval::{self, Response, can_elicit};
use super::retries::{self, Retries};
use super::roots::{self, ROOTS_KEY, Roots};
use super::runtime::blocking;
use super::{content, progress};
use crate::backend::{Backend, Outcome, PendingChange, Watch};

const APPROVAL_KEY: &str = "approval";
/// How long a write waits for the reads that were sent before it.
const READS_TIME: Duration = Duration::from_secs(1);

pub struct Handler {
    roots: Roots,
    approval: Approval,
    /// Whether the user has approved every change for the rest of the session.
    approves_rest: AtomicBool,
    /// Calls take it in the order sent. A write keeps it until it is done, so every later call sees its outcome.
    queue: Mutex<()>,
    /// Each running read holds it for reading.
    reads: RwLock<()>,
    /// Held while the user looks at a change, so that the next is planned on its outcome.
    turn_to_ask: Mutex<()>,
    retries: Retries,
}

struct ToolCall {
    backend: Arc<dyn Backend>,
    name: String,
    arguments: Value,
    /// `None` if there is no such tool.
    effect: Option<Effect>,
}

impl ToolCall {
    fn digest(&self) -> u64 {
        retries::digest(&self.name, self.arguments.clone())
    }
}

type Context = RequestContext<RoleServer>;

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("rootbound", env!("CARGO_PKG_VERSION")))
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: Context,
    ) -> Result<InitializeResult, ErrorData> {
        context.peer.set_peer_info(request.clone());
        let instructions = self.roots.instructions(Some(&request.capabilities)).map_err(failure)?;
        Ok(self.negotiate_initialize(&request)?.with_instructions(instructions))
    }

    async fn discover(&self, context: Context) -> Result<DiscoverResult, ErrorData> {
        let instructions =
            self.roots.instructions(context.client_capabilities().as_ref()).map_err(failure)?;
        let info = self.get_info().with_instructions(instructions);
        Ok(DiscoverResult::from_server_info(self.supported_protocol_versions().into_owned(), info))
    }

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        self.roots.note_change();
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let backend = if can_retry(&context) {
            self.roots.get().await
        } else {
            self.roots.ask_and_get(&context).await
        };
        let backend = backend.map_err(failure)?;
        let declarations = blocking(move || backend.declarations()).await;
        let declarations = declarations.map_err(|error| failure(error.message))?;
        Ok(ListToolsResult::with_all_items(declarations.into_iter().map(content::tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let started = Instant::now();
        let answer = |key: &str| request.input_responses.as_ref()?.get(key);
        let backend = if can_retry(&context) {
            match self.roots.get_with(&context, answer(ROOTS_KEY)).await {
                Some(backend) => backend,
                None => return Ok(roots::question().into()),
            }
        } else {
            self.roots.ask_and_get(&context).await
        };
        let backend = backend.map_err(failure)?;
        let call = ToolCall {
            effect: backend.effect(&request.name),
            backend,
            name: request.name.into_owned(),
            arguments: Value::Object(request.arguments.unwrap_or_default()),
        };
        // Where the client cannot be asked, its own prompt for the tool call was the approval.
        let asks = call.effect == Some(Effect::Writes) && can_elicit(&context);
        let approval = if asks { self.approval() } else { Approval::Auto };

        let outcome = match &request.request_state {
            Some(ticket) => {
                let response = Response::of(answer(APPROVAL_KEY));
                self.resume(&call, ticket, response, &context).await
            }
            None if can_retry(&context) || approval == Approval::Auto => {
                self.start(&call, approval, &context).await
            }
            None => Outcome::Done(self.call_and_ask(&call, &context).await),
        };
        match outcome {
            Outcome::Proposed(change) => Ok(self.ask_for_retry(&call, change).into()),
            Outcome::Done(reply) if call.effect.is_none() => {
                Err(ErrorData::invalid_params(reply.text(), None))
            }
            Outcome::Done(reply) => {
                let ending = if reply.is_error { "failed" } else { "done" };
                log::debug!("{}: {ending} in {:.1?}", call.name, started.elapsed());
                Ok(content::result(reply, context.protocol_version()).into())
            }
        }
    }
}

fn failure(message: String) -> ErrorData {
    ErrorData::internal_error(message, None)
}

fn can_retry(context: &Context) -> bool {
    context
        .protocol_version()
        .is_some_and(|version| version.as_str() >= ProtocolVersion::V_2026_07_28.as_str())
}

impl Handler {
    pub fn new(roots: Roots, approval: Approval) -> Self {
        Self {
            roots,
            approval,
            approves_rest: AtomicBool::new(false),
            queue: Mutex::default(),
            reads: RwLock::default(),
            turn_to_ask: Mutex::default(),
            retries: Retries::new(),
        }
    }

    fn approval(&self) -> Approval {
        if self.approves_rest.load(Ordering::SeqCst) { Approval::Auto } else { self.approval }
    }

    async fn start(&self, call: &ToolCall, approval: Approval, context: &Context) -> Outcome {
        let (backend, name, arguments) =
            (call.backend.clone(), call.name.clone(), call.arguments.to_string());
        self.run(call.effect, context, move |watch| backend.call(name, arguments, approval, watch))
            .await
    }

    /// Before revision 2026-07-28, the server asks the user while the call stays open.
    async fn call_and_ask(&self, call: &ToolCall, context: &Context) -> Reply {
        let _turn = self.turn_to_ask.lock().await;
        let mut outcome = self.start(call, self.approval(), context).await;
        loop {
            let change = match outcome {
                Outcome::Done(reply) => return reply,
                Outcome::Proposed(change) => change,
            };
            let response = approval::ask(context, approval::question(change.proposal())).await;
            outcome = self.decide(change, response, context).await;
        }
    }

    /// Since that revision, the call ends with the question, and the client sends it again with the answer.
    fn ask_for_retry(
        &self,
        call: &ToolCall,
        change: Box<dyn PendingChange>,
    ) -> InputRequiredResult {
        let question = InputRequest::Elicitation(approval::question(change.proposal()));
        let ticket = self.retries.put(call.digest(), change);
        InputRequiredResult::new(Some([(APPROVAL_KEY.to_owned(), question)].into()), Some(ticket))
    }

    async fn resume(
        &self,
        call: &ToolCall,
        ticket: &str,
        response: Response,
        context: &Context,
    ) -> Outcome {
        match self.retries.take(ticket, call.digest()) {
            Some(change) => self.decide(change, response, context).await,
            None => Outcome::Done(Reply::error(
                "No such change waits for approval, and nothing was written. Send the call afresh.",
            )),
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
        let turn = self.queue.lock().await;
        if effect == Some(Effect::Writes) {
            _ = timeout(READS_TIME, self.reads.write()).await;
            return step.await;
        }
        // A search may take long, so later writes do not wait for it.
        let _reading =
            if effect == Some(Effect::Reads) { Some(self.reads.read().await) } else { None };
        drop(turn);
        step.await
    }

    async fn decide(
        &self,
        change: Box<dyn PendingChange>,
        response: Response,
        context: &Context,
    ) -> Outcome {
        if matches!(response, Response::AcceptedRest) {
            self.approves_rest.store(true, Ordering::SeqCst);
        }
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
