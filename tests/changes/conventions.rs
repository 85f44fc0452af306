//! How new files are encoded: `defaultFileEncoding`, and the rules of Windows.

use rootbound::{Workspace, json};

use super::{call, edit, one_shot, run, write};
use crate::support::{Calling, Tree};

const PLAIN: &str = "é\nb\n";
const CRLF: &str = "é\r\nb\r\n";
const MARKED: &str = "\u{FEFF}é\nb\n";

fn open(tree: &Tree, windows: bool, code_page: &str, setting: Option<&str>) -> Workspace {
    if let Some(encoding) = setting {
        tree.put(
            ".qwen/settings.json",
            json!({"general": {"defaultFileEncoding": encoding}}).to_string(),
        );
    }
    let builder = one_shot(tree).configure(|config| {
        config.windows = Some(windows);
        config.system_encoding = Some(code_page.to_owned());
    });
    builder.open().unwrap()
}

#[test]
fn a_new_file_follows_the_table_whichever_tool_makes_it() {
    let rows = [
        (false, "en_US.UTF-8", None, "a.txt", PLAIN),
        (false, "zh_CN.GBK", None, "a.txt", PLAIN),
        (false, "zh_CN.GBK", None, "a.ps1", PLAIN),
        (false, "en_US.UTF-8", None, "a.bat", PLAIN),
        (false, "en_US.UTF-8", Some("utf-8"), "a.txt", PLAIN),
        (false, "en_US.UTF-8", Some("utf-8-bom"), "a.txt", MARKED),
        (true, "936", None, "a.txt", PLAIN),
        (true, "936", None, "a.bat", CRLF),
        (true, "65001", None, "a.cmd", CRLF),
        (true, "65001", None, "A.BAT", CRLF),
        (true, "936", Some("utf-8"), "a.bat", CRLF),
        (true, "936", Some("utf-8-bom"), "a.cmd", "\u{FEFF}é\r\nb\r\n"),
        (true, "936", None, "a.ps1", MARKED),
        (true, "950", None, "A.PS1", MARKED),
        (true, "932", None, "a.ps1", MARKED),
        (true, "437", None, "a.ps1", MARKED),
        (true, "65001", None, "a.ps1", PLAIN),
        (true, "936", Some("utf-8"), "a.ps1", PLAIN),
        (true, "65001", Some("utf-8-bom"), "a.ps1", MARKED),
    ];
    for row @ (windows, code_page, setting, name, expected) in rows {
        let tree = Tree::new();
        let workspace = open(&tree, windows, code_page, setting);
        let [written, edited] = ["written", "edited"].map(|folder| format!("{folder}/{name}"));
        workspace.ok("write_file", write(&written, PLAIN));
        workspace.ok("edit", edit(&edited, "", PLAIN));
        assert_eq!([tree.text(&written), tree.text(&edited)], [expected; 2], "{row:?}");
    }
}

#[test]
fn a_mark_or_an_ending_that_is_given_is_not_doubled() {
    let tree = Tree::new();
    let workspace = open(&tree, true, "936", None);
    workspace.ok("write_file", write("a.ps1", MARKED));
    workspace.ok("write_file", write("a.bat", "é\r\nb\n"));
    assert_eq!([tree.text("a.ps1"), tree.text("a.bat")], [MARKED, CRLF]);
}

#[test]
fn an_existing_file_keeps_its_own_encoding() {
    for (setting, before, after) in [
        (None, "a\n", PLAIN),
        (Some("utf-8-bom"), "a\n", PLAIN),
        (Some("utf-8"), "\u{FEFF}a\n", MARKED),
    ] {
        let tree = Tree::with(&[("a.ps1", before)]);
        open(&tree, true, "936", setting).ok("write_file", write("a.ps1", PLAIN));
        assert_eq!(tree.text("a.ps1"), after, "{setting:?}");
    }
}

#[test]
fn lines_written_into_an_existing_batch_file_end_in_crlf() {
    let tree = Tree::with(&[("whole.bat", "a\n"), ("one-line.bat", "a")]);
    let workspace = open(&tree, true, "65001", None);
    workspace.ok("write_file", write("whole.bat", PLAIN));
    workspace.ok("edit", edit("one-line.bat", "a", PLAIN));
    assert_eq!([tree.text("whole.bat"), tree.text("one-line.bat")], [CRLF; 2]);
}

#[test]
fn the_locale_decides_the_encoding_of_a_short_file() {
    for (locale, encoding) in
        [("zh_CN.GBK", encoding_rs::GBK), ("ja_JP.SJIS", encoding_rs::SHIFT_JIS)]
    {
        let tree = Tree::with(&[("a", encoding.encode("中\n").0)]);
        let ended = run(call(&tree, "edit", &edit("a", "中", "文"))
            .args(["--approve", "auto"])
            .env("LANG", locale));
        assert_eq!(ended.code, 0, "{ended:?}");
        assert_eq!(tree.bytes("a"), *encoding.encode("文\n").0);
    }
}
