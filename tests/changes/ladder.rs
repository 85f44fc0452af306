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
            "typographic quotes, dashes and spaces taken as plain ones",
        ),
        ("a \nb\t\nc\n", "a\nb\n", "d\n", "d\nc\n", "trailing whitespace ignored"),
        ("\tif a:\n\t\tb\n", "if a:\n  b", "if a:\n  c", "\tif a:\n\t\tc\n", "indentation ignored"),
        ("x = f( a );\n", "f(a)", "g(a)", "x = g(a);\n", "the spacing between tokens ignored"),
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
fn a_placeholder_is_refused_unless_it_was_there_before() {
    let tree = Tree::with(&[("a", "one\n"), ("b", "one\n// rest of code ...\n")]);
    let workspace = tree.open(Dialect::Gemini);
    for line in ["// rest of code ...", "(rest of methods ...)", "// (Unchanged code ...)"] {
        let text = format!("two\n    {line}\n");
        let complaint = format!(
            "holds the omission placeholder {line:?}, which would take the place of real code. \
             Nothing was written. Write that part out in full."
        );
        assert_eq!(
            workspace.err("replace", replace("a", "one\n", &text)),
            format!("new_string {complaint}")
        );
        assert_eq!(
            workspace.err("write_file", write("a", &text)),
            format!("The content {complaint}")
        );
        assert_eq!(
            workspace.err("replace", replace("new", "", &text)),
            format!("The content {complaint}")
        );
    }
    assert_eq!(tree.names(""), ["a", "b"]);
    workspace.ok("replace", replace("a", "one", "say(\"rest of code ...\")"));
    workspace.ok("replace", replace("b", "one\n// rest of code ...", "two\n// rest of code ..."));
    assert_eq!(tree.text("b"), "two\n// rest of code ...\n");
}
