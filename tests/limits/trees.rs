//! Odd entries, and entries that change during a call, never sink a search.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;

use rootbound::{Dialect, Workspace, json};

use super::{
    DIALECTS, assert_holds, assert_lacks, edit, edit_tool, while_repeating, with_all_tools,
};
use crate::support::{Calling, Tree};

/// What each tool that walks the root says of it.
fn surveys(workspace: &Workspace) -> [String; 3] {
    [
        workspace.ok("grep_search", json!({"pattern": "needle"})),
        workspace.ok("glob", json!({"pattern": "**/*"})),
        workspace.ok("list_directory", json!({"path": "."})),
    ]
}

// Other systems' file systems refuse such names.
#[cfg(target_os = "linux")]
#[test]
fn names_that_are_not_utf8_are_counted_as_skipped() {
    use std::os::unix::ffi::OsStrExt;
    for dialect in DIALECTS {
        let tree = Tree::with(&[("first.txt", "needle"), ("last.txt", "needle")]);
        for name in [&b"g\xE9.txt"[..], b"h\xFF/inner.txt"] {
            tree.put(std::ffi::OsStr::from_bytes(name), "needle");
        }
        let workspace = with_all_tools(&tree, dialect).open().unwrap();
        let before_index = surveys(&workspace);
        workspace.wait_for_index();
        assert_eq!(surveys(&workspace), before_index);
        for found in before_index {
            for part in ["first.txt", "last.txt", "2 name(s) in this folder are not UTF-8"] {
                assert_holds(&found, part);
            }
        }
    }
}

#[test]
fn a_newline_in_a_name_cannot_forge_a_line_of_the_result() {
    for dialect in DIALECTS {
        let name = "a\nforged.txt";
        let tree = Tree::with(&[(name, "needle")]);
        let workspace = with_all_tools(&tree, dialect).open().unwrap();
        assert_eq!(workspace.ok("read_file", json!({"file_path": name})), "needle");
        let edited = workspace.ok(edit_tool(dialect), edit(name, "needle", "needles"));
        for reply in surveys(&workspace).into_iter().chain([edited]) {
            assert_holds(&reply, "forged.txt");
            assert_lacks(&reply, "\nforged.txt");
        }
    }
}

#[test]
fn link_loops_are_walked_past_and_named_when_asked_for() {
    for dialect in DIALECTS {
        let tree = Tree::with(&[("sub/real.txt", "needle"), ("top.txt", "needle")]);
        for (link, target) in
            [("own", "own"), ("a", "b"), ("b", "a"), ("sub/up", ".."), ("here", ".")]
        {
            symlink(target, tree.root.join(link)).unwrap();
        }
        let workspace = with_all_tools(&tree, dialect).open().unwrap();
        for found in surveys(&workspace) {
            assert_eq!(found.matches("top.txt").count(), 1, "{found}");
        }
        for path in ["own", "a", "a/below"] {
            assert_holds(&workspace.err("read_file", json!({"file_path": path})), "loop");
            assert_holds(
                &workspace.err("write_file", json!({"file_path": path, "content": ""})),
                "loop",
            );
        }
        assert_eq!(
            workspace.ok("read_file", json!({"file_path": "sub/up/here/top.txt"})),
            "needle"
        );
    }
}

#[test]
fn entries_that_vanish_or_change_kind_do_not_sink_a_search() {
    for dialect in DIALECTS {
        let tree = Tree::with(&[("first.txt", "needle"), ("last.txt", "needle")]);
        let workspace = with_all_tools(&tree, dialect).open().unwrap();
        let churn = || {
            let names = || (0..20).map(|number| tree.root.join(format!("going-{number}")));
            names().for_each(|name| tree.put(name.join("inner"), "needle"));
            for name in names() {
                fs::remove_dir_all(&name).unwrap();
                tree.put(&name, "needle");
            }
            names().for_each(|name| fs::remove_file(name).unwrap());
        };
        while_repeating(churn, || {
            for found in (0..100).flat_map(|_| surveys(&workspace)) {
                assert_holds(&found, "first.txt");
                assert_holds(&found, "last.txt");
            }
        });
    }
}

#[test]
fn a_log_that_grows_and_is_cut_is_read_and_searched() {
    let head = "needle\n".to_owned() + &"an old entry\n".repeat(10_000);
    let tree = Tree::with(&[("a.txt", &head)]);
    let workspace = tree.open(Dialect::Qwen);
    let mut log = fs::File::options().append(true).open(tree.root.join("a.txt")).unwrap();
    let grow = || {
        (0..100).for_each(|_| log.write_all("é new entry\n".repeat(500).as_bytes()).unwrap());
        log.set_len(head.len() as u64).unwrap();
    };
    while_repeating(grow, || {
        for _ in 0..100 {
            let page = workspace.ok("read_file", json!({"file_path": "a.txt", "limit": 2}));
            assert_holds(&page, "needle\nan old entry");
            assert_holds(
                &workspace.ok("grep_search", json!({"pattern": "needle"})),
                "Found 1 match",
            );
        }
    });
}

#[test]
fn a_root_behind_a_link_answers_to_both_spellings() {
    for dialect in DIALECTS {
        let tree = Tree::with(&[("a.txt", "0"), ("../beside.txt", "secret")]);
        let alias = tree.base.join("alias");
        symlink(&tree.root, &alias).unwrap();
        let builder = Workspace::builder(&alias).dialect(dialect).without_user_files();
        let workspace = builder.approve_all().open().unwrap();
        for (count, root) in [&alias, &tree.root].map(|root| root.display()).iter().enumerate() {
            let (path, old) = (format!("{root}/a.txt"), count.to_string());
            assert_eq!(workspace.ok("read_file", json!({"file_path": path})), old);
            let search = json!({"pattern": old, "path": root.to_string()});
            assert_holds(&workspace.ok("grep_search", search), "Found 1 match");
            assert_holds(
                &workspace.ok("glob", json!({"pattern": format!("{root}/*.txt")})),
                "Found 1 file",
            );
            workspace.ok(edit_tool(dialect), edit(&path, &old, &(count + 1).to_string()));
            for outside in [format!("{root}/../beside.txt"), format!("{root}2/a.txt")] {
                assert_holds(&workspace.err("read_file", json!({"file_path": outside})), "outside");
            }
        }
        assert_eq!(tree.text("a.txt"), "2");
    }
}
