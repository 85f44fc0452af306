//! Approval through the library, and what may happen while it is awaited.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::Path;

use rootbound::{ChangedFile, Decision, Dialect, FileAction, Proposal, Workspace, json};

use super::{assert_has, deciding, edit, one_shot, replace, write};
use crate::support::{Calling, Tree};

/// A workspace whose user accepts, after something else has happened in the root.
fn meanwhile(tree: &Tree, happen: impl Fn(&Path) + Send + Sync + 'static) -> Workspace {
    let root = tree.root.clone();
    let decide = move |_: &Proposal| {
        happen(&root);
        Decision::Accept
    };
    one_shot(tree).on_change(decide).open().unwrap()
}

#[test]
fn the_proposal_has_the_real_path_the_instruction_and_a_change_of_white_space() {
    let tree = Tree::with(&[("sub/a", "one\n")]);
    symlink("sub/a", tree.root.join("link")).unwrap();
    let (workspace, proposals) = deciding(tree.builder(Dialect::Gemini), Decision::Accept);
    workspace.ok("replace", replace("link", "one", "\tone "));
    let file = ChangedFile {
        path: "sub/a".to_owned(),
        action: FileAction::Modify,
        lines_added: 1,
        lines_removed: 1,
    };
    let expected = Proposal {
        files: vec![file],
        path: "sub/a".to_owned(),
        creates: false,
        diff: "--- sub/a\tCurrent\n+++ sub/a\tProposed\n@@ -1 +1 @@\n-one\n+\tone \n".to_owned(),
        content: "\tone \n".to_owned(),
        instruction: Some("Tidy up".to_owned()),
        corrected_by: None,
    };
    assert_eq!(*proposals.lock().unwrap(), [expected]);
    assert_eq!(tree.text("sub/a"), "\tone \n");
}

#[test]
fn with_no_callback_every_change_is_declined() {
    let tree = Tree::new();
    let workspace = Workspace::builder(&tree.root).without_user_files().open().unwrap();
    assert_eq!(
        workspace.err("write_file", write("new/a", "x")),
        "The user declined the change to new/a. Nothing was written. Ask what they want before you try again."
    );
    assert!(tree.names("").is_empty());
}

#[test]
fn an_amendment_is_stored_as_the_file_is_and_shown_to_the_model() {
    let tree = Tree::with(&[("a", "\u{FEFF}one\r\ntwo\r\n")]);
    let (workspace, _) =
        deciding(tree.builder(Dialect::Qwen), Decision::Amend("uno\ntwo\n".to_owned()));
    workspace.ok("read_file", json!({"file_path": "a"}));
    let reply = workspace.ok("edit", edit("a", "one", "1"));
    assert_has(&reply, "The user amended the text before approving it.");
    assert_has(&reply, "-one\n+uno\n");
    assert_eq!(tree.text("a"), "\u{FEFF}uno\r\ntwo\r\n");
}

#[test]
fn an_amendment_that_breaks_a_notebook_is_refused() {
    let tree = Tree::new();
    let (workspace, _) = deciding(one_shot(&tree), Decision::Amend("{".to_owned()));
    let notebook = json!({"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5});
    let error = workspace.err("write_file", write("a.ipynb", &notebook.to_string()));
    assert_has(&error, "not valid as a Jupyter notebook");
    assert!(tree.names("").is_empty());
}

#[test]
fn a_change_meanwhile_is_noticed_though_size_and_time_are_the_same() {
    for (tool, arguments) in [("edit", edit("a", "one", "1")), ("write_file", write("a", "1"))] {
        let tree = Tree::with(&[("a", "one two\n")]);
        let workspace = meanwhile(&tree, |root| {
            let path = root.join("a");
            let time = path.metadata().unwrap().modified().unwrap();
            fs::write(&path, "one TWO\n").unwrap();
            File::open(&path).unwrap().set_modified(time).unwrap();
        });
        assert_has(&workspace.err(tool, arguments), "a changed while this change was waiting");
        assert_eq!(tree.text("a"), "one TWO\n");
        assert_eq!(tree.names(""), ["a"]);
    }
}

#[test]
fn a_file_saved_meanwhile_with_the_same_content_is_not_stale() {
    let tree = Tree::with(&[("a", "one\n")]);
    let workspace = meanwhile(&tree, |root| {
        fs::write(root.join("saved"), "one\n").unwrap();
        fs::rename(root.join("saved"), root.join("a")).unwrap();
    });
    workspace.ok("edit", edit("a", "one", "1"));
    assert_eq!(tree.text("a"), "1\n");
}

#[test]
fn a_file_that_appeared_meanwhile_is_not_overwritten() {
    for (tool, arguments) in [("edit", edit("a", "", "ours")), ("write_file", write("a", "ours"))] {
        let tree = Tree::new();
        let workspace = meanwhile(&tree, |root| fs::write(root.join("a"), "theirs").unwrap());
        assert_has(&workspace.err(tool, arguments), "a already exists");
        assert_eq!(tree.text("a"), "theirs");
        assert_eq!(tree.names(""), ["a"]);
    }
}

#[test]
fn a_file_removed_meanwhile_is_not_brought_back() {
    let tree = Tree::with(&[("a", "one\n")]);
    let workspace = meanwhile(&tree, |root| fs::remove_file(root.join("a")).unwrap());
    assert_has(&workspace.err("edit", edit("a", "one", "1")), "a changed while");
    assert!(tree.names("").is_empty());
}

#[test]
fn a_folder_that_became_a_link_meanwhile_does_not_redirect_the_write() {
    for target in [".git", "other", "../home"] {
        let tree = Tree::with(&[(".git/keep", ""), ("other/keep", ""), ("../home/keep", "")]);
        let workspace = meanwhile(&tree, move |root| symlink(target, root.join("sub")).unwrap());
        workspace.err("write_file", write("sub/a", "x"));
        assert_eq!(tree.names(target), ["keep"]);
    }
}

#[test]
fn a_rule_added_meanwhile_holds() {
    let tree = Tree::with(&[("a", "one\n")]);
    let workspace = meanwhile(&tree, |root| fs::write(root.join(".qwenignore"), "a\n").unwrap());
    assert_has(&workspace.err("edit", edit("a", "one", "1")), "ignored by a rule in .qwenignore");
    assert_eq!(tree.text("a"), "one\n");
}

#[test]
fn settings_changed_meanwhile_hold() {
    let filtering = json!({"context": {"fileFiltering": {"customIgnoreFiles": ["private"]}}});
    for settings in [filtering, json!({"tools": {"exclude": ["edit"]}})] {
        let tree = Tree::with(&[("a", "one\n"), ("private", "a\n"), (".qwen/settings.json", "{}")]);
        let workspace = meanwhile(&tree, move |root| {
            fs::write(root.join(".qwen/settings.json"), settings.to_string()).unwrap()
        });
        workspace.err("edit", edit("a", "one", "1"));
        assert_eq!(tree.text("a"), "one\n");
    }
}
