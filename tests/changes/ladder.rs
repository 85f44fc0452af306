//! What the model is told when its text matches loosely, not at all, or more than once.

use rootbound::{Dialect, json};

use super::{assert_has, edit, one_shot, replace, write};
use crate::support::{Calling, Tree};

#[test]
fn a_loose_match_names_its_rung_in_both_dialects() {
    let rungs = [
        (
            "say “hi”\n",
            "say \"hi\"",
            "wave",
            "wave\n",
            "typographic quotes, dashes, spaces and Unicode form ignored",
        ),
        ("a \nb\t\nc\n", "a\nb\n", "d\n", "d\nc\n", "trailing whitespace ignored"),
        ("\tif a:\n\t\tb\n", "if a:\n  b", "if a:\n  c", "\tif a:\n\t\tc\n", "indentation ignored"),
        ("x = f( a );\n", "f(a)", "g(a)", "x = g( a );\n", "the spacing between tokens ignored"),
        ("a\n\"b\"\n", r#"a\n\"b\""#, r"c\nd", "c\nd\n", "its extra escapes undone"),
    ];
    for (before, old, new, after, forgiven) in rungs {
        let tree = Tree::with(&[("q", before), ("g", before)]);
        let replies = [
            one_shot(&tree).open().unwrap().ok("edit", edit("q", old, new)),
            tree.open(Dialect::Gemini).ok("replace", replace("g", old, new)),
        ];
        let note = format!("old_string did not match exactly, but did with {forgiven}.");
        for reply in replies {
            assert_eq!(reply.split_once("\n\nNote: ").unwrap().1, note);
        }
        assert_eq!([tree.text("q"), tree.text("g")], [after; 2]);
    }
}

#[test]
fn an_exact_match_wins_over_a_loose_one_and_needs_no_note() {
    let tree = Tree::with(&[("a", "f( x )\nf(x)\n")]);
    assert_eq!(
        one_shot(&tree).open().unwrap().ok("edit", edit("a", "f(x)", "g(x)")),
        format!(
            "Successfully modified file: {}/a (1 replacements). \
             Showing lines 1-2 of 2 from the edited file:\n\n---\n\nf( x )\ng(x)",
            tree.root.display()
        )
    );
}

#[test]
fn a_miss_shows_the_nearest_passage_and_copying_it_succeeds() {
    let before = "start();\n\nif (role !== 'admin') {\n\tdeny();\n}\nend();\n";
    let tree = Tree::with(&[("a.js", before)]);
    let workspace = one_shot(&tree).open().unwrap();
    let error =
        workspace.err("edit", edit("a.js", "if (role === 'admin') {\n\tdeny();\n}", "ok();"));
    assert_eq!(
        error,
        "old_string was not found in a.js. Nothing was written. In the nearest passage, line 3 has \
         \"!==\" where you sent \"===\". If that is the place you mean, copy old_string from it. \
         Lines 3-5 are:\nif (role !== 'admin') {\n\tdeny();\n}"
    );
    assert_eq!(tree.text("a.js"), before);
    workspace.ok("edit", edit("a.js", error.split_once(" are:\n").unwrap().1, "ok();"));
    assert_eq!(tree.text("a.js"), "start();\n\nok();\nend();\n");
}

#[test]
fn a_miss_says_when_tabs_or_case_differ() {
    let tree = Tree::with(&[("a", "print(\"name\tvalue\")\nlet userName = 1;\n")]);
    let workspace = one_shot(&tree).open().unwrap();
    let miss = |old| workspace.err("edit", edit("a", old, "x"));
    assert_has(&miss("print(\"name value\")"), "(tabs or spaces differ)");
    assert_has(&miss("let username = 1;"), "(letter case differs)");
}

#[test]
fn a_miss_with_nothing_near_asks_for_a_read() {
    let tree = Tree::with(&[("a", "north\nsouth\n")]);
    assert_eq!(
        one_shot(&tree).open().unwrap().err("edit", edit("a", "a quite different thing", "x")),
        "old_string was not found in a, nor anything like it. Nothing was written. \
         Call read_file, and copy old_string from what it shows."
    );
}

#[test]
fn several_matches_are_listed_by_line_and_either_advice_works() {
    for (dialect, tool, all) in
        [(Dialect::Qwen, "edit", "replace_all"), (Dialect::Gemini, "replace", "allow_multiple")]
    {
        let tree = Tree::with(&[("a", "x\none\nx\ntwo\nx\n")]);
        let workspace = tree.open(dialect);
        workspace.ok("read_file", json!({"file_path": "a"}));
        let mut arguments = replace("a", "x", "y");
        assert_eq!(
            workspace.err(tool, arguments.clone()),
            format!(
                "old_string matches 3 places in a (lines 1, 3, 5). Nothing was written. \
                 Add a neighbouring line to old_string to make it unique, or set {all} to true."
            )
        );
        workspace.ok(tool, replace("a", "one\nx", "one\nz"));
        arguments[all] = true.into();
        assert_has(&workspace.ok(tool, arguments), "(2 replacements)");
        assert_eq!(tree.text("a"), "y\none\nz\ntwo\ny\n");
    }
}

#[test]
fn replace_all_never_spreads_a_loose_match() {
    let tree = Tree::with(&[("a", "f( x )\nf(x )\n")]);
    let workspace = one_shot(&tree).open().unwrap();
    let mut arguments = edit("a", "f(x)", "g(x)");
    arguments["replace_all"] = true.into();
    assert_eq!(
        workspace.err("edit", arguments),
        "old_string matches 2 places in a (lines 1, 2), none exactly, but with the spacing between \
         tokens ignored. Nothing was written. Copy one of them exactly, with a neighbouring line to \
         make it unique; replace_all takes exact matches only."
    );
    workspace.ok("edit", edit("a", "f(x )", "g(x)"));
    assert_eq!(tree.text("a"), "f( x )\ng(x)\n");
}

#[test]
fn an_uncertain_placement_is_refused_and_copying_the_lines_works() {
    let tree = Tree::with(&[("a", "def f():\n    x( 1 )\n")]);
    let workspace = one_shot(&tree).open().unwrap();
    assert_eq!(
        workspace.err("edit", edit("a", "x(1)", "x(1)\n\ndef g(): pass")),
        "old_string matches a only loosely, and it is not certain how new_string fits in. Nothing was written. \
         Copy old_string exactly, with its indentation, and write new_string to match. Lines 2-2 are:\n    x( 1 )"
    );
    workspace.ok("edit", edit("a", "    x( 1 )", "    x( 1 )\n\ndef g(): pass"));
    assert_eq!(tree.text("a"), "def f():\n    x( 1 )\n\ndef g(): pass\n");
}

#[test]
fn an_edit_that_is_sent_again_is_told_so_and_a_chance_likeness_is_not() {
    let tree = Tree::with(&[("a", "name = 'mill'\ntimeout = 30\n")]);
    let workspace = one_shot(&tree).open().unwrap();
    workspace.ok("edit", edit("a", "timeout = 30", "timeout = 45"));
    assert_eq!(
        workspace.err("edit", edit("a", "timeout = 30", "timeout = 45")),
        "old_string was not found in a, but new_string is already there, at line 2. Nothing was written. \
         If this edit was made before, go on."
    );
    for new in ["timeout = 4", "45", "mill"] {
        assert!(
            !workspace.err("edit", edit("a", "timeout = 30", new)).contains("already"),
            "{new}"
        );
    }
}

#[test]
fn many_changes_get_short_excerpts_and_a_count_of_the_rest() {
    let tree = Tree::with(&[("a", format!("old()\n{}", "filler\n".repeat(30)).repeat(40))]);
    let mut arguments = edit("a", "old", "new");
    arguments["replace_all"] = true.into();
    let reply = one_shot(&tree).open().unwrap().ok("edit", arguments);
    assert_has(&reply, "\n\n--- Lines 31-33:\nfiller\nnew()\nfiller\n\n--- Lines 62-64:\n");
    assert!(reply.ends_with("[28 more place(s) changed after line 343.]"), "{reply}");
}

#[test]
fn a_placeholder_is_refused_by_every_writing_tool_and_the_advice_works() {
    let (code, short) = ("one()\ntwo()\n", "uno()\n# ... existing code ...\n");
    let cell = json!({"cell_type": "code", "id": "c", "metadata": {}, "source": code, "outputs": [], "execution_count": null});
    let notebook =
        json!({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}).to_string();
    let tree = Tree::with(&[("a", code), ("n.ipynb", &notebook)]);
    let workspace = one_shot(&tree).open().unwrap();
    for (tool, arguments, subject) in [
        ("edit", edit("a", code, short), "new_string"),
        ("write_file", write("a", short), "The new text"),
        (
            "notebook_edit",
            json!({"notebook_path": "n.ipynb", "cell_id": "c", "new_source": short}),
            "The new text",
        ),
    ] {
        assert_eq!(
            workspace.err(tool, arguments),
            format!(
                "{subject} holds \"# ... existing code ...\", a placeholder for omitted text, while real text would go. \
                 Nothing was written. Write that part out in full, or edit only what changes. If the line is meant, add it in a call of its own."
            )
        );
    }
    workspace.ok("edit", edit("a", code, "uno()\n"));
    workspace.ok("edit", edit("a", "uno()\n", short));
    assert_eq!(tree.text("a"), short);
}
