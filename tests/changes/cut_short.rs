//! A write is cut short at each of its steps, with temporary files from the host and without.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::time::{Duration, SystemTime};

use rootbound::{Reply, Value, json};

use super::bare::{Bare, Fault};
use super::{assert_has, edit, mode, one_shot, set_mode, write};
use crate::support::{Calling, Tree};

const OLD: &str = "#!/bin/sh\necho the old and longer text\n";
const NEW: &str = "#!/bin/sh\necho new\n";
const MODE: u32 = 0o750;

fn script() -> Tree {
    let tree = Tree::with(&[("run.sh", OLD)]);
    set_mode(&tree, "run.sh", MODE);
    tree
}

fn replacing() -> Value {
    write("run.sh", NEW)
}

fn creating() -> Value {
    write("made/here/run.sh", NEW)
}

/// What a fault left behind.
struct Cut {
    tree: Tree,
    host: Bare,
    reply: Option<Reply>,
    /// Names the fault, for a failing assertion.
    label: String,
}

/// Runs a write once for each of its steps, with the fault at that step.
fn cuts(fault: Fault, temp_files: bool, arguments: Value) -> impl Iterator<Item = Cut> {
    let whole = script();
    let steps = Bare { temp_files, ..Bare::new(&whole.root) }.call("write_file", &arguments).steps;
    assert!(steps.contains(&"write"), "{steps:?}");
    // No program can clean up where removal itself fails.
    let is_fair =
        move |(_, step): &(usize, &str)| fault == Fault::Death || *step != "unlink_file_at";
    steps.into_iter().enumerate().filter(is_fair).map(move |(at, step)| {
        let tree = script();
        let host = Bare { temp_files, fault: Some((fault, at)), ..Bare::new(&tree.root) };
        let reply = host.call("write_file", &arguments).reply;
        assert_eq!(reply.is_none(), fault == Fault::Death);
        let label = format!("{fault:?} at step {at} ({step}), temp_files: {temp_files}");
        Cut { tree, host: Bare { fault: None, ..host }, reply, label }
    })
}

fn failures(arguments: fn() -> Value) -> impl Iterator<Item = Cut> {
    let kinds = [Fault::IoError, Fault::FullDisk]
        .into_iter()
        .flat_map(|fault| [(fault, true), (fault, false)]);
    kinds.flat_map(move |(fault, temp_files)| cuts(fault, temp_files, arguments()))
}

/// Makes the dead writer's lease look abandoned, without the wait.
fn age_lease(tree: &Tree, folder: &str) {
    if let Ok(lease) = File::open(tree.root.join(folder).join(".rootbound-write-lease")) {
        lease.set_modified(SystemTime::now() - Duration::from_secs(600)).unwrap();
    }
}

#[test]
fn a_write_keeps_the_mode_and_a_link_and_is_synced_on_both_sides_of_its_rename() {
    for temp_files in [true, false] {
        let tree = script();
        symlink("run.sh", tree.root.join("link")).unwrap();
        let run =
            Bare { temp_files, ..Bare::new(&tree.root) }.call("write_file", &write("link", NEW));
        assert_eq!((tree.text("run.sh").as_str(), mode(&tree, "run.sh")), (NEW, MODE));
        assert!(tree.root.join("link").is_symlink());
        assert_eq!(tree.names(""), ["link", "run.sh"]);
        let order: Vec<_> = run
            .steps
            .into_iter()
            .filter(|step| ["write", "sync", "rename_at"].contains(step))
            .collect();
        assert!(order.ends_with(&["write", "sync", "rename_at", "sync"]), "{order:?}");
    }
}

#[test]
fn a_failed_write_leaves_the_old_bytes_and_no_litter() {
    for Cut { tree, reply, label, .. } in failures(replacing) {
        assert_eq!(tree.text("run.sh"), if reply.unwrap().is_error { OLD } else { NEW }, "{label}");
        assert_eq!(tree.names(""), ["run.sh"], "{label}");
    }
}

