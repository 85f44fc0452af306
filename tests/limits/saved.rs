//! Files as Windows and editors save them give the clean file's result, and keep their form when changed.

use rootbound::{Dialect, json};

use super::{DIALECTS, assert_holds, assert_lacks, edit, edit_tool};
use crate::support::{Calling, Tree};

type Form = fn(&str) -> Vec<u8>;

const FORMS: [(&str, Form); 7] = [
    ("clean", |text| text.into()),
    ("BOM", |text| marked(text).into()),
    ("CRLF", |text| crlf(text).into()),
    ("BOM and CRLF", |text| marked(&crlf(text)).into()),
    ("UTF-16LE", |text| marked(&crlf(text)).encode_utf16().flat_map(u16::to_le_bytes).collect()),
    ("UTF-16BE", |text| marked(text).encode_utf16().flat_map(u16::to_be_bytes).collect()),
    ("no final newline", |text| text.trim_end().into()),
];
const COMPOSED: &str = "r\u{E9}sum\u{E9}";
const DECOMPOSED: &str = "re\u{301}sume\u{301}";

fn marked(text: &str) -> String {
    format!("\u{FEFF}{text}")
}

fn crlf(text: &str) -> String {
    text.replace('\n', "\r\n")
}

fn each_form(check: impl Fn(Form)) {
    for (name, form) in FORMS {
        println!("{name}");
        check(form);
    }
}

#[test]
fn text() {
    each_form(|form| {
        for dialect in DIALECTS {
            let tree = Tree::with(&[("a.txt", form("first\ncafé\nlast\n"))]);
            let workspace = tree.open(dialect);
            let read = workspace.ok("read_file", json!({"file_path": "a.txt"}));
            assert_eq!(read.trim_end(), "first\ncafé\nlast");
            let found = workspace.ok("grep_search", json!({"pattern": "^(first|CAFÉ|last)$"}));
            assert_holds(&found, "Found 3 matches");
            assert!(!found.contains(['\r', '\u{FEFF}']));
            workspace.ok(edit_tool(dialect), edit("a.txt", "first\ncafé", "1\n2\nthé"));
            assert_eq!(tree.bytes("a.txt"), form("1\n2\nthé\nlast\n"));
        }
    });
}

#[test]
fn notebooks() {
    let notebook = |source: &str| {
        let cell = json!({"cell_type": "markdown", "id": "a", "metadata": {}, "source": ["# T\n", source]});
        format!(
            "{:#}\n",
            json!({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5})
        )
    };
    each_form(|form| {
        let tree = Tree::with(&[("a.ipynb", form(&notebook("café")))]);
        let workspace = tree.open(Dialect::Qwen);
        assert_holds(&workspace.ok("read_file", json!({"file_path": "a.ipynb"})), "---\n# T\ncafé");
        let arguments =
            json!({"notebook_path": "a.ipynb", "cell_id": "a", "new_source": "# T\nthé"});
        workspace.ok("notebook_edit", arguments);
        assert_eq!(tree.bytes("a.ipynb"), form(&notebook("thé")));
    });
}

#[test]
fn settings() {
    each_form(|form| {
        for (dialect, folder) in [("qwen", ".qwen"), ("gemini", ".gemini")] {
            let tree = Tree::new();
            for (place, tool) in [(".", "glob"), ("../home", "grep_search")] {
                let settings =
                    format!("// Café\n{{\n \"tools\": {{\"exclude\": [\"{tool}\"]}}\n}}\n");
                tree.put(format!("{place}/{folder}/settings.json"), form(&settings));
            }
            let mut server = tree.serve(&["--dialect", dialect]);
            server.request("tools/list", json!({}));
            let listed = server.receive();
            let tools = listed["result"]["tools"].as_array().unwrap_or_else(|| panic!("{listed}"));
            let has = |name| tools.iter().any(|tool| tool["name"] == name);
            assert_eq!(["read_file", "glob", "grep_search"].map(has), [true, false, false]);
        }
    });
}

#[test]
fn ignore_files() {
    each_form(|form| {
        for (dialect, rules) in [
            (Dialect::Qwen, ".qwenignore"),
            (Dialect::Gemini, ".geminiignore"),
            (Dialect::Qwen, ".gitignore"),
            (Dialect::Qwen, ".ignore"),
            (Dialect::Qwen, "../.gitignore"),
            (Dialect::Qwen, "../.git/info/exclude"),
        ] {
            let files = ["first", "café", "last/a", "kept", "../.git/HEAD"];
            let tree = Tree::with(&files.map(|name| (name, "needle")));
            tree.put(rules, form("first\ncafé\nlast/\n"));
            let found = tree.open(dialect).ok("grep_search", json!({"pattern": "needle"}));
            assert!(found.contains("Found 1 match") && found.contains("kept"), "{rules}: {found}");
        }
    });
}

#[test]
fn accents_in_names_match_in_either_form() {
    for (stored, typed) in [(COMPOSED, DECOMPOSED), (DECOMPOSED, COMPOSED)] {
        let tree = Tree::with(&[(&format!("{stored}.txt"), "needle"), (".git/HEAD", "")]);
        let workspace = tree.open(Dialect::Qwen);
        let path = format!("{typed}.txt");
        assert_holds(&workspace.ok("read_file", json!({"file_path": path})), "needle");
        assert_holds(
            &workspace.ok("glob", json!({"pattern": format!("{typed}.*")})),
            "Found 1 file",
        );
        let search = || workspace.ok("grep_search", json!({"pattern": "needle", "glob": path}));
        assert_holds(&search(), "Found 1 match");
        tree.put(".gitignore", &path);
        assert_holds(&search(), "No matches");
        tree.put(".qwenignore", &path);
        for name in [stored, typed] {
            let refusal = workspace.err("read_file", json!({"file_path": format!("{name}.txt")}));
            assert_lacks(&refusal, "needle");
        }
    }
}
