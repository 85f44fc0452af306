use crate::Text;
use crate::ladder::{self, Miss};

/// The file after the edit; `None` if it is refused as uncertain.
fn edit(text: &str, old: &str, new: &str) -> Option<String> {
    match ladder::locate(text, old, new, false) {
        Ok(located) => {
            Some(Text::new(text.into()).splice(&located.splices).unwrap().as_str().to_owned())
        }
        Err(Miss::Uncertain(_)) => None,
        Err(miss) => panic!("{old:?}: {miss:?}"),
    }
}

/// Each row is a file, the old text, the new text and the file after.
fn check(rows: &[[&str; 4]]) {
    for [text, old, new, after] in rows {
        assert_eq!(edit(text, old, new).as_deref(), Some(*after), "{old:?} to {new:?}");
    }
}

#[test]
fn shared_lines_keep_their_bytes_even_if_they_move() {
    check(&[
        ["a = 'it’s'\n", "a = 'it's'", "a = 'it's'\na = 'it's'", "a = 'it’s'\na = 'it’s'\n"],
        ["X=1  \necho a\n", "X = 1\necho a", "X = 1\necho b", "X=1  \necho b\n"],
        ["“a”  \nb\t\n", "\"a\"\nb", "b\n\"a\"", "b\t\n“a”  \n"],
        ["a\n \nb\n", "a\n\nb", "a\n\nc", "a\n \nc\n"],
        ["a\n\n\nb\n", "a\nb", "a\nb\nc", "a\n\n\nb\nc\n"],
        ["a \nb\n", "a\n\nb", "a\n\nc", "a \nc\n"],
        ["f(a,\n  b)\ng()\n", "f(a, b)\ng()", "f(a, b)\nh()", "f(a,\n  b)\nh()\n"],
        ["f(a, b)\n", "f(\n  a,\n  b)", "f(\n  a,\n  c)", "f(a, c)\n"],
    ]);
}

#[test]
fn a_changed_line_keeps_the_characters_of_its_unchanged_part() {
    check(&[
        ["s = \"say “hi”\"\n", "s = \"say \"hi\"\"", "s = \"say \"bye\"\"", "s = \"say “bye”\"\n"],
        ["s = \"say “hi”\"\n", "\"hi\"", "\"bye\"", "s = \"say “bye”\"\n"],
        ["print(\"hi\")\n", "print(“hi”)", "print(“bye”)", "print(\"bye\")\n"],
        ["cafe\u{301}_a\n", "café_a", "café_b", "cafe\u{301}_b\n"],
        ["\u{1112}\u{1161}\u{11AB} 1\n", "한 1", "한 2", "\u{1112}\u{1161}\u{11AB} 2\n"],
        [
            "it’s one\ntwo – three\n",
            "it's one\ntwo - three",
            "it's one two -\nthree",
            "it’s one two –\nthree\n",
        ],
        ["X=1\n", "X = 1", "X = -2", "X=-2\n"],
        ["X=1\n", "X = 1", "Y = \"$a\"", "Y=\"$a\"\n"],
        ["X=1\n", "X = 1", "X = 0\nX = 1 # on", "X = 0\nX=1 # on\n"],
        ["f(a, b)\n", "f(a,b)", "f(a,c,b)", "f(a, c, b)\n"],
        ["line one  \nend\n", "line one\nend", "line two\nend", "line two  \nend\n"],
    ]);
}

#[test]
fn the_files_spacing_never_changes_what_new_tokens_mean() {
    check(&[
        ["if (a and\n    b):\n", "if (a and b):", "if a and b:", "if a and b:\n"],
        ["x =\n  a + b;\n", "x = a + b;", "return a + b;", "return a + b;\n"],
        ["cmd -a \nend\n", "cmd -a\nend", "cmd -a \\\n  -b\nend", "cmd -a \\\n  -b\nend\n"],
        ["a+b\n", "a + b", "a in b", "a in b\n"],
        ["a-b\n", "a - b", "a - -b", "a- -b\n"],
        ["a + b\n", "a+b", "a+=b", "a += b\n"],
        ["a + b\n", "a+b", "a.x+b", "a.x + b\n"],
        ["f(a,\n  b)\n", "f(a, b)", "// f(a, b)", "// f(a, b)\n"],
    ]);
}

#[test]
fn new_lines_go_among_their_neighbours_in_the_files_steps() {
    check(&[
        ["a:\n  b:\n    c: 1\n", "  c: 1", "  c: 1\n  d: 2", "a:\n  b:\n    c: 1\n    d: 2\n"],
        ["a:\n  b:\n    c: 1\n", "  c: 1", "  c: 1\n    d: 2", "a:\n  b:\n    c: 1\n    d: 2\n"],
        ["f:\n    x( 1 )\n", "x(1)", "x(1)\ny()", "f:\n    x( 1 )\n    y()\n"],
        ["f:\n    x( 1 )\n", "x(1)", "x(1)\n    y()", "f:\n    x( 1 )\n    y()\n"],
        ["f:\n    x( 1 )\n", "x(1)", "if c:\n  x(1)", "f:\n    if c:\n        x( 1 )\n"],
        ["f:\n    x( 1 )\n", "x(1)", "if c:\n        x(1)", "f:\n    if c:\n        x( 1 )\n"],
        ["f:\n\tif a:\n\t\tb\n\t\tc\n", "if a:\n  b\n  c", "b\nc", "f:\n\tb\n\tc\n"],
        ["all: a \nb:\n\tcc\n", "all: a\n", "all: a\n    ld\n", "all: a \n\tld\nb:\n\tcc\n"],
        [
            "x:\n    y: 1\n- a: 1 \n",
            "- a: 1\n",
            "- a: 1\n  b: 2\n",
            "x:\n    y: 1\n- a: 1 \n  b: 2\n",
        ],
        [
            "{\n\ta;\n\tb;\n",
            "  a;\n  b;",
            "  a;\n  /*\n   * c\n   */\n  b;",
            "{\n\ta;\n\t/*\n\t * c\n\t */\n\tb;\n",
        ],
    ]);
}

