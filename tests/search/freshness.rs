//! A change that finished before a call began is seen by that call, with the index complete.

use std::fs::{self, File};
use std::process::Command;

use rootbound::{Dialect, Indexing, Workspace, json};

use super::{settle, wait_until, watches};
use crate::support::{Calling, Server, Tree};

const FILES: [(&str, &str); 5] = [
    (".git/info/exclude", "#\n"),
    (".gitignore", "#\n"),
    ("a/one.txt", "alpha\n"),
    ("a/.gitignore", "#\n"),
    ("b/two.txt", "omega\n"),
];

fn indexed(tree: &Tree, indexing: Indexing) -> Workspace {
    settle();
    let workspace = tree.builder(Dialect::Qwen).indexing(indexing).open().unwrap();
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
        settle();
        workspace.wait_for_index();
        assert_eq!(files_with(&workspace, "omega"), expected, "{indexing:?}, indexed again");
    }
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
    let [workspace, swept] =
        [Indexing::Watch, Indexing::Sweep].map(|indexing| indexed(&tree, indexing));
    tree.put("7/7.c", "own branch\n");
    assert_eq!(files_with(&swept, "own branch"), ["7/7.c"]);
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

/// A shared map of a file whose descriptor is closed.
struct Map(*mut u8);

#[allow(unsafe_code, reason = "a memory map")]
impl Map {
    const LEN: usize = 5;

    fn of(tree: &Tree, path: &str) -> Self {
        let file = File::options().read(true).write(true).open(tree.root.join(path)).unwrap();
        let (access, file) =
            (libc::PROT_READ | libc::PROT_WRITE, std::os::fd::AsRawFd::as_raw_fd(&file));
        // SAFETY: it makes a new map.
        let start = unsafe {
            libc::mmap(std::ptr::null_mut(), Self::LEN, access, libc::MAP_SHARED, file, 0)
        };
        assert_ne!(start, libc::MAP_FAILED);
        Self(start.cast())
    }

    fn write(&self, word: &[u8; Self::LEN]) {
        // SAFETY: the map is that long.
        unsafe { self.0.copy_from(word.as_ptr(), Self::LEN) };
    }

    fn close(self) {
        // SAFETY: nothing refers to the map any more.
        unsafe { libc::munmap(self.0.cast(), Self::LEN) };
    }
}

#[test]
fn a_write_through_a_memory_map_is_seen_whenever_it_was_opened_and_closed() {
    for indexing in [Indexing::Watch, Indexing::Sweep] {
        let tree = Tree::with(&["early", "late", "closed"].map(|name| (name, "alpha\n")));
        let (early, closed) = (Map::of(&tree, "early"), Map::of(&tree, "closed"));
        [&early, &closed].iter().for_each(|map| map.write(b"dirty"));
        let workspace = indexed(&tree, indexing);
        let late = Map::of(&tree, "late");
        assert_eq!(files_with(&workspace, "omega"), [""; 0]);
        workspace.wait_for_index();
        [&early, &late, &closed].iter().for_each(|map| map.write(b"omega"));
        closed.close();
        assert_eq!(files_with(&workspace, "omega"), ["closed", "early", "late"], "{indexing:?}");
        settle();
        workspace.wait_for_index();
        [&early, &late].iter().for_each(|map| map.write(b"sigma"));
        assert_eq!(files_with(&workspace, "sigma"), ["early", "late"], "{indexing:?}");
    }
}

#[test]
fn a_glob_sorts_by_the_times_as_they_are_now() {
    let tree = Tree::with(&FILES);
    let workspace = indexed(&tree, Indexing::Watch);
    for (path, later) in [("a/one.txt", 100), ("b/two.txt", 200)] {
        let time = std::time::SystemTime::now() + std::time::Duration::from_secs(later);
        File::open(tree.root.join(path)).unwrap().set_modified(time).unwrap();
        let found = workspace.glob(rootbound::tools::GlobRequest::new(["**/*.txt"])).unwrap();
        assert_eq!(found.paths[0], path);
    }
}

#[test]
fn a_file_system_that_is_mounted_later_is_searched() {
    let tree = Tree::with(&[("data/old.txt", "alpha\n"), ("../other/new.txt", "omega\n")]);
    let may_mount = Command::new("unshare").args(["-m", "true"]).status();
    if !may_mount.is_ok_and(|status| status.success()) {
        return eprintln!("skipped: only root can have a mount namespace");
    }
    let own = tree.command();
    let mut command = Command::new("unshare");
    command.arg("-m").arg(own.get_program()).arg("mcp").current_dir(&tree.root);
    command.envs(own.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let mut server = Server::start(&mut command);
    let process = server.process.id();
    let mut search = || server.call("grep_search", json!({"pattern": "omega"})).text;
    assert!(search().starts_with("No matches"));
    // Two folders and a file.
    wait_until(|| watches(process) == 3);
    let mut mount = Command::new("nsenter");
    mount.args(["-m", "-t", &process.to_string(), "mount", "--bind"]);
    assert!(
        mount.arg(tree.base.join("other")).arg(tree.root.join("data")).status().unwrap().success()
    );
    assert!(search().contains("data/new.txt"));
}
