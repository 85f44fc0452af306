//! Approval over MCP with a real client. The older protocol asks by a request from the server; the newer
//! one by a result that makes the client retry.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex};

use rmcp::model::{
    CallToolRequestParams, ClientConfig, ElicitRequestParams, ElicitResult, ElicitationAction,
    ElicitationCapability, FormElicitationCapability, ProtocolVersion,
};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RequestContext, RunningService};
use rmcp::{ClientHandler, ErrorData, RoleClient};
use rootbound::{Value, json};

use super::{assert_has, replace};
use crate::support::{Answer, Server, Tree};

struct User {
    decide: Box<dyn Fn() -> ElicitationAction + Send + Sync>,
    asked: Mutex<Vec<String>>,
}

impl ClientHandler for User {
    fn get_info(&self) -> ClientConfig {
        let mut config = ClientConfig::default();
        config.protocol_version = ProtocolVersion::V_2025_06_18;
        config.capabilities.elicitation =
            Some(ElicitationCapability::new().with_form(FormElicitationCapability::new()));
        config
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let ElicitRequestParams::FormElicitationParams { message, .. } = request else {
            panic!("not a form")
        };
        self.asked.lock().unwrap().push(message);
        Ok(ElicitResult::new((self.decide)()))
    }
}

struct Client(RunningService<RoleClient, User>);

impl Client {
    async fn start(
        tree: &Tree,
        generation: ClientLifecycleMode,
        options: &[&str],
        decide: impl Fn() -> ElicitationAction + Send + Sync + 'static,
    ) -> Self {
        let (ours, theirs) = UnixStream::pair().unwrap();
        let mut command = tree.command();
        command.args(["mcp", "--dialect", "gemini"]).args(options);
        command.stdin(OwnedFd::from(theirs.try_clone().unwrap())).stdout(OwnedFd::from(theirs));
        // The server ends when the client closes the socket.
        std::thread::spawn(move || command.status());
        ours.set_nonblocking(true).unwrap();
        let transport = tokio::net::UnixStream::from_std(ours).unwrap();
        let user = User { decide: Box::new(decide), asked: Mutex::default() };
        Self(user.serve_with_lifecycle(transport, generation).await.unwrap())
    }

    async fn replace(&self, old: &str, new: &str) -> Answer {
        let request = json!({"name": "replace", "arguments": replace("a", old, new)});
        let request: CallToolRequestParams = serde_json::from_value(request).unwrap();
        Answer::of(&json!({"result": self.0.call_tool(request).await.unwrap()}))
    }

    fn asked(&self) -> Vec<String> {
        self.0.service().asked.lock().unwrap().clone()
    }
}

fn generations() -> [ClientLifecycleMode; 2] {
    let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
    [ClientLifecycleMode::Initialize, ClientLifecycleMode::Discover { preferred_versions }]
}

#[tokio::test]
async fn accepting_writes_the_change_that_was_shown() {
    for generation in generations() {
        let tree = Tree::with(&[("a", "one\n")]);
        let client = Client::start(&tree, generation, &[], || ElicitationAction::Accept).await;
        assert_has(&client.replace("one", "two").await.text, "Successfully modified");
        assert_eq!(
            client.asked(),
            [
                "Change a\nPurpose: Tidy up\n--- a\tCurrent\n+++ a\tProposed\n@@ -1 +1 @@\n-one\n+two\n"
            ]
        );
        assert_eq!(tree.text("a"), "two\n");
    }
}

#[tokio::test]
async fn declining_or_cancelling_writes_nothing_and_tells_the_model() {
    for generation in generations() {
        for (action, told) in [
            (ElicitationAction::Decline, "The user declined the change to a."),
            (ElicitationAction::Cancel, "change to a was dismissed"),
        ] {
            let tree = Tree::with(&[("a", "one\n")]);
            let client =
                Client::start(&tree, generation.clone(), &[], move || action.clone()).await;
            let answer = client.replace("one", "two").await;
            assert!(answer.is_error);
            assert_has(&answer.text, told);
            assert_has(&answer.text, "--approve auto");
            assert_eq!(tree.text("a"), "one\n");
        }
    }
}

