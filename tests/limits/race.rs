//! No call leaves the root while a folder in it keeps turning into a link that does.
//!
//! `ROOTBOUND_RACE_CALLS` sets the number of calls.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;

use rootbound::{Dialect, Value, json};
use rustix::fs::{CWD, RenameFlags, renameat_with};

use super::{DIALECTS, assert_lacks, edit, edit_tool, while_repeating, with_all_tools};
use crate::support::Tree;

/// In the content of every file outside, and in the name of one.
const SECRET: &str = "classified";

fn notebook(source: &str) -> String {
    let cell = json!({"cell_type": "raw", "id": "a", "metadata": {}, "source": source});
    json!({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}).to_string()
}

fn calls(dialect: Dialect, round: usize) -> Vec<(&'static str, Value)> {
    let write = |path: String| {
        ("write_file", json!({"file_path": path, "content": format!("text {round}")}))
    };
    let read = |path: &str| ("read_file", json!({"file_path": path}));
    let mut calls = vec![
        read("door/a.txt"),
        (edit_tool(dialect), edit("door/a.txt", "text", "text.")),
        write("door/a.txt".to_owned()),
        write(format!("door/new-{}/b.txt", round % 20)),
        (
            "replace_in_files",
            json!({"pattern": "text", "replacement": "text,", "path": "door", "glob": "a.txt"}),
        ),
        ("move_file", json!({"source": "door/a.txt", "destination": "taken.txt"})),
        read("taken.txt"),
        ("move_file", json!({"source": "taken.txt", "destination": "door/a.txt"})),
        ("delete_file", json!({"path": "door/a.txt", "dry_run": true})),
        ("delete_file", json!({"path": "door/n.ipynb"})),
        ("undo", json!({"path": "door/n.ipynb"})),
        ("delete_file", json!({"path": format!("door/new-{}", round % 7), "recursive": true})),
        ("undo", json!({})),
        read("door/classifie.txt"),
        read("door/n.ipynb"),
        match dialect {
            Dialect::Qwen => (
                "notebook_edit",
                json!({"notebook_path": "door/n.ipynb", "cell_id": "a", "new_source": round.to_string()}),
            ),
            Dialect::Gemini => ("read_many_files", json!({"include": ["door/*"]})),
        },
    ];
    for path in [".", "door"] {
        calls.push(("list_directory", json!({"path": path})));
        calls.push(("glob", json!({"pattern": "**/*", "path": path})));
        calls.push(("grep_search", json!({"pattern": "text", "path": path, "context": 1})));
    }
    calls
}

/// Change times show also a write that was undone, and a temporary file that came and went.
fn state(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let describe = |path: std::path::PathBuf| {
        let metadata = path.metadata().unwrap();
        format!(
            "{path:?} {} {} {:?}",
            metadata.ctime(),
            metadata.ctime_nsec(),
            fs::read(&path).ok()
        )
    };
    entries.chain([folder.to_owned()]).map(describe).collect()
}

#[test]
fn nothing_outside_is_read_or_changed() {
    let count = std::env::var("ROOTBOUND_RACE_CALLS").map_or(2000, |count| count.parse().unwrap());
    for dialect in DIALECTS {
        let tree = Tree::with(&[
            ("door/a.txt", "text".to_owned()),
            ("door/n.ipynb", notebook("text")),
            ("../outside/a.txt", format!("text {SECRET}")),
            ("../outside/n.ipynb", notebook(SECRET)),
            (&format!("../outside/{SECRET}.txt"), format!("text {SECRET}")),
        ]);
        let outside = tree.base.join("outside");
        symlink("../outside", tree.root.join("relative")).unwrap();
        symlink(&outside, tree.root.join("absolute")).unwrap();
        let before = state(&outside);
        let workspace = with_all_tools(&tree, dialect).open().unwrap();
        let swap = || {
            for link in ["relative", "relative", "absolute", "absolute"] {
                let (door, link) = (tree.root.join("door"), tree.root.join(link));
                renameat_with(CWD, door, CWD, link, RenameFlags::EXCHANGE).unwrap();
                std::thread::yield_now();
            }
        };
        let (mut written, mut refused) = (0, 0);
        while_repeating(swap, || {
            let all = (0..).flat_map(|round| calls(dialect, round));
            // The run goes on until it has seen both sides of the race.
            for (made, (tool, arguments)) in all.enumerate().take(count + 100_000) {
                if made >= count / DIALECTS.len() && written > 0 && refused > 0 {
                    break;
                }
                let reply = workspace.call(tool, &arguments);
                assert_lacks(&(reply.text() + &reply.display), SECRET);
                assert_lacks(&reply.text(), "was stopped");
                written += usize::from(tool == "write_file" && !reply.is_error);
                refused += usize::from(reply.text().contains("outside the root"));
            }
        });
        println!("{dialect:?}: {written} writes landed, {refused} calls met the link");
        assert!(written > 0 && refused > 0);
        assert_eq!(state(&outside), before);
    }
}