#[test]
fn a_failed_write_keeps_the_mode() {
    let lost = failures(replacing).filter(|cut| mode(&cut.tree, "run.sh") != MODE);
    assert_eq!(lost.map(|cut| cut.label).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_failed_write_names_its_cause() {
    for temp_files in [true, false] {
        for (fault, cause) in [(Fault::IoError, "I/O error"), (Fault::FullDisk, "the disk is full")]
        {
            for Cut { reply, label, .. } in cuts(fault, temp_files, replacing()) {
                let reply = reply.unwrap();
                assert!(
                    !reply.is_error || reply.text().contains(cause),
                    "{label}: {}",
                    reply.text()
                );
            }
        }
    }
}

#[test]
fn a_failed_creation_leaves_no_file_and_no_folder() {
    for Cut { tree, reply, label, .. } in failures(creating) {
        if reply.unwrap().is_error {
            assert_eq!(tree.names(""), ["run.sh"], "{label}");
        } else {
            assert_eq!(tree.names("made/here"), ["run.sh"], "{label}");
            assert_eq!(tree.text("made/here/run.sh"), NEW, "{label}");
        }
    }
}

#[test]
fn a_death_leaves_a_whole_file_and_the_next_write_in_the_folder_tidies_up() {
    for temp_files in [true, false] {
        for Cut { tree, host, label, .. } in cuts(Fault::Death, temp_files, replacing()) {
            let left = tree.text("run.sh");
            assert!([OLD, NEW].contains(&left.as_str()), "{label}: {left:?}");
            assert!(!temp_files || mode(&tree, "run.sh") == MODE, "{label}");
            let listed = host.call("glob", &json!({"pattern": "*"})).reply.unwrap().text();
            assert_has(&listed, "Found 1 file(s)");
            age_lease(&tree, "");
            host.call("write_file", &write("other", "x"));
            assert_eq!(tree.names(""), ["other", "run.sh"], "{label}");
            assert_eq!((tree.text("run.sh"), mode(&tree, "run.sh")), (left, MODE), "{label}");
        }
    }
}

#[test]
fn a_death_during_creation_leaves_the_whole_file_or_none() {
    for temp_files in [true, false] {
        for Cut { tree, host, label, .. } in cuts(Fault::Death, temp_files, creating()) {
            let left = fs::read_to_string(tree.root.join("made/here/run.sh")).ok();
            assert!(left.is_none_or(|text| text == NEW), "{label}");
            age_lease(&tree, "made/here");
            host.call("write_file", &write("made/here/run.sh", OLD));
            assert_eq!(tree.names("made/here"), ["run.sh"], "{label}");
            assert_eq!(tree.text("made/here/run.sh"), OLD, "{label}");
        }
    }
}

#[test]
fn our_host_tidies_up_after_a_death_in_another() {
    for Cut { tree, label, .. } in cuts(Fault::Death, false, replacing()) {
        age_lease(&tree, "");
        one_shot(&tree).open().unwrap().ok("edit", edit("run.sh", "echo", "printf"));
        assert_eq!(
            (tree.names(""), mode(&tree, "run.sh")),
            (vec!["run.sh".to_owned()], MODE),
            "{label}"
        );
    }
}

#[test]
fn a_dead_writer_s_leftover_is_not_reported_as_a_hard_link() {
    for Cut { tree, host, label, .. } in cuts(Fault::Death, false, replacing()) {
        age_lease(&tree, "");
        let reply = host.call("edit", &edit("run.sh", "echo", "printf")).reply.unwrap();
        assert!(
            !reply.is_error && !reply.text().contains("hard link"),
            "{label}: {}",
            reply.text()
        );
    }
}

#[test]
fn our_host_keeps_the_mode_just_after_a_death_in_another() {
    let mut deaths = cuts(Fault::Death, false, replacing());
    let Cut { tree, .. } = deaths.find(|cut| mode(&cut.tree, "run.sh") != MODE).unwrap();
    let workspace = one_shot(&tree).open().unwrap();
    // Opening may have taken so long that the lease looks abandoned.
    File::open(tree.root.join(".rootbound-write-lease"))
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(2))
        .unwrap();
    workspace.ok("edit", edit("run.sh", "echo", "printf"));
    assert_eq!(mode(&tree, "run.sh"), MODE);
}

#[test]
fn recovery_keeps_what_the_user_wrote_after_the_death() {
    for Cut { tree, host, label, .. } in cuts(Fault::Death, false, replacing()) {
        tree.put("run.sh", "the user's own\n");
        age_lease(&tree, "");
        host.call("write_file", &write("other", "x"));
        assert_eq!(
            (tree.text("run.sh").as_str(), mode(&tree, "run.sh")),
            ("the user's own\n", MODE),
            "{label}"
        );
    }
}

#[test]
fn without_temp_files_a_hard_linked_file_is_refused() {
    let tree = script();
    fs::hard_link(tree.root.join("run.sh"), tree.base.join("outside")).unwrap();
    let reply = Bare::new(&tree.root).call("write_file", &replacing()).reply.unwrap();
    assert_has(&reply.text(), "run.sh has other hard links");
    assert_eq!([tree.text("run.sh"), tree.text("../outside")], [OLD; 2]);
    assert_eq!(tree.names(""), ["run.sh"]);
}
