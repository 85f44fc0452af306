use std::fs::{self, Permissions};
use std::ops::ControlFlow;
use std::os::unix::fs::PermissionsExt;
use std::rc::Rc;

use rootbound_wit::host::{Answer, Request, Services};
use rootbound_wit::tools::{Cause, DeleteRequest, UndoError, WriteError};

use super::{ChangeError, ChangeSet, Content, FileChange, commit};
use crate::fs::Writable;
use crate::pause::{Host, Task};
use crate::testing::Tree;
use crate::tools::{plan_delete, plan_move, plan_undo};
use crate::workspace::Workspace;

const FILES: [(&str, &str); 4] =
    [("a/a", "one"), ("d/b", "two"), ("d/c", "three"), ("d/e", "four")];

fn content(text: &'static str) -> Content {
    Content::new(Rc::new(text))
}

fn file(tree: &Tree, path: &str) -> Writable {
    tree.workspace().writable(path).unwrap().1
}

fn modify(tree: &Tree, path: &str, before: &'static str, after: &'static str) -> FileChange {
    FileChange::Modify {
        file: file(tree, path),
        before: content(before),
        after: content(after),
        mode: None,
    }
}

/// Runs with leases, or with a host that makes temporary files.
fn with_host<T: 'static>(
    tree: &Tree,
    temp_files: bool,
    work: impl AsyncFnOnce(&Workspace, &Host) -> T + 'static,
) -> T {
    let host = Rc::new(Host::new(Services { temp_files, ..Services::NONE }));
    let (workspace, own) = (tree.workspace(), host.clone());
    let mut task = Task::new(host, async move { work(&workspace, &own).await });
    let mut answer = None;
    loop {
        match task.advance(answer) {
            ControlFlow::Break(outcome) => return outcome,
            ControlFlow::Continue(Request::TempFiles(wanted)) => {
                for temp in wanted {
                    fs::write(tree.path(&temp.folder.path).join(temp.name), "").unwrap();
                }
            }
            ControlFlow::Continue(other) => panic!("{other:?}"),
        }
        answer = Some(Answer::TempFiles(None));
    }
}

/// One change of each kind, and two in one folder.
fn refactoring(tree: &Tree) -> ChangeSet {
    let mut changes = with_host(tree, false, async |workspace, host| {
        let folder = DeleteRequest { recursive: Some(true), ..DeleteRequest::new("a") };
        let delete = plan_delete(workspace, host, &folder).await.unwrap();
        [delete.set.changes(), plan_move(workspace, host, "d/e", "m/e").unwrap().set.changes()]
            .concat()
    });
    changes.extend([
        modify(tree, "d/b", "two", "2"),
        modify(tree, "d/c", "three", "3"),
        FileChange::Create { file: file(tree, "n/n/f"), after: content("five"), executable: false },
    ]);
    ChangeSet::new(changes).unwrap()
}

/// Returns the stored inverse.
fn run(tree: &Tree, set: ChangeSet, temp_files: bool) -> Result<Vec<u8>, ChangeError> {
    with_host(tree, temp_files, async move |workspace, host| {
        Ok(commit(workspace, host, &set, &|| Ok(())).await?.inverse.encode())
    })
}

fn undo(tree: &Tree, stored: &[u8]) -> Result<Option<ChangeSet>, Cause> {
    let stored = Some(stored.to_vec());
    with_host(tree, false, async |workspace, host| {
        Ok(plan_undo(workspace, host, stored, "it").await?.map(|planned| planned.set))
    })
}

#[test]
fn a_set_lands_whole_and_its_inverse_takes_it_back() {
    for temp_files in [false, true] {
        let tree = Tree::with(&FILES);
        let before = tree.files();
        let stored = run(&tree, refactoring(&tree), temp_files).unwrap();
        assert_eq!(tree.files(), ["d/b: 2", "d/c: 3", "m/e: four", "n/n/f: five"]);
        run(&tree, undo(&tree, &stored).unwrap().unwrap(), temp_files).unwrap();
        assert_eq!(tree.files(), before);
        assert!(!tree.path("n").exists() && !tree.path("m").exists());
        assert!(undo(&tree, &stored).unwrap().is_none());
    }
}

#[test]
fn later_work_on_any_path_stops_an_undo() {
    for path in ["a", "d/b", "d/e", "n/n/f"] {
        let tree = Tree::with(&FILES);
        let stored = run(&tree, refactoring(&tree), false).unwrap();
        tree.put(path, "someone else's");
        assert_eq!(undo(&tree, &stored).err(), Some(UndoError::LaterWork(path.to_owned()).into()));
    }
}

#[test]
fn a_damaged_inverse_never_plans_other_bytes_for_a_file_that_exists() {
    let tree = Tree::with(&FILES);
    let stored = run(&tree, refactoring(&tree), false).unwrap();
    for position in 0..stored.len() {
        let mut damaged = stored.clone();
        damaged[position] ^= 1;
        for change in undo(&tree, &damaged).ok().flatten().unwrap_or_default().changes() {
            if let FileChange::Modify { after, .. } = change {
                assert!([b"two".as_slice(), b"three"].contains(&after.bytes()));
            }
        }
    }
}

#[test]
fn any_file_that_is_not_as_expected_stops_them_all() {
    for (path, named, expected) in [
        ("a/a", "a", WriteError::Changed),
        ("a/new", "a", WriteError::Changed),
        ("d/b", "d/b", WriteError::Changed),
        ("d/c", "d/c", WriteError::Changed),
        ("d/e", "d/e", WriteError::Changed),
        ("m/e", "m/e", WriteError::DestinationTaken),
        ("n/n/f", "n/n/f", WriteError::Exists),
    ] {
        for temp_files in [false, true] {
            let tree = Tree::with(&FILES);
            fs::set_permissions(tree.path("d/b"), Permissions::from_mode(0o751)).unwrap();
            let set = refactoring(&tree);
            tree.put(path, "someone else's");
            let before = tree.files();
            let error = run(&tree, set, temp_files).unwrap_err();
            assert_eq!((error.file.path.as_str(), error.cause), (named, Cause::Write(expected)));
            assert_eq!(tree.files(), before);
            assert_eq!(tree.path("d/b").metadata().unwrap().permissions().mode() & 0o777, 0o751);
            assert!(path.starts_with("n/") || !tree.path("n").exists());
        }
    }
}

#[test]
fn a_rename_that_fails_takes_back_those_before_it() {
    for temp_files in [false, true] {
        let tree = Tree::with(&FILES);
        let before = tree.files();
        // Only the rename finds out that the name is too long.
        let file = crate::testing::unchecked(&"x".repeat(300));
        let mut changes = refactoring(&tree).changes().to_vec();
        changes.push(FileChange::Create { file, after: content(""), executable: false });
        let error = run(&tree, ChangeSet::new(changes).unwrap(), temp_files).unwrap_err();
        assert_eq!(error.cause, Cause::Io("the name is too long".to_owned()));
        assert_eq!(tree.files(), before);
    }
}

#[test]
fn a_set_cannot_touch_one_path_twice() {
    let tree = Tree::with(&FILES);
    for again in [modify(&tree, "d/b", "two", "II"), modify(&tree, "a/a", "one", "1")] {
        assert!(ChangeSet::new([refactoring(&tree).changes(), &[again]].concat()).is_err());
    }
}
