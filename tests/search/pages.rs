//! A result that is cut stays within its limit, and what it says of going on is true.

use rootbound::{Dialect, json, limits};

use crate::support::{Calling, Tree};

#[test]
fn following_the_offsets_shows_every_match_once_and_in_order() {
    let tree = Tree::new();
    let mut expected = Vec::new();
    for file in 0..40 {
        let lines: Vec<_> = (0..file * 7 % 23)
            .map(|line| format!("hit<{file}.{line}>{}\n", "-".repeat(file * line * 5)))
            .collect();
        expected.extend((0..lines.len()).map(|line| format!("{file}.{line}")));
        tree.put(format!("d{}/f{file:02}", file / 10), lines.join("other\n"));
    }
    for (dialect, limit, context) in [
        (Dialect::Qwen, 1000, 0),
        (Dialect::Qwen, 17, 1),
        (Dialect::Gemini, 1000, 0),
        (Dialect::Gemini, 50, 0),
    ] {
        let (workspace, mut found, mut offset) = (tree.open(dialect), Vec::new(), Some(0));
        while let Some(next) = offset {
            let page = workspace.ok(
                "grep_search",
                json!({"pattern": "hit", "offset": next, "limit": limit, "context": context}),
            );
            assert!(page.len() <= limits::USUAL_CHARACTERS as usize);
            found.extend(
                page.split("hit<").skip(1).map(|rest| rest.split('>').next().unwrap().to_owned()),
            );
            offset = page
                .split_once("set offset to ")
                .map(|(_, rest)| rest.split(',').next().unwrap().parse::<usize>().unwrap());
            workspace.wait_for_index();
        }
        assert_eq!(found, expected, "{dialect:?} {limit}");
    }
}

#[test]
fn no_reply_passes_the_usual_limit_and_each_says_how_to_go_on() {
    let tree = Tree::with(&[("wide", format!("{}\n", "x".repeat(1900)).repeat(300))]);
    (0..700).for_each(|number| tree.put(format!("many/{number:0200}"), "x".repeat(500)));
    for dialect in [Dialect::Qwen, Dialect::Gemini] {
        let workspace = tree
            .builder(dialect)
            .configure(|config| config.tools = Some(vec!["all".to_owned()]))
            .open()
            .unwrap();
        let mut calls = vec![
            ("read_file", json!({"path": "wide"})),
            ("list_directory", json!({"path": "many"})),
            ("glob", json!({"pattern": "**/*"})),
            ("grep_search", json!({"pattern": "x", "limit": 5000, "context": 9})),
            (
                "grep_search",
                json!({"pattern": format!("x|{}", "y".repeat(9000)), "limit": 5000, "names_only": true}),
            ),
        ];
        calls.extend(
            (dialect == Dialect::Gemini).then(|| ("read_many_files", json!({"include": ["**/*"]}))),
        );
        for (tool, arguments) in calls {
            let reply = workspace.ok(tool, arguments);
            assert!(reply.len() <= limits::USUAL_CHARACTERS as usize, "{tool}: {}", reply.len());
            assert!(
                reply.contains("To go on") || reply.contains("To see more"),
                "{dialect:?} {tool}"
            );
        }
        assert!(workspace.err("read_file", json!({"path": "x".repeat(1 << 20)})).len() < 2000);
    }
}

#[test]
fn a_look_ahead_on_a_minified_line_costs_only_that_file() {
    let tree = Tree::with(&[
        ("min.js", "var a=b(c);foo.x=1;return d;".repeat(100_000)),
        ("a.js", "foo bar\n".to_owned()),
    ]);
    let found = tree.open(Dialect::Qwen).ok("grep_search", json!({"pattern": "foo(?!.*return)"}));
    assert!(
        found.contains("a.js:1:") && found.contains("[Skipped: min.js (the limit for backtracking"),
        "{found}"
    );
}
