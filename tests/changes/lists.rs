//! Several edits in one call.

use rootbound::{Decision, Dialect, Value, json};

use super::{assert_has, deciding, one_shot};
use crate::support::{Calling, Tree};

fn edits(pairs: &[(&str, &str)]) -> Value {
    let list: Value =
        pairs.iter().map(|(old, new)| json!({"old_string": old, "new_string": new})).collect();
    json!({"file_path": "a", "instruction": "Renumber", "edits": list})
}

#[test]
fn edits_apply_in_order_with_one_diff_and_one_approval() {
    for (dialect, tool) in [(Dialect::Qwen, "edit"), (Dialect::Gemini, "replace")] {
        let tree = Tree::with(&[("a", "one\r\ntwo\nthree\r\n")]);
        let (workspace, proposals) = deciding(one_shot(&tree).dialect(dialect), Decision::Accept);
        let reply = workspace.ok(tool, edits(&[("one", "uno"), ("three", "3"), ("uno", "1")]));
        assert_has(&reply, "(3 replacements)");
        assert_eq!(tree.text("a"), "1\r\ntwo\n3\r\n");
        let diffs: Vec<_> =
            proposals.lock().unwrap().iter().map(|seen| seen.diff.clone()).collect();
        assert_eq!(
            diffs,
            ["--- a\tCurrent\n+++ a\tProposed\n@@ -1,3 +1,3 @@\n-one\n+1\n two\n-three\n+3\n"]
        );
    }
}

#[test]
fn one_failure_is_named_and_nothing_is_asked_or_written() {
    let tree = Tree::with(&[("a", "one\nx\nx\n")]);
    let (workspace, proposals) = deciding(one_shot(&tree), Decision::Accept);
    assert_eq!(
        workspace.err("edit", edits(&[("one", "1"), ("x", "y"), ("1", "2")])),
        "Edit 2 of 3 (edits[1]) failed, so none was applied: old_string matches 2 places in a \
         (lines 2, 3). Nothing was written. Add a neighbouring line to old_string to make it unique, \
         or set replace_all to true."
    );
    assert_eq!(tree.text("a"), "one\nx\nx\n");
    assert_eq!(*proposals.lock().unwrap(), []);
}

#[test]
fn every_kind_of_failure_names_its_edit() {
    let before = b"caf\xE9 cr\xE8me, d\xE9j\xE0 vu\none\ntwo\n";
    let tree = Tree::with(&[("a", before)]);
    let workspace = one_shot(&tree).open().unwrap();
    let failures =
        [("absent", "x"), ("two", "two"), ("two", "// rest of code ..."), ("two", "二"), ("", "x")];
    for failing in failures {
        assert_has(
            &workspace.err("edit", edits(&[("one", "1"), failing])),
            "Edit 2 of 2 (edits[1])",
        );
        assert_eq!(tree.bytes("a"), before);
    }
}

#[test]
fn each_edit_has_its_own_rung_and_its_own_replace_all() {
    let tree = Tree::with(&[("a", "x x\nf( a )\n")]);
    let mut arguments = edits(&[("x", "y"), ("f(a)", "g(a)")]);
    arguments["edits"][0]["replace_all"] = true.into();
    let reply = one_shot(&tree).open().unwrap().ok("edit", arguments);
    assert_has(&reply, "Note: old_string of edit 2 did not match exactly");
    assert_eq!(tree.text("a"), "y y\ng( a )\n");
}

#[test]
fn a_list_may_create_its_file_but_leaves_none_if_it_fails() {
    let tree = Tree::new();
    let workspace = one_shot(&tree).open().unwrap();
    workspace.err("edit", edits(&[("", "one\n"), ("absent", "1")]));
    assert!(tree.names("").is_empty());
    workspace.ok("edit", edits(&[("", "one\n"), ("one", "1")]));
    assert_eq!(tree.text("a"), "1\n");
}

#[test]
fn a_list_that_is_empty_undoes_itself_or_has_a_rival_is_refused() {
    let tree = Tree::with(&[("a", "one\n")]);
    let workspace = one_shot(&tree).open().unwrap();
    assert_has(&workspace.err("edit", edits(&[])), "Send old_string and new_string, or edits");
    assert_has(&workspace.err("edit", edits(&[("one", "1"), ("1", "one")])), "makes no change");
    let mut both = edits(&[("one", "1")]);
    both["old_string"] = "one".into();
    assert_has(&workspace.err("edit", both), "Put every edit in the list");
    assert_eq!(tree.text("a"), "one\n");
}
