//! Any run of changes, and as many undos.

use std::fs;
use std::os::unix::fs::symlink;

use proptest::prelude::*;
use rootbound::tools::{
    Cause, Conditions, DeleteRequest, FileEdit, FileRequest, ReplaceRequest, UndoError, WriteError,
};
use rootbound::{Decision, Dialect, FileAction, History, Value, json};

use super::{assert_has, check, deciding, one_shot, set_mode};
use crate::support::{Calling, Tree, everything_in};

const PATHS: [&str; 12] = [
    "a.txt",
    "run.sh",
    "d",
    "d/b.txt",
    "d/e",
    "d/e/c.bin",
    "d/link",
    "d/empty",
    "far",
    "new",
    "new/deep/f.txt",
    "far/b.txt",
];

fn project() -> Tree {
    let tree = Tree::with(&[
        ("a.txt", b"one word\r\ntwo words\r\n".as_slice()),
        ("run.sh", b"#!/bin/sh\necho word"),
        ("d/b.txt", b"\xFF\xFEw\0o\0r\0d\0\n\0"),
        ("d/e/c.bin", b"\0\x01word\xFF"),
    ]);
    fs::create_dir(tree.root.join("d/empty")).unwrap();
    symlink("../a.txt", tree.root.join("d/link")).unwrap();
    symlink(tree.root.join("d"), tree.root.join("far")).unwrap();
    for (path, mode) in
        [("run.sh", 0o750), ("d/b.txt", 0o600), ("d/e", 0o711), ("d/e/c.bin", 0o444)]
    {
        set_mode(&tree, path, mode);
    }
    tree
}

fn any_change() -> impl Strategy<Value = (&'static str, Value)> {
    let path = || proptest::sample::select(&PATHS[..]);
    let word = || proptest::sample::select(&["word", "o", "two\nlines", "é"][..]);
    let edit = |path, old, new| json!({"file_path": path, "old_string": old, "new_string": new, "replace_all": true});
    prop_oneof![
        (path(), path()).prop_map(|(from, to)| ("move_file", json!({"source": from, "destination": to}))),
        (path(), any::<bool>()).prop_map(|(path, recursive)| ("delete_file", json!({"path": path, "recursive": recursive}))),
        (word(), word()).prop_map(|(old, new)| ("replace_in_files", json!({"pattern": old, "replacement": new}))),
        (path(), word(), any::<(bool, Option<bool>)>()).prop_map(|(path, content, (append, executable))| {
            ("write_file", json!({"file_path": path, "content": content, "append": append, "executable": executable}))
        }),
        (path(), path(), word()).prop_map(move |(one, other, new)| ("edit", json!({"edits": [edit(one, "o", new), edit(other, "w", new)]}))),
    ]
}

#[test]
fn as_many_undos_restore_bytes_modes_and_links_and_a_refusal_alters_nothing() {
    check((prop::collection::vec(any_change(), 1..10), any::<bool>()), |(changes, is_saved)| {
        let tree = project();
        // A session keeps its own changes. Calls without one share the saved history.
        let open = || one_shot(&tree).history(History::at(&tree.state)).open().unwrap();
        let session = if is_saved { open() } else { tree.open(Dialect::Gemini) };
        let mut earlier = Vec::new();
        for (tool, mut arguments) in changes {
            let tool = if tool == "edit" && !is_saved { "replace" } else { tool };
            arguments["instruction"] = "A test".into();
            let before = everything_in(&tree.base);
            let reply = session.call(tool, &arguments);
            if everything_in(&tree.base) != before {
                prop_assert!(!reply.is_error, "{}", reply.text());
                earlier.push(before);
            }
        }
        let session = if is_saved { open() } else { session };
        while let Some(before) = earlier.pop() {
            session.ok("undo", json!({}));
            prop_assert_eq!(everything_in(&tree.base), before);
        }
        assert_has(&session.err("undo", json!({})), "No change is left");
        Ok(())
    });
}

#[test]
fn a_dry_run_and_a_declined_change_alter_nothing() {
    let tree = project();
    let before = everything_in(&tree.base);
    let (workspace, proposals) = deciding(one_shot(&tree), Decision::Decline);
    check(any_change(), |(tool, mut arguments)| {
        workspace.call(tool, &arguments);
        let asked = proposals.lock().unwrap().pop();
        arguments["dry_run"] = true.into();
        let preview = workspace.call(tool, &arguments);
        prop_assert!(proposals.lock().unwrap().is_empty());
        if let Some(proposal) = asked {
            assert_has(&preview.text(), proposal.diff.trim_end_matches('\n'));
        }
        prop_assert_eq!(&everything_in(&tree.base), &before);
        Ok(())
    });
}

