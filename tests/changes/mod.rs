//! Edits and writes: matching, bytes, durability, approval, and help from other models.

mod arguments;
mod bare;
mod bridge;
mod callback;
mod command_line;
mod conventions;
mod correction;
mod cut_short;
mod elicitation;
mod encodings;
mod endpoint;
mod history;
mod kills;
mod ladder;
mod lists;
mod metadata;
mod notebook;
mod properties;
mod protected;
mod recovery;
mod roots;
mod scripted;
mod settings;
mod simultaneous;
mod terminal;
mod typed;
mod undoing;
mod unseen;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngAlgorithm, TestCaseResult, TestRng, TestRunner};
use rootbound::{Builder, Decision, Dialect, Proposal, Value, Workspace, json};

use crate::support::Tree;

/// The arguments of Qwen's `edit`.
fn edit(path: &str, old: &str, new: &str) -> Value {
    json!({"file_path": path, "old_string": old, "new_string": new})
}

/// The arguments of Gemini's `replace`.
fn replace(path: &str, old: &str, new: &str) -> Value {
    json!({"file_path": path, "instruction": "Tidy up", "old_string": old, "new_string": new})
}

/// The arguments of `write_file`.
fn write(path: &str, content: &str) -> Value {
    json!({"file_path": path, "content": content})
}

/// The Qwen dialect without its demand for a prior read.
fn one_shot(tree: &Tree) -> Builder {
    tree.builder(Dialect::Qwen).configure(|config| config.one_shot = Some(true))
}

/// A workspace that gives every proposal the same answer, and the proposals that it has seen.
fn deciding(builder: Builder, decision: Decision) -> (Workspace, Arc<Mutex<Vec<Proposal>>>) {
    let proposals = Arc::new(Mutex::new(Vec::new()));
    let seen = proposals.clone();
    let decide = move |proposal: &Proposal| {
        seen.lock().unwrap().push(proposal.clone());
        decision.clone()
    };
    (builder.on_change(decide).open().unwrap(), proposals)
}

fn mode(tree: &Tree, path: &str) -> u32 {
    tree.root.join(path).metadata().unwrap().permissions().mode() & 0o7777
}

fn set_mode(tree: &Tree, path: &str, mode: u32) {
    fs::set_permissions(tree.root.join(path), Permissions::from_mode(mode)).unwrap();
}

/// `rootbound call`, with no terminal.
fn call(tree: &Tree, tool: &str, arguments: &Value) -> Command {
    let mut command = tree.command();
    command.args(["call", tool, &arguments.to_string()]).stdin(Stdio::null());
    command
}

/// How a process ended.
#[derive(Debug)]
struct Ended {
    code: i32,
    stdout: String,
    stderr: String,
}

fn run(command: &mut Command) -> Ended {
    let output = command.output().unwrap();
    Ended {
        code: output.status.code().unwrap_or_else(|| panic!("{output:?}")),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

/// Tests a property. The seed is fixed, so every run is the same.
fn check<S: Strategy>(strategy: S, property: impl Fn(S::Value) -> TestCaseResult) {
    let config = Config { failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    runner.run(&strategy, property).unwrap_or_else(|failure| panic!("{failure}"));
}
