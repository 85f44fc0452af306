//! Asks the user about a change, through the client.

use anstream::adapter::strip_str;
use rmcp::RoleServer;
use rmcp::model::{
    ClientResult, ElicitRequest, ElicitRequestParams, ElicitationAction, ElicitationSchema,
    ServerRequest,
};
use rmcp::service::{PeerRequestOptions, RequestContext};
use rootbound_wit::session::{Decision, Proposal, Reply};
use serde_json::Value;

use super::content;
use crate::show;

type Context = RequestContext<RoleServer>;

const REST_KEY: &str = "approve_rest";
const UNATTENDED: &str = "If the user saw no question, the client answers by itself, and rootbound must be started with --approve auto.";

/// What came of a question.
pub enum Response {
    Accepted,
    /// This change, and every later one of the session.
    AcceptedRest,
    Declined,
    Dismissed,
    /// The question did not reach the user. Carries why.
    Failed(String),
}

impl Response {
    /// From the answer that a retried call brings.
    pub fn of(answer: Option<&Value>) -> Self {
        match answer.and_then(|answer| answer["action"].as_str()) {
            Some("accept") => Self::accepted(answer.and_then(|answer| answer.get("content"))),
            Some("decline") => Self::Declined,
            Some("cancel") => Self::Dismissed,
            _ => Self::Failed("it sent no answer".to_owned()),
        }
    }

    fn accepted(form: Option<&Value>) -> Self {
        if form.is_some_and(|form| form[REST_KEY] == true) {
            Self::AcceptedRest
        } else {
            Self::Accepted
        }
    }

    pub fn decision(&self) -> Decision {
        if matches!(self, Self::Accepted | Self::AcceptedRest) {
            Decision::Accept
        } else {
            Decision::Decline
        }
    }

    /// The reply for the model, given the session's own. That knows only of a user who declined.
    pub fn explain(&self, path: &str, own: Reply) -> Reply {
        let path = path.escape_debug();
        let what = match self {
            Self::Accepted | Self::AcceptedRest => return own,
            Self::Declined => own.text(),
            Self::Dismissed => format!(
                "The question about the change to {path} was dismissed without a choice. Nothing was written. Ask the user whether to try again."
            ),
            Self::Failed(why) => format!(
                "The client failed to ask about the change to {path}: {why}. Nothing was written. Tell the user."
            ),
        };
        Reply { disclosures: own.disclosures, ..Reply::error(format!("{what} {UNATTENDED}")) }
    }
}

pub fn can_elicit(context: &Context) -> bool {
    let elicitation =
        context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
    elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}

pub fn question(proposal: &Proposal) -> ElicitRequest {
    ElicitRequest::new(ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: content::for_user(strip_str(&show::proposal(proposal)).to_string()),
        requested_schema: ElicitationSchema::builder()
            .optional_bool_with(REST_KEY, |field| {
                field.title("Do not ask again in this session").with_default(false)
            })
            .build_unchecked(),
    })
}

/// If the call is cancelled meanwhile, the question is withdrawn.
pub async fn ask(context: &Context, question: ElicitRequest) -> Response {
    let request = ServerRequest::ElicitRequest(question);
    let mut pending = match context
        .peer
        .send_cancellable_request(request, PeerRequestOptions::no_options())
        .await
    {
        Ok(pending) => pending,
        Err(error) => return Response::Failed(error.to_string()),
    };
    match context.ct.run_until_cancelled(&mut pending.rx).await {
        Some(Ok(Ok(ClientResult::ElicitResult(answer)))) => match answer.action {
            ElicitationAction::Accept => Response::accepted(answer.content.as_ref()),
            ElicitationAction::Decline => Response::Declined,
            _ => Response::Dismissed,
        },
        Some(Ok(Err(error))) => Response::Failed(error.to_string()),
        Some(_) => Response::of(None),
        None => {
            _ = pending.cancel(Some("The call was cancelled.".to_owned())).await;
            Response::Dismissed
        }
    }
}
