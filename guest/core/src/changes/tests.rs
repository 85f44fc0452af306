use std::fs::{self, Permissions};
use std::ops::ControlFlow;
use std::os::unix::fs::PermissionsExt;
use std::rc::Rc;

use rootbound_wit::host::{Answer, Request, Services};
use rootbound_wit::tools::{Cause, WriteError};

use super::{ChangeError, ChangeSet, Committed, Content, FileChange, commit};
use crate::fs::Writable;
use crate::pause::{Host, Task};
use crate::testing::Tree;

const FILES: [(&str, &str); 4] = [("a", "one"), ("d/b", "two"), ("d/c", "three"), ("d/e", "four")];

fn content(text: &'static str) -> Content {
    Content::new(Rc::new(text))
}

fn file(tree: &Tree, path: &str) -> Writable {
    tree.workspace().first().writable(path).unwrap().1
}

/// One change of each kind, and two in one folder.
fn refactoring(tree: &Tree) -> ChangeSet {
    let changes = vec![
        FileChange::Delete { file: file(tree, "a"), before: content("one") },
        FileChange::Modify { file: file(tree, "d/b"), before: content("two"), after: content("2") },
        FileChange::Modify {
            file: file(tree, "d/c"),
            before: content("three"),
            after: content("3"),
        },
        FileChange::Move {
            from: file(tree, "d/e"),
            to: file(tree, "m/e"),
            content: content("four"),
        },
        FileChange::Create { file: file(tree, "n/n/f"), after: content("five") },
    ];
    ChangeSet::new(changes).unwrap()
}

/// Commits with leases, or with a host that makes temporary files.
fn run(tree: &Tree, set: ChangeSet, temp_files: bool) -> Result<Committed, ChangeError> {
    let host = Rc::new(Host::new(Services { temp_files, ..Services::NONE }));
    let (workspace, own) = (tree.workspace(), host.clone());
    let mut task = Task::new(host, async move { commit(&workspace, &own, &set, &|| Ok(())).await });
    let mut answer = None;
    loop {
        match task.advance(answer) {
            ControlFlow::Break(outcome) => return outcome,
            ControlFlow::Continue(Request::TempFiles(wanted)) => {
                for temp in wanted {
                    fs::write(tree.path(&temp.folder).join(temp.name), "").unwrap();
                }
            }
            ControlFlow::Continue(other) => panic!("{other:?}"),
        }
        answer = Some(Answer::TempFiles(None));
    }
}

#[test]
fn a_set_lands_whole_and_its_inverse_takes_it_back() {
    for temp_files in [false, true] {
        let tree = Tree::with(&FILES);
        let (before, set) = (tree.files(), refactoring(&tree));
        run(&tree, set.clone(), temp_files).unwrap();
        assert_eq!(tree.files(), ["d/b: 2", "d/c: 3", "m/e: four", "n/n/f: five"]);
        run(&tree, set.inverse(), temp_files).unwrap();
        assert_eq!(tree.files(), before);
    }
}

#[test]
fn any_file_that_is_not_as_expected_stops_them_all() {
    let surprises = FILES.map(|(path, _)| (path, WriteError::Changed));
    let surprises =
        surprises.into_iter().chain([("m/e", WriteError::Exists), ("n/n/f", WriteError::Exists)]);
    for (path, expected) in surprises {
        for temp_files in [false, true] {
            let tree = Tree::with(&FILES);
            fs::set_permissions(tree.path("d/b"), Permissions::from_mode(0o751)).unwrap();
            let set = refactoring(&tree);
            tree.put(path, "someone else's");
            let before = tree.files();
            let error = run(&tree, set, temp_files).unwrap_err();
            assert_eq!((error.file.path.as_str(), error.cause), (path, Cause::Write(expected)));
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
        let long = crate::testing::unchecked(&"x".repeat(300));
        let changes = vec![
            FileChange::Modify {
                file: file(&tree, "d/b"),
                before: content("two"),
                after: content("2"),
            },
            FileChange::Move {
                from: file(&tree, "a"),
                to: file(&tree, "z"),
                content: content("one"),
            },
            FileChange::Create { file: long, after: content("") },
        ];
        let error = run(&tree, ChangeSet::new(changes).unwrap(), temp_files).unwrap_err();
        assert_eq!(error.cause, Cause::Io("the name is too long".to_owned()));
        assert_eq!(tree.files(), before);
    }
}

#[test]
fn a_set_cannot_touch_one_file_twice() {
    let tree = Tree::with(&FILES);
    let delete = FileChange::Delete { file: file(&tree, "a"), before: content("one") };
    let onto = FileChange::Move {
        from: file(&tree, "d/b"),
        to: file(&tree, "a"),
        content: content("two"),
    };
    assert!(ChangeSet::new(vec![delete, onto]).is_err());
}
