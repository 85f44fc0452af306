//! `rootbound log` and `rootbound undo`, and the files behind them.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use rootbound::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::{Ended, assert_has, call, edit, mode, run, set_mode, write};
use crate::support::{Tree, everything_in, fixture};

fn change(tree: &Tree, tool: &str, arguments: Value) -> String {
    let ended = run(call(tree, tool, &arguments).args(["--approve", "auto"]));
    assert_eq!(ended.code, 0, "{ended:?}");
    ended.stdout
}

fn command(tree: &Tree, line: &str) -> Ended {
    run(tree.command().args(line.split(' ')).stdin(std::process::Stdio::null()))
}

fn log(tree: &Tree) -> Vec<Value> {
    command(tree, "log --json")
        .stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn saved_files(tree: &Tree) -> Vec<PathBuf> {
    everything_in(&tree.state)
        .into_keys()
        .filter(|path| path.extension().is_some_and(|extension| extension == "changes"))
        .collect()
}

#[test]
fn changes_of_any_process_are_listed_and_taken_back() {
    let tree = Tree::with(&[("a", "one\n"), ("b", "1\n")]);
    tree.serve(&["--approve", "auto"])
        .call("move_file", json!({"source": "b", "destination": "c"}));
    change(&tree, "edit", edit("a", "one", "two\nthree"));
    let rows = log(&tree);
    assert_eq!(
        (&rows[0]["tool"], &rows[0]["files"], &rows[0]["lines_added"]),
        (&json!("edit"), &json!(["a"]), &json!(2))
    );
    assert_eq!((rows.len(), &rows[1]["files"]), (2, &json!(["b", "c"])));
    assert_has(
        &command(&tree, "log --patch").stdout,
        "  edit\n    changed a (+2 -1)\n--- a\tCurrent\n",
    );

    let unasked = command(&tree, "undo");
    assert_eq!((unasked.code, tree.text("a").as_str()), (1, "two\nthree\n"));
    assert_has(&unasked.stdout, "-two\n-three\n+one\n");
    assert_has(&command(&tree, "undo 00000000 --approve auto").stderr, "is not that of a change");
    let undo = |row: &Value| {
        command(&tree, &format!("undo {} --approve auto", row["id"].as_str().unwrap()))
    };
    assert_eq!(
        (undo(&rows[1]).code, undo(&rows[1]).code, tree.names("")),
        (0, 1, vec!["a".to_owned(), "b".to_owned()])
    );
    change(&tree, "undo", json!({}));
    assert_eq!(tree.text("a"), "one\n");
    let rows = log(&tree);
    assert_eq!((&rows[0]["undoes"], &rows[2]["undone"]), (&rows[2]["id"], &json!(true)));
    undo(&rows[0]);
    assert_eq!(tree.text("a"), "two\nthree\n");
}

#[test]
fn a_session_takes_back_only_its_own_changes_and_off_saves_none() {
    let tree = Tree::with(&[("a", "one\n")]);
    change(&tree, "edit", edit("a", "one", "two"));
    for history in ["off", "on"] {
        let mut server = tree.serve(&["--approve", "auto", "--history", history]);
        server.call("delete_file", json!({"path": "a"}));
        assert_eq!([(); 2].map(|()| server.call("undo", json!({})).is_error), [false, true]);
        assert_eq!(
            (tree.text("a").as_str(), log(&tree).len()),
            ("two\n", if history == "off" { 1 } else { 3 })
        );
    }
    assert_has(
        &command(&tree, "call delete_file path=a --history off --approve auto").stdout,
        "undo cannot",
    );
}

#[test]
fn it_is_small_private_and_out_of_every_tool_s_reach() {
    let text: String = (0..100_000).map(|number| format!("line {number}\n")).collect();
    let mut tree = Tree::with(&[("big", text)]);
    tree.state = tree.root.join("state");
    change(
        &tree,
        "replace_in_files",
        json!({"pattern": "^line (1|99998)$", "replacement": "row", "regex": true}),
    );
    let [file] = saved_files(&tree).try_into().unwrap();
    assert!(file.metadata().unwrap().len() < 1000);
    let path = file.to_str().unwrap();
    assert_eq!((mode(&tree, path), mode(&tree, "state/rootbound")), (0o600, 0o700));
    symlink(".", tree.root.join("here")).unwrap();
    let mut server = tree.serve(&["--approve", "auto"]);
    for (tool, arguments) in [
        ("read_file", json!({"file_path": path})),
        ("write_file", write("state/rootbound/x", "x")),
        ("move_file", json!({"source": "state", "destination": "open"})),
        ("delete_file", json!({"path": "state", "recursive": true})),
    ] {
        assert!(server.call(tool, arguments).is_error, "{tool}");
    }
    assert_has(&server.call("glob", json!({"pattern": "**/*.changes"})).text, "No files found");
}

#[test]
fn one_that_cannot_be_written_stops_no_edit_and_loses_no_file() {
    let tree = Tree::with(&[("a", "one\n")]);
    fs::write(&tree.state, "not a folder").unwrap();
    assert_has(&change(&tree, "edit", edit("a", "one", "two")), "undo cannot take this back");
    assert_has(
        &command(&tree, "call delete_file path=a --approve auto").stderr,
        "permanent must be true",
    );
    assert_eq!(tree.names(""), ["a"]);
    let mut server = tree.serve(&["--approve", "auto"]);
    assert!(!server.call("delete_file", json!({"path": "a"})).text.contains("undo cannot"));
    server.call("undo", json!({}));
    assert_eq!(tree.text("a"), "two\n");
}

#[test]
fn damage_anywhere_restores_the_right_bytes_or_nothing() {
    let tree = Tree::with(&[("a", "precious\n")]);
    change(&tree, "delete_file", json!({"path": "a"}));
    let [file] = saved_files(&tree).try_into().unwrap();
    let whole = fs::read(&file).unwrap();
    let history = rootbound::History::at(tree.state.join("rootbound"));
    let workspace = super::one_shot(&tree).history(history).open().unwrap();
    let flipped =
        (0..whole.len()).map(|at| [&whole[..at], &[whole[at] ^ 0x80], &whole[at + 1..]].concat());
    for damaged in flipped.chain((0..whole.len()).map(|length| whole[..length].to_vec())) {
        fs::write(&file, damaged).unwrap();
        let reply = workspace.call("undo", &json!({"dry_run": true}));
        assert!(reply.is_error || reply.text().ends_with("\n+precious"), "{}", reply.text());
    }
    change(&tree, "write_file", write("b", "x"));
    assert_has(&command(&tree, "log").stderr, "is damaged");
    change(&tree, "undo", json!({}));
    assert!(tree.names("").is_empty());
}

/// The tree on which `fixtures/history/1.changes` was made, and the calls that made it.
fn sample() -> (Tree, Vec<(&'static str, Value)>) {
    let tree =
        Tree::with(&[("a.txt", "one\r\ntwo\r\n"), ("d/run", "one\n"), ("d/e/data", "\0\u{1}")]);
    symlink("run", tree.root.join("d/link")).unwrap();
    for (path, mode) in
        [("a.txt", 0o644), ("d", 0o755), ("d/run", 0o750), ("d/e", 0o700), ("d/e/data", 0o640)]
    {
        set_mode(&tree, path, mode);
    }
    let calls = vec![
        ("replace_in_files", json!({"pattern": "one", "replacement": "1"})),
        (
            "write_file",
            json!({"file_path": "a.txt", "content": "3\n", "append": true, "executable": true}),
        ),
        ("write_file", write("new/deep/b", "b\n")),
        ("undo", json!({})),
        ("write_file", write("new/c", "c\n")),
        ("move_file", json!({"source": "a.txt", "destination": "moved/a.txt"})),
        ("delete_file", json!({"path": "d", "recursive": true})),
    ];
    (tree, calls)
}

/// Puts another root's name, of the same length, into a saved file, and mends its checksums.
fn rebased(saved: &[u8], from: &str, to: &str) -> Vec<u8> {
    assert_eq!(from.len(), to.len());
    let mut bytes = saved.to_vec();
    while let Some(at) = bytes.windows(from.len()).position(|window| window == from.as_bytes()) {
        bytes[at..at + to.len()].copy_from_slice(to.as_bytes());
    }
    let mut frame = b"rootbound history 1\n".len();
    while frame < bytes.len() {
        let mut part = frame + 48;
        for head in [frame, frame + 16, frame + 32] {
            let length = u64::from_le_bytes(bytes[head..head + 8].try_into().unwrap()) as usize;
            let checksum = xxh3_64(&bytes[part..part + length]);
            bytes[head + 8..head + 16].copy_from_slice(&checksum.to_le_bytes());
            part += length;
        }
        frame = part;
    }
    bytes
}

/// The sample is never made again: a later format gets another beside it.
#[test]
fn the_sample_of_version_1_is_listed_and_undone_whole() {
    let sample_root = format!("/{}", "r".repeat(119));
    let (mut tree, calls) = sample();
    let long = tree.base.join("r".repeat(sample_root.len() - tree.base.as_os_str().len() - 1));
    fs::rename(&tree.root, &long).unwrap();
    tree.root = long;
    let before = everything_in(&tree.root);
    let mut server = tree.serve(&["--approve", "auto"]);
    calls.into_iter().for_each(|(tool, arguments)| assert!(!server.call(tool, arguments).is_error));
    let [file] = saved_files(&tree).try_into().unwrap();
    let root = tree.root.to_str().unwrap();
    fs::write(file, rebased(&fixture("history/1.changes"), &sample_root, root)).unwrap();
    assert_eq!(log(&tree).len(), 7);
    for _ in 0..5 {
        change(&tree, "undo", json!({}));
    }
    assert_eq!(everything_in(&tree.root), before);
}
