//! A change of several files fails or is killed at each of its steps.

use std::fs::{self, File};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use rootbound::{Dialect, History, Value, json};

use super::bare::{Bare, Fault};
use super::{assert_has, call, mode, one_shot, set_mode, write};
use crate::support::{Calling, Listing, Tree, everything_in};

const JOURNAL: &str = ".rootbound-write-journal";

fn project() -> Tree {
    let tree =
        Tree::with(&[("a", "old a\n"), ("d/b", "old b\n"), ("d/c", "old c\n"), ("e/f/g", "g\n")]);
    set_mode(&tree, "d/b", 0o750);
    tree
}

fn changes() -> [(&'static str, Value); 4] {
    let edit = |path, old, new| json!({"file_path": path, "old_string": old, "new_string": new});
    [
        ("replace_in_files", json!({"pattern": "old", "replacement": "new"})),
        ("edit", json!({"edits": [edit("d/b", "old", "new"), edit("made/here/h", "", "h\n")]})),
        ("move_file", json!({"source": "d/b", "destination": "made/b"})),
        ("delete_file", json!({"path": "e", "recursive": true})),
    ]
}

/// By paths from the root.
fn content(tree: &Tree) -> Listing {
    let entries = everything_in(&tree.root).into_iter();
    entries
        .map(|(path, entry)| (path.strip_prefix(&tree.root).unwrap().to_owned(), entry))
        .collect()
}

/// Makes what a dead writer left look abandoned, without the wait.
fn age_leftovers(tree: &Tree) {
    for path in everything_in(&tree.root).keys() {
        if [".rootbound-write-lease", ".rootbound-write-draft"]
            .iter()
            .any(|name| path.ends_with(name))
        {
            File::open(path)
                .unwrap()
                .set_modified(SystemTime::now() - Duration::from_secs(600))
                .unwrap();
        }
    }
}

/// A write that leaves the tree as it found it.
fn write_elsewhere(tree: &Tree, host: &Bare) {
    age_leftovers(tree);
    let reply = host.call("write_file", &write("other", "x")).reply.unwrap();
    assert!(!reply.is_error, "{}", reply.text());
    fs::remove_file(tree.root.join("other")).unwrap();
}

/// Runs each change once for each of its steps, with the fault at that step. `check` is also given the tree as the
/// whole change leaves it, and a label.
fn at_every_step(fault: Fault, check: impl Fn(&Tree, &Bare, Option<bool>, &Listing, &str)) {
    for (tool, arguments) in changes() {
        for temp_files in [true, false] {
            let whole = project();
            let run = Bare { temp_files, ..Bare::new(&whole.root) }.call(tool, &arguments);
            assert!(!run.reply.unwrap().is_error);
            // No program can clean up where removal itself fails.
            for (at, step) in run
                .steps
                .into_iter()
                .enumerate()
                .filter(|(_, step)| fault == Fault::Death || *step != "unlink_file_at")
            {
                let tree = project();
                let host = Bare { temp_files, fault: Some((fault, at)), ..Bare::new(&tree.root) };
                let is_error = host.call(tool, &arguments).reply.map(|reply| reply.is_error);
                let label =
                    format!("{tool}: {fault:?} at step {at} ({step}), temp_files: {temp_files}");
                check(&tree, &Bare { fault: None, ..host }, is_error, &content(&whole), &label);
            }
        }
    }
}

#[test]
fn a_failure_at_any_step_leaves_every_file_as_it_was() {
    let old = content(&project());
    for fault in [Fault::IoError, Fault::FullDisk] {
        at_every_step(fault, |tree, host, is_error, new, label| {
            // Where even overwriting needs space, a rewritten original goes back only with the next write.
            if tree.root.join(".rootbound-write-lease").exists()
                || tree.root.join("d/.rootbound-write-lease").exists()
            {
                assert!(fault == Fault::FullDisk && !host.temp_files, "{label}");
                assert_eq!(
                    ["a", "d/b", "d/c"].map(|path| tree.text(path)),
                    ["old a\n", "old b\n", "old c\n"]
                );
                age_leftovers(tree);
                for path in ["other", "d/other"] {
                    host.call("write_file", &write(path, "x"));
                    fs::remove_file(tree.root.join(path)).unwrap();
                }
            }
            let mut left = content(tree);
            if is_error == Some(true) {
                assert_eq!(left, old, "{label}");
                return;
            }
            // A file or folder that cannot be read is passed over and named. What cannot be removed stays hidden.
            left.retain(|path, _| !path.to_string_lossy().contains(".rootbound-write-"));
            assert!(
                left == *new
                    || label.starts_with("replace_in_files: IoError") && label.contains("open_at"),
                "{label}"
            );
        });
    }
}

#[test]
fn after_a_death_at_any_step_the_next_write_leaves_all_or_nothing() {
    let old = content(&project());
    at_every_step(Fault::Death, |tree, host, _, new, label| {
        write_elsewhere(tree, host);
        let left = content(tree);
        assert!(left == old || left == *new, "{label}: {:?}", left.keys());
    });
}

/// Kills the replacement between two renames.
fn half_replaced(tree: &Tree, temp_files: bool) -> Bare {
    let [(tool, arguments), ..] = changes();
    let whole = project();
    let steps = Bare { temp_files, ..Bare::new(&whole.root) }.call(tool, &arguments).steps;
    let last = steps.iter().rposition(|step| *step == "rename_at").unwrap();
    Bare { temp_files, fault: Some((Fault::Death, last)), ..Bare::new(&tree.root) }
        .call(tool, &arguments);
    assert_eq!(["a", "d/b", "d/c"].map(|path| tree.text(path)), ["new a\n", "new b\n", "old c\n"]);
    age_leftovers(tree);
    Bare { temp_files, ..Bare::new(&tree.root) }
}

#[test]
fn recovery_leaves_a_file_that_someone_has_changed_since() {
    for temp_files in [true, false] {
        let tree = project();
        let host = half_replaced(&tree, temp_files);
        tree.put("a", "mine\n");
        assert_has(
            &host.call("write_file", &write("other", "x")).reply.unwrap().text(),
            "Taken back in: d/b. Changed since or not writable, and so left as it is: a.",
        );
        assert_eq!(
            ["a", "d/b", "d/c"].map(|path| tree.text(path)),
            ["mine\n", "old b\n", "old c\n"]
        );
        assert_eq!((mode(&tree, "d/b"), tree.names("d").len()), (0o750, 2));
    }
}

#[test]
fn a_change_is_taken_back_whichever_of_its_files_has_changed_or_become_read_only() {
    let tree = project();
    half_replaced(&tree, true);
    tree.put("d/c", "mine\n");
    set_mode(&tree, "a", 0o444);
    let reply = one_shot(&tree).open().unwrap().ok("write_file", write("other", "x"));
    assert_has(&reply, "left as it is: d/c, a.");
    assert_eq!(["a", "d/b", "d/c"].map(|path| tree.text(path)), ["new a\n", "old b\n", "mine\n"]);
}

/// Kills a change right after its last rename.
fn landed_but_unrecorded(tree: &Tree, (tool, arguments): &(&str, Value)) {
    let whole = project();
    let steps = Bare { temp_files: true, ..Bare::new(&whole.root) }.call(tool, arguments).steps;
    let fault =
        Some((Fault::Death, steps.iter().rposition(|step| *step == "rename_at").unwrap() + 1));
    Bare { temp_files: true, fault, ..Bare::new(&tree.root) }.call(tool, arguments);
}

#[test]
fn a_change_that_had_landed_whole_stays_and_can_be_undone() {
    let tree = project();
    landed_but_unrecorded(&tree, &changes()[0]);
    let workspace = one_shot(&tree).history(History::at(&tree.state)).open().unwrap();
    assert_has(&workspace.ok("undo", json!({})), "Took back recovered:");
    assert_eq!(content(&tree), content(&project()));
}

#[test]
fn what_was_being_deleted_is_kept_even_if_its_name_is_taken() {
    let tree = project();
    landed_but_unrecorded(&tree, &changes()[3]);
    tree.put("e/built", "new");
    let reply = one_shot(&tree).open().unwrap().ok("write_file", write("other", "x"));
    let kept = reply.rsplit_once("kept in: ").unwrap().1.trim_end_matches(".]");
    assert_eq!([tree.text(&format!("{kept}/f/g")), tree.text("e/built")], ["g\n", "new"]);
}

#[test]
fn a_deletion_waits_for_a_writer_inside_the_folder_and_then_sees_its_work() {
    let tree = project();
    tree.put("e/f/.rootbound-write-draft", "the other writer's\n");
    let workspace = one_shot(&tree).open().unwrap();
    std::thread::scope(|scope| {
        let deletion =
            scope.spawn(|| workspace.err("delete_file", json!({"path": "e", "recursive": true})));
        while !tree.root.join(JOURNAL).exists() && !deletion.is_finished() {
            std::thread::yield_now();
        }
        std::thread::sleep(Duration::from_millis(50));
        fs::rename(tree.root.join("e/f/.rootbound-write-draft"), tree.root.join("e/f/g")).unwrap();
        assert_has(&deletion.join().unwrap(), "changed while");
    });
}

#[test]
fn a_death_during_recovery_is_recovered_from_too() {
    let old = content(&project());
    for temp_files in [true, false] {
        let whole = project();
        let steps =
            half_replaced(&whole, temp_files).call("delete_file", &json!({"path": "absent"})).steps;
        for (at, step) in steps.into_iter().enumerate() {
            let tree = project();
            let host = half_replaced(&tree, temp_files);
            Bare { temp_files, fault: Some((Fault::Death, at)), ..Bare::new(&tree.root) }
                .call("delete_file", &json!({"path": "absent"}));
            write_elsewhere(&tree, &host);
            assert_eq!(content(&tree), old, "step {at} ({step}), temp_files: {temp_files}");
        }
    }
}

#[test]
fn a_session_in_our_host_starts_by_taking_back_what_any_host_left() {
    for temp_files in [true, false] {
        let tree = project();
        half_replaced(&tree, temp_files);
        assert_eq!(tree.open(Dialect::Qwen).ok("read_file", json!({"file_path": "a"})), "old a\n");
        assert_eq!(content(&tree), content(&project()));
    }
}

#[test]
fn a_journal_that_came_with_a_copy_of_the_tree_changes_nothing() {
    let original = project();
    half_replaced(&original, true);
    for journal in [original.bytes(JOURNAL), b"\xFF nonsense".to_vec(), Vec::new()] {
        let copy = Tree::with(&[("a", "new a\n"), ("d/b", "new b\n"), ("d/c", "old c\n")]);
        let before = content(&copy);
        copy.put(JOURNAL, journal);
        write_elsewhere(&copy, &Bare::new(&copy.root));
        assert_eq!(content(&copy), before);
    }
}

#[test]
fn two_hundred_kills_in_a_change_of_forty_files_never_end_mixed() {
    let paths: Vec<_> = (0..40).map(|number| format!("{}/{number}.txt", number % 5)).collect();
    let tree =
        Tree::with(&paths.iter().map(|path| (path.as_str(), "version 0\n")).collect::<Vec<_>>());
    let repairer = one_shot(&tree).open().unwrap();
    let texts = || paths.iter().map(|path| tree.text(path)).collect::<Vec<_>>();
    let (mut kills, mut mixed) = (0, 0);
    for round in 1..2000u32 {
        let old = tree.text(&paths[0]);
        let arguments = json!({"pattern": old.trim(), "replacement": format!("version {round}")});
        let mut command = call(&tree, "replace_in_files", &arguments);
        let mut child = command.args(["--approve", "auto"]).stdout(Stdio::null()).spawn().unwrap();
        // Most of a run is start-up, and the renames take a moment. So every other kill waits for the first of them.
        let has_begun = || {
            if round % 2 == 0 {
                tree.root.join(JOURNAL).exists()
            } else {
                tree.text(&paths[0]) != old
            }
        };
        while !has_begun() && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        std::thread::sleep(
            Duration::from_micros(if round % 2 == 0 { 200 } else { 5 }) * (round % 40),
        );
        child.kill().unwrap();
        kills += u32::from(child.wait().unwrap().code().is_none());
        mixed += u32::from(texts().iter().any(|text| *text != tree.text(&paths[0])));
        repairer.ok("write_file", write("other", &round.to_string()));
        assert_eq!(texts(), vec![tree.text(&paths[0]); 40], "round {round}");
        assert_eq!(everything_in(&tree.root).len(), 47, "round {round} left litter");
        if kills >= 200 && mixed > 0 {
            return;
        }
    }
    panic!("{kills} kills, of which {mixed} fell between two renames");
}

#[test]
fn processes_that_change_one_file_and_many_at_once_lose_no_change() {
    let tree = Tree::with(&[("a/x", "many 0\n"), ("b/y", "many 0\n")]);
    let [single, several] = [(); 2].map(|()| one_shot(&tree).open().unwrap());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for _ in 0..100 {
                single.ok(
                    "write_file",
                    json!({"file_path": "b/y", "content": "one\n", "append": true}),
                );
            }
        });
        for round in 0..50 {
            let edit = |path| json!({"file_path": path, "old_string": format!("many {round}\n"), "new_string": format!("many {}\n", round + 1)});
            several.ok("edit", json!({"edits": [edit("a/x"), edit("b/y")]}));
        }
    });
    assert_eq!(
        (tree.text("a/x"), tree.text("b/y")),
        ("many 50\n".to_owned(), format!("many 50\n{}", "one\n".repeat(100)))
    );
}
