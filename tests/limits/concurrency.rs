//! Calls that overlap, a root that changes under them, and a server with nothing to do.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rootbound::{Decision, Dialect, Value, Watch, json, limits};

use super::{assert_holds, edit, sparse_lines};
use crate::support::{Answer, Calling, Server, Tree};

fn cancel(server: &mut Server, id: u64) {
    server.send(
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}})
            .to_string(),
    );
}

fn assert_answers_ping(server: &mut Server) {
    let ping = server.request("ping", json!({}));
    assert_eq!(server.receive()["id"], ping);
}

#[test]
fn a_write_that_waits_holds_up_no_ping_and_does_not_land_once_cancelled() {
    let tree = Tree::with(&[("a", "old")]);
    let mut server = tree.serve(&["--dialect", "gemini"]);
    let folder = File::open(&tree.root).unwrap();
    folder.lock().unwrap();
    let write = server
        .request("tools/call", json!({"name": "replace", "arguments": edit("a", "old", "new")}));
    assert_answers_ping(&mut server);
    cancel(&mut server, write);
    assert_answers_ping(&mut server);
    folder.unlock().unwrap();
    drop(server.process.stdin.take());
    server.rest();
    assert_eq!((tree.text("a"), tree.names("")), ("old".to_owned(), vec!["a".to_owned()]));
}

#[test]
fn a_long_read_holds_up_neither_a_ping_nor_another_read() {
    let tree = Tree::with(&[("a", "short")]);
    sparse_lines(&tree, "huge.log", 1 << 38, 1 << 24);
    let mut server = tree.serve(&[]);
    let arguments = json!({"file_path": "huge.log", "offset": 1_000_000, "limit": 1});
    let long = server.request("tools/call", json!({"name": "read_file", "arguments": arguments}));
    assert_answers_ping(&mut server);
    assert_eq!(server.call("read_file", json!({"file_path": "a"})).text, "short");
    cancel(&mut server, long);
    drop(server.process.stdin.take());
    assert!(server.process.wait().unwrap().success());
}

#[test]
fn calls_that_are_sent_together_take_effect_in_order_and_are_answered_after_the_end_of_input() {
    let tree = Tree::with(&[("a", "0")]);
    let mut server = tree.serve(&[]);
    for step in 0..50 {
        server.request("tools/call", json!({"name": "read_file", "arguments": {"file_path": "a"}}));
        let arguments = edit("a", &step.to_string(), &(step + 1).to_string());
        server.request("tools/call", json!({"name": "edit", "arguments": arguments}));
    }
    drop(server.process.stdin.take());
    let answers: Vec<_> = server.rest().iter().map(Answer::of).collect();
    assert!(answers.len() == 100 && answers.iter().all(|answer| !answer.is_error), "{answers:?}");
    assert_eq!(tree.text("a"), "50");
}

#[test]
fn calls_keep_their_order_however_long_a_write_waits() {
    let tree = Tree::with(&[("a", "<0>")]);
    let mut server = tree.serve(&["--dialect", "gemini"]);
    let folder = File::open(&tree.root).unwrap();
    folder.lock().unwrap();
    for step in 0..20 {
        let arguments = edit("a", &format!("<{step}>"), &format!("<{}>", step + 1));
        server.request("tools/call", json!({"name": "replace", "arguments": arguments}));
    }
    let read =
        server.request("tools/call", json!({"name": "read_file", "arguments": {"file_path": "a"}}));
    std::thread::sleep(Duration::from_millis(1500));
    folder.unlock().unwrap();
    drop(server.process.stdin.take());
    let answers = server.rest();
    let read = answers.iter().find(|answer| answer["id"] == read).unwrap();
    assert_eq!([Answer::of(read).text, tree.text("a")], ["<20>", "<20>"]);
}

#[test]
fn a_search_beside_an_edit_does_not_make_the_file_stale() {
    let tree = Tree::with(&[("0", "needle one\n")]);
    (1..3000).for_each(|number| tree.put(number.to_string(), "other\n"));
    let workspace = tree.open(Dialect::Qwen);
    workspace.ok("read_file", json!({"file_path": "0"}));
    workspace.ok("grep_search", json!({"pattern": "needle"}));
    workspace.wait_for_index();
    // The index has the version from before the edit, which comes at the search's first pause.
    let (editor, edited) = (workspace.clone(), Arc::new(OnceLock::new()));
    let once = edited.clone();
    let progress =
        Arc::new(move |_| _ = once.get_or_init(|| editor.ok("edit", edit("0", "one", "two"))));
    let found = workspace.call_watched(
        "grep_search",
        &json!({"pattern": "^n|q"}),
        &Watch { progress, ..Watch::default() },
    );
    assert!(edited.get().is_some() && found.text().contains("Found 1 match"), "{}", found.text());
    workspace.ok("edit", edit("0", "two", "three"));
}

