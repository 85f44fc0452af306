//! Git's rules hold wherever the root lies in a repository, and wherever git keeps them.

use rootbound::{Dialect, Value, Workspace, json};

use super::DIALECTS;
use crate::support::{Calling, Tree};

/// Checks that of `files`, which all hold `needle`, both kinds of search find just `expected`.
#[track_caller]
fn assert_finds(mut call: impl FnMut(&str, Value) -> String, files: &[&str], expected: &[&str]) {
    for (tool, pattern) in [("grep_search", "needle"), ("glob", "**/*")] {
        let reply = call(tool, json!({"pattern": pattern}));
        let found: Vec<_> = files.iter().copied().filter(|file| reply.contains(file)).collect();
        assert_eq!(found, expected, "{reply}");
    }
}

fn indexed(workspace: &Workspace) -> impl FnMut(&str, Value) -> String {
    |tool, arguments| {
        let reply = workspace.ok(tool, arguments);
        workspace.wait_for_index();
        reply
    }
}

fn with_needles(files: &[&str], others: &[(&str, &str)]) -> Tree {
    let tree = Tree::with(others);
    files.iter().for_each(|file| tree.put(file, "needle"));
    tree
}

#[test]
fn rules_above_the_root_apply_and_are_read_again() {
    for dialect in DIALECTS {
        let files = ["one.gen", "two.gen", "three.txt", "sub/four.txt", "five.own"];
        let tree = with_needles(
            &files,
            &[
                ("../.git/info/exclude", "*.own\n"),
                ("../.gitignore", "*.gen\n/root/sub/\n/three.txt\n"),
                (".gitignore", "!two.gen\n"),
            ],
        );
        let workspace = tree.open(dialect);
        assert_finds(indexed(&workspace), &files, &["two.gen", "three.txt"]);
        tree.put("../.gitignore", "three.*\n");
        assert_finds(indexed(&workspace), &files, &["one.gen", "two.gen", "sub/four.txt"]);
        std::fs::remove_dir_all(tree.base.join(".git")).unwrap();
        assert_finds(indexed(&workspace), &files, &files);
    }
}

#[test]
fn a_listing_heeds_the_rules_above_the_root() {
    let tree =
        with_needles(&["one.gen", "two.txt"], &[("../.git/HEAD", ""), ("../.gitignore", "*.gen")]);
    let listing = tree.open(Dialect::Gemini).ok("list_directory", json!({"dir_path": "."}));
    assert!(listing.contains("two.txt") && !listing.contains("one.gen"), "{listing}");
}

#[test]
fn a_worktree_takes_the_excludes_of_its_main_repository() {
    let files = ["one.own", "two.gen", "three.txt"];
    let tree = with_needles(
        &files,
        &[
            ("../main/.git/info/exclude", "*.own\n"),
            ("../main/.git/worktrees/root/commondir", "../..\n"),
            ("../main/.gitignore", "*.txt\n"),
            (".gitignore", "*.gen\n"),
        ],
    );
    tree.put(".git", format!("gitdir: {}/main/.git/worktrees/root\n", tree.base.display()));
    assert_finds(indexed(&tree.open(Dialect::Qwen)), &files, &["three.txt"]);
}

const SUBMODULE_FILES: [&str; 5] = ["one.gen", "two.inner", "three.gen", "four.inner", "five.own"];

fn with_submodule() -> Tree {
    with_needles(
        &["one.gen", "two.inner", "lib/three.gen", "lib/four.inner", "lib/five.own"],
        &[
            (".gitignore", "*.gen\n"),
            (".git/modules/lib/info/exclude", "*.own\n"),
            ("lib/.git", "gitdir: ../.git/modules/lib\n"),
            ("lib/.gitignore", "*.inner\n"),
        ],
    )
}

#[test]
fn a_submodule_has_its_own_rules_alone() {
    let tree = with_submodule();
    assert_finds(indexed(&tree.open(Dialect::Qwen)), &SUBMODULE_FILES, &["two.inner", "three.gen"]);
}

#[test]
fn a_submodule_can_be_the_root() {
    let tree = with_submodule();
    let workspace = Workspace::builder(tree.root.join("lib")).without_user_files().open().unwrap();
    assert_finds(indexed(&workspace), &SUBMODULE_FILES, &["three.gen"]);
}

#[test]
fn the_global_ignore_file_is_weakest_and_is_read_again() {
    let configured = "[core]\n\texcludesFile = ~/rules\n";
    for (config, rules) in [("", "../home/.config/git/ignore"), (configured, "../home/rules")] {
        let files = ["one.swp", "two.swp", "three.txt"];
        let tree = with_needles(
            &files,
            &[
                (".git/HEAD", ""),
                (".gitignore", "!two.swp"),
                ("../home/.gitconfig", config),
                (rules, "*.swp"),
            ],
        );
        let mut server = tree.serve(&[]);
        let mut call = |tool: &str, arguments| server.call(tool, arguments).text;
        assert_finds(&mut call, &files, &["two.swp", "three.txt"]);
        tree.put(rules, "*.txt");
        assert_finds(&mut call, &files, &["one.swp", "two.swp"]);
    }
}
