//! `rootbound call` with no terminal: its arguments, its output and its exit status.

use std::fs::File;

use rootbound::{Value, json};

use super::{assert_has, call, edit, run, write};
use crate::support::Tree;

const DIFF: &str = "--- a\tCurrent\n+++ a\tProposed\n@@ -1 +1 @@\n-one\n+two\n";

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn with_no_terminal_the_diff_is_printed_and_the_call_fails() {
    let tree = Tree::with(&[("a", "one\n"), ("../yes", "y\n")]);
    let yes = File::open(tree.base.join("yes")).unwrap();
    let ended = run(call(&tree, "edit", &edit("a", "one", "two")).stdin(yes));
    assert_eq!((ended.code, ended.stdout.as_str()), (1, DIFF));
    assert_has(&ended.stderr, "add --approve auto");
    assert_eq!(tree.text("a"), "one\n");
}

#[test]
fn a_dry_run_prints_the_diff_and_writes_nothing_even_if_approved() {
    let tree = Tree::with(&[("a", "one\n")]);
    let options = ["--dry-run", "--approve", "auto"];
    let ended = run(call(&tree, "edit", &edit("a", "one", "two")).args(options));
    assert_eq!((ended.code, ended.stdout.as_str(), ended.stderr.as_str()), (0, DIFF, ""));
    let ended = run(call(&tree, "write_file", &write("new/b", "x\n")).args(options).arg("--json"));
    let diff = "--- new/b\tCurrent\n+++ new/b\tProposed\n@@ -0,0 +1 @@\n+x\n";
    assert_eq!(
        parsed(&ended.stdout),
        json!({"written": false, "path": "new/b", "creates": true, "files": ["new/b"], "diff": diff})
    );
    assert_eq!(tree.text("a"), "one\n");
    assert_eq!(tree.names(""), ["a"]);
}

#[test]
fn json_gives_the_structured_result_of_a_success_and_of_a_failure() {
    let tree = Tree::with(&[("a", "one\n")]);
    let attempt = || {
        run(call(&tree, "write_file", &write("a", "two\n")).args(["--approve", "auto", "--json"]))
    };
    let headline =
        format!("Successfully overwrote file: {}/a. Replaced 1 line with 1.", tree.root.display());
    assert_eq!(
        parsed(&attempt().stdout),
        json!({"isError": false, "parts": [{"text": headline}], "display": format!("{headline}\n{DIFF}"), "disclosures": []})
    );
    tree.put(".qwenignore", "a\n");
    let failed = attempt();
    assert_eq!((failed.code, &parsed(&failed.stdout)["isError"]), (1, &json!(true)));
    assert_eq!(parsed(&failed.stdout)["parts"][0]["text"], failed.stderr.trim_end());
}

#[test]
fn arguments_come_as_pairs_or_on_standard_input() {
    let tree = Tree::with(&[
        ("a", "x=1 x=1\n".to_owned()),
        ("../arguments", edit("a", "7 7", "done").to_string()),
    ]);
    let command = || {
        let mut command = tree.command();
        command.args(["call", "edit", "--approve", "auto"]);
        command
    };
    run(command().args(["file_path=a", "old_string=x=1", "new_string=7", "replace_all=true"]));
    assert_eq!(tree.text("a"), "7 7\n");
    run(command().arg("-").stdin(File::open(tree.base.join("arguments")).unwrap()));
    assert_eq!(tree.text("a"), "done\n");
    run(command().args(["file_path=a", "old_string=done", "new_string="]));
    assert_eq!(tree.text("a"), "\n");
}

#[test]
fn the_exit_status_tells_success_from_a_tool_error_from_wrong_usage() {
    let tree = Tree::with(&[("a", "one\n")]);
    let rows: [(&[&str], i32); 8] = [
        (&["call", "read_file", "file_path=a"], 0),
        (&["call", "read_file", "file_path=absent"], 1),
        (&["call", "read_file", "{broken"], 1),
        (&["call", "no_such_tool"], 1),
        (&["call", "read_file", "a"], 2),
        (&["call", "read_file", "file_path=a", "--approve", "maybe"], 2),
        (&["call"], 2),
        (&["frobnicate"], 2),
    ];
    for (arguments, code) in rows {
        let ended = run(tree.command().args(arguments));
        assert_eq!(
            (ended.code, ended.stdout.is_empty(), ended.stderr.is_empty()),
            (code, code != 0, code == 0),
            "{arguments:?}"
        );
    }
}
