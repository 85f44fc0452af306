//! The binary under the limits, pipes, folders and caches that a parent process may give it.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::{FileExt, MetadataExt, chown};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use rootbound::{Dialect, json};
use rustix::fs::{CWD, FileType, Mode};

use super::unreadable::{NOBODY, unprivileged};
use super::{assert_holds, assert_lacks, edit, while_repeating};
use crate::support::{Server, Tree};

/// `command`, run by a shell after `setup`. `launcher` goes in front of the shell.
fn after(launcher: &[&str], setup: &str, command: &Command) -> Command {
    let mut shell = Command::new("env");
    shell.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    shell
        .envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .current_dir(command.get_current_dir().unwrap());
    shell
        .args(launcher)
        .args(["sh", "-c", &format!("{setup} && exec \"$0\" \"$@\"")])
        .arg(command.get_program())
        .args(command.get_args());
    shell
}

/// A command with its own copy of the cache, and the files of code in that.
fn with_own_cache(tree: &Tree) -> (Command, Vec<PathBuf>) {
    let (mut command, cache) = (tree.command(), tree.base.join("cache"));
    let warm = command.get_envs().find(|(name, _)| *name == "XDG_CACHE_HOME").unwrap().1.unwrap();
    assert!(Command::new("cp").arg("-R").arg(warm).arg(&cache).status().unwrap().success());
    command.env("XDG_CACHE_HOME", &cache).args([
        "call",
        "grep_search",
        "pattern=needle",
        "--verbose",
    ]);
    let files = fs::read_dir(cache.join("rootbound")).unwrap().map(|entry| entry.unwrap().path());
    (
        command,
        files
            .filter(|file| file.extension().is_some_and(|extension| extension == "cwasm"))
            .collect(),
    )
}

