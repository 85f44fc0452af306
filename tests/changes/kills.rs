//! The binary is killed in the middle of a large edit.

use std::process::Stdio;
use std::time::Duration;

use rootbound::{Dialect, json};

use super::{call, edit, mode, one_shot, set_mode, write};
use crate::support::{Calling, Tree};

const TEMP_FILE: &str = ".rootbound-write-draft";
const MODE: u32 = 0o710;

#[test]
fn two_hundred_kills_tear_no_file_and_lose_no_mode() {
    let body = "a line that never changes, in a file of some megabytes\n".repeat(40_000);
    let content = |version: u32| format!("version {version}\n{body}version {version}\n");
    let tree = Tree::with(&[("big.txt", content(0))]);
    set_mode(&tree, "big.txt", MODE);
    let temp_time = || tree.root.join(TEMP_FILE).metadata().and_then(|file| file.modified()).ok();
    let (mut version, mut kills, mut temp_files_left) = (0, 0, 0);
    for round in 0..2000 {
        let mut arguments =
            edit("big.txt", &format!("version {version}"), &format!("version {}", version + 1));
        arguments["replace_all"] = true.into();
        let leftover = temp_time();
        let mut child = call(&tree, "edit", &arguments)
            .args(["--approve", "auto"])
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        // Most of a run is start-up, so the delay counts from when the write begins.
        while temp_time().is_none_or(|time| Some(time) == leftover)
            && child.try_wait().unwrap().is_none()
        {
            std::thread::sleep(Duration::from_micros(100));
        }
        std::thread::sleep(Duration::from_micros(10) * (round % 32u32).pow(2));
        child.kill().unwrap();
        match child.wait().unwrap().code() {
            None => kills += 1,
            Some(code) => assert_eq!(code, 0),
        }
        let left = tree.text("big.txt");
        version += u32::from(left != content(version));
        assert!(left == content(version), "round {round} tore the file");
        assert_eq!(mode(&tree, "big.txt"), MODE);
        if temp_time().is_some() {
            temp_files_left += 1;
            assert_eq!(
                mode(&tree, TEMP_FILE) & !MODE,
                0,
                "the temporary file is more open than its target"
            );
        }
        if kills == 200 {
            break;
        }
    }
    assert!(
        kills == 200 && temp_files_left > 0,
        "{kills} kills, of which {temp_files_left} hit a write"
    );
    one_shot(&tree).open().unwrap().ok("write_file", write("other", "x"));
    assert_eq!(tree.names(""), ["big.txt", "other"]);
}

#[test]
fn a_dead_process_s_temp_file_is_never_shown_and_the_next_write_clears_it() {
    let tree = Tree::with(&[(TEMP_FILE, "needle, half written"), ("a", "needle\n")]);
    let workspace = tree.open(Dialect::Gemini);
    let calls = [
        ("list_directory", json!({"dir_path": "."})),
        ("glob", json!({"pattern": "**/{.,}*"})),
        ("grep_search", json!({"pattern": "needle", "no_ignore": true})),
        ("read_many_files", json!({"include": ["*", ".*"]})),
    ];
    for (tool, arguments) in calls {
        let reply = workspace.ok(tool, arguments);
        assert!(!reply.contains(TEMP_FILE) && !reply.contains("half"), "{reply}");
    }
    workspace.err("read_file", json!({"file_path": TEMP_FILE}));
    workspace.err("write_file", write(TEMP_FILE, "x"));
    assert!(
        !workspace.err("read_file", json!({"file_path": ".rootbound-writ"})).contains(TEMP_FILE)
    );
    workspace.ok("write_file", write("b", "x"));
    assert_eq!(tree.names(""), ["a", "b"]);
}
