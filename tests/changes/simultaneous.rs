//! Writers that meet at one file lose nothing.

use std::sync::Barrier;

use rootbound::{Decision, Dialect, Value, json};

use super::bare::Bare;
use super::{call, edit, mode, one_shot, run, set_mode, write};
use crate::support::{Calling, Tree};

const WRITERS: usize = 8;
const EDITS_EACH: usize = 5;

fn list(state: &str) -> String {
    (0..WRITERS * EDITS_EACH).map(|item| format!("{state} {item};\n")).collect()
}

fn at_once<T: Send>(work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let start = Barrier::new(WRITERS);
    let work = |writer| {
        start.wait();
        work(writer)
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> =
            (0..WRITERS).map(|writer| scope.spawn(move || work(writer))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// Has every writer tick off its own items of one list.
fn assert_all_land(tree: &Tree, send: impl Fn(usize, Value) + Sync) {
    set_mode(tree, "list", 0o750);
    at_once(|writer| {
        for item in writer * EDITS_EACH..(writer + 1) * EDITS_EACH {
            send(writer, edit("list", &format!("open {item};"), &format!("finished {item};")));
        }
    });
    assert_eq!((tree.text("list"), mode(tree, "list")), (list("finished"), 0o750));
    assert_eq!(tree.names(""), ["list"]);
}

fn edit_bare(tree: &Tree, arguments: &Value) {
    let reply = Bare::new(&tree.root).call("edit", arguments).reply.unwrap();
    assert!(!reply.is_error, "{}", reply.text());
}

#[test]
fn edits_from_threads_of_one_session_all_land_with_or_without_approval() {
    for asks in [false, true] {
        let tree = Tree::with(&[("list", list("open"))]);
        let builder = tree.builder(Dialect::Qwen);
        let workspace =
            if asks { builder.on_change(|_| Decision::Accept) } else { builder }.open().unwrap();
        workspace.ok("read_file", json!({"file_path": "list"}));
        assert_all_land(&tree, |_, arguments| drop(workspace.ok("edit", arguments)));
    }
}

#[test]
fn edits_from_separate_processes_all_land() {
    let tree = Tree::with(&[("list", list("open"))]);
    assert_all_land(&tree, |_, arguments| {
        let ended = run(call(&tree, "edit", &arguments).args(["--approve", "auto"]));
        assert_eq!(ended.code, 0, "{ended:?}");
    });
}

#[test]
fn edits_from_separate_instances_in_a_plain_host_all_land() {
    let tree = Tree::with(&[("list", list("open"))]);
    assert_all_land(&tree, |_, arguments| edit_bare(&tree, &arguments));
}

#[test]
fn edits_from_our_host_and_a_plain_one_all_land() {
    let tree = Tree::with(&[("list", list("open"))]);
    let workspace = one_shot(&tree).open().unwrap();
    // Compiles the component, so that neither side has finished before the other starts.
    Bare::new(&tree.root).call("glob", &json!({"pattern": "*"}));
    assert_all_land(&tree, |writer, arguments| match writer % 2 {
        0 => drop(workspace.ok("edit", arguments)),
        _ => edit_bare(&tree, &arguments),
    });
}

#[test]
fn of_several_that_create_one_file_exactly_one_succeeds() {
    let tree = Tree::new();
    let succeeded = at_once(|writer| {
        let workspace = tree.open(Dialect::Qwen);
        !workspace.call("write_file", &write("new/a", &writer.to_string())).is_error
    });
    let winners: Vec<_> =
        (0..WRITERS).filter(|writer| succeeded[*writer]).map(|writer| writer.to_string()).collect();
    assert_eq!(winners, [tree.text("new/a")]);
    assert_eq!(tree.names("new"), ["a"]);
}