#[test]
fn a_root_that_is_replaced_is_opened_afresh_by_every_tool() {
    let tree = Tree::with(&[("a", "first")]);
    let workspace = tree.open(Dialect::Qwen);
    workspace.ok("grep_search", json!({"pattern": "first"}));
    workspace.wait_for_index();
    fs::rename(&tree.root, tree.base.join("old")).unwrap();
    assert_holds(&workspace.err("read_file", json!({"file_path": "a"})), "the root is gone");
    tree.put("a", "second");
    assert_holds(&workspace.err("edit", edit("a", "second", "third")), "changed since it was read");
    assert_holds(&workspace.ok("grep_search", json!({"pattern": "second"})), "a:1:second");
    assert_eq!(workspace.ok("read_file", json!({"file_path": "a"})), "second");
    workspace.ok("edit", edit("a", "second", "third"));
    assert_eq!([tree.text("a"), tree.text("../old/a")], ["third", "first"]);
}

#[test]
fn a_link_in_the_root_s_place_is_not_followed() {
    let tree = Tree::with(&[("../home/secret", "hidden")]);
    let workspace = tree.open(Dialect::Qwen);
    fs::remove_dir(&tree.root).unwrap();
    symlink("home", &tree.root).unwrap();
    assert_holds(
        &workspace.err("read_file", json!({"file_path": "secret"})),
        "a link has taken its place",
    );
}

#[test]
fn a_change_that_was_approved_for_the_old_root_lands_in_neither() {
    let tree = Tree::new();
    let root = tree.root.clone();
    let replace_root = move |_: &_| {
        fs::rename(&root, root.with_file_name("old")).unwrap();
        fs::create_dir(&root).unwrap();
        Decision::Accept
    };
    let workspace = tree.builder(Dialect::Qwen).on_change(replace_root).open().unwrap();
    assert_holds(
        &workspace.err("write_file", json!({"file_path": "a", "content": "x"})),
        "the root was replaced",
    );
    assert!(tree.names("").is_empty() && tree.names("../old").is_empty());
}

#[test]
fn one_abandoned_approval_too_many_frees_the_oldest() {
    let tree = Tree::new();
    let mut server = tree.serve(&[]);
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
    });
    let mut write = |number: usize, ticket: Option<&Value>| {
        let mut params = json!({"name": "write_file", "arguments": {"file_path": number.to_string(), "content": "x"}, "_meta": meta});
        if let Some(ticket) = ticket {
            params["requestState"] = ticket.clone();
            params["inputResponses"] = json!({"approval": {"action": "accept"}});
        }
        server.request("tools/call", params);
        server.receive()
    };
    let tickets: Vec<_> = (0..=limits::AWAITED_RETRIES)
        .map(|number| write(number, None)["result"]["requestState"].take())
        .collect();
    assert_holds(&Answer::of(&write(0, Some(&tickets[0]))).text, "No such change waits");
    assert_holds(&Answer::of(&write(1, Some(&tickets[1]))).text, "Successfully");
    assert_eq!(tree.names(""), ["1"]);
}

#[cfg(target_os = "linux")]
#[test]
fn an_idle_server_sleeps() {
    let tree = Tree::with(&[("a", "needle")]);
    let mut server = tree.serve(&[]);
    server.call("grep_search", json!({"pattern": "needle"}));
    let switches = || -> Vec<String> {
        let threads =
            fs::read_dir(format!("/proc/{}/task", server.process.id())).unwrap().flatten();
        let statuses: String = threads
            .filter_map(|thread| fs::read_to_string(thread.path().join("status")).ok())
            .collect();
        statuses.lines().filter(|line| line.contains("ctxt_switches")).map(str::to_owned).collect()
    };
    // It may take a while to come to rest, and then no thread runs for a whole second.
    let came_to_rest = (0..30).any(|_| {
        let before = switches();
        std::thread::sleep(Duration::from_secs(1));
        before == switches()
    });
    assert!(came_to_rest);
}
