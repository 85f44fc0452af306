//! The session that serves a request: the one that was opened at the start, or one on the client's roots.
#![allow(deprecated, reason = "clients offer roots in every revision so far")]

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{
    ClientCapabilities, InputRequest, InputRequiredResult, ListRootsRequest, ListRootsResult,
};
use rmcp::service::RequestContext;
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::runtime::blocking;
use crate::backend::Backend;

pub const ROOTS_KEY: &str = "roots";
const NO_ANSWER: &str =
    "The client did not say what its roots are. Start rootbound with --root DIR.";
const ANSWER_TIME: Duration = Duration::from_secs(10);

/// A session, or why there is none.
type Opened = Result<Arc<dyn Backend>, String>;
/// Takes the URIs of the roots.
type Open = Arc<dyn Fn(&[String]) -> Opened + Send + Sync>;
type Context = RequestContext<RoleServer>;

pub struct Roots {
    started: Opened,
    /// `None` if the user has named the folders.
    open: Option<Open>,
    /// The URIs that the client last gave, and the session on them.
    of_client: Mutex<Option<(Vec<String>, Opened)>>,
    must_ask: AtomicBool,
}

pub fn question() -> InputRequiredResult {
    let question = InputRequest::ListRoots(ListRootsRequest::default());
    InputRequiredResult::new(Some([(ROOTS_KEY.to_owned(), question)].into()), None)
}

impl Roots {
    pub fn fixed(backend: Arc<dyn Backend>) -> Self {
        Self {
            started: Ok(backend),
            open: None,
            of_client: Mutex::default(),
            must_ask: AtomicBool::new(false),
        }
    }

    /// `fallback` serves a client that offers no roots.
    pub fn of_client(
        fallback: Opened,
        open: impl Fn(&[String]) -> Opened + Send + Sync + 'static,
    ) -> Self {
        Self {
            started: fallback,
            open: Some(Arc::new(open)),
            of_client: Mutex::default(),
            must_ask: AtomicBool::new(true),
        }
    }

    /// Why a client that offers no roots cannot be served.
    pub fn failure(&self) -> Option<String> {
        self.started.as_ref().err().cloned()
    }

    /// For the model.
    pub fn instructions(&self, client: Option<&ClientCapabilities>) -> Result<String, String> {
        if self.opener_for(client).is_some() {
            return Ok(
                "The tools reach only the client's roots. Relative paths start at the first."
                    .to_owned(),
            );
        }
        let roots = self.started.clone()?.roots();
        let name = |(name, is_read_only): &(String, bool)| {
            format!("{name}{}", if *is_read_only { " (read-only)" } else { "" })
        };
        let start = if roots.len() == 1 { "there" } else { "at the first" };
        Ok(format!(
            "The tools reach only {}. Relative paths start {start}.",
            roots.iter().map(name).collect::<Vec<_>>().join(", ")
        ))
    }

    pub fn note_change(&self) {
        self.must_ask.store(true, Ordering::SeqCst);
    }

    /// Before revision 2026-07-28, the server asks for the roots while the request stays open.
    pub async fn ask_and_get(&self, context: &Context) -> Opened {
        let Some(open) = self.opener_for(context.client_capabilities().as_ref()) else {
            return self.started.clone();
        };
        let mut known = self.of_client.lock().await;
        if self.must_ask.swap(false, Ordering::SeqCst) {
            match timeout(ANSWER_TIME, context.peer.list_roots()).await {
                Ok(Ok(answer)) => self.update(&mut known, answer, open).await,
                // A client that has never had roots offers none.
                Ok(Err(_)) if known.is_none() => {}
                _ => {
                    self.note_change();
                    return Err(NO_ANSWER.to_owned());
                }
            }
        }
        known.as_ref().map_or(&self.started, |(_, opened)| opened).clone()
    }

    /// Since that revision, a call ends with the [`question`], and the client sends it again with the answer. `None` if
    /// that must be asked first.
    pub async fn get_with(&self, context: &Context, answer: Option<&Value>) -> Option<Opened> {
        let Some(open) = self.opener_for(context.client_capabilities().as_ref()) else {
            return Some(self.started.clone());
        };
        let mut known = self.of_client.lock().await;
        if let Some(answer) = answer {
            let Ok(answer) = serde_json::from_value(answer.clone()) else {
                return Some(Err(NO_ANSWER.to_owned()));
            };
            self.must_ask.store(false, Ordering::SeqCst);
            self.update(&mut known, answer, open).await;
        }
        known
            .as_ref()
            .filter(|_| !self.must_ask.load(Ordering::SeqCst))
            .map(|(_, opened)| opened.clone())
    }

    /// For a request that cannot ask.
    pub async fn get(&self) -> Opened {
        self.of_client.lock().await.as_ref().map_or(&self.started, |(_, opened)| opened).clone()
    }

    fn opener_for(&self, client: Option<&ClientCapabilities>) -> Option<Open> {
        client?.roots.as_ref().and(self.open.clone())
    }

    /// The session, and what it remembers, stays for as long as the roots do.
    async fn update(
        &self,
        known: &mut Option<(Vec<String>, Opened)>,
        answer: ListRootsResult,
        open: Open,
    ) {
        let uris: Vec<_> = answer.roots.into_iter().map(|root| root.uri).collect();
        if known.as_ref().is_some_and(|(last, opened)| *last == uris && opened.is_ok()) {
            return;
        }
        let own = uris.clone();
        let opened =
            if uris.is_empty() { self.started.clone() } else { blocking(move || open(&own)).await };
        *known = Some((uris, opened));
    }
}
