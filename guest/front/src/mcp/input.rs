//! Reads JSON-RPC lines from standard input. rmcp's own reader needs async input, and drops bad lines unanswered.

use std::io::{self, BufRead, Read};

use rmcp::model::{ClientJsonRpcMessage, ErrorData, RequestId, ServerJsonRpcMessage};
use rootbound_wit::limits;
use rootbound_wit::tools::Limit;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

/// A message, or the answer to something that is none.
pub type Incoming = Result<ClientJsonRpcMessage, Box<ServerJsonRpcMessage>>;

pub enum Line {
    Single(Box<Incoming>),
    Batch(Vec<Incoming>),
}

pub struct Input(UnboundedSender<Line>);

#[derive(Deserialize)]
struct Envelope {
    id: Option<RequestId>,
}

pub fn open() -> (Input, UnboundedReceiver<Line>) {
    let (sender, receiver) = unbounded_channel();
    (Input(sender), receiver)
}

impl Input {
    /// Waits for a line and passes it on. Returns false at the end of input.
    pub fn read_line(&self) -> bool {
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
        let incoming = if line.len() as u64 == limits::REQUEST.maximum && !line.ends_with(b"\n") {
            // The rest streams past in search of the ID, so that the client learns which request failed.
            let mut rest = RestOfLine(Some(&mut input));
            let id = serde_json::from_reader(io::BufReader::new(line.chain(&mut rest))).ok();
            _ = io::copy(&mut rest, &mut io::sink());
            let error = ErrorData::invalid_request(
                format!("Refused: {}.", Limit::from(limits::REQUEST)),
                None,
            );
            Line::Single(Box::new(Err(refusal(error, id))))
        } else if line.trim_ascii().is_empty() {
            return true;
        } else if let Ok(members @ [_, ..]) = serde_json::from_slice::<Vec<Value>>(&line).as_deref()
        {
            Line::Batch(members.iter().map(|member| parse(member.to_string().as_bytes())).collect())
        } else {
            Line::Single(Box::new(parse(&line)))
        };
        self.0.send(incoming).is_ok()
    }
}

fn parse(json: &[u8]) -> Incoming {
    serde_json::from_slice(json).map_err(|error| {
        let message = format!("This is not a JSON-RPC message: {:.500}", error.to_string());
        let error = if error.is_data() {
            ErrorData::invalid_request(message, None)
        } else {
            ErrorData::parse_error(message, None)
        };
        refusal(error, serde_json::from_slice(json).ok())
    })
}

fn refusal(error: ErrorData, envelope: Option<Envelope>) -> Box<ServerJsonRpcMessage> {
    Box::new(ServerJsonRpcMessage::error(error, envelope.and_then(|envelope| envelope.id)))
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
