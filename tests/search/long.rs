//! A long search shows progress, can be ended, and holds up no read.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rootbound::{Dialect, Value, Watch, json};

use crate::support::{Answer, Calling, Tree};

/// A tree whose files are links to one, and a search that backtracks on each of its lines.
fn slow_search(files: usize) -> (Tree, Value) {
    let tree = Tree::with(&[("0.txt", format!("{}cb\n", "a".repeat(25)).repeat(20) + "aab\n")]);
    (1..files).for_each(|n| {
        std::fs::hard_link(tree.root.join("0.txt"), tree.root.join(format!("{n}.txt"))).unwrap()
    });
    (tree, json!({"pattern": r"^(a*)(a*)(a*)\1\2\3b"}))
}

#[test]
fn a_cancelled_search_ends_and_the_next_call_works() {
    let (tree, search) = slow_search(5000);
    let workspace = tree.open(Dialect::Qwen);
    let cancelled = Arc::new(AtomicBool::new(false));
    let (set, get) = (cancelled.clone(), cancelled);
    let watch = Watch {
        progress: Arc::new(move |_| set.store(true, Ordering::Relaxed)),
        is_cancelled: Arc::new(move || get.load(Ordering::Relaxed)),
    };
    assert_eq!(
        workspace.call_watched("grep_search", &search, &watch).text(),
        "The call was cancelled."
    );
    assert!(
        workspace.ok("grep_search", json!({"pattern": "^aab"})).starts_with("Found 5000 matches")
    );
}

#[test]
fn at_its_time_limit_a_search_returns_what_it_has_and_says_so() {
    let (tree, search) = slow_search(5000);
    let workspace = tree
        .builder(Dialect::Qwen)
        .configure(|config| config.search_time_limit = Some(300))
        .open()
        .unwrap();
    let found = workspace.ok("grep_search", search);
    assert!(
        found.contains("\n0.txt:21:aab\n")
            && found.contains("time limit, so this result is partial"),
        "{found}"
    );
}

#[test]
fn over_mcp_a_search_reports_progress_lets_a_read_pass_and_is_cancelled() {
    let (tree, search) = slow_search(20_000);
    let mut server = tree.serve(&[]);
    let id = server.request(
        "tools/call",
        json!({"name": "grep_search", "arguments": search, "_meta": {"progressToken": "p"}}),
    );
    let progress = server.receive();
    assert_eq!(
        (&progress["method"], &progress["params"]["progressToken"]),
        (&json!("notifications/progress"), &json!("p"))
    );
    let read = server
        .request("tools/call", json!({"name": "read_file", "arguments": {"file_path": "0.txt"}}));
    let reply = std::iter::repeat_with(|| server.receive())
        .find(|message| message.get("id").is_some())
        .unwrap();
    assert!(reply["id"] == read && Answer::of(&reply).text.ends_with("aab\n"));
    server.send(
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}})
            .to_string(),
    );
    // The server ends only when no call is left, and an uncancelled one would send its result first.
    drop(server.process.stdin.take());
    assert!(
        server
            .rest()
            .iter()
            .all(|message| message.get("result").is_none_or(|result| result["isError"] == true))
    );
}

#[test]
fn more_searches_at_once_than_there_are_threads_all_end() {
    let tree = Tree::new();
    (0..400).for_each(|n| tree.put(format!("{n}.txt"), "hit\n"));
    let searches = (0..700).map(|_| ("grep_search", json!({"pattern": "hit", "limit": 1})));
    let answers = tree.serve(&["--index", "off"]).call_together(searches);
    assert!(answers.iter().all(|answer| answer.text.starts_with("Found 400 matches")));
}

#[test]
fn past_ten_thousand_matches_the_count_stops_and_the_lines_are_the_first() {
    let tree = Tree::new();
    (0..300).for_each(|n| tree.put(format!("{}/{n:03}.txt", n / 100), "hit\n".repeat(100)));
    let answers = [1, 4].map(|threads| {
        let workspace = tree.builder(Dialect::Qwen).search_threads(threads).open().unwrap();
        workspace.ok("grep_search", json!({"pattern": "hit", "limit": 101}))
    });
    assert!(
        answers[0].starts_with("Found at least 10000 matches")
            && answers[0].contains("0/000.txt:100:hit\n0/001.txt:1:hit\n---")
    );
    assert_eq!(answers[0], answers[1]);
}
