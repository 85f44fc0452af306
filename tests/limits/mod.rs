//! Limits, load, faults, and trees and files that are not tidy.

mod concurrency;
mod faults;
mod large;
mod process;
mod protocol;
mod race;
mod refusals;
mod repositories;
mod revisions;
mod saved;
mod table;
mod trees;
mod unreadable;

use std::fs::File;
use std::os::unix::fs::FileExt;

use rootbound::{Builder, Dialect, Value, json};

use crate::support::Tree;

const DIALECTS: [Dialect; 2] = [Dialect::Qwen, Dialect::Gemini];

/// As [`Tree::builder`], with the tools that are off by default.
fn with_all_tools(tree: &Tree, dialect: Dialect) -> Builder {
    tree.builder(dialect).configure(|config| config.tools = Some(vec!["all".to_owned()]))
}

/// The dialect's name for its tool that replaces text.
fn edit_tool(dialect: Dialect) -> &'static str {
    if dialect == Dialect::Qwen { "edit" } else { "replace" }
}

/// Arguments that either dialect's [`edit_tool`] takes.
fn edit(path: &str, old: &str, new: &str) -> Value {
    json!({"file_path": path, "old_string": old, "new_string": new, "instruction": "a test"})
}

/// A file that starts with `head` and goes on with a hole, which takes no room on disk.
fn sparse(tree: &Tree, name: &str, head: &[u8], size: u64) -> File {
    tree.put(name, head);
    let file = File::options().write(true).open(tree.root.join(name)).unwrap();
    file.set_len(size).unwrap();
    file
}

/// A sparse text file: 65,536 lines of `x`, then a line for each `line_bytes`.
fn sparse_lines(tree: &Tree, name: &str, size: u64, line_bytes: u64) -> File {
    let file = sparse(tree, name, "x\n".repeat(1 << 16).as_bytes(), size);
    for line in 1..=size / line_bytes {
        file.write_all_at(b"\n", line * line_bytes - 1).unwrap();
    }
    file
}

#[track_caller]
fn assert_holds(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in: {text:.1000}");
}

#[track_caller]
fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in: {text:.1000}");
}

/// Runs `work` while another thread does `disturb` over and over.
fn while_repeating(mut disturb: impl FnMut() + Send, work: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        let worker = scope.spawn(work);
        while !worker.is_finished() {
            disturb();
        }
    });
}
