//! Tools, results and approval in MCP's terms.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ClientResult, ContentBlock,
    ElicitRequest, ElicitRequestParams, ElicitationAction, ElicitationSchema, Implementation,
    InputRequest, InputRequiredResult, ListToolsResult, PaginatedRequestParams,
    ProgressNotificationParam, ProtocolVersion, ResourceContents, ServerCapabilities, ServerConfig,
    ServerRequest, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use rootbound_wit::limits;
use rootbound_wit::session::{Approval, Decision, Declaration, Effect, Part, Proposal, Reply};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use super::{Server, locked};
use crate::{Backend, Outcome, Watch, show};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
const APPROVAL_KEY: &str = "approval";

pub struct Handler {
    server: Arc<Server>,
    approval: Approval,
    /// Held while the user looks at a change, so that the next is planned on its outcome.
    turn_to_ask: tokio::sync::Mutex<()>,
    /// Calls that wait for the client to retry, each with a hash of its request. The client holds only the
    /// number, which is good once and for that request alone.
    awaiting_retry: Mutex<BTreeMap<u64, u64>>,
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
            .declarations()
            .await
            .map_err(|message| ErrorData::internal_error(message, None))?;
        Ok(ListToolsResult::with_all_items(declarations.into_iter().map(tool).collect()))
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
        let is_write = async || {
            self.declarations()
                .await
                .iter()
                .flatten()
                .any(|tool| tool.name == name && tool.effect == Effect::Writes)
        };
        let _turn = if approval != Approval::Auto && !asks_by_retry && is_write().await {
            Some(self.turn_to_ask.lock().await)
        } else {
            None
        };
        let digest = if asks_by_retry { digest(&name, &arguments) } else { 0 };
        let mut outcome = match &request.request_state {
            Some(state) => {
                let answer =
                    request.input_responses.as_ref().and_then(|answers| answers.get(APPROVAL_KEY));
                self.retried(
                    &name,
                    state,
                    digest,
                    answer.is_some_and(|answer| answer["action"] == "accept"),
                    &context,
                )
                .await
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
                Outcome::Done(reply) => {
                    log::debug!(
                        "{name}: {} in {:.1?}",
                        if reply.is_error { "failed" } else { "done" },
                        started.elapsed()
                    );
                    return Ok(result(reply).into());
                }
                Outcome::Proposed { call, proposal } if asks_by_retry => {
                    return Ok(self.ask_for_retry(call, digest, &proposal).into());
                }
                Outcome::Proposed { call, proposal } => {
                    let answer = context
                        .ct
                        .run_until_cancelled(
                            context
                                .peer
                                .send_request(ServerRequest::ElicitRequest(elicitation(&proposal))),
                        )
                        .await;
                    let is_accepted = matches!(answer, Some(Ok(ClientResult::ElicitResult(answer))) if answer.action == ElicitationAction::Accept);
                    self.decide(&name, call, is_accepted, &context).await
                }
            };
        }
    }
}

impl Handler {
    pub(super) fn new(server: Arc<Server>, approval: Approval) -> Self {
        Self { server, approval, turn_to_ask: Default::default(), awaiting_retry: Mutex::default() }
    }

    async fn declarations(&self) -> Result<Vec<Declaration>, String> {
        let (sender, receiver) = oneshot::channel();
        locked(&self.server.jobs).push_back((
            String::new(),
            Box::new(|backend| _ = sender.send(backend.declarations())),
        ));
        receiver.await.map_err(|error| error.to_string())?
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

    async fn decide(&self, tool: &str, call: u64, is_accepted: bool, context: &Context) -> Outcome {
        let decision = if is_accepted { Decision::Accept } else { Decision::Decline };
        self.run(tool, context, move |backend, watch| backend.decide(call, decision, watch)).await
    }

    fn ask_for_retry(&self, call: u64, digest: u64, proposal: &Proposal) -> InputRequiredResult {
        let mut awaiting = locked(&self.awaiting_retry);
        if awaiting.len() == limits::PAUSED_CALLS {
            awaiting.pop_first();
        }
        awaiting.insert(call, digest);
        let request = InputRequest::Elicitation(elicitation(proposal));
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
        is_accepted: bool,
        context: &Context,
    ) -> Outcome {
        match state
            .parse()
            .ok()
            .filter(|call| locked(&self.awaiting_retry).remove(call) == Some(digest))
        {
            Some(call) => self.decide(tool, call, is_accepted, context).await,
            None => Outcome::Done(Reply::error(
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

fn can_elicit(context: &Context) -> bool {
    let elicitation =
        context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
    elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}

fn elicitation(proposal: &Proposal) -> ElicitRequest {
    let requested_schema = ElicitationSchema::new(Default::default());
    ElicitRequest::new(ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: show::proposal(proposal, false),
        requested_schema,
    })
}

fn tool(declaration: Declaration) -> Tool {
    let writes = declaration.effect == Effect::Writes;
    let schema: serde_json::Map<_, _> =
        serde_json::from_str(&declaration.schema).unwrap_or_default();
    let annotations = ToolAnnotations::new()
        .read_only(!writes)
        .destructive(writes)
        .idempotent(!writes)
        .open_world(false);
    Tool::new(declaration.name, declaration.description, schema)
        .with_title(declaration.display_name)
        .with_annotations(annotations)
}

/// Only `content` is sent: some clients drop it if there is structured content too.
fn result(reply: Reply) -> CallToolResult {
    let block = |part| match part {
        Part::Text(text) => ContentBlock::text(text),
        Part::InlineData(media) if media.mime_type.starts_with("image/") => {
            ContentBlock::image(media.data, media.mime_type)
        }
        Part::InlineData(media) if media.mime_type.starts_with("audio/") => {
            ContentBlock::audio(media.data, media.mime_type)
        }
        Part::InlineData(media) => ContentBlock::resource(
            ResourceContents::blob(media.data, "rootbound:media").with_mime_type(media.mime_type),
        ),
    };
    let content = reply.parts.into_iter().map(block).collect();
    let mut result = if reply.is_error {
        CallToolResult::error(content)
    } else {
        CallToolResult::success(content)
    };
    // MCP has no part that reaches the user alone, so this goes to the metadata and the server's log.
    if !reply.disclosures.is_empty() {
        reply.disclosures.iter().for_each(|disclosure| eprintln!("{}", show::visible(disclosure)));
        result
            .meta
            .get_or_insert_default()
            .insert("rootbound/display".to_owned(), reply.display.into());
    }
    result
}
