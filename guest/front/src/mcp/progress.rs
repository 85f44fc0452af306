//! Tells the client how far a search has got.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rmcp::RoleServer;
use rmcp::model::{
    ProgressNotification, ProgressNotificationParam, ServerJsonRpcMessage, ServerNotification,
};
use rmcp::service::RequestContext;

use super::transport::write_message;
use crate::backend::Watch;

const INTERVAL: Duration = Duration::from_millis(100);

/// Passes a request's cancellation to its call, and the call's progress to the client if it asked for that.
pub fn watch(context: &RequestContext<RoleServer>) -> Watch {
    let cancellation = context.ct.clone();
    let mut watch =
        Watch { is_cancelled: Arc::new(move || cancellation.is_cancelled()), ..Watch::default() };
    let Some(token) = context.meta.get_progress_token() else { return watch };
    let last = Mutex::new((Instant::now(), 0));
    watch.progress = Arc::new(move |files| {
        let (sent_at, sent_files) = &mut *last.lock().unwrap_or_else(PoisonError::into_inner);
        if sent_at.elapsed() < INTERVAL || files <= *sent_files {
            return;
        }
        (*sent_at, *sent_files) = (Instant::now(), files);
        let progress = ProgressNotificationParam::new(token.clone(), files as f64)
            .with_message(format!("{files} files searched"));
        // It goes past rmcp, which in a component cannot run during a call.
        let notification =
            ServerNotification::ProgressNotification(ProgressNotification::new(progress));
        _ = write_message(&ServerJsonRpcMessage::notification(notification));
    });
    watch
}
