//! JSON-RPC lines on the standard streams. rmcp's own transport needs async input, and drops bad lines unanswered.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read, Write};

use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ErrorData, JsonRpcMessage, ProtocolVersion,
    RequestId, ServerJsonRpcMessage, ServerResult,
};
use rmcp::{RoleServer, transport};
use rootbound_wit::limits;
use rootbound_wit::tools::Limit;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::batches::Batches;

/// A message, or the answer to something that is none.
type Incoming = Result<ClientJsonRpcMessage, Box<ServerJsonRpcMessage>>;

enum Line {
    Single(Box<Incoming>),
    Batch(Vec<Incoming>),
}

pub struct Inbox(UnboundedSender<Line>);

pub struct Transport {
    lines: UnboundedReceiver<Line>,
    /// The rest of a batch.
    queued: VecDeque<ClientJsonRpcMessage>,
    /// `None` unless the revision has them.
    batches: Option<Batches>,
}

#[derive(Deserialize)]
struct Envelope {
    id: Option<RequestId>,
}

pub fn open() -> (Inbox, Transport) {
    let (sender, receiver) = unbounded_channel();
    (Inbox(sender), Transport { lines: receiver, queued: VecDeque::new(), batches: None })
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

fn write_line(mut json: Vec<u8>) -> io::Result<()> {
    json.push(b'\n');
    io::stdout().write_all(&json)
}

impl Transport {
    fn write(&mut self, message: &ServerJsonRpcMessage) -> io::Result<()> {
        let id = match message {
            JsonRpcMessage::Response(response) => {
                if matches!(&response.result, ServerResult::InitializeResult(agreed) if agreed.protocol_version == ProtocolVersion::V_2025_03_26)
                {
                    self.batches = Some(Batches::default());
                }
                Some(&response.id)
            }
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        let json = serde_json::to_vec(message)?;
        match (&mut self.batches, id) {
            (Some(batches), Some(id)) if batches.waits_for(id) => batches.settle(id, Some(json)),
            _ => return write_line(json),
        }
        self.write_complete_batches()
    }

    fn write_complete_batches(&mut self) -> io::Result<()> {
        for answers in self.batches.iter_mut().flat_map(Batches::take_complete) {
            let array = [b"[".as_slice(), &answers.join(&b','), b"]"].concat();
            if limits::MESSAGE.check(array.len() + 1).is_ok() {
                write_line(array)?;
            } else {
                answers.into_iter().try_for_each(write_line)?;
            }
        }
        Ok(())
    }

    fn accept(&mut self, line: Line) -> io::Result<()> {
        match (line, &mut self.batches) {
            (Line::Single(incoming), _) => match *incoming {
                Ok(message) => self.queued.push_back(message),
                Err(refusal) => write_line(serde_json::to_vec(&refusal)?)?,
            },
            (Line::Batch(_), None) => {
                let error =
                    ErrorData::invalid_request("This revision of MCP has no batches.", None);
                write_line(serde_json::to_vec(&refusal(error, None))?)?;
            }
            (Line::Batch(members), Some(batches)) => {
                let (mut waiting, mut refusals) = (Vec::new(), Vec::new());
                for member in members {
                    match member {
                        Ok(message) => {
                            if let JsonRpcMessage::Request(request) = &message {
                                waiting.push(request.id.clone());
                            }
                            self.queued.push_back(message);
                        }
                        Err(refusal) => refusals.push(serde_json::to_vec(&refusal)?),
                    }
                }
                batches.begin(waiting, refusals);
            }
        }
        for id in self.queued.iter().filter_map(cancelled_request) {
            self.batches.iter_mut().for_each(|batches| batches.settle(id, None));
        }
        self.write_complete_batches()
    }
}

fn cancelled_request(message: &ClientJsonRpcMessage) -> Option<&RequestId> {
    let JsonRpcMessage::Notification(sent) = message else { return None };
    let ClientNotification::CancelledNotification(cancelled) = &sent.notification else {
        return None;
    };
    cancelled.params.request_id.as_ref()
}

impl transport::Transport<RoleServer> for Transport {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(self.write(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while self.queued.is_empty() {
            let line = self.lines.recv().await?;
            _ = self.accept(line);
        }
        self.queued.pop_front()
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
