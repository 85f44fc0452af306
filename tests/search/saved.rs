//! The saved index spares reading files, and is only a cache.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rootbound::{Builder, Dialect, Indexing, Workspace, json};

use super::settle;
use crate::support::{Calling, Tree};

const FILES: usize = 100;
const LINE: &str = "ordinary words\n";
const FILE_LINES: usize = 14_000;

/// Large enough for its index to be saved. Each file ends in a word of its own.
fn large_tree() -> Tree {
    let tree = Tree::new();
    (0..FILES).for_each(|n| {
        tree.put(format!("{n}.txt"), format!("{}only_{n}_here\n", LINE.repeat(FILE_LINES)))
    });
    settle();
    tree
}

fn builder(tree: &Tree) -> Builder {
    tree.builder(Dialect::Qwen).index_folder(tree.base.join("cache")).search_threads(1)
}

/// It builds nothing unasked.
fn one_shot(builder: Builder) -> Workspace {
    builder.configure(|config| config.one_shot = Some(true)).open().unwrap()
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

fn saved(tree: &Tree) -> Vec<PathBuf> {
    files_in(&tree.base.join("cache"))
}

/// Checks a search for one file's word, and returns whether it read much of the tree. It runs on this thread alone.
#[track_caller]
fn scans(workspace: &Workspace, file: usize) -> bool {
    let bytes_read = || {
        let counts = fs::read_to_string("/proc/thread-self/io").unwrap();
        counts.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap()
    };
    let before = bytes_read();
    let found = workspace.ok("grep_search", json!({"pattern": format!("only_{file}_here")}));
    let line = format!("\n{file}.txt:{}:only", FILE_LINES + 1);
    assert!(found.starts_with("Found 1 match") && found.contains(&line), "{found}");
    bytes_read() - before > FILES * FILE_LINES * LINE.len() / 2
}

#[test]
fn the_index_spares_reading_files_in_its_session_and_in_later_ones() {
    let tree = large_tree();
    assert!(scans(&one_shot(builder(&tree)), 7) && saved(&tree).is_empty());
    for indexing in [Indexing::Watch, Indexing::Sweep] {
        let workspace =
            tree.builder(Dialect::Qwen).indexing(indexing).search_threads(1).open().unwrap();
        workspace.wait_for_index();
        assert!(!scans(&workspace, 7));
    }
    one_shot(builder(&tree)).wait_for_index();
    assert!(!scans(&one_shot(builder(&tree)), 7));
    assert!(scans(&one_shot(builder(&tree).indexing(Indexing::Off)), 7));
    let [file] = &saved(&tree)[..] else { panic!("not one segment") };
    for private in [file, file.parent().unwrap()] {
        assert_eq!(private.metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn a_damaged_index_gives_no_wrong_answer_and_is_built_again() {
    let tree = large_tree();
    let damages: [fn(&File, u64); 4] = [
        |file, _| file.set_len(0).unwrap(),
        |file, len| file.set_len(len / 2).unwrap(),
        |file, _| file.write_all_at(&[0xFF; 8], 20).unwrap(),
        |file, len| file.write_all_at(&vec![0; len as usize / 2], len / 2).unwrap(),
    ];
    for damage in damages {
        let running = one_shot(builder(&tree));
        running.wait_for_index();
        assert!(!scans(&running, 1));
        let [path] = &saved(&tree)[..] else { panic!("not one segment") };
        damage(&File::options().write(true).open(path).unwrap(), path.metadata().unwrap().len());
        fs::write(path.with_extension("unfinished"), "left by a process that was killed").unwrap();
        for workspace in [one_shot(builder(&tree)), running] {
            (0..FILES).step_by(33).for_each(|file| _ = scans(&workspace, file));
        }
        assert!(!path.exists());
    }
}

#[test]
fn sessions_that_build_at_once_save_one_index() {
    let tree = large_tree();
    std::thread::scope(|scope| {
        (0..3).for_each(|_| _ = scope.spawn(|| one_shot(builder(&tree)).wait_for_index()))
    });
    assert_eq!(saved(&tree).len(), 1);
    assert!(!scans(&one_shot(builder(&tree)), 7));
}

#[test]
fn the_index_follows_a_tree_that_is_rewritten_and_does_not_grow() {
    let tree = large_tree();
    for _ in 0..3 {
        one_shot(builder(&tree)).wait_for_index();
        assert_eq!(saved(&tree).len(), 1);
        assert!(!scans(&one_shot(builder(&tree)), 7));
        files_in(&tree.root)
            .iter()
            .for_each(|file| fs::write(file, fs::read(file).unwrap()).unwrap());
        settle();
    }
}

#[test]
fn nothing_is_saved_of_a_small_tree_or_of_what_the_rules_hide() {
    let tree = large_tree();
    tree.put("small", "text\n");
    one_shot(builder(&tree)).wait_for_index();
    assert_eq!(saved(&tree).len(), 1);
    one_shot(builder(&tree).deny("*.txt")).ok("grep_search", json!({"pattern": "text"}));
    assert!(saved(&tree).is_empty());
    for rules in [".qwenignore", ".ignore"] {
        tree.put(rules, "*.txt\n");
        one_shot(builder(&tree)).wait_for_index();
        assert!(saved(&tree).is_empty(), "{rules}");
        fs::remove_file(tree.root.join(rules)).unwrap();
    }
}

#[test]
fn an_index_folder_in_the_root_is_out_of_reach() {
    let tree = large_tree();
    let workspace = one_shot(builder(&tree).index_folder(tree.root.join("cache")));
    workspace.wait_for_index();
    let [file] = &files_in(&tree.root.join("cache"))[..] else { panic!("not one segment") };
    workspace.err("delete_file", json!({"path": file}));
    assert!(workspace.ok("glob", json!({"pattern": "**/*.segment"})).starts_with("No files"));
}

#[test]
fn the_index_command_builds_what_a_call_uses() {
    let tree = large_tree();
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache/rootbound");
    let of_root = format!(
        "index-qwen-{:016x}",
        xxhash_rust::xxh3::xxh3_64(tree.root.as_os_str().as_encoded_bytes())
    );
    let report = tree.command().args(["index", "--dialect", "qwen"]).output().unwrap();
    assert!(report.status.success() && report.stdout.starts_with(b"100 of 100 files are indexed"));
    let built = files_in(&cache.join(&of_root));
    let mut call = tree.command();
    let found = call
        .args(["call", "--dialect", "qwen", "grep_search", "pattern=only_7_here"])
        .output()
        .unwrap();
    assert!(found.stdout.starts_with(b"Found 1 match"));
    // A call removes an index that it cannot use.
    assert_eq!((built.len(), files_in(&cache.join(&of_root))), (1, built));
    fs::remove_dir_all(cache.join(of_root)).unwrap();
}

#[test]
fn an_index_that_cannot_be_saved_says_why_and_serves_from_memory() {
    let tree = large_tree();
    tree.put("../cache", "a file, where a folder should be");
    let workspace = one_shot(builder(&tree));
    workspace.wait_for_index();
    let saved = workspace.saved_index();
    assert!(saved.failure.is_some() && (saved.files, saved.saved_files) == (FILES, 0));
    assert!(!scans(&workspace, 7));
}
