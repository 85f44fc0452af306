//! The rules of each revision of MCP that the server claims, and the size of its messages.

use rootbound::{Value, json, limits};

use super::{assert_holds, sparse};
use crate::support::{Answer, Server, Tree, fixture};

fn serve(tree: &Tree, revision: &str) -> Server {
    Server::start_as(
        tree.command().args(["mcp", "--dialect", "gemini"]),
        revision,
        json!({"elicitation": {}}),
    )
}

fn exchange(server: &mut Server, tool: &str, arguments: Value) -> Value {
    server.request("tools/call", json!({"name": tool, "arguments": arguments}));
    let message = server.receive();
    assert!(limits::MESSAGE.check(message.to_string().len()).is_ok());
    message
}

#[test]
fn a_batch_is_answered_as_one_only_in_the_revision_that_has_batches() {
    let tree = Tree::with(&[("a", "needle")]);
    let search = json!({"name": "grep_search", "arguments": {"pattern": "needle"}});
    let batch = json!([
        {"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": search},
        {"jsonrpc": "2.0", "method": "notifications/roots/list_changed"},
        {"jsonrpc": "2.0", "id": 8, "method": "ping"},
        1,
    ]);
    let mut server = serve(&tree, "2025-03-26");
    server.send(batch.to_string());
    let mut answers: Vec<Value> = serde_json::from_value(server.receive()).unwrap();
    answers.sort_by_key(|answer| answer["id"].as_u64());
    assert_eq!(
        (answers.len(), &answers[0]["error"]["code"], &answers[2]["id"]),
        (3, &json!(-32600), &json!(8))
    );
    assert_holds(&Answer::of(&answers[1]).text, "L1: needle");
    let mut server = serve(&tree, "2025-06-18");
    server.send(batch.to_string());
    assert_eq!(server.receive()["error"]["code"], -32600);
}

#[test]
fn sound_is_a_resource_in_the_revision_that_has_no_audio() {
    let tree = Tree::with(&[("a.wav", fixture("gemini-tone.wav"))]);
    for (revision, kind) in [("2024-11-05", "resource"), ("2025-03-26", "audio")] {
        let message =
            exchange(&mut serve(&tree, revision), "read_file", json!({"file_path": "a.wav"}));
        assert_eq!(message["result"]["content"][0]["type"], kind);
    }
}

#[test]
fn an_unknown_tool_is_an_error_of_the_protocol() {
    let error = exchange(&mut serve(&Tree::new(), "2025-11-25"), "cat", json!({}))["error"].take();
    assert_eq!(error["code"], -32602);
    assert_holds(error["message"].as_str().unwrap(), "read_file");
}

#[test]
fn no_message_passes_the_limit_at_which_clients_hang_up() {
    let tree = Tree::new();
    for (name, megabytes) in [("long.wav", 15), ("1.wav", 3), ("2.wav", 3), ("3.wav", 3)] {
        sparse(&tree, name, &fixture("gemini-tone.wav"), megabytes << 20);
    }
    let mut server = serve(&tree, "2025-06-18");
    let one = Answer::of(&exchange(&mut server, "read_file", json!({"file_path": "long.wav"})));
    assert!(one.is_error && one.text.contains("10 MiB"), "{one:?}");
    let many = Answer::of(&exchange(&mut server, "read_many_files", json!({"include": ["?.wav"]})));
    assert!(many.media.len() == 2 && many.text.contains("include: 3.wav"), "{many:?}");
    let question = exchange(
        &mut server,
        "write_file",
        json!({"file_path": "a", "content": "some words\n".repeat(1 << 20)}),
    );
    assert_holds(question["params"]["message"].as_str().unwrap(), "too large to show whole");
}

#[test]
fn the_question_of_a_cancelled_call_is_withdrawn_and_a_failed_one_is_no_refusal() {
    let (tree, write) = (Tree::new(), json!({"file_path": "a", "content": "x"}));
    let mut server = serve(&tree, "2025-06-18");
    let call = server.request("tools/call", json!({"name": "write_file", "arguments": write}));
    let question = server.receive();
    server.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": call}}).to_string());
    let withdrawal = server.receive();
    assert_eq!(
        (&withdrawal["method"], &withdrawal["params"]["requestId"]),
        (&json!("notifications/cancelled"), &question["id"])
    );
    let question = exchange(&mut server, "write_file", write);
    server.send(json!({"jsonrpc": "2.0", "id": question["id"], "error": {"code": -32603, "message": "no window"}}).to_string());
    let answer = Answer::of(&server.receive()).text;
    assert!(
        ["failed to ask", "no window", "--approve auto"].iter().all(|part| answer.contains(part)),
        "{answer}"
    );
    assert!(tree.names("").is_empty());
}
