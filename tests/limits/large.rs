//! Large jobs within the limits give the right result, in a reply that a model can take.

use std::os::unix::fs::FileExt;

use encoding_rs::{GBK, UTF_8};
use rootbound::{Dialect, json};

use super::{assert_holds, edit, sparse_lines};
use crate::support::{Calling, Tree};

const SHORT_REPLY: usize = 120_000;

fn source(lines: usize) -> String {
    (1..=lines).map(|number| format!("    let 变量名称_{number} = compute(alpha);\n")).collect()
}

#[test]
fn replace_all_keeps_endings_and_encoding() {
    for (ending, encoding) in [("\n", UTF_8), ("\r\n", UTF_8), ("\r\n", GBK)] {
        let stored = |text: &str| encoding.encode(&text.replace('\n', ending)).0.into_owned();
        let text = source(100_000);
        let tree = Tree::with(&[("a", stored(&text))]);
        let mut arguments = edit("a", "名称", "名字");
        arguments["allow_multiple"] = true.into();
        let reply = tree.open(Dialect::Gemini).ok("replace", arguments);
        assert_holds(&reply, "(100000 replacements)");
        assert!(reply.len() < SHORT_REPLY);
        assert!(tree.bytes("a") == stored(&text.replace("名称", "名字")));
    }
}

#[test]
fn a_miss_finds_the_nearest_line_among_many() {
    let tree = Tree::with(&[("a", source(200_000))]);
    let arguments = edit("a", "let 变量名称_123456 = compute(alpho);", "x");
    assert_holds(&tree.open(Dialect::Gemini).err("replace", arguments), "line 123456 has");
}

#[test]
fn the_most_edits_apply_in_order() {
    let tree = Tree::with(&[("a", "<0>\r\n")]);
    let step =
        |n| json!({"old_string": format!("<{n}>"), "new_string": format!("{n}\n<{}>", n + 1)});
    let edits: Vec<_> = (0..1000).map(step).collect();
    let arguments = json!({"file_path": "a", "instruction": "count", "edits": edits});
    tree.open(Dialect::Gemini).ok("replace", arguments);
    let counted: String = (0..1000).map(|n| format!("{n}\r\n")).collect();
    assert_eq!(tree.text("a"), counted + "<1000>\r\n");
}

#[test]
fn one_long_line_is_read_searched_and_edited() {
    let line = |middle: &str| ["var a=1;".repeat(1 << 20), "var b=2;".repeat(1 << 20)].join(middle);
    let tree = Tree::with(&[("a.js", line("needle(1);"))]);
    let workspace = tree.builder(Dialect::Qwen).memory_limit(256 << 20).open().unwrap();
    for (reply, part) in [
        (workspace.ok("read_file", json!({"file_path": "a.js"})), "[truncated]"),
        (workspace.ok("grep_search", json!({"pattern": r"needle\(\d"})), "needle(1)"),
        (workspace.err("edit", edit("a.js", "needle(7);", "x")), "needle(1)"),
        (workspace.ok("edit", edit("a.js", "needle(1)", "needle(2)")), "1 replacements"),
    ] {
        assert_holds(&reply, part);
        assert!(reply.len() < SHORT_REPLY);
    }
    assert!(tree.text("a.js") == line("needle(2);"));
}

#[test]
fn a_page_beyond_four_gibibytes_is_read_in_little_memory() {
    let tree = Tree::new();
    let (size, line_bytes) = (4100 << 20, 1 << 20);
    sparse_lines(&tree, "a.log", size, line_bytes).write_all_at(b"the end\n", size).unwrap();
    let workspace = tree.builder(Dialect::Qwen).memory_limit(32 << 20).open().unwrap();
    let offset = (1 << 16) + size / line_bytes;
    let page = workspace.ok("read_file", json!({"file_path": "a.log", "offset": offset}));
    assert_holds(&page, &format!("of {} total lines", offset + 1));
    assert_holds(&page, "the end");
}

#[test]
fn a_notebook_may_nest_to_any_depth() {
    let nested = "[".repeat(1 << 20) + &"]".repeat(1 << 20);
    let notebook = |source: &str| {
        format!(
            r#"{{"cells":[{{"cell_type":"raw","metadata":{{"x":{nested}}},"source":"{source}"}}]}}"#
        )
    };
    let tree = Tree::with(&[("a.ipynb", notebook("old"))]);
    let workspace = tree.open(Dialect::Qwen);
    assert_holds(&workspace.ok("read_file", json!({"file_path": "a.ipynb"})), "old");
    let arguments = json!({"notebook_path": "a.ipynb", "cell_id": "cell-0", "new_source": "new"});
    workspace.ok("notebook_edit", arguments);
    assert!(tree.text("a.ipynb") == notebook("new"));
}
