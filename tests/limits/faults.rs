//! A call that is stopped harms no other workspace, and its own goes on without forgetting what it has seen.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rootbound::{Builder, Decision, Dialect, Watch, Workspace, json};

use super::{DIALECTS, assert_holds, edit, edit_tool, sparse_lines, while_repeating};
use crate::support::{Calling, Tree};

/// Each of these ends in a trap, which takes the instance with it.
#[derive(Clone, Copy)]
enum Fault {
    Memory,
    Time,
    Cancellation,
}

impl Fault {
    fn prepare(self, tree: &Tree, dialect: Dialect) -> Builder {
        let builder = tree.builder(dialect).memory_limit(96 << 20);
        match self {
            Self::Memory => sparse_lines(tree, "huge.log", 1 << 30, 1 << 29),
            Self::Time | Self::Cancellation => sparse_lines(tree, "huge.log", 1 << 36, 1 << 24),
        };
        match self {
            Self::Time => builder.time_limit(Duration::from_secs(1)),
            _ => builder,
        }
    }

    fn strike(self, workspace: &Workspace) {
        let is_cancelled = Arc::new(move || matches!(self, Self::Cancellation));
        let arguments = json!({"file_path": "huge.log", "offset": 1_000_000, "limit": 1});
        let reply = workspace.call_watched(
            "read_file",
            &arguments,
            &Watch { is_cancelled, ..Watch::default() },
        );
        assert!(reply.is_error);
        let cause = match self {
            Self::Memory => "memory limit of 96 MiB",
            Self::Time => "time limit of 1s",
            Self::Cancellation => "cancelled",
        };
        assert_holds(&reply.text(), cause);
    }
}

fn write(path: &str) -> rootbound::Value {
    json!({"file_path": path, "content": "written"})
}

#[test]
fn other_workspaces_go_on_and_no_stale_write_follows_the_restart() {
    for fault in [Fault::Memory, Fault::Time, Fault::Cancellation] {
        for dialect in DIALECTS {
            let names = ["changed-before", "changed-after", "unchanged"];
            let tree = Tree::with(&names.map(|name| (name, "as read")));
            let workspace = fault.prepare(&tree, dialect).open().unwrap();
            for name in names {
                workspace.ok("read_file", json!({"file_path": name}));
            }
            tree.put("changed-before", "by the user");

            let other_tree = Tree::with(&[("a", "its own")]);
            let other = other_tree.open(dialect);
            let read_other =
                || assert_eq!(other.ok("read_file", json!({"file_path": "a"})), "its own");
            while_repeating(read_other, || fault.strike(&workspace));
            read_other();

            tree.put("changed-after", "by the user");
            for name in ["changed-before", "changed-after"] {
                assert_holds(
                    &workspace.err("write_file", write(name)),
                    "changed since it was read",
                );
                assert_eq!(tree.text(name), "by the user");
            }
            workspace.ok("write_file", write("unchanged"));
        }
    }
}

#[test]
fn a_glimpse_of_a_changed_file_does_not_become_a_full_read_by_a_restart() {
    for dialect in DIALECTS {
        let tree = Tree::with(&[("a", "needle\n")]);
        let workspace = Fault::Memory.prepare(&tree, dialect).open().unwrap();
        workspace.ok("read_file", json!({"file_path": "a"}));
        tree.put("a", "needle\nby the user\n");
        workspace.ok("grep_search", json!({"pattern": "needle", "path": "a", "context": 0}));
        for _ in 0..2 {
            Fault::Memory.strike(&workspace);
            assert_holds(&workspace.err("write_file", write("a")), "changed since it was read");
        }
    }
}

#[test]
fn a_search_that_exhausts_its_memory_is_followed_by_one_that_works() {
    let tree = Tree::with(&[("a", "needle")]);
    let workspace = Fault::Memory.prepare(&tree, Dialect::Qwen).open().unwrap();
    let search = |path| json!({"pattern": "needle", "path": path});
    assert_holds(&workspace.err("grep_search", search("huge.log")), "memory limit");
    assert_holds(&workspace.ok("grep_search", search("a")), "Found 1 match");
}

#[test]
fn a_change_that_waits_for_approval_outlives_a_trap_in_another_call() {
    for dialect in DIALECTS {
        let tree = Tree::with(&[("a", "old")]);
        let own = Arc::new(OnceLock::new());
        let weak = Arc::downgrade(&own);
        let builder = Fault::Memory.prepare(&tree, dialect).on_change(move |_| {
            Fault::Memory.strike(weak.upgrade().unwrap().get().unwrap());
            Decision::Accept
        });
        let workspace = own.get_or_init(|| builder.open().unwrap());
        workspace.ok("read_file", json!({"file_path": "a"}));
        workspace.ok(edit_tool(dialect), edit("a", "old", "new"));
        assert_eq!(tree.text("a"), "new");
    }
}
