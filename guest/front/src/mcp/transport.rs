//! Carries rmcp's messages: in from the lines that were read, and out to standard output.

use std::collections::{HashSet, VecDeque};
use std::io::{self, Write};

use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ErrorData, JsonRpcMessage, ProtocolVersion,
    RequestId, ServerJsonRpcMessage, ServerResult,
};
use rmcp::{RoleServer, transport};
use rootbound_wit::limits;
use tokio::sync::mpsc::UnboundedReceiver;

use super::batches::Batches;
use super::input::Line;

pub struct Transport {
    lines: UnboundedReceiver<Line>,
    /// The rest of a batch.
    queued: VecDeque<ClientJsonRpcMessage>,
    /// `None` unless the revision has them.
    batches: Option<Batches>,
    /// The client's requests that still await an answer.
    unanswered: HashSet<RequestId>,
    /// Ours.
    questions: Vec<RequestId>,
}

pub fn write_message(message: &ServerJsonRpcMessage) -> io::Result<()> {
    write_line(serde_json::to_vec(message)?)
}

fn write_line(mut json: Vec<u8>) -> io::Result<()> {
    json.push(b'\n');
    io::stdout().write_all(&json)
}

impl Transport {
    pub fn new(lines: UnboundedReceiver<Line>) -> Self {
        Self {
            lines,
            queued: VecDeque::new(),
            batches: None,
            unanswered: HashSet::new(),
            questions: Vec::new(),
        }
    }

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
            JsonRpcMessage::Request(request) => {
                self.questions.push(request.id.clone());
                None
            }
            JsonRpcMessage::Notification(_) => None,
        };
        if let Some(id) = id {
            self.unanswered.remove(id);
        }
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
                Err(refusal) => write_message(&refusal)?,
            },
            (Line::Batch(_), None) => {
                let error =
                    ErrorData::invalid_request("This revision of MCP has no batches.", None);
                write_message(&ServerJsonRpcMessage::error(error, None))?;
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
        self.write_complete_batches()
    }

    /// Notes what a message that goes to rmcp opens or settles.
    fn track(&mut self, message: &ClientJsonRpcMessage) {
        match message {
            JsonRpcMessage::Request(request) => _ = self.unanswered.insert(request.id.clone()),
            JsonRpcMessage::Response(response) => self.questions.retain(|id| *id != response.id),
            JsonRpcMessage::Error(error) => {
                self.questions.retain(|id| Some(id) != error.id.as_ref())
            }
            JsonRpcMessage::Notification(_) => {}
        }
        // A request that is cancelled gets no answer.
        if let Some(id) = cancelled_request(message) {
            self.unanswered.remove(id);
            if let Some(batches) = &mut self.batches {
                batches.settle(id, None);
            }
            _ = self.write_complete_batches();
        }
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
            if let Some(line) = self.lines.recv().await {
                _ = self.accept(line);
            } else if let Some(id) = self.questions.pop() {
                let gone = ErrorData::internal_error("its input has ended", None);
                return Some(ClientJsonRpcMessage::error(gone, Some(id)));
            } else if self.unanswered.is_empty() {
                return None;
            } else {
                // rmcp would give the open requests only a moment. It asks again after each message that it sends.
                std::future::pending::<()>().await;
            }
        }
        let message = self.queued.pop_front()?;
        self.track(&message);
        Some(message)
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
