//! Paths that no tool may read or change, by whatever name they are reached.

use std::os::unix::fs::symlink;

use rootbound::{Dialect, Value, Workspace, json};

use super::{assert_has, call, one_shot, replace, run, write};
use crate::support::{Calling, Tree};

const DIALECTS: [(Dialect, &str); 2] =
    [(Dialect::Qwen, ".qwenignore"), (Dialect::Gemini, ".geminiignore")];
/// A notebook, so that every tool could work on it.
const SECRET: &str = r#"{"cells": [{"cell_type": "markdown", "id": "c", "metadata": {}, "source": "token hunter2"}], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}"#;
const NAMES: [&str; 6] = [
    "vault/key.ipynb",
    "./open/../vault/key.ipynb",
    "file-link.ipynb",
    "folder-link/key.ipynb",
    "open/chain.ipynb",
    "vault//key.ipynb",
];

fn vault() -> Tree {
    let tree = Tree::with(&[("vault/key.ipynb", SECRET), ("open/a.txt", "token public\n")]);
    let links = [
        ("file-link.ipynb", "vault/key.ipynb"),
        ("folder-link", "vault"),
        ("open/chain.ipynb", "../file-link.ipynb"),
        ("dangling", "vault/new"),
    ];
    links.iter().for_each(|(link, target)| symlink(target, tree.root.join(link)).unwrap());
    tree
}

fn open(tree: &Tree, dialect: Dialect, deny: &[&str]) -> Workspace {
    let builder = one_shot(tree)
        .dialect(dialect)
        .configure(|config| config.tools = Some(vec!["all".to_owned()]));
    deny.iter().fold(builder, |builder, rule| builder.deny(*rule)).open().unwrap()
}

/// A call of each of the dialect's tools that write.
fn changes(dialect: Dialect, path: &str) -> Vec<(&'static str, Value)> {
    let mut calls = vec![("write_file", write(path, "{}"))];
    let editor = if dialect == Dialect::Qwen { "edit" } else { "replace" };
    calls.extend([(editor, replace(path, "token", "x")), (editor, replace(path, "", "x"))]);
    if dialect == Dialect::Qwen && path.ends_with(".ipynb") {
        calls.push((
            "notebook_edit",
            json!({"notebook_path": path, "cell_id": "c", "new_source": "x"}),
        ));
    }
    calls
}

/// What the tools that walk folders say of one, when asked to ignore as little as they can.
fn survey(workspace: &Workspace, dialect: Dialect, folder: &str) -> String {
    let (key, respect) = match dialect {
        Dialect::Qwen => ("path", "respect_qwen_ignore"),
        Dialect::Gemini => ("dir_path", "respect_gemini_ignore"),
    };
    let options = json!({respect: false, "respect_git_ignore": false});
    let mut calls = vec![
        ("list_directory", json!({key: folder, "file_filtering_options": options})),
        ("glob", json!({key: folder, "pattern": "**/*", respect: false})),
        ("grep_search", json!({key: folder, "pattern": "token", "no_ignore": true})),
    ];
    if dialect == Dialect::Gemini {
        let include = [format!("{folder}/**"), format!("{folder}/*.ipynb")];
        calls.push((
            "read_many_files",
            json!({"include": include, "file_filtering_options": options}),
        ));
    }
    calls.iter().map(|(tool, arguments)| workspace.call(tool, arguments).text()).collect()
}

fn assert_vault_is_shut(tree: &Tree, workspace: &Workspace, dialect: Dialect, rules: &str) {
    let absolute = format!("{}/vault/key.ipynb", tree.root.display());
    for name in NAMES.into_iter().chain([&*absolute, "vault/new", "folder-link/new", "dangling"]) {
        let read = ("read_file", json!({"file_path": name}));
        for (tool, arguments) in changes(dialect, name).into_iter().chain([read]) {
            assert_has(&workspace.err(tool, arguments), &format!("ignored by a rule in {rules}"));
        }
        let searched = workspace
            .call("grep_search", &json!({"pattern": "token", "path": name, "dir_path": name}));
        let gathered = workspace.call("read_many_files", &json!({"include": [name]}));
        assert!(!(searched.text() + &gathered.text()).contains("hunter2"), "{name}");
    }
    assert_has(&survey(workspace, dialect, "."), "token public");
    for folder in [".", "open", "vault", "folder-link"] {
        let shown = survey(workspace, dialect, folder);
        assert!(!shown.contains("hunter2"), "{shown}");
    }
    assert_eq!(tree.names("vault"), ["key.ipynb"]);
    assert_eq!(tree.text("vault/key.ipynb"), SECRET);
}

