//! Nothing that the model has not seen is lost.

use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;
use rootbound::{Dialect, Workspace, json, limits};

use super::{assert_has, check, edit, replace, write};
use crate::support::{Calling, Tree};

const DIALECTS: [Dialect; 2] = [Dialect::Qwen, Dialect::Gemini];

#[derive(Clone, Debug)]
enum Step {
    Read {
        offset: usize,
        limit: usize,
    },
    Search(usize),
    /// The model adds a line above this one.
    Edit(usize),
    /// Another program adds a line above this one.
    Outside(usize),
}

fn numbered(count: usize) -> String {
    (0..count).map(|number| format!("<{number}>\n")).collect()
}

/// The lines of the file that a reply holds.
fn shown<'a>(reply: &'a str, lines: &'a [String]) -> impl Iterator<Item = String> {
    lines.iter().filter(move |line| reply.contains(*line)).cloned()
}

fn change(workspace: &Workspace, dialect: Dialect, old: &str, new: &str) -> rootbound::Reply {
    match dialect {
        Dialect::Qwen => workspace.call("edit", &edit("a", old, new)),
        Dialect::Gemini => workspace.call("replace", &replace("a", old, new)),
    }
}

/// The model here is a set of the lines that any reply has held since another program last changed the file.
#[test]
fn an_overwrite_is_refused_exactly_if_it_drops_too_much_that_no_reply_showed() {
    let step = prop_oneof![
        4 => (0..70usize, 1..70usize).prop_map(|(offset, limit)| Step::Read { offset, limit }),
        2 => (0..60usize).prop_map(Step::Search),
        2 => (0..60usize).prop_map(Step::Edit),
        1 => (0..60usize).prop_map(Step::Outside),
    ];
    check((any::<bool>(), vec(step, 0..6), 0..60usize), |(is_qwen, steps, kept)| {
        let dialect = DIALECTS[usize::from(!is_qwen)];
        let tree = Tree::with(&[("a", numbered(60))]);
        let workspace = tree.open(dialect);
        let lines = || tree.text("a").lines().map(str::to_owned).collect::<Vec<_>>();
        let (mut seen, mut is_outdated) = (BTreeSet::new(), false);
        for (round, step) in [Step::Read { offset: 0, limit: 1 }].iter().chain(&steps).enumerate() {
            let reply = match *step {
                Step::Read { offset, limit } => workspace.call(
                    "read_file",
                    &json!({"file_path": "a", "offset": offset, "limit": limit}),
                ),
                Step::Search(at) => workspace
                    .call("grep_search", &json!({"pattern": format!("[<]{at}>"), "context": 2})),
                Step::Edit(at) => change(
                    &workspace,
                    dialect,
                    &format!("<{at}>"),
                    &format!("<own {round}>\n<{at}>"),
                ),
                Step::Outside(at) => {
                    tree.put(
                        "a",
                        tree.text("a")
                            .replace(&format!("<{at}>"), &format!("<other {round}>\n<{at}>")),
                    );
                    (seen, is_outdated) = (BTreeSet::new(), true);
                    continue;
                }
            };
            seen.extend(shown(&reply.text(), &lines()));
        }
        let (before, lines) = (tree.text("a"), lines());
        let dropped = lines[kept..].iter().filter(|line| !seen.contains(*line)).count() as u64;
        let must_refuse =
            dropped > limits::UNSEEN_LINES || (is_outdated && seen.len() < lines.len());
        let content: String = lines[..kept].iter().map(|line| format!("{line}\n")).collect();
        let reply = workspace.call("write_file", &write("a", &content));
        prop_assert_eq!(reply.is_error, must_refuse, "{}", reply.text());
        prop_assert_eq!(tree.text("a"), if must_refuse { before } else { content });
        Ok(())
    });
}

#[test]
fn the_refusal_counts_the_lines_and_each_advice_works() {
    for (dialect, tool) in DIALECTS.into_iter().zip(["edit", "replace"]) {
        let tree = Tree::with(&[("a", numbered(100)), ("b", numbered(100))]);
        let workspace = tree.open(dialect);
        for name in ["a", "b"] {
            workspace.ok("read_file", json!({"file_path": name, "limit": 10}));
        }
        assert_eq!(
            workspace.err("write_file", write("a", "new\n")),
            format!(
                "This would drop 90 lines of a that you have not seen whole, from line 11. Nothing was written. \
                 Change a part with {tool}, or read the rest first. To drop them on purpose, set discard_unseen to true."
            )
        );
        workspace.ok("read_file", json!({"file_path": "a", "offset": 10}));
        assert_has(&workspace.ok("write_file", write("a", "new\n")), "Replaced 100 lines with 1.");
        workspace.ok(
            "write_file",
            json!({"file_path": "b", "content": "new\n", "discard_unseen": true}),
        );
        assert_eq!([tree.text("a"), tree.text("b")], ["new\n"; 2]);
    }
}

#[test]
fn one_line_that_was_shown_cut_is_not_dropped() {
    for dialect in DIALECTS {
        let tree = Tree::with(&[("a", "var a=1;".repeat(10_000))]);
        let workspace = tree.open(dialect);
        workspace.ok("read_file", json!({"file_path": "a"}));
        assert_has(&workspace.err("write_file", write("a", "var a=2;")), "drop 1 line of a");
    }
}

#[test]
fn dropping_on_purpose_does_not_cover_a_change_that_the_model_knows_nothing_of() {
    let tree = Tree::with(&[("a", "one\n")]);
    let workspace = tree.open(Dialect::Gemini);
    workspace.ok("read_file", json!({"file_path": "a"}));
    tree.put("a", "one\nmine\n");
    let arguments = json!({"file_path": "a", "content": "1\n", "discard_unseen": true});
    assert_has(&workspace.err("write_file", arguments), "has changed since it was read");
}
