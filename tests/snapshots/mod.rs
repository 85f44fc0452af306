//! What a model reads, pinned whole, so that a change of wording shows in review.
//!
//! The wording of every error is pinned beside its code, in `guest/agent`.

use std::fmt::Write;
use std::fs::File;
use std::time::{Duration, SystemTime};

use rootbound::{Dialect, Format, Part, Value, Workspace, declare, json};

use crate::support::{Tree, fixture};

fn open(tree: &Tree, dialect: Dialect) -> Workspace {
    let builder = tree.builder(dialect);
    builder.configure(|config| config.tools = Some(vec!["all".to_owned()])).open().unwrap()
}

fn assert_snapshot(name: &str, text: &str) {
    insta::with_settings!({snapshot_path => ".", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, text);
    });
}

fn project() -> Tree {
    let numbered: String = (1..=30).map(|line| format!("line {line}\n")).collect();
    let cell = json!({"cell_type": "code", "id": "a", "metadata": {}, "source": "1 + 1", "execution_count": 1,
        "outputs": [{"output_type": "stream", "name": "stdout", "text": "2"}]});
    let notebook = json!({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5});
    let files = [
        (".git/HEAD", "ref: refs/heads/main\n".into()),
        (".gitignore", "*.log\n".into()),
        ("build.log", "hidden\n".into()),
        ("notes.ipynb", notebook.to_string().into_bytes()),
        ("src/long.txt", numbered.into_bytes()),
        ("src/main.py", "def main():\n    print('hello')\n".into()),
        ("media/wide.png", fixture("qwen-wide.png")),
        ("media/three.pdf", fixture("qwen-3-pages.pdf")),
        ("media/report.docx", b"PK\x03\x04\0\0\0\0\0\0\0\0".to_vec()),
    ];
    let tree = Tree::with(&files);
    for (age, (path, _)) in files.iter().enumerate() {
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000 - age as u64);
        File::open(tree.root.join(path)).unwrap().set_modified(time).unwrap();
    }
    tree
}

/// Calls that both dialects take, since each knows the other's names for parameters.
fn common_calls() -> Vec<(&'static str, Value)> {
    vec![
        ("list_directory", json!({"path": "."})),
        ("glob", json!({"pattern": "src/*"})),
        ("glob", json!({"pattern": "*/"})),
        ("glob", json!({"pattern": "*.log"})),
        ("glob", json!({"pattern": "*.py"})),
        ("grep_search", json!({"pattern": "hello"})),
        ("grep_search", json!({"pattern": "line 1", "limit": 4, "after": 1})),
        ("grep_search", json!({"pattern": "line|def", "names_only": true})),
        ("grep_search", json!({"pattern": "hidden"})),
        ("read_file", json!({"file_path": "src/main.py", "colour": true})),
        ("read_file", json!({"file_path": "src/long.txt", "offset": 2, "limit": 2})),
        ("read_file", json!({"file_path": "src/long.txt", "offset": 99})),
        ("read_file", json!({"file_path": "notes.ipynb"})),
        ("read_file", json!({"file_path": "media/wide.png"})),
        ("read_file", json!({"file_path": "media/three.pdf", "pages": "2"})),
        ("read_file", json!({"file_path": "media/report.docx"})),
        ("write_file", json!({"file_path": "new.txt", "content": "one\ntwo\n"})),
        ("write_file", json!({"file_path": "new.txt", "content": "three\n"})),
        ("write_file", json!({"file_path": "new.txt"})),
        ("move", json!({})),
        (
            "write_file",
            json!({"file_path": "new.txt", "content": "four", "append": true, "executable": true}),
        ),
        (
            "replace_in_files",
            json!({"pattern": "line 2", "replacement": "row 2", "whole_word": true, "dry_run": true}),
        ),
        (
            "replace_in_files",
            json!({"pattern": "e(\\b|n)", "replacement": "E$1", "regex": true, "path": "src"}),
        ),
        ("undo", json!({})),
        ("replace_in_files", json!({"pattern": "hidden", "replacement": "x"})),
        ("move_file", json!({"source": "new.txt", "destination": "src"})),
        ("move_file", json!({"source": "new.txt", "destination": "docs/new.txt"})),
        ("delete_file", json!({"path": "docs"})),
        ("delete_file", json!({"path": "docs", "recursive": true})),
        ("undo", json!({"path": "docs/new.txt"})),
        ("delete_file", json!({"path": "docs/new.txt", "permanent": true})),
        ("undo", json!({})),
    ]
}

fn edits(tool: &'static str) -> Vec<(&'static str, Value)> {
    let edit = |path, old, new| json!({"file_path": path, "instruction": "Tidy", "old_string": old, "new_string": new});
    vec![
        (tool, edit("src/long.txt", "line 15\n", "fifteen\n")),
        (tool, edit("src/main.py", "print( 'hello' )", "print( 'bye' )")),
        (tool, edit("made.txt", "", "new\n")),
        (
            tool,
            json!({"instruction": "Tidy", "edits": [edit("made.txt", "new", "newer"), edit("src/main.py", "bye", "ciao")]}),
        ),
    ]
}

fn transcript(dialect: Dialect, calls: Vec<(&str, Value)>) -> String {
    let tree = project();
    let workspace = open(&tree, dialect);
    let mut text = String::new();
    for (tool, arguments) in calls {
        let reply = workspace.call(tool, &arguments);
        _ = writeln!(
            text,
            ">>> {tool} {arguments}{}",
            if reply.is_error { " (error)" } else { "" }
        );
        for part in &reply.parts {
            _ = match part {
                Part::Text(part) => writeln!(text, "{}", part.replace('\u{C}', "<form feed>")),
                Part::InlineData(media) => writeln!(text, "<{}>", media.mime_type),
            };
        }
        text.push('\n');
    }
    text.replace(tree.root.to_str().unwrap(), "/root")
}

#[test]
fn declarations() {
    for (name, dialect) in [("qwen", Dialect::Qwen), ("gemini", Dialect::Gemini)] {
        let declared = declare(&open(&Tree::new(), dialect).declarations().unwrap(), Format::Plain);
        assert_snapshot(&format!("{name}-declarations"), &format!("{declared:#}"));
    }
}

#[test]
fn qwen_layouts() {
    let insert = json!({"notebook_path": "notes.ipynb", "cell_id": "a", "edit_mode": "insert", "new_source": "2 + 2"});
    let calls = [common_calls(), edits("edit"), vec![("notebook_edit", insert)]].concat();
    assert_snapshot("qwen-layouts", &transcript(Dialect::Qwen, calls));
}

#[test]
fn gemini_layouts() {
    let many = json!({"include": ["src/*.py", "media/*", "gone.txt"]});
    let calls = [common_calls(), edits("replace"), vec![("read_many_files", many)]].concat();
    assert_snapshot("gemini-layouts", &transcript(Dialect::Gemini, calls));
}
