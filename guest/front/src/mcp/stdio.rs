//! JSON-RPC lines on the standard streams. rmcp's own transport needs async input, and drops bad lines unanswered.

use std::io::{self, BufRead, Read, Write};

use rmcp::model::{ClientJsonRpcMessage, ErrorData, RequestId, ServerJsonRpcMessage};
use rmcp::{RoleServer, transport};
use rootbound_wit::limits;
use rootbound_wit::tools::Limit;
use serde::Deserialize;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

/// A message, or the answer to a line that is none.
type Incoming = Result<ClientJsonRpcMessage, Box<ServerJsonRpcMessage>>;

pub struct Inbox(UnboundedSender<Incoming>);

pub struct Transport(UnboundedReceiver<Incoming>);

#[derive(Deserialize)]
struct Envelope {
    id: Option<RequestId>,
}

pub fn open() -> (Inbox, Transport) {
    let (sender, receiver) = unbounded_channel();
    (Inbox(sender), Transport(receiver))
}

impl Inbox {
    /// Waits for a line and passes it on. Returns false at the end of input.
    pub fn receive(&self) -> bool {
        // The lock is held until the message is queued, which keeps the readers' messages in order.
        let mut input = io::stdin().lock();
        let mut line = Vec::new();
        if !input
            .by_ref()
            .take(limits::REQUEST.maximum)
            .read_until(b'\n', &mut line)
            .is_ok_and(|count| count > 0)
        {
            return false;
        }
        let refusal = |error, id: Option<Envelope>| {
            Box::new(ServerJsonRpcMessage::error(error, id.and_then(|envelope| envelope.id)))
        };
        let incoming = if line.len() as u64 == limits::REQUEST.maximum && !line.ends_with(b"\n") {
            // The rest streams past in search of the ID, so that the client learns which request failed.
            let mut rest = RestOfLine(Some(&mut input));
            let id = serde_json::from_reader(io::BufReader::new(line.chain(&mut rest))).ok();
            _ = io::copy(&mut rest, &mut io::sink());
            Err(refusal(
                ErrorData::invalid_request(
                    format!("Refused: {}.", Limit::from(limits::REQUEST)),
                    None,
                ),
                id,
            ))
        } else if line.trim_ascii().is_empty() {
            return true;
        } else {
            serde_json::from_slice(&line).map_err(|error| {
                let message = format!("This line is not a JSON-RPC message: {error}");
                let error = if error.is_data() {
                    ErrorData::invalid_request(message, None)
                } else {
                    ErrorData::parse_error(message, None)
                };
                refusal(error, serde_json::from_slice(&line).ok())
            })
        };
        self.0.send(incoming).is_ok()
    }
}

/// Reads up to and including the next newline.
struct RestOfLine<R>(Option<R>);

impl<R: BufRead> Read for RestOfLine<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(input) = &mut self.0 else { return Ok(0) };
        let mut piece = Vec::new();
        let count = input.take(buffer.len() as u64).read_until(b'\n', &mut piece)?;
        buffer[..count].copy_from_slice(&piece);
        self.0.take_if(|_| piece.ends_with(b"\n"));
        Ok(count)
    }
}

fn send(message: &ServerJsonRpcMessage) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    io::stdout().write_all(&line)
}

impl transport::Transport<RoleServer> for Transport {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(send(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            match self.0.recv().await? {
                Ok(message) => return Some(message),
                Err(refusal) => _ = send(&refusal),
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