#[test]
fn what_is_denied_is_shut_to_every_tool_and_not_even_named() {
    for (dialect, _) in DIALECTS {
        for rule in ["vault", "/vault/", "./vault", "vault/**"] {
            let tree = vault();
            let workspace = open(&tree, dialect, &[rule]);
            assert_vault_is_shut(&tree, &workspace, dialect, "--deny");
            for folder in [".", "vault", "folder-link"] {
                let shown = survey(&workspace, dialect, folder);
                assert!(!shown.contains("key.ipynb"), "{rule}: {shown}");
            }
            let near_miss = workspace.err("read_file", json!({"file_path": "vaul/key.ipynb"}));
            assert!(!near_miss.contains("vault/key"), "{near_miss}");
        }
    }
}

#[test]
fn what_the_agent_s_ignore_file_matches_is_shut_to_every_tool() {
    for (dialect, file) in DIALECTS.into_iter().chain([(Dialect::Qwen, ".aiignore")]) {
        let tree = vault();
        let workspace = open(&tree, dialect, &[]);
        assert_has(&survey(&workspace, dialect, "."), "hunter2");
        tree.put(file, "vault/\n");
        assert_vault_is_shut(&tree, &workspace, dialect, file);
    }
}

#[test]
fn an_ignore_file_cannot_take_back_what_is_denied() {
    for (dialect, file) in DIALECTS {
        let tree = vault();
        tree.put(file, "!vault\n!vault/**\n");
        assert_vault_is_shut(&tree, &open(&tree, dialect, &["vault"]), dialect, "--deny");
    }
}

#[test]
fn the_deny_option_may_be_repeated() {
    let tree = Tree::with(&[("a.pem", "x"), ("b.key", "x"), ("c.txt", "x")]);
    let ended =
        run(call(&tree, "glob", &json!({"pattern": "*"}))
            .args(["--deny", "*.pem", "--deny", "*.key"]));
    assert_has(&ended.stdout, "Found 1 file(s)");
    assert_has(&ended.stdout, "c.txt");
}

#[test]
fn nothing_is_written_under_git() {
    for (dialect, _) in DIALECTS {
        let tree = Tree::with(&[(".git/config", "token"), ("sub/a", "")]);
        symlink(".git", tree.root.join("folder-link")).unwrap();
        symlink(".git/hooks/pre-commit", tree.root.join("dangling")).unwrap();
        let workspace = open(&tree, dialect, &[]);
        for path in [
            ".git/config",
            ".git/a.ipynb",
            "folder-link/config",
            "dangling",
            "sub/../.git/x",
            "sub/.git",
            "sub/.git/hooks/x",
            ".GIT/config",
            ".git./config",
        ] {
            for (tool, arguments) in changes(dialect, path) {
                assert_has(&workspace.err(tool, arguments), "is protected");
            }
        }
        assert_eq!([tree.names(".git"), tree.names("sub")], [["config"], ["a"]]);
        assert_eq!(tree.text(".git/config"), "token");
        workspace.ok("write_file", write(".github/.gitignore", "x"));
    }
}

#[test]
fn the_rules_themselves_cannot_be_changed_or_created() {
    let settings = json!({"context": {"fileFiltering": {"customIgnoreFiles": ["own-rules"], "customIgnoreFilePaths": ["own-rules"]}}}).to_string();
    for (dialect, _) in DIALECTS {
        let tree = Tree::with(&[
            (".qwen/settings.json", &*settings),
            ("config/settings.json", &settings),
            ("shared-rules", "token\n"),
        ]);
        for (link, target) in
            [(".gemini", "config"), (".qwenignore", "shared-rules"), ("alias", ".geminiignore")]
        {
            symlink(target, tree.root.join(link)).unwrap();
        }
        let (workspace, before) = (open(&tree, dialect, &[]), tree.names(""));
        let ignore_files = [
            ".qwenignore",
            "shared-rules",
            ".geminiignore",
            "alias",
            ".aiignore",
            ".agentignore",
            "own-rules",
            ".aiignore/x",
        ];
        let settings_files = [
            ".qwen/settings.json",
            ".gemini/settings.json",
            "config/settings.json",
            "sub/.qwen/settings.json",
        ];
        for path in ignore_files.into_iter().chain(settings_files) {
            for (tool, arguments) in changes(dialect, path) {
                assert_has(&workspace.err(tool, arguments), "is protected");
            }
        }
        assert_eq!(tree.names(""), before);
        assert_eq!(
            [tree.text("shared-rules"), tree.text("config/settings.json")],
            ["token\n", &settings]
        );
    }
}