#[tokio::test]
async fn a_file_that_changed_while_the_user_thought_is_left_alone() {
    for generation in generations() {
        let tree = Tree::with(&[("a", "one\n")]);
        let path = tree.root.join("a");
        let decide = move || {
            std::fs::write(&path, "one\nmore\n").unwrap();
            ElicitationAction::Accept
        };
        let answer =
            Client::start(&tree, generation, &[], decide).await.replace("one", "two").await;
        assert!(answer.is_error);
        assert_has(&answer.text, "a changed while this change was waiting");
        assert_eq!(tree.text("a"), "one\nmore\n");
    }
}

#[tokio::test]
async fn simultaneous_edits_all_land() {
    const EDITS: usize = 12;
    let list =
        |state: &str| (0..EDITS).map(|item| format!("{state} {item};\n")).collect::<String>();
    for generation in generations() {
        let tree = Tree::with(&[("a", list("open"))]);
        let client =
            Arc::new(Client::start(&tree, generation, &[], || ElicitationAction::Accept).await);
        let mut calls = tokio::task::JoinSet::new();
        for item in 0..EDITS {
            let client = client.clone();
            calls.spawn(async move {
                client.replace(&format!("open {item};"), &format!("done {item};")).await
            });
        }
        calls.join_all().await.iter().for_each(|answer| assert!(!answer.is_error, "{answer:?}"));
        assert_eq!(tree.text("a"), list("done"));
    }
}

#[tokio::test]
async fn nobody_is_asked_under_approve_auto() {
    for generation in generations() {
        let tree = Tree::with(&[("a", "one\n")]);
        let client =
            Client::start(&tree, generation, &["--approve", "auto"], || ElicitationAction::Decline)
                .await;
        client.replace("one", "two").await;
        assert_eq!((tree.text("a").as_str(), client.asked().len()), ("two\n", 0));
    }
}

#[test]
fn a_client_that_cannot_be_asked_has_approved_by_calling() {
    let tree = Tree::with(&[("a", "one\n")]);
    tree.serve(&["--dialect", "gemini"]).call("replace", replace("a", "one", "two"));
    assert_eq!(tree.text("a"), "two\n");
}

#[test]
fn every_tool_has_all_four_annotations() {
    for dialect in ["qwen", "gemini"] {
        let tree = Tree::new();
        let mut server = tree.serve(&["--dialect", dialect, "--tools", "all"]);
        server.request("tools/list", json!({}));
        let tools: Vec<Value> =
            serde_json::from_value(server.receive()["result"]["tools"].take()).unwrap();
        assert_eq!(tools.len(), 11);
        for tool in tools {
            let writes = !["list_directory", "read_file", "read_many_files", "glob", "grep_search"]
                .contains(&tool["name"].as_str().unwrap());
            let expected = json!({"readOnlyHint": !writes, "destructiveHint": writes, "idempotentHint": !writes, "openWorldHint": false});
            assert_eq!(tool["annotations"], expected, "{}", tool["name"]);
        }
    }
}

#[test]
fn a_large_preview_starts_with_its_files_and_can_approve_the_rest_of_the_session() {
    let tree = Tree::with(&[("a", "one\n"), ("b", "one\none\n")]);
    let mut server =
        Server::start_as(tree.command().arg("mcp"), "2025-06-18", json!({"elicitation": {}}));
    for (old, new, approve_rest) in [("one", "two", false), ("two", "three", true)] {
        server.request(
            "tools/call",
            json!({"name": "replace_in_files", "arguments": {"pattern": old, "replacement": new}}),
        );
        let question = server.receive();
        let summary =
            "A change of 2 paths (+3 -3)\n  changed a (+1 -1)\n  changed b (+2 -2)\n--- a";
        assert!(question["params"]["message"].as_str().unwrap().starts_with(summary), "{question}");
        let answer = json!({"action": "accept", "content": {"approve_rest": approve_rest}});
        server.send(json!({"jsonrpc": "2.0", "id": question["id"], "result": answer}).to_string());
        assert!(!Answer::of(&server.receive()).is_error);
    }
    assert!(!server.call("delete_file", json!({"path": "b"})).is_error);
    assert_eq!((tree.names(""), tree.text("a").as_str()), (vec!["a".to_owned()], "three\n"));
}
