//! No argument is dropped in silence.

use rootbound::{Dialect, Effect, Value, Workspace, json};

use super::{assert_has, call, run, write};
use crate::support::{Calling, Tree};

const NOTEBOOK: &str = r#"{"cells": [{"cell_type": "markdown", "id": "c", "metadata": {}, "source": "one"}], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}"#;

fn open(dialect: Dialect) -> (Tree, Workspace) {
    let tree = Tree::with(&[("a", "one\ntwo\none\n"), ("n.ipynb", NOTEBOOK)]);
    let builder =
        tree.builder(dialect).configure(|config| config.tools = Some(vec!["all".to_owned()]));
    let workspace = builder.open().unwrap();
    for name in ["a", "n.ipynb"] {
        workspace.ok("read_file", json!({"file_path": name}));
    }
    workspace.ok("write_file", write("z/to-undo", ""));
    (tree, workspace)
}

/// Arguments with which each tool succeeds.
fn sound(tool: &str) -> Value {
    match tool {
        "list_directory" => json!({"path": ".", "file_filtering_options": {}}),
        "read_file" => json!({"file_path": "a"}),
        "read_many_files" => json!({"include": ["a"], "file_filtering_options": {}}),
        "glob" => json!({"pattern": "*"}),
        "grep_search" => json!({"pattern": "two"}),
        "write_file" => write("a", "new\n"),
        "edit" | "replace" => {
            json!({"file_path": "a", "instruction": "x", "edits": [{"old_string": "two", "new_string": "2"}]})
        }
        "notebook_edit" => json!({"notebook_path": "n.ipynb", "cell_id": "c", "new_source": "1"}),
        "move_file" => json!({"source": "a", "destination": "b"}),
        "delete_file" => json!({"path": "a"}),
        "replace_in_files" => json!({"pattern": "two", "replacement": "2"}),
        "undo" => json!({}),
        other => panic!("{other} needs arguments here"),
    }
}

/// Those arguments with one more, once for each object in them.
fn with_extra(tool: &str, name: &str, value: &Value) -> Vec<Value> {
    let add = |pointer| {
        let mut arguments = sound(tool);
        arguments.pointer_mut(pointer)?[name] = value.clone();
        Some(arguments)
    };
    ["", "/edits/0", "/file_filtering_options"].into_iter().filter_map(add).collect()
}

#[test]
fn in_every_tool_and_at_every_depth_an_unknown_argument_is_refused_or_named() {
    for dialect in [Dialect::Qwen, Dialect::Gemini] {
        let (tree, workspace) = open(dialect);
        for tool in workspace.declarations().unwrap() {
            for value in [json!(true), json!(0), json!("x"), json!([1]), json!({"a": null})] {
                for arguments in with_extra(&tool.name, "flavour", &value) {
                    let reply = workspace.call(&tool.name, &arguments);
                    assert_eq!(reply.is_error, tool.effect == Effect::Writes, "{arguments}");
                    assert_has(&reply.text(), "flavour");
                }
            }
        }
        assert_eq!([tree.text("a"), tree.text("n.ipynb")], ["one\ntwo\none\n", NOTEBOOK]);
    }
}

#[test]
fn an_argument_that_asks_for_nothing_changes_no_reply() {
    let idle = [
        ("flavour", json!(null)),
        ("flavour", json!(false)),
        ("flavour", json!("")),
        ("flavour", json!([])),
        ("reason", json!("x")),
    ];
    for dialect in [Dialect::Qwen, Dialect::Gemini] {
        for tool in open(dialect).1.declarations().unwrap() {
            let reply = |arguments| {
                let (tree, workspace) = open(dialect);
                let mut lines: Vec<_> = workspace
                    .ok(&tool.name, arguments)
                    .lines()
                    .map(|line| line.replace(tree.root.to_str().unwrap(), ""))
                    .collect();
                lines.sort();
                lines
            };
            for arguments in
                idle.iter().flat_map(|(name, value)| with_extra(&tool.name, name, value))
            {
                assert_eq!(reply(arguments), reply(sound(&tool.name)));
            }
        }
    }
}

#[test]
fn other_agents_names_work_in_both_dialects() {
    for (dialect, tool) in [(Dialect::Qwen, "edit"), (Dialect::Gemini, "replace")] {
        let (tree, workspace) = open(dialect);
        for range in [
            json!({"path": "a", "startLine": 2, "endLine": 2}),
            json!({"filePath": "a", "offset": 1, "limit": 1}),
        ] {
            assert!(workspace.ok("read_file", range).ends_with("\ntwo\n"));
        }
        assert_has(
            &workspace.ok("glob", json!({"pattern": "A", "dirPath": ".", "caseSensitive": true})),
            "No files",
        );
        workspace.ok(tool, json!({"path": "a", "instruction": "x", "old_str": "one", "new_str": "1", "replaceAll": true}));
        workspace.ok(tool, json!({"path": "a", "instruction": "x", "edits": [{"oldText": "1", "newText": "I", "allow_multiple": true}]}));
        assert_eq!(tree.text("a"), "I\ntwo\nI\n");
    }
}

#[test]
fn what_could_mean_two_things_is_refused() {
    let (tree, workspace) = open(Dialect::Qwen);
    for (tool, arguments, complaint) in [
        (
            "write_file",
            json!({"file_path": "a", "path": "b", "content": "x"}),
            "file_path is given twice",
        ),
        (
            "edit",
            json!({"file_path": "a", "old_string": "two", "new_string": 1.10}),
            "Put it in quotes",
        ),
        (
            "read_file",
            json!({"file_path": "a", "offset": 2, "start_line": 1}),
            "name different lines",
        ),
        (
            "notebook_edit",
            json!({"path": "n.ipynb", "cell_id": "c", "editMode": "delete", "new_source": "x"}),
            "new_source does not go",
        ),
    ] {
        assert_has(&workspace.err(tool, arguments), complaint);
    }
    assert_eq!(tree.names(""), ["a", "n.ipynb", "z"]);
    assert_has(
        &workspace.ok("read_file", json!({"file_path": "a", "pages": "2"})),
        "Ignored pages",
    );
}

#[test]
fn call_refuses_an_unknown_argument_even_of_a_search() {
    let ended =
        run(&mut call(&Tree::new(), "grep_search", &json!({"pattern": "x", "glb": "*.toml"})));
    assert_eq!((ended.code, ended.stdout.as_str()), (1, ""));
    assert_has(&ended.stderr, "unknown parameter glb");
}

#[test]
fn no_new_name_is_made_of_a_url_a_variable_or_a_windows_path() {
    let (tree, workspace) = open(Dialect::Gemini);
    let url = format!("file://{}/b", tree.root.display());
    for (path, cause) in [
        (&*url, "URL"),
        ("$HOME/b", "variable"),
        ("src/%TEMP%/b", "variable"),
        ("C:/b", "drive"),
        ("src\\ui\\X.tsx", "backslash"),
    ] {
        assert_has(&workspace.err("write_file", write(path, "x")), cause);
        assert_has(&workspace.err("read_file", json!({"file_path": path})), cause);
    }
    assert_eq!(tree.names(""), ["a", "n.ipynb", "z"]);
    tree.put("$HOME/kept", "");
    for path in ["$HOME/b", "routes/$id/$.tsx"] {
        workspace.ok("write_file", write(path, "x"));
    }
}
