//! An MCP client that sends exactly the lines that it is given.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use rootbound::{Value, json};

/// A running server, which is killed on drop.
pub struct Server {
    pub process: Child,
    output: BufReader<ChildStdout>,
    next_id: u64,
}

/// A tool's result.
#[derive(Debug)]
pub struct Answer {
    pub is_error: bool,
    pub text: String,
    /// The MIME types of its other parts.
    pub media: Vec<String>,
}

impl Server {
    pub fn start(command: &mut Command) -> Self {
        Self::start_as(command, "2025-06-18", json!({}))
    }

    /// As a client of this revision of MCP.
    pub fn start_as(command: &mut Command, revision: &str, capabilities: Value) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut server =
            Self { output: BufReader::new(process.stdout.take().unwrap()), process, next_id: 0 };
        let client = json!({"name": "tests", "version": "1"});
        server.request(
            "initialize",
            json!({"protocolVersion": revision, "capabilities": capabilities, "clientInfo": client}),
        );
        server.receive();
        server.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string());
        server
    }

    pub fn send(&mut self, line: impl AsRef<[u8]>) {
        self.process.stdin.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    /// Sends a request and returns its ID.
    pub fn request(&mut self, method: &str, params: Value) -> u64 {
        self.next_id += 1;
        self.send(
            json!({"jsonrpc": "2.0", "id": self.next_id, "method": method, "params": params})
                .to_string(),
        );
        self.next_id
    }

    pub fn receive(&mut self) -> Value {
        let mut line = String::new();
        assert_ne!(self.output.read_line(&mut line).unwrap(), 0, "the server ended");
        serde_json::from_str(&line).unwrap()
    }

    /// All that the server sends until it ends.
    pub fn rest(&mut self) -> Vec<Value> {
        (&mut self.output)
            .lines()
            .map(|line| serde_json::from_str(&line.unwrap()).unwrap())
            .collect()
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Answer {
        self.call_together([(tool, arguments)]).remove(0)
    }

    /// Sends every call before it reads any answer.
    pub fn call_together<'a>(
        &mut self,
        calls: impl IntoIterator<Item = (&'a str, Value)>,
    ) -> Vec<Answer> {
        let send = |(name, arguments)| {
            self.request("tools/call", json!({"name": name, "arguments": arguments}))
        };
        let ids: Vec<_> = calls.into_iter().map(send).collect();
        let mut replies: Vec<_> = ids.iter().map(|_| self.receive()).collect();
        replies.sort_by_key(|reply| reply["id"].as_u64());
        replies.iter().map(Answer::of).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

impl Answer {
    pub fn of(reply: &Value) -> Self {
        let parts = reply["result"]["content"]
            .as_array()
            .unwrap_or_else(|| panic!("not a tool result: {reply}"));
        let mime_type = |part: &Value| {
            Some(part.get("resource").unwrap_or(part)["mimeType"].as_str()?.to_owned())
        };
        Self {
            is_error: reply["result"]["isError"] == true,
            text: parts
                .iter()
                .filter_map(|part| part["text"].as_str())
                .collect::<Vec<_>>()
                .join("\n"),
            media: parts.iter().filter_map(mime_type).collect(),
        }
    }
}