#[test]
fn line_breaks_at_the_edges_mean_what_they_do_in_an_exact_match() {
    check(&[
        ["a\n  f( b )\nc\n", "\n  f(b)", "", "a\nc\n"],
        ["a\n  f( b )\n  c\n", "f(b)\n  ", "", "a\n  c\n"],
        ["a\n\n  f( b )\n\nc\n", "\nf(b)\n\n", "\ng\n", "a\n\n  g\nc\n"],
        ["a \n", "a\n", "a\n\nb\n", "a \n\nb\n"],
        ["a", "a\n", "a\n\nb\n", "a\n\nb"],
    ]);
}

#[test]
fn what_could_be_written_in_two_ways_is_refused() {
    for [text, old, new] in [
        // One step out or two.
        ["a:\n    b:\n        c\n        d\n", "    c\n    d", "    c\n    d\ne"],
        // In the function or after it.
        ["def f():\n    x( 1 )\n", "x(1)", "x(1)\n\ndef g():\n    pass"],
        ["for a:\n    b\nc\n", "for a:\n    b\n    c", "for a:\n    b\n    d\n    c"],
        // The inner brace or the outer.
        ["f {\n  g {\n  }\n}\n", "g {\n}\n}", "g {\n}"],
        // A curly quote or a straight one.
        ["s = \"a “b” c\"\n", "s = \"a \"b\" c\"", "s = \"a \" + b + \" c\""],
        ["x = “a”\n", "x = “a\"", "x = \"a\""],
        // All that changes is what the old text got wrong.
        ["f(“a”)\n", "f(\"a\" )", "f(\"a\")"],
        // The file goes on where the old text has a line break.
        ["x=1 + 2\n", "x = 1\n", "x = 5\n"],
        ["f(a, b)\n", "f(\n  a,\n  b)", "f(\n  a, # one\n  b)"],
    ] {
        assert_eq!(edit(text, old, new), None, "{old:?} to {new:?}");
    }
}

#[test]
fn an_edit_is_carried_to_a_passage_with_other_words() {
    let text = "f:\n    s = \"“a”\" # note\n    n = count * 2\n";
    let within = |old, new| {
        let splice = ladder::locate_within(text, 3..text.len(), old, new)?;
        Some(Text::new(text.into()).splice(&[splice]).unwrap().as_str().to_owned())
    };
    let old = "s = \"\"a\"\"\nn = amount * 2";
    assert_eq!(within(old, "s = \"\"a\"\"\nn = amount * 3"), Some(text.replace('2', "3")));
    assert_eq!(within("n = amount * 2", "n = 0"), Some(text.replace("count * 2", "0")));
    // The comment that the old text lacks would go with its line.
    assert_eq!(within(old, "n = amount * 2"), None);
}

#[test]
fn indentation_is_written_as_typed_if_the_old_text_has_the_files() {
    check(&[
        [
            "A = a \\\n    b\n",
            "A=a \\\n    b",
            "A=a \\\n    b\nc:\n\trm",
            "A = a \\\n    b\nc:\n\trm\n",
        ],
        ["all:\n    a \n    b\n", "    a\n    b", "\ta\n\tb", "all:\n\ta \n\tb\n"],
        [
            "  a \n  if b:\n    c\n",
            "  a\n  if b:\n    c",
            "    a\n    if b:\n        c",
            "    a \n    if b:\n        c\n",
        ],
    ]);
}

#[test]
fn an_aligned_line_is_no_level() {
    let text = "{\n\tf(a,\n\t    b);\n\tg();\n";
    let old = "    f(a,\n        b);\n    g();";
    check(&[
        [
            text,
            old,
            &format!("{old}\n    if (x)\n        h();"),
            &format!("{text}\tif (x)\n\t\th();\n"),
        ],
        [text, old, &old.replace("b);", "c,\n        b);"), &text.replace("b);", "c,\n\t    b);")],
    ]);
}

#[test]
fn an_exact_match_without_its_indentation_leaves_none_behind() {
    let text = "a:\n  b:\n    c: 1\n    e: 1\n  d: 2\n";
    check(&[
        [text, "  e: 1\n", "", "a:\n  b:\n    c: 1\n  d: 2\n"],
        [text, "e: 1\n", "", "a:\n  b:\n    c: 1\n  d: 2\n"],
        [text, "e: 1\n  d: 2", "  d: 2", "a:\n  b:\n    c: 1\n  d: 2\n"],
        ["f:\n    x = 1\n", "x = 1", "with a:\n    x = 1", "f:\n    with a:\n        x = 1\n"],
        ["f:\n    x = 1\n", "x = 1", "with a:\n        x = 1", "f:\n    with a:\n        x = 1\n"],
        ["f:\n    x = 1\n", "x = 1", "x = 1\ny = 2", "f:\n    x = 1\ny = 2\n"],
    ]);
    let twice = ladder::locate("a:\n  x\nb:\n      x\n", "    x", "    x\n    y", false);
    assert_eq!(twice, Err(Miss::Ambiguous(ladder::Rung::Indentation, vec![2, 4])));
}
