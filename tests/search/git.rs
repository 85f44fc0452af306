//! The files that a search takes are those that git lists, on random trees, rules and settings.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rootbound::json;

use crate::support::{Server, Tree};

const FOLDERS: &[&str] = &["a", "B", "build", "Icon", "x y", "é", "{a,b}"];
const FILES: &[&str] = &["m.c", "M.LOG", "n.log", ".h", "#k", "!p", "q[1]", "é.c", "r.{c,h}"];
const PIECES: &[&str] = &[
    "a",
    "b",
    "build",
    "Icon\r\r",
    "x y",
    "é",
    "{a,b}",
    "*",
    "**",
    "*.c",
    "*.log",
    "*.{c,h}",
    "?.c",
    "[a-m]*",
    "[!a]",
    "[[:upper:]]*",
    "\\#k",
    "#k",
    "\\!p",
    "q\\[1]",
    "m.c  ",
    ".*",
    "a**",
];
/// Where rules may lie besides `.gitignore` files, from the top of the repository.
const OTHER_RULES: [&str; 2] = [".git/info/exclude", "../home/rules"];

#[derive(Debug)]
struct Repository {
    /// Each with whether it is tracked.
    files: Vec<(String, bool)>,
    /// Each file of rules, with its text.
    rules: Vec<(String, String)>,
    /// Added to the repository's configuration.
    setting: (&'static str, &'static str),
}

fn folder() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(FOLDERS), 0..3)
        .prop_map(|names| names.iter().flat_map(|name| [name, "/"]).collect())
}

fn repository() -> impl Strategy<Value = Repository> {
    let file = (folder(), prop::sample::select(FILES), prop::bool::weighted(0.2))
        .prop_map(|(folder, name, tracked)| (folder + name, tracked));
    let pieces = prop::collection::vec(prop::sample::select(PIECES), 1..3);
    let rule = ("(|||!|/|!/)", pieces, "(||/)")
        .prop_map(|(start, pieces, end)| start + &pieces.join("/") + &end + "\n");
    let place = prop_oneof![
        3 => Just(".gitignore".to_owned()),
        2 => prop::sample::select(FOLDERS).prop_map(|folder| format!("{folder}/.gitignore")),
        2 => prop::sample::select(&OTHER_RULES).prop_map(str::to_owned),
    ];
    let rules = (place, prop::collection::vec(rule, 1..6).prop_map(|rules| rules.concat()));
    let settings = [
        ("core.ignoreCase", "true"),
        ("core.splitIndex", "true"),
        ("index.version", "4"),
        ("core.excludesFile", "a/.gitignore"),
    ];
    (
        prop::collection::vec(file, 20..50),
        prop::collection::vec(rules, 1..5),
        prop::sample::select(settings.to_vec()),
    )
        .prop_map(|(files, rules, setting)| Repository { files, rules, setting })
}

fn git(tree: &Tree, folder: &Path, arguments: &[&str]) -> String {
    let mut git = Command::new("git");
    git.env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", tree.base.join("home"));
    let output =
        git.current_dir(folder).arg("--literal-pathspecs").args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_agrees(tree: &Tree, folder: &Path, server: &mut Server) {
    let listed =
        git(tree, folder, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
    let expected: BTreeSet<_> = listed.split_terminator('\0').collect();
    // The first search starts the index, so the second may use it.
    for _ in 0..2 {
        let found = server.call("grep_search", json!({"pattern": "^", "names_only": true})).text;
        assert_eq!(rows(&found).collect::<BTreeSet<_>>(), expected);
        let (found, prefix) = (
            server.call("glob", json!({"pattern": "**/*"})).text,
            format!("{}/", folder.display()),
        );
        assert_eq!(
            rows(&found).map(|path| path.strip_prefix(&prefix).unwrap()).collect::<BTreeSet<_>>(),
            expected
        );
    }
}

fn rows(reply: &str) -> impl Iterator<Item = &str> {
    reply.lines().skip(1).take_while(|line| !line.is_empty()).filter(|line| *line != "---")
}

fn check(Repository { files, rules, setting }: Repository) {
    let tree = Tree::with(&[
        ("../home/.gitconfig", "[include]\npath = more\n"),
        ("../home/more", "[core]\nexcludesFile = ~/rules\n"),
        ("a/m.c", "x"),
    ]);
    git(&tree, &tree.root, &["init", "--quiet", "--template="]);
    git(&tree, &tree.root, &["config", setting.0, setting.1]);
    files.iter().for_each(|(path, _)| tree.put(path, "x"));
    rules.iter().for_each(|(path, text)| tree.put(path, text));
    // A root in an ignored folder shows all that is there, which git does not.
    let mut roots = vec![tree.root.clone()];
    if !git(&tree, &tree.root, &["ls-files", "--others", "--exclude-standard", "a"]).is_empty() {
        roots.push(tree.root.join("a"));
    }
    git(&tree, &tree.root, &["config", "splitIndex.maxPercentChange", "100"]);
    let mut servers: Vec<_> =
        roots.iter().map(|root| tree.serve(&["--root", root.to_str().unwrap()])).collect();
    let tracked = files.iter().filter(|(_, is_tracked)| *is_tracked).map(|(path, _)| path.as_str());
    for change in [
        vec!["status"],
        ["add", "--force", "--"].into_iter().chain(tracked).collect(),
        vec!["rm", "-r", "--cached", "--force", "--ignore-unmatch", "a", "B"],
    ] {
        git(&tree, &tree.root, &change);
        roots
            .iter()
            .zip(&mut servers)
            .for_each(|(root, server)| assert_agrees(&tree, root, server));
    }
}

#[test]
fn searches_take_the_files_that_git_lists() {
    let config = Config {
        cases: 80,
        rng_seed: RngSeed::Fixed(11),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&repository(), |repository| {
        check(repository);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn tens_of_thousands_of_rules_hold() {
    let rules: String = (0..35_000).map(|number| format!("*cache{number}*\n")).collect();
    let tree = Tree::with(&[
        (".git/HEAD", ""),
        (".gitignore", &rules),
        ("a", "needle"),
        ("b.cache34999", "needle"),
    ]);
    let found = tree.serve(&[]).call("grep_search", json!({"pattern": "needle"})).text;
    assert_eq!(rows(&found).collect::<Vec<_>>(), ["a:1:needle"]);
}

#[test]
fn a_damaged_index_is_reported() {
    let tree = Tree::with(&[
        (".git/index", "DIRC and then nothing of use, at some length"),
        ("a", "needle"),
    ]);
    let found = tree.serve(&[]).call("grep_search", json!({"pattern": "needle"})).text;
    assert!(found.contains("a:1:needle") && found.contains(".git/index (tracked files"), "{found}");
}
