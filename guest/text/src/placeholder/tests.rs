use super::replacing_text;
use crate::diff::Diff;

const OPEN: &str = "function open() {\n  return 1;\n}\n";
const CLOSE: &str = "function close() {\n  flush();\n  sync();\n  return 2;\n}\n";

const COMMENTS: [(&str, &str); 15] = [
    ("// ", ""),
    ("//", ""),
    ("# ", ""),
    ("/* ", " */"),
    ("<!-- ", " -->"),
    ("{/* ", " */}"),
    ("-- ", ""),
    ("; ", ""),
    ("% ", ""),
    ("' ", ""),
    ("REM ", ""),
    ("(* ", " *)"),
    ("{# ", " #}"),
    ("{{/* ", " */}}"),
    ("  pass  # ", ""),
];

const WORDINGS: [&str; 42] = [
    "...",
    "…",
    "... existing code ...",
    "...existing code...",
    "… rest of the file …",
    "... (other functions unchanged)",
    "... 200 more lines ...",
    "... close() and flush() as they were ...",
    "... keep the validation from before ...",
    "...existing validation logic",
    "rest of code ...",
    "Rest of the class remains the same",
    "The rest of the file is unchanged.",
    "(rest of the implementation)",
    "[Previous content remains unchanged]",
    "existing implementation",
    "Existing code here",
    "Your existing code goes here",
    "Keep all existing methods",
    "Other methods...",
    "other helper functions stay the same",
    "Remaining routes omitted for brevity",
    "omitted for brevity",
    "code omitted",
    "unchanged",
    "No changes below",
    "same as before",
    "close() is unchanged",
    "Everything else stays as is",
    "original code continues",
    "rest of the parser logic",
    "<snip>",
    "rest of the page",
    "Code continues...",
    "Existing code for loading and validating the config goes here",
    "TODO: rest of the code",
    "... 其余代码保持不变 ...",
    "其他代码不变",
    "此处省略",
    "既存のコード",
    "остальной код без изменений",
    "resto del código",
];

const HONEST: [&str; 14] = [
    "Wait for the other threads...",
    "Loading...",
    "Keep the existing value if the user has set one",
    "The rest of the buffer is padding, which the parser skips",
    "Unchanged files are skipped by the linker",
    "Remove the previous handler",
    "Close the file",
    "TODO: handle errors",
    "Moved to io/close.js",
    "close() was removed; use dispose()",
    "Retry with 1, 2, 4, ... seconds between attempts",
    "Both pointers must refer to the same block of memory",
    "Other platforms need no flush",
    "返回剩余的字节数",
];

fn found(old: &str, new: &str) -> Option<String> {
    replacing_text(old, new, &Diff::new(old, new).hunks()).map(str::to_owned)
}

fn in_each_syntax(wordings: &[&str]) -> Vec<String> {
    let comment = |words| COMMENTS.map(|(start, end)| format!("{start}{words}{end}"));
    wordings.iter().flat_map(comment).collect()
}

#[test]
fn every_wording_in_every_syntax_is_refused_where_text_goes() {
    let old = [OPEN, CLOSE].concat();
    for line in in_each_syntax(&WORDINGS) {
        for new in [
            format!("{OPEN}{line}\n"),
            format!("{}\n{line}\n", OPEN.replace('1', "3")),
            format!("{line}\n"),
        ] {
            assert_eq!(found(&old, &new).as_deref(), Some(line.trim()), "{new}");
        }
    }
}

#[test]
fn the_same_lines_pass_where_nothing_goes() {
    for line in in_each_syntax(&WORDINGS) {
        assert_eq!(found("", &format!("{OPEN}{line}\n")), None);
        assert_eq!(found(OPEN, &format!("{OPEN}{line}\n")), None);
        assert_eq!(found(&format!("{line}\n{OPEN}{CLOSE}"), &format!("{OPEN}    {line}\n")), None);
    }
}

#[test]
fn honest_comments_pass_even_where_text_goes() {
    for line in in_each_syntax(&HONEST) {
        assert_eq!(found(&[OPEN, CLOSE].concat(), &format!("{OPEN}{line}\n")), None);
    }
}

#[test]
fn code_with_dots_passes() {
    for line in [
        "  ...rest,",
        "  ...others",
        "[...existing, item]",
        "(other)",
        "<Other />",
        "f(a, ...)",
        "print('more...')",
    ] {
        assert_eq!(found(&[OPEN, CLOSE].concat(), &format!("{OPEN}{line}\n")), None, "{line}");
    }
    assert_eq!(found("def f():\n    pass\n", "def f():\n    ...\n"), None);
}

#[test]
fn a_body_does_not_become_dots() {
    let old = [OPEN, CLOSE].concat();
    for new in [
        "function close() { ... }",
        "function close() {\n  ...\n}",
        "function close() { /* unchanged */ }",
    ] {
        assert!(found(&old, &format!("{OPEN}{new}\n")).is_some(), "{new}");
    }
}

#[test]
fn an_example_in_a_fence_is_content_and_what_follows_it_is_not() {
    let old = "# Guide\n\nOne.\nTwo.\nThree.\nFour.\n";
    let example = "# Guide\n\n````md\n```js\n// ... existing code ...\n```\n````\n";
    assert_eq!(found(old, example), None);
    assert!(found(old, &format!("{example}\n[Rest of the document unchanged]\n")).is_some());
    for no_fence in ["api\n~~~\n", "# ~~~~~~\n", "```\n"] {
        assert!(
            found(
                old,
                &format!("{no_fence}# ... existing code ...\nend\n{}", no_fence.replace('`', ""))
            )
            .is_some()
        );
    }
    assert!(found(old, "```js\n// ... existing code ...\n```\n").is_some());
}

#[test]
fn our_own_marks_are_not_written_back() {
    let data = "QUJD".repeat(200);
    let old = format!("a = 1\nicon = \"{data}\";\n");
    for new in [
        format!("a = 2\nicon = \"{}... [truncated]\n", &data[..400]),
        format!("a = 2\nicon = \"{}... [truncated]\";\n", &data[..400]),
        format!("a = 1\n[truncated] ...{}\";\n", &data[..400]),
        "[File content truncated: showing lines 1-1 of 2 total lines.]\na = 2\n".to_owned(),
    ] {
        assert!(found(&old, &new).is_some(), "{new}");
    }
    assert_eq!(found("mark = \"\"\n", "mark = \"... [truncated]\"\n"), None);
}

#[test]
fn a_heading_over_new_code_passes() {
    assert_eq!(found(&[OPEN, CLOSE].concat(), "// Other helpers\nconst close = noop;\n"), None);
    assert_eq!(found("f(x)\n", "# Keep existing settings\ng(x)\n"), None);
    assert_eq!(found("# Tests\n\nOne.\n", "## Existing tests\n\nTwo.\n"), None);
    assert!(found(&CLOSE.repeat(4), "// unchanged\nconst close = noop;\n").is_some());
}
