//! A change that finished before a call began is seen by that call, with the index complete.

use std::fs::{self, File};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rootbound::{Dialect, Indexing, Watch, Workspace, json};

use crate::support::{Calling, Tree};

const FILES: [(&str, &str); 5] = [
    (".git/info/exclude", "#\n"),
    (".gitignore", "#\n"),
    ("a/one.txt", "alpha\n"),
    ("a/.gitignore", "#\n"),
    ("b/two.txt", "omega\n"),
];

fn indexed(tree: &Tree, indexing: Indexing) -> Workspace {
    // A sweep trusts no change time that is this fresh.
    std::thread::sleep(Duration::from_millis(30));
    let workspace = tree.builder(Dialect::Qwen).indexing(indexing).open().unwrap();
    workspace.ok("grep_search", json!({"pattern": "start"}));
    workspace.wait_for_index();
    workspace
}

fn files_with(workspace: &Workspace, pattern: &str) -> Vec<String> {
    let found = workspace.ok("grep_search", json!({"pattern": pattern, "names_only": true}));
    found
        .lines()
        .skip(1)
        .take_while(|line| !line.is_empty())
        .filter(|line| *line != "---")
        .map(str::to_owned)
        .collect()
}

/// Checks the files that hold "omega" after a change: at once, and when the index has caught up.
#[track_caller]
fn after(change: impl Fn(&Tree), expected: &[&str]) {
    for indexing in [Indexing::Watch, Indexing::Sweep] {
        let tree = Tree::with(&FILES);
        let workspace = indexed(&tree, indexing);
        change(&tree);
        assert_eq!(files_with(&workspace, "omega"), expected, "{indexing:?}");
        workspace.wait_for_index();
        assert_eq!(files_with(&workspace, "omega"), expected, "{indexing:?}, indexed again");
    }
}

#[test]
fn the_index_spares_reading_files() {
    let tree = Tree::new();
    (0..500).for_each(|n| tree.put(format!("{n}.txt"), "ordinary words\n".repeat(2000)));
    let rounds = |indexing| {
        let rounds = Arc::new(AtomicUsize::new(0));
        let counter = rounds.clone();
        let watch = Watch {
            progress: Arc::new(move |_| _ = counter.fetch_add(1, Ordering::Relaxed)),
            ..Watch::default()
        };
        indexed(&tree, indexing).call_watched(
            "grep_search",
            &json!({"pattern": "extraordinary"}),
            &watch,
        );
        rounds.load(Ordering::Relaxed)
    };
    assert_eq!((rounds(Indexing::Watch), rounds(Indexing::Sweep)), (0, 0));
    assert!(rounds(Indexing::Off) > 0);
}

#[test]
fn a_rewrite_with_the_same_size_and_time_is_seen() {
    let rewrite = |tree: &Tree| {
        let path = tree.root.join("a/one.txt");
        let modified = path.metadata().unwrap().modified().unwrap();
        tree.put("a/one.txt", "omega\n");
        File::open(path).unwrap().set_modified(modified).unwrap();
    };
    after(rewrite, &["a/one.txt", "b/two.txt"]);
}

#[test]
fn a_write_through_a_hard_link_made_later_outside_is_seen() {
    let write = |tree: &Tree| {
        fs::hard_link(tree.root.join("a/one.txt"), tree.base.join("other")).unwrap();
        tree.put("../other", "omega\n");
        fs::remove_file(tree.base.join("other")).unwrap();
    };
    after(write, &["a/one.txt", "b/two.txt"]);
}

#[test]
fn renamed_and_replaced_folders_are_seen() {
    let replace = |tree: &Tree| {
        fs::rename(tree.root.join("a"), tree.base.join("gone")).unwrap();
        fs::rename(tree.root.join("b"), tree.root.join("c")).unwrap();
        tree.put("a/one.txt", "omega\n");
    };
    after(replace, &["a/one.txt", "c/two.txt"]);
}

#[test]
fn every_kind_of_ignore_file_is_read_afresh() {
    for rules in [".gitignore", ".git/info/exclude", "b/.gitignore", ".ignore", ".qwenignore"] {
        after(|tree| tree.put(rules, "two.txt\n"), &[]);
    }
}

#[test]
fn a_file_that_is_no_longer_ignored_is_found() {
    let tree = Tree::with(&FILES);
    tree.put("a/.gitignore", ".gitignore\none.txt\n");
    let workspace = indexed(&tree, Indexing::Watch);
    assert_eq!(files_with(&workspace, "alpha"), [""; 0]);
    tree.put("a/.gitignore", ".gitignore\n");
    assert_eq!(files_with(&workspace, "alpha"), ["a/one.txt"]);
}

#[test]
fn more_changes_than_the_event_queue_holds_are_seen() {
    let flood = |tree: &Tree| {
        tree.put("a/x", "");
        for _ in 0..10_000 {
            fs::rename(tree.root.join("a/x"), tree.root.join("a/y")).unwrap();
            fs::rename(tree.root.join("a/y"), tree.root.join("a/x")).unwrap();
        }
        tree.put("a/one.txt", "omega\n");
    };
    after(flood, &["a/one.txt", "b/two.txt"]);
}

#[test]
fn a_checkout_of_thousands_of_files_is_seen() {
    let tree = Tree::new();
    let check_out = |text| (0..3000).for_each(|n| tree.put(format!("{}/{n}.c", n % 30), text));
    check_out("old branch\n");
    let workspace = indexed(&tree, Indexing::Watch);
    check_out("new branch\n");
    assert!(
        workspace
            .ok("grep_search", json!({"pattern": "new branch"}))
            .starts_with("Found 3000 matches")
    );
    assert!(
        workspace.ok("grep_search", json!({"pattern": "old branch"})).starts_with("No matches")
    );
}