#[test]
fn what_changes_after_the_preview_stops_all_of_a_change() {
    for (tool, arguments, disturbed) in [
        ("replace_in_files", json!({"pattern": "word", "replacement": "x"}), "run.sh"),
        ("delete_file", json!({"path": "d", "recursive": true}), "d/e/late.txt"),
        ("delete_file", json!({"path": "d", "recursive": true, "permanent": true}), "d/b.txt"),
        ("move_file", json!({"source": "a.txt", "destination": "b.txt"}), "b.txt"),
        ("move_file", json!({"source": "d", "destination": "open"}), ".qwenignore"),
    ] {
        let tree = project();
        let (root, (sender, seen)) = (tree.root.clone(), std::sync::mpsc::channel());
        let disturb = move |_: &_| {
            fs::write(root.join(disturbed), "d/b.txt\n").unwrap();
            sender.send(everything_in(&root)).unwrap();
            Decision::Accept
        };
        tree.builder(Dialect::Qwen).on_change(disturb).open().unwrap().err(tool, arguments);
        assert_eq!(everything_in(&tree.root), seen.recv().unwrap(), "{tool}");
    }
}

#[test]
fn typed_changes_report_each_file_and_can_be_bound_to_their_preview() {
    let tree = project();
    let before = everything_in(&tree.root);
    let workspace = tree.open(Dialect::Qwen);
    let (now, dry) = (Conditions::default(), Conditions { dry_run: Some(true), expected: None });
    let rename = || ReplaceRequest::new("word", "term");
    let preview = workspace.replace_in_files(rename(), dry).unwrap();
    let files: Vec<_> =
        preview.files.iter().map(|file| (file.path.as_str(), file.lines_added)).collect();
    assert_eq!((files, preview.replaced), (vec![("a.txt", 2), ("d/b.txt", 1), ("run.sh", 1)], 4));
    let script = FileRequest {
        executable: Some(true),
        ..FileRequest::new("go.sh", FileEdit::Write("word".into()))
    };
    workspace
        .change_files(
            vec![script, FileRequest::new("a.txt", FileEdit::Append("end\n".into()))],
            now,
        )
        .unwrap();
    let bound = Conditions { expected: Some(preview.previous), ..now };
    assert_eq!(
        workspace.replace_in_files(rename(), bound).unwrap_err().cause,
        WriteError::Changed.into()
    );
    let moved = workspace.move_file("d", "e/d", now).unwrap();
    assert_eq!(moved.files[0].action, FileAction::MoveFrom("d/".to_owned()));
    workspace.delete_file(DeleteRequest::new("run.sh"), now).unwrap();
    for _ in 0..3 {
        workspace.undo(None, now).unwrap();
    }
    assert_eq!(workspace.undo(None, now).unwrap_err().cause, Cause::Undo(UndoError::Nothing));
    assert_eq!(everything_in(&tree.root), before);
    assert_eq!(workspace.replace_in_files(rename(), bound).unwrap().diff, preview.diff);
}

#[test]
fn what_is_too_large_to_keep_is_refused_unread_until_it_is_permanent() {
    let tree = Tree::with(&[("d/small", "1")]);
    fs::File::create(tree.root.join("d/huge")).unwrap().set_len(1 << 40).unwrap();
    let workspace = tree.open(Dialect::Qwen);
    assert_has(
        &workspace.err("delete_file", json!({"path": "d", "recursive": true})),
        "permanent must be true",
    );
    workspace.ok("move_file", json!({"source": "d", "destination": "e"}));
    assert_has(
        &workspace.ok("delete_file", json!({"path": "e", "recursive": true, "permanent": true})),
        "undo cannot",
    );
    assert_has(&workspace.err("undo", json!({})), "No copy is kept");
    assert!(tree.names("").is_empty());
}

#[test]
fn more_folders_change_at_once_than_a_process_may_have_files_open() {
    let files: Vec<_> = (0..300).map(|number| (format!("{number}/a"), "old")).collect();
    let tree =
        Tree::with(&files.iter().map(|(path, text)| (path.as_str(), text)).collect::<Vec<_>>());
    let arguments = json!({"pattern": "old", "replacement": "new"}).to_string();
    let binary = tree.command();
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", r#"ulimit -n 64; exec "$@""#, "sh"]).arg(binary.get_program());
    limited
        .current_dir(&tree.root)
        .envs(binary.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let ended =
        super::run(limited.args(["call", "replace_in_files", &arguments, "--approve", "auto"]));
    assert_has(&ended.stdout, "Replaced 300 matches in 300 files");
}

#[test]
fn folders_that_have_the_names_of_working_files_stop_no_change() {
    let tree = Tree::with(&[
        (".rootbound-write-draft/x", ""),
        (".rootbound-write-journal/x", ""),
        ("d/a", "1"),
    ]);
    tree.open(Dialect::Qwen).ok("delete_file", json!({"path": "d/a"}));
    assert_eq!(tree.names(""), ["d"]);
}