#[track_caller]
fn assert_finds_needle(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("a:1:needle"), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn damaged_code_in_the_cache_is_compiled_again() {
    let tree = Tree::with(&[("a", "needle")]);
    let (mut command, files) = with_own_cache(&tree);
    assert_lacks(&assert_finds_needle(&mut command), "damaged");
    for file in files {
        File::options()
            .write(true)
            .open(file)
            .unwrap()
            .write_all_at(&vec![0; 4 << 20], 1 << 16)
            .unwrap();
    }
    assert_holds(&assert_finds_needle(&mut command), "is damaged");
    assert_lacks(&assert_finds_needle(&mut command), "damaged");
}

#[test]
fn a_cache_on_a_noexec_mount_is_used() {
    let tree = Tree::with(&[("a", "needle")]);
    let (command, files) = with_own_cache(&tree);
    let mount = "mount --bind ../cache ../cache && mount -o remount,bind,noexec ../cache";
    if !after(&["unshare", "-m"], &format!("{mount} && exit"), &command).status().unwrap().success()
    {
        return eprintln!("skipped: this user cannot make a private mount");
    }
    let inodes = || files.iter().map(|file| file.metadata().unwrap().ino()).collect::<Vec<_>>();
    let before = inodes();
    assert_finds_needle(&mut after(&["unshare", "-m"], mount, &command));
    assert_eq!(inodes(), before);
}

#[test]
fn no_tool_reaches_a_folder_that_another_session_may_load_code_from() {
    let temporary = format!("tmp/rootbound-{}/b.cwasm", rustix::process::geteuid().as_raw());
    let tree = Tree::with(&[("home/.cache/rootbound/a.cwasm", "x")]);
    let mut server = Server::start(
        tree.command()
            .env("HOME", tree.root.join("home"))
            .env("TMPDIR", tree.root.join("tmp"))
            .args(["mcp", "--root", "."]),
    );
    assert_holds(&server.call("glob", json!({"pattern": "**/*"})).text, "No files");
    for path in ["home/.cache/rootbound/b.cwasm", &temporary] {
        assert!(server.call("write_file", json!({"file_path": path, "content": "x"})).is_error);
        assert!(!tree.root.join(path).exists());
    }
}

#[test]
fn the_home_folder_and_those_above_it_are_served_only_when_named() {
    let tree = Tree::with(&[("../home/diary", "private")]);
    let home = tree.base.join("home");
    for folder in [&home, &tree.base, Path::new("/")] {
        let output =
            tree.command().current_dir(folder).arg("mcp").stdin(Stdio::null()).output().unwrap();
        assert!(!output.status.success());
        assert_holds(&String::from_utf8(output.stderr).unwrap(), "--root");
    }
    let mut server = Server::start(tree.command().current_dir(&home).args(["mcp", "--root", "."]));
    assert_eq!(server.call("read_file", json!({"file_path": "diary"})).text, "private");
}

#[test]
fn a_write_past_the_limit_on_file_size_fails_and_the_server_goes_on() {
    let before = format!("one\n{}", "x\n".repeat(150_000));
    let tree = Tree::with(&[("a", &before)]);
    let mut server = Server::start(&mut after(
        &[],
        "ulimit -f 100",
        tree.command().args(["mcp", "--dialect", "gemini"]),
    ));
    assert_holds(&server.call("replace", edit("a", "one", "two")).text, "may not grow so large");
    assert!(!server.call("write_file", json!({"file_path": "b", "content": "x"})).is_error);
    assert_eq!((tree.text("a"), tree.names("")), (before, vec!["a".to_owned(), "b".to_owned()]));
}

#[test]
fn a_search_runs_in_a_small_address_space() {
    let tree = Tree::with(&[("a", "needle")]);
    assert_finds_needle(&mut after(
        &[],
        "ulimit -v 2097152",
        tree.command().args(["call", "grep_search", "pattern=needle"]),
    ));
}

#[test]
fn pipes_that_do_not_block_lose_nothing() {
    let tree = Tree::with(&[("a", format!("{:99}\n", 1).repeat(900))]);
    let ((input, mut requests), (mut replies, output)) =
        (std::io::pipe().unwrap(), std::io::pipe().unwrap());
    rustix::io::ioctl_fionbio(&input, true).unwrap();
    rustix::io::ioctl_fionbio(&output, true).unwrap();
    let mut process = tree
        .command()
        .args(["call", "read_file", "-", "--dialect", "gemini"])
        .stdin(input)
        .stdout(output)
        .spawn()
        .unwrap();
    // First the input is empty, and then the output is full.
    std::thread::sleep(Duration::from_millis(300));
    requests.write_all(br#"{"file_path": "a"}"#).unwrap();
    drop(requests);
    std::thread::sleep(Duration::from_millis(300));
    let mut text = String::new();
    replies.read_to_string(&mut text).unwrap();
    assert!(process.wait().unwrap().success() && text == tree.text("a"));
}

#[test]
fn ones_own_file_keeps_a_group_that_one_is_not_in() {
    if !rustix::process::geteuid().is_root() {
        return eprintln!("skipped: only the superuser can make such a file");
    }
    let tree = Tree::with(&[("a", "one\n")]);
    let mut command = unprivileged(&tree);
    chown(tree.root.join("a"), Some(NOBODY), Some(888)).unwrap();
    let answer = Server::start(command.args(["mcp", "--dialect", "gemini"]))
        .call("replace", edit("a", "one", "two"));
    assert_eq!(
        (tree.text("a").as_str(), tree.root.join("a").metadata().unwrap().gid()),
        ("two\n", 888),
        "{answer:?}"
    );
    assert_eq!(tree.names(""), ["a"]);
}

#[test]
fn a_file_or_folder_that_is_swapped_for_a_named_pipe_blocks_no_call() {
    let tree = Tree::with(&[("d/a", "needle"), ("z", "needle")]);
    let (pipe, aside) = (tree.base.join("pipe"), tree.base.join("aside"));
    rustix::fs::mknodat(CWD, &pipe, FileType::Fifo, Mode::RWXU, 0).unwrap();
    let swap = || {
        for path in ["d/a", "d"].map(|path| tree.root.join(path)) {
            for (from, to) in [(&path, &aside), (&pipe, &path), (&path, &pipe), (&aside, &path)] {
                fs::rename(from, to).unwrap();
            }
        }
    };
    let workspace = tree.open(Dialect::Qwen);
    while_repeating(swap, || {
        for _ in 0..3000 {
            workspace.call("read_file", &json!({"file_path": "d/a"}));
            assert_holds(
                &workspace.call("grep_search", &json!({"pattern": "needle"})).text(),
                "z:1:needle",
            );
        }
    });
}
