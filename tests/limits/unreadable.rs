//! What the user may not read is skipped by name.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use rootbound::json;

use super::assert_holds;
use crate::support::{Server, Tree};

pub const NOBODY: u32 = 65534;

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

/// The binary under a user whom modes bind, which the superuser is not.
pub fn unprivileged(tree: &Tree) -> Command {
    let own = tree.command();
    if !rustix::process::geteuid().is_root() {
        return own;
    }
    // Another process makes the copy: a file that this one had open for writing might be busy when it is run.
    let (binary, cache) = (tree.base.join("rootbound"), tree.base.join("cache"));
    let warm = own.get_envs().find(|(name, _)| *name == "XDG_CACHE_HOME").unwrap().1.unwrap();
    for (from, to) in [(own.get_program(), &binary), (warm, &cache)] {
        assert!(Command::new("cp").arg("-R").arg(from).arg(to).status().unwrap().success());
    }
    let mut paths = vec![tree.base.clone()];
    while let Some(path) = paths.pop() {
        chown(&path, Some(NOBODY), Some(NOBODY)).unwrap();
        paths.extend(fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path()));
    }
    let mut command = Command::new(binary);
    command.env_clear().env("HOME", tree.base.join("home")).env("XDG_CACHE_HOME", cache);
    command.current_dir(&tree.root).uid(NOBODY).gid(NOBODY);
    command
}

#[test]
fn unreadable_entries_are_named_and_the_rest_is_found() {
    let files = ["first.txt", "locked/a.txt", "names-only/b.txt", "private.txt", "z/last.txt"];
    let tree = Tree::with(&files.map(|name| (name, "needle")));
    let mut command = unprivileged(&tree);
    let modes = [("locked", 0o000), ("names-only", 0o400), ("private.txt", 0o000)];
    modes.iter().for_each(|(name, mode)| set_mode(&tree.root.join(name), *mode));
    let mut server = Server::start(command.args(["mcp", "--tools", "all"]));
    let searches = [("grep_search", "needle"), ("glob", "**/*.txt"), ("grep_search", "needle")]
        .map(|(tool, pattern)| server.call(tool, json!({"pattern": pattern})));
    let listing = server.call("list_directory", json!({"path": "."}));
    let refusals = [
        server.call("read_file", json!({"file_path": "private.txt"})),
        server.call("read_file", json!({"file_path": "locked/a.txt"})),
        server.call("list_directory", json!({"path": "locked"})),
        server.call("grep_search", json!({"pattern": "needle", "path": "locked"})),
    ];
    modes.iter().for_each(|(name, _)| set_mode(&tree.root.join(name), 0o700));

    for found in &searches {
        assert!(!found.is_error, "{}", found.text);
        for part in ["first.txt", "last.txt", "locked/ (permission denied)", "names-only/"] {
            assert_holds(&found.text, part);
        }
    }
    assert_holds(&searches[2].text, "private.txt (permission denied)");
    assert_holds(&listing.text, "[DIR] locked");
    for refusal in refusals {
        assert!(refusal.is_error);
        assert_holds(&refusal.text, "permission denied");
    }
    assert_holds(&server.call("grep_search", json!({"pattern": "needle"})).text, "Found 5 matches");
}
