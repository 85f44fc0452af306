//! The load run: one long session, then many workspaces at once. It panics on a leak or a wrong answer.
//!
//! Memory and descriptors are read from `/proc`, so it runs on Linux only.

use std::fs;
use std::path::Path;
use std::time::Instant;

use rootbound::{Value, Workspace, json};

const CALLS: usize = 100_000;
const WORKSPACES: usize = 1000;
const FILES: usize = 20;
/// What the allocators may still gain in the second half of the session: about 40 bytes a call.
const SLACK_MB: f64 = 2.0;

struct Usage {
    resident_mb: f64,
    descriptors: usize,
}

/// A workspace whose files all hold its mark, which no other's do.
struct Tenant {
    workspace: Workspace,
    mark: String,
    rounds: usize,
}

fn main() {
    raise_descriptor_limit();
    let scratch = tempfile::tempdir().unwrap();
    long_session(scratch.path());
    many_workspaces(scratch.path());
}

fn long_session(scratch: &Path) {
    let mut tenant = Tenant::new(scratch, WORKSPACES);
    let mut calls = tenant.round();
    let started = Instant::now();
    let [_, middle, end] = [0, CALLS / 2, CALLS].map(|goal| {
        while calls < goal {
            calls += tenant.round();
        }
        tenant.workspace.wait_for_index();
        let usage = Usage::now();
        println!(
            "after {calls:>6} calls: {:.1} MB, {} descriptors",
            usage.resident_mb, usage.descriptors
        );
        usage
    });
    println!("one session: {:.0} calls a second", calls as f64 / started.elapsed().as_secs_f64());
    assert!(end.resident_mb <= middle.resident_mb + SLACK_MB, "memory leaks");
    assert!(end.descriptors <= middle.descriptors, "descriptors leak");
}

fn many_workspaces(scratch: &Path) {
    let before = Usage::now();
    let report = |when: &str| {
        let usage = Usage::now();
        let megabytes = (usage.resident_mb - before.resident_mb) / WORKSPACES as f64;
        let descriptors = (usage.descriptors - before.descriptors) as f64 / WORKSPACES as f64;
        println!(
            "each of {WORKSPACES} workspaces, {when}: {megabytes:.2} MB, {descriptors:.1} descriptors"
        );
    };
    let mut tenants: Vec<_> = (0..WORKSPACES).map(|number| Tenant::new(scratch, number)).collect();
    tenants.iter().for_each(Tenant::read);
    report("idle after a read");
    for tenant in &tenants {
        tenant.search();
        tenant.workspace.wait_for_index();
    }
    report("idle after a search");

    let threads = std::thread::available_parallelism().map_or(1, usize::from) * 4;
    let started = Instant::now();
    let calls: usize = std::thread::scope(|scope| {
        let shares = tenants.chunks_mut(WORKSPACES.div_ceil(threads));
        let work = |share: &mut [Tenant]| -> usize {
            (0..3).map(|_| share.iter_mut().map(Tenant::round).sum::<usize>()).sum()
        };
        let workers: Vec<_> = shares.map(|share| scope.spawn(move || work(share))).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).sum()
    });
    let rate = calls as f64 / started.elapsed().as_secs_f64();
    println!("{WORKSPACES} workspaces on {threads} threads: {rate:.0} calls a second");
    tenants.iter().for_each(|tenant| tenant.workspace.wait_for_index());
    report("idle after every tool");

    drop(tenants);
    // An index thread may hold its workspace for a moment more.
    std::thread::sleep(std::time::Duration::from_millis(500));
    assert!(Usage::now().descriptors <= before.descriptors, "closed workspaces keep descriptors");
}

impl Tenant {
    fn new(scratch: &Path, number: usize) -> Self {
        let (root, mark) = (scratch.join(number.to_string()), format!("tenant-{number}."));
        fs::create_dir_all(root.join("src")).unwrap();
        for file in 0..FILES {
            let text = format!("{mark}\n") + &"let value = compute(1, 2);\n".repeat(100);
            fs::write(root.join(format!("src/{file}.rs")), text).unwrap();
        }
        let cell = json!({"cell_type": "raw", "id": "a", "metadata": {}, "source": ""});
        fs::write(root.join("a.ipynb"), json!({"cells": [cell]}).to_string()).unwrap();
        let builder = Workspace::builder(root).without_user_files().approve_all();
        let builder = builder.configure(|config| config.tools = Some(vec!["all".to_owned()]));
        Self { workspace: builder.open().unwrap(), mark, rounds: 0 }
    }

    fn read(&self) {
        self.expect("read_file", json!({"file_path": "src/0.rs"}), &self.mark);
    }

    fn search(&self) {
        let found = self.expect(
            "grep_search",
            json!({"pattern": r"^tenant-\d+"}),
            &format!("Found {FILES} "),
        );
        assert_eq!(found.matches(&self.mark).count(), FILES, "{found}");
    }

    /// Calls every tool, also in ways that fail, and returns the number of calls.
    fn round(&mut self) -> usize {
        self.rounds += 1;
        let (old, new) = (format!("old {}", self.rounds), format!("new {}", self.rounds));
        let neighbour = format!("../{}/src/0.rs", usize::from(self.mark == "tenant-0."));
        let edit = |old: &str| json!({"file_path": "notes", "old_string": old, "new_string": new});
        let calls = [
            ("write_file", json!({"file_path": "notes", "content": old}), "Successfully"),
            ("edit", edit(&old), "1 replacements"),
            ("edit", edit("absent"), "not found"),
            ("grep_search", json!({"pattern": new}), "notes:1:"),
            ("glob", json!({"pattern": "**/*.rs"}), &format!("Found {FILES} ")),
            ("list_directory", json!({"path": "."}), "[DIR] src"),
            ("read_file", json!({"file_path": neighbour}), "outside the root"),
            ("read_file", json!({"file_path": format!("src/{old}")}), "does not exist"),
            ("read_file", json!({"file_path": "a.ipynb"}), "Raw Cell a"),
            (
                "notebook_edit",
                json!({"notebook_path": "a.ipynb", "cell_id": "a", "new_source": new}),
                "updated",
            ),
        ];
        for (tool, arguments, part) in &calls {
            self.expect(tool, arguments.clone(), part);
        }
        self.read();
        self.search();
        calls.len() + 2
    }

    fn expect(&self, tool: &str, arguments: Value, part: &str) -> String {
        let text = self.workspace.call(tool, &arguments).text();
        assert!(text.contains(part), "{tool} {arguments} lacks {part:?}: {text}");
        text
    }
}

impl Usage {
    fn now() -> Self {
        let status = fs::read_to_string("/proc/self/status").expect("the load run needs Linux");
        let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
        let kibibytes: f64 = resident.trim_end_matches("kB").trim().parse().unwrap();
        let descriptors = fs::read_dir("/proc/self/fd").unwrap().count();
        Self { resident_mb: kibibytes * 1024.0 / 1e6, descriptors }
    }
}

/// Each instance holds its root open, and the usual soft limit is 1,024.
fn raise_descriptor_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let maximum = getrlimit(Resource::Nofile).maximum;
        setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).unwrap();
    }
}
