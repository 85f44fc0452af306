//! What our own host keeps of a file that it replaces, and what it refuses.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::process::Command;

use rootbound::Workspace;
use rustix::process::{getegid, geteuid, getgroups};
use tempfile::TempDir;

use super::{assert_has, call, edit, mode, one_shot, run, set_mode, write};
use crate::support::{Calling, Tree};

#[test]
fn the_mode_is_kept() {
    for kept in [0o600, 0o640, 0o666, 0o700, 0o755, 0o777] {
        let tree = Tree::with(&[("a", "one\n")]);
        set_mode(&tree, "a", kept);
        one_shot(&tree).open().unwrap().ok("edit", edit("a", "one", "two"));
        assert_eq!((tree.text("a").as_str(), mode(&tree, "a")), ("two\n", kept));
    }
}

#[test]
fn a_new_file_has_the_mode_that_any_program_would_give_it() {
    let tree = Tree::with(&[("usual/a", "")]);
    one_shot(&tree).open().unwrap().ok("write_file", write("new/a", "x"));
    assert_eq!(
        ["new", "new/a"].map(|path| mode(&tree, path)),
        ["usual", "usual/a"].map(|path| mode(&tree, path))
    );
}

#[test]
fn the_owner_is_kept() {
    // An ordinary user can give a file away only to another of their groups.
    let other_group = getgroups().unwrap().into_iter().find(|group| *group != getegid());
    let (user, group) = match geteuid() {
        user if user.is_root() => (4321, 8765),
        user => (user.as_raw(), other_group.unwrap_or(getegid()).as_raw()),
    };
    let tree = Tree::with(&[("a", "one\n")]);
    chown(tree.root.join("a"), Some(user), Some(group)).unwrap();
    one_shot(&tree).open().unwrap().ok("edit", edit("a", "one", "two"));
    let after = tree.root.join("a").metadata().unwrap();
    assert_eq!((after.uid(), after.gid()), (user, group));
}

#[test]
fn extended_attributes_are_kept() {
    // The system's temporary folder may be a tmpfs, which long had none.
    let root = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let path = root.path().join("a");
    fs::write(&path, "one\n").unwrap();
    xattr::set(&path, "user.origin", b"here").unwrap();
    let builder = Workspace::builder(root.path()).without_user_files().approve_all();
    builder
        .configure(|config| config.one_shot = Some(true))
        .open()
        .unwrap()
        .ok("edit", edit("a", "one", "two"));
    assert_eq!(xattr::get(&path, "user.origin").unwrap().unwrap(), b"here");
}

#[test]
fn a_read_only_file_is_refused_even_for_the_superuser() {
    let tree = Tree::with(&[("a", "one\n")]);
    set_mode(&tree, "a", 0o444);
    let workspace = one_shot(&tree).open().unwrap();
    let refusal = "a is read-only. Nothing was written. Ask the user to make it writable.";
    assert_eq!(workspace.err("edit", edit("a", "one", "two")), refusal);
    assert_eq!(workspace.err("write_file", write("a", "two")), refusal);
    assert_eq!((tree.text("a").as_str(), mode(&tree, "a")), ("one\n", 0o444));
    assert_eq!(tree.names(""), ["a"]);
}

#[test]
fn a_hard_linked_path_gets_a_copy_of_its_own() {
    let tree = Tree::with(&[("a", "one\n")]);
    set_mode(&tree, "a", 0o750);
    fs::hard_link(tree.root.join("a"), tree.base.join("outside")).unwrap();
    let reply = one_shot(&tree).open().unwrap().ok("edit", edit("a", "one", "two"));
    assert_has(&reply, "The file had other hard links.");
    assert_eq!([tree.text("a"), tree.text("../outside")], ["two\n", "one\n"]);
    assert_eq!(mode(&tree, "a"), 0o750);
}

#[test]
fn a_write_that_runs_out_of_room_leaves_the_old_bytes_and_no_litter() {
    let before = "one\n".repeat(1000);
    let tree = Tree::with(&[("a", &before)]);
    let mut growing = edit("a", "one", &"long ".repeat(20));
    growing["replace_all"] = true.into();
    for (tool, arguments) in [("edit", growing), ("write_file", write("new/b", &before.repeat(10)))]
    {
        // A limit on file size fails a write halfway as a full disk does, and needs no privilege.
        let inner = call(&tree, tool, &arguments);
        let mut limited = Command::new("/bin/sh");
        limited.args(["-c", "trap '' XFSZ; ulimit -f 16; exec \"$@\" --approve auto", "sh"]);
        limited.arg(inner.get_program()).args(inner.get_args()).current_dir(&tree.root).env_clear();
        let ended =
            run(limited.envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?)))));
        assert_has(&ended.stderr, "the file may not grow so large. Nothing was written.");
        assert_eq!(tree.text("a"), before);
        assert_eq!(tree.names(""), ["a"]);
    }
}
