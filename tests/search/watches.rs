//! A server gives back the watches that it no longer needs.

use std::fs;

use rootbound::json;

use super::{wait_until, watches};
use crate::support::Tree;

#[test]
fn a_folder_that_is_moved_out_or_ignored_takes_no_watches_for_its_files() {
    let tree = Tree::with(&[(".git/HEAD", "")]);
    let mut server = tree.serve(&[]);
    let mut comes_to = |count| {
        wait_until(|| {
            server.call("grep_search", json!({"pattern": "needle"}));
            watches(server.process.id()) == count
        })
    };
    for round in 0..3 {
        (0..20).for_each(|n| tree.put(format!("package/inner/{n}"), "text\n"));
        comes_to(3 + 20);
        fs::rename(tree.root.join("package"), tree.base.join(round.to_string())).unwrap();
        comes_to(1);
    }
    (0..20).for_each(|n| tree.put(format!("{n}.log"), "text\n"));
    comes_to(1 + 20);
    tree.put(".git/info/exclude", "*.log\n");
    comes_to(1);
}
