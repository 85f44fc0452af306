//! `settings.json` at home and in the project, and the options that override it.

use rootbound::{Dialect, Value, json};

use super::{assert_has, call, run, write};
use crate::support::{Calling, Tree};

const HOME: &str = "../home/.gemini/settings.json";
const PROJECT: &str = ".gemini/settings.json";
const AUTO_EDIT: &str = r#"{"general": {"defaultApprovalMode": "auto_edit"}}"#;
const MALFORMED: &str = "{\n  // A comment is fine.\n  \"tools\": {\"core\": oops}\n}\n";

fn offered(tree: &Tree, options: &[&str]) -> Vec<String> {
    let ended = run(tree.command().arg("tools").args(options));
    let tools: Vec<Value> = serde_json::from_str(&ended.stdout).expect(&ended.stderr);
    let mut names: Vec<_> =
        tools.iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect();
    names.sort();
    names
}

/// Whether a new file is written with nobody there to approve it.
fn writes_unasked(tree: &Tree, path: &str, options: &[&str]) -> bool {
    let ended = run(call(tree, "write_file", &write(path, "x"))
        .args(["--dialect", "gemini"])
        .args(options));
    let exists = tree.root.join(path).exists();
    assert_eq!(ended.code, i32::from(!exists), "{ended:?}");
    exists
}

#[test]
fn a_malformed_file_is_named_with_its_line_and_left_alone() {
    for (path, text) in [(HOME, MALFORMED), (PROJECT, MALFORMED)] {
        let tree = Tree::with(&[(path, text)]);
        let ended = run(call(&tree, "write_file", &write("a", "x")).args([
            "--dialect",
            "gemini",
            "--approve",
            "auto",
        ]));
        assert_eq!(ended.code, 1);
        assert_has(&ended.stderr, tree.root.join(path).canonicalize().unwrap().to_str().unwrap());
        assert_has(&ended.stderr, "line 3");
        assert_eq!(tree.text(path), text);
        assert!(!tree.root.join("a").exists());
    }
}

#[test]
fn a_session_goes_on_once_the_file_is_mended() {
    let tree = Tree::with(&[(PROJECT, MALFORMED)]);
    let workspace = tree.open(Dialect::Gemini);
    assert_has(&workspace.declarations().unwrap_err().to_string(), "line 3");
    assert_has(&workspace.err("write_file", write("a", "x")), "line 3");
    tree.put(PROJECT, MALFORMED.replace("oops", "[\"write_file\"] /* and so is this */"));
    workspace.ok("write_file", write("a", "x"));
}

#[test]
fn only_the_home_file_can_approve() {
    for text in [
        AUTO_EDIT,
        r#"{"tools": {"allowed": ["write_file"]}}"#,
        r#"{"tools": {"core": ["write_file"]}}"#,
    ] {
        assert!(!writes_unasked(&Tree::with(&[(PROJECT, text)]), "a", &[]), "{text}");
        assert!(writes_unasked(&Tree::with(&[(HOME, text)]), "a", &[]), "{text}");
    }
}

#[test]
fn auto_edit_still_asks_for_a_build_file_or_when_told_to() {
    let tree = Tree::with(&[(HOME, AUTO_EDIT)]);
    assert!(!writes_unasked(&tree, "sub/Makefile", &[]));
    assert!(!writes_unasked(&tree, "a", &["--approve", "ask"]));
    assert!(writes_unasked(&tree, "sub/Makefile", &["--approve", "auto"]));
}

#[test]
fn plan_mode_offers_no_tool_that_writes() {
    let tree = Tree::with(&[
        (HOME, AUTO_EDIT.replace("auto_edit", "plan")),
        (PROJECT, AUTO_EDIT.to_owned()),
    ]);
    let readers = ["glob", "grep_search", "list_directory", "read_file", "read_many_files"];
    assert_eq!(offered(&tree, &["--dialect", "gemini"]), readers);
    assert!(!writes_unasked(&tree, "a", &["--approve", "auto", "--tools", "all"]));
}

#[test]
fn preferences_come_from_either_file_and_restrictions_add_up() {
    let home = json!({"general": {"defaultFileEncoding": "utf-8-bom"}, "tools": {"core": ["glob", "write_file", "edit"]}});
    let project =
        json!({"tools": {"core": ["write_file", "edit", "read_file"], "exclude": ["edit"]}});
    let tree = Tree::with(&[
        ("../home/.qwen/settings.json", home.to_string()),
        (".qwen/settings.json", project.to_string()),
    ]);
    assert_eq!(offered(&tree, &[]), ["write_file"]);
    run(call(&tree, "write_file", &write("a", "x")).args(["--approve", "auto"]));
    assert_eq!(tree.text("a"), "\u{FEFF}x");
}

#[test]
fn the_tools_option_overrides_the_settings_but_not_read_only() {
    let tree = Tree::with(&[(".qwen/settings.json", r#"{"tools": {"exclude": ["edit"]}}"#)]);
    assert_eq!(offered(&tree, &["--tools", "edit,list_directory"]), ["edit", "list_directory"]);
    assert_eq!(
        offered(&tree, &["--tools", "all", "--read-only"]),
        ["glob", "grep_search", "list_directory", "read_file"]
    );
    assert_eq!(
        run(call(&tree, "write_file", &write("a", "x")).args(["--tools", "glob"])).stderr,
        "The tool write_file is off: --tools does not list it. These are available: glob.\n"
    );
    assert_has(
        &run(tree.command().args(["tools", "--tools", "grop"])).stderr,
        "There is no tool grop",
    );
}

#[test]
fn what_asks_before_an_edit_asks_before_the_other_changes_and_a_permanent_deletion_always_does() {
    for (asked_for, permanent, writes) in
        [("glob", false, true), ("replace", false, false), ("glob", true, false)]
    {
        let settings = json!({"general": {"defaultApprovalMode": "auto_edit"}, "tools": {"confirmationRequired": [asked_for]}});
        let tree = Tree::with(&[
            ("a", "1".to_owned()),
            ("../home/.gemini/settings.json", settings.to_string()),
        ]);
        let arguments = json!({"path": "a", "permanent": permanent});
        super::run(super::call(&tree, "delete_file", &arguments).args(["--dialect", "gemini"]));
        assert_eq!(tree.names("").is_empty(), writes, "{asked_for} {permanent}");
    }
}
