//! The library's typed calls: the same rules and approval as a model's, and no effect on what the model has seen.

use rootbound::tools::{
    Cause, CellContent, CellEdit, Conditions, Content, EditError, GlobRequest, GrepRequest,
    ListRequest, Mismatch, PathError, ReadRequest, Replacement, WriteError,
};
use rootbound::{Decision, Dialect, json};

use super::{assert_has, deciding, edit};
use crate::support::{Calling, Tree};

#[test]
fn reads_and_searches_give_data_under_the_workspace_s_rules() {
    let tree = Tree::with(&[("src/a.rs", "one\ntwo\n"), ("key.pem", "two")]);
    let workspace = tree.builder(Dialect::Qwen).deny("*.pem").open().unwrap();
    let names: Vec<_> = workspace
        .list_directory(ListRequest::new("."))
        .unwrap()
        .entries
        .into_iter()
        .map(|entry| entry.name)
        .collect();
    assert_eq!(names, ["src"]);
    assert_eq!(workspace.glob(GlobRequest::new(["**"])).unwrap().paths, ["src/a.rs"]);
    let found = workspace.grep(GrepRequest::new("two")).unwrap();
    assert_eq!((found.total.value, found.files[0].lines[0].number), (1, 2));
    let second = workspace
        .read_file(ReadRequest { first_line: Some(2), ..ReadRequest::new("src/a.rs") })
        .unwrap();
    assert!(matches!(second.content, Content::Text(page) if page.text == "two\n"));
    let refusal = workspace.read_file(ReadRequest::new("key.pem")).unwrap_err();
    assert_eq!(refusal, Cause::Path(PathError::Ignored("--deny".to_owned())).at("key.pem"));
    assert_has(&workspace.err("edit", edit("src/a.rs", "one", "1")), "has not been read");
}

#[test]
fn a_change_needs_approval_and_a_dry_run_does_not() {
    let tree = Tree::with(&[("a", "one\n")]);
    let (workspace, proposals) = deciding(tree.builder(Dialect::Qwen), Decision::Decline);
    let edits = [Replacement::new("one", "two")];
    let preview = workspace
        .edit_file("a", &edits, Conditions { dry_run: Some(true), expected: None })
        .unwrap();
    assert!(proposals.lock().unwrap().is_empty());
    let refusal = workspace.edit_file("a", &edits, Conditions::default()).unwrap_err();
    assert_eq!(refusal.cause, WriteError::Declined.into());
    assert_eq!(
        (&proposals.lock().unwrap()[0].diff, tree.text("a").as_str()),
        (&preview.diff, "one\n")
    );
}

#[test]
fn a_change_lands_only_on_the_version_that_is_expected() {
    let tree = Tree::new();
    let workspace = tree.open(Dialect::Qwen);
    let expecting = |version| Conditions { dry_run: None, expected: Some(version) };
    let made = workspace.write_file("a", "one\n", expecting(0)).unwrap();
    assert_eq!(
        workspace.write_file("a", "two\n", expecting(0)).unwrap_err().cause,
        WriteError::Changed.into()
    );
    let missed = workspace
        .edit_file("a", &[Replacement::new("zzz", "y")], expecting(made.fingerprint))
        .unwrap_err();
    assert!(matches!(missed.cause, Cause::Edit(EditError::Mismatch((0, Mismatch::Absent(_))))));
    workspace.ok("read_file", json!({"file_path": "a"}));
    workspace
        .edit_file("a", &[Replacement::new("one", "two")], expecting(made.fingerprint))
        .unwrap();
    assert_has(&workspace.err("edit", edit("a", "two", "three")), "changed since it was read");
    assert_eq!(tree.text("a"), "two\n");
}

#[test]
fn a_cell_is_added_unless_the_root_is_read_only() {
    let notebook =
        json!({"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}).to_string();
    let tree = Tree::with(&[("a.ipynb", notebook)]);
    let insert = CellEdit::Insert((None, CellContent { source: "1 + 1".to_owned(), kind: None }));
    let read_only = tree.builder(Dialect::Gemini).read_only().open().unwrap();
    let refusal =
        read_only.edit_notebook("a.ipynb", insert.clone(), Conditions::default()).unwrap_err();
    assert_eq!(refusal.cause, WriteError::ReadOnly.into());
    tree.open(Dialect::Gemini).edit_notebook("a.ipynb", insert, Conditions::default()).unwrap();
    assert_has(&tree.text("a.ipynb"), "1 + 1");
}
