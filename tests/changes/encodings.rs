//! Declared and guessed encodings, and the one judgement of what is text.

use encoding_rs::{EUC_KR, Encoding, GBK, SHIFT_JIS, WINDOWS_1251};
use rootbound::{Dialect, json};

use super::{assert_has, edit, one_shot, write};
use crate::support::{Calling, Tree};

const WORDS: [(&Encoding, &str, &str); 4] = [
    (GBK, "数量", "最小"),
    (SHIFT_JIS, "数量", "最小"),
    (EUC_KR, "수량", "최소"),
    (WINDOWS_1251, "Да", "Нет"),
];

#[test]
fn a_declared_encoding_holds_for_every_tool_also_in_an_ascii_or_a_new_file() {
    for (encoding, word, other) in WORDS {
        let name = encoding.name();
        let config = format!("[*]\ncharset = utf-8\n[sub/**.txt]\ncharset = {name}\n");
        let heads = [
            format!("# coding: {name}\n"),
            format!("<?xml version=\"1.0\" encoding=\"{name}\"?>\n"),
            String::new(),
        ];
        for head in heads {
            let bytes = |body: &str| encoding.encode(&format!("{head}{body}\n")).0.into_owned();
            let tree = Tree::with(&[("sub/a.txt", bytes(word)), ("sub/ascii.txt", bytes("none"))]);
            tree.put(".editorconfig", if head.is_empty() { &*config } else { "" });
            let workspace = one_shot(&tree).open().unwrap();
            assert_eq!(
                workspace.ok("read_file", json!({"file_path": "sub/a.txt"})),
                format!("{head}{word}\n")
            );
            assert_has(&workspace.ok("grep_search", json!({"pattern": word})), "Found 1 match");
            workspace.ok("edit", edit("sub/a.txt", word, other));
            assert_has(&workspace.ok("edit", edit("sub/ascii.txt", "none", other)), name);
            workspace.ok("write_file", write("sub/new.txt", &format!("{head}{other}\n")));
            for file in ["sub/a.txt", "sub/ascii.txt", "sub/new.txt"] {
                assert_eq!(tree.bytes(file), bytes(other), "{file} with {head:?}");
            }
        }
    }
}

#[test]
fn on_a_weak_guess_new_letters_are_refused_and_the_advice_works() {
    for (encoding, word, other) in WORDS {
        let bytes = |text: &str| encoding.encode(text).0.into_owned();
        let tree = Tree::with(&[("a.c", bytes(&format!("int n; // {word}\n")))]);
        let workspace = one_shot(&tree).open().unwrap();
        assert_has(&workspace.ok("read_file", json!({"file_path": "a.c"})), "guessed to be");
        assert_has(&workspace.ok("grep_search", json!({"pattern": "int"})), "guessed to be");
        assert_has(
            &workspace.ok("edit", edit("a.c", "int", "long")),
            "a guess from few characters",
        );
        let insertion = edit("a.c", "long", &format!("/* {other} */ long"));
        assert_has(&workspace.err("edit", insertion.clone()), ".editorconfig");
        workspace.ok(
            "write_file",
            write(".editorconfig", &format!("[a.c]\ncharset = {}\n", encoding.name())),
        );
        workspace.ok("edit", insertion);
        assert_eq!(tree.bytes("a.c"), bytes(&format!("/* {other} */ long n; // {word}\n")));
    }
}

#[test]
fn the_index_follows_a_change_to_editorconfig() {
    let tree = Tree::with(&[("a.txt", WINDOWS_1251.encode("answer: Да\n").0)]);
    let workspace = tree.open(Dialect::Qwen);
    for (charset, outcome) in
        [("latin1", "No matches"), ("cp1251", "Found 1"), ("koi8-r", "No matches")]
    {
        tree.put(".editorconfig", format!("[*]\ncharset = {charset}\n"));
        assert_has(
            &workspace.ok("grep_search", json!({"pattern": ": Да", "case_sensitive": true})),
            outcome,
        );
        workspace.wait_for_index();
    }
}

#[test]
fn a_declaration_cannot_be_changed_to_one_that_garbles_the_file() {
    let tree = Tree::with(&[("a.py", WINDOWS_1251.encode("# coding: cp1251\nYES = 'Да'\n").0)]);
    let error = one_shot(&tree).open().unwrap().err("edit", edit("a.py", "cp1251", "utf-8"));
    assert_has(&error, "be read as UTF-8, but is in windows-1251");
}

#[test]
fn every_tool_takes_the_same_files_for_text_whatever_their_names() {
    let utf16: Vec<u8> =
        "Это файл с меткой needle\r\n".encode_utf16().flat_map(u16::to_be_bytes).collect();
    let progress = format!("{}\nneedle\n", "\u{8}\u{8}\u{8} 1%".repeat(40));
    let contents: [(&[u8], bool); 6] = [
        (b"v 0 0 0 needle\n", true),
        (b"const key = needle + \"\0\" + b;\n", true),
        (progress.as_bytes(), true),
        (&utf16, true),
        (b"\0\x01needle\0\0\n", false),
        (b"needle\xFF\x01\x02\x03\x9C\x04\x1F\n", false),
    ];
    for (content, is_text) in contents {
        for name in ["a.obj", "a.ts", "a.zip", "a"] {
            let tree = Tree::with(&[(name, content)]);
            let workspace = tree.open(Dialect::Gemini);
            let shows =
                |tool, arguments| workspace.call(tool, &arguments).text().contains("needle");
            let verdicts = [
                shows("read_file", json!({"file_path": name})),
                shows("read_many_files", json!({"include": ["*"]})),
                shows("grep_search", json!({"pattern": "n.edle"})),
                !workspace.call("replace", &super::replace(name, "needle", "thread")).is_error,
            ];
            assert_eq!(verdicts, [is_text; 4], "{name}: {}", content.escape_ascii());
        }
    }
}
