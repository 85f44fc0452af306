//! Several roots: those of an MCP client, searches over all of them, and moves between them.

use std::fs;
use std::os::unix::fs::MetadataExt;

use rootbound::tools::{GlobRequest, GrepRequest};
use rootbound::{Dialect, Value, json};

use super::{assert_has, call, run};
use crate::support::{Answer, Calling, Server, Tree, everything_in};

/// Reads a file, and offers these folders if the server asks. Also returns whether it asked.
fn read_offering(server: &mut Server, path: &str, uris: &[String]) -> (Value, bool) {
    server.request("tools/call", json!({"name": "read_file", "arguments": {"file_path": path}}));
    let message = server.receive();
    if message["method"] != "roots/list" {
        return (message, false);
    }
    let roots: Vec<_> = uris.iter().map(|uri| json!({"uri": uri})).collect();
    server.send(
        json!({"jsonrpc": "2.0", "id": message["id"], "result": {"roots": roots}}).to_string(),
    );
    (server.receive(), true)
}

fn client_with_roots(tree: &Tree, arguments: &[&str]) -> Server {
    Server::start_as(
        tree.command().arg("mcp").args(arguments),
        "2025-06-18",
        json!({"roots": {"listChanged": true}}),
    )
}

#[test]
fn the_client_s_roots_are_taken_and_followed_unless_a_folder_is_named() {
    let tree = Tree::with(&[("a", "current"), ("../my one/a", "first"), ("../two/a", "second")]);
    let uri = |folder: &str| format!("file://{}/{folder}", tree.base.display());
    let text = |(reply, _): (Value, bool)| Answer::of(&reply).text;
    let mut server = client_with_roots(&tree, &[]);
    let both = ["https://example.com/".to_owned(), uri("my%20one"), uri("two")];
    assert_eq!(text(read_offering(&mut server, "a", &both)), "first");
    assert!(!read_offering(&mut server, "../two/a", &both).1);
    assert_has(&text(read_offering(&mut server, "../root/a", &both)), "outside the root");
    for (uris, expected) in [(vec![uri("two")], "second"), (Vec::new(), "current")] {
        server.send(
            json!({"jsonrpc": "2.0", "method": "notifications/roots/list_changed"}).to_string(),
        );
        assert_eq!(text(read_offering(&mut server, "a", &uris)), expected);
    }
    let (refusal, _) = read_offering(&mut client_with_roots(&tree, &[]), "a", &[uri("absent")]);
    assert_has(refusal["error"]["message"].as_str().unwrap(), "None of the client's roots");
    assert_eq!(text(read_offering(&mut client_with_roots(&tree, &["."]), "a", &both)), "current");
}

#[test]
fn the_instructions_name_the_roots() {
    let tree = Tree::with(&[("../lib/a", ""), ("../docs/a", "")]);
    let hello = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {
        "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "tests", "version": "1"}}});
    tree.put("../hello", format!("{hello}\n"));
    let input = fs::File::open(tree.base.join("hello")).unwrap();
    let ended =
        run(tree.command().args(["mcp", ".", "../lib", "--read-root", "../docs"]).stdin(input));
    assert_has(
        &ended.stdout,
        &"only BASE/root, BASE/lib, BASE/docs (read-only)."
            .replace("BASE", tree.base.to_str().unwrap()),
    );
}

#[test]
fn pages_of_a_search_over_overlapping_roots_give_each_match_once() {
    let files = ["a", "sub/b", "inner/c", "../d", "../lib/e"].map(|path| (path, "hit\nhit\nhit\n"));
    let tree = Tree::with(&files);
    let builder = tree.builder(Dialect::Qwen).read_root(&tree.base).root(tree.base.join("lib"));
    let workspace = builder.read_root(tree.root.join("inner")).open().unwrap();
    let page = |offset, most| {
        let found = workspace
            .grep(GrepRequest {
                offset: Some(offset),
                max_matches: Some(most),
                ..GrepRequest::new("hit")
            })
            .unwrap();
        assert_eq!(found.total.value, 15);
        let lines = found.files.iter().flat_map(|file| {
            file.lines.iter().map(|line| format!("{}:{}", file.path, line.number))
        });
        lines.collect::<Vec<_>>()
    };
    for size in [1, 2, 4, 7] {
        assert_eq!(
            (0..15)
                .step_by(size as usize)
                .flat_map(|offset| page(offset, size))
                .collect::<Vec<_>>(),
            page(0, 15)
        );
    }
    let mut names = workspace.glob(GlobRequest::new(["**/?"])).unwrap().paths;
    names.sort();
    let outside = |path| tree.base.join(path).display().to_string();
    assert_eq!(names, [&outside("d"), &outside("lib/e"), "a", "inner/c", "sub/b"]);
}

#[test]
fn a_move_to_another_file_system_is_refused_cleanly() {
    let tree = Tree::with(&[("a", "1"), ("d/b", "2")]);
    let Ok(other) = tempfile::tempdir_in("/dev/shm") else { return };
    if other.path().metadata().unwrap().dev() == tree.root.metadata().unwrap().dev() {
        return;
    }
    let before = [&tree.root, other.path()].map(everything_in);
    let workspace = tree.builder(Dialect::Qwen).root(other.path()).open().unwrap();
    for source in ["a", "d"] {
        let arguments = json!({"source": source, "destination": other.path().join("new/x")});
        assert_has(&workspace.err("move_file", arguments), "another file system");
        assert_eq!([&tree.root, other.path()].map(everything_in), before);
    }
}

#[test]
fn a_change_in_two_roots_is_in_the_log_of_each_and_is_undone_only_with_both() {
    let tree = Tree::with(&[("a", "old"), ("../lib/b", "old")]);
    let both = ["--root", ".", "--root", "../lib", "--approve", "auto"];
    run(call(&tree, "replace_in_files", &json!({"pattern": "old", "replacement": "new"}))
        .args(both));
    assert_has(&run(tree.command().args(["log", "--root", "../lib"])).stdout, "changed b (+1 -1)");
    assert_has(
        &run(tree.command().args(["undo", "--approve", "auto"])).stderr,
        "lib, which is not a root now",
    );
    run(tree.command().args(["undo", "--root", "../lib", "--root", ".", "--approve", "auto"]));
    assert_eq!([tree.text("a"), tree.text("../lib/b")], ["old", "old"]);
}
