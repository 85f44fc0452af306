//! The MCP server. rmcp speaks the protocol; this module gives it a runtime and the standard streams.

mod approval;
mod batches;
mod content;
mod handler;
mod input;
mod progress;
mod retries;
mod roots;
#[cfg_attr(target_family = "wasm", path = "runtime_wasi.rs")]
mod runtime;
mod transport;

use rmcp::ServiceExt;
use rootbound_wit::session::Approval;

use crate::CommandError;
use handler::Handler;
pub use roots::Roots;
use transport::Transport;

/// Returns when standard input has ended and every call is answered.
pub fn serve(roots: Roots, approval: Approval) -> Result<(), CommandError> {
    let (input, lines) = input::open();
    let failure = roots.failure();
    let handler = Handler::new(roots, approval);
    let server = async move {
        let service = handler.serve(Transport::new(lines)).await.map_err(Box::new)?;
        _ = service.waiting().await;
        Ok::<_, Box<rmcp::service::ServerInitializeError>>(())
    };
    match runtime::run(input, server)
        .map_err(|error| format!("Cannot start the server: {error}"))?
    {
        // No client came that could have named other roots.
        Err(_) if let Some(message) = failure => Err(message.into()),
        // A client that leaves before it has asked anything is no failure.
        Err(error)
            if !matches!(*error, rmcp::service::ServerInitializeError::ConnectionClosed(_)) =>
        {
            Err(format!("The MCP handshake failed: {error}").into())
        }
        _ => Ok(()),
    }
}
