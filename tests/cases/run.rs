//! Plays one case against `rootbound mcp`.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use base64::prelude::*;
use rootbound::{Value, json};

use crate::support::{Answer, Listing, Server, Tree, everything_in, fixture};

pub fn run(case: &Value) {
    let tree = Tree::new();
    let case = case
        .to_string()
        .replace("$ROOT", tree.root.to_str().unwrap())
        .replace("$BASE", tree.base.to_str().unwrap());
    let case: Value = serde_json::from_str(&case).unwrap();
    put(&tree, &case["tree"]);
    let mut command = tree.command();
    command
        .args([
            "mcp",
            "--root",
            tree.root.to_str().unwrap(),
            "--approve",
            "auto",
            "--dialect",
            text(&case["dialect"]),
        ])
        .args(items(&case["options"]).map(text));
    let mut server =
        Server::start(command.envs(members(&case["env"]).map(|(name, value)| (name, text(value)))));
    for step in items(&case["steps"]) {
        put(&tree, &step["put"]);
        members(&step["files"]).for_each(|(name, entry)| check_file(&tree, name, entry));
        let calls: Vec<_> =
            items(&step["together"]).chain(step.get("call").map(|_| step)).collect();
        let before = everything_in(&tree.base);
        let answers = server
            .call_together(calls.iter().map(|call| (text(&call["call"]), call["args"].clone())));
        let mut may_change = Vec::new();
        for (call, answer) in calls.iter().zip(answers) {
            check_answer(call, &answer);
            if !answer.is_error {
                may_change.extend(changeable_paths(&tree, &case, call));
            }
        }
        check_rest_is_unchanged(&before, &everything_in(&tree.base), &may_change);
    }
}

/// What a successful call may change: the file that it names or, for a tool that changes several, what the case checks.
fn changeable_paths(tree: &Tree, case: &Value, call: &Value) -> Vec<PathBuf> {
    let arguments = &call["args"];
    let real = |path: &Value| tree.root.join(path.as_str()?).canonicalize().ok();
    let entry = |path: &str| {
        let path = tree.root.join(path.trim_end_matches('/'));
        let folder = path.parent()?.ancestors().find(|folder| folder.exists())?;
        Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?))
    };
    match text(&call["call"]) {
        _ if arguments["dry_run"] == true => Vec::new(),
        "write_file" | "edit" | "replace" | "notebook_edit" => {
            let members = items(&arguments["edits"]).chain([arguments]).flat_map(members);
            members
                .filter(|(name, _)| name.to_lowercase().ends_with("path"))
                .filter_map(|(_, path)| real(path))
                .collect()
        }
        "move_file" | "delete_file" => {
            members(arguments).filter_map(|(_, path)| entry(path.as_str()?)).collect()
        }
        "replace_in_files" | "undo" => {
            let checked = items(&case["steps"]).flat_map(|step| members(&step["files"]));
            checked.filter_map(|(name, _)| entry(name)).collect()
        }
        _ => Vec::new(),
    }
}

/// A call may change those paths with all that they hold, and make or remove the folders above them. Nothing else
/// changes, in the root or beside it.
fn check_rest_is_unchanged(before: &Listing, after: &Listing, may_change: &[PathBuf]) {
    for path in before.keys().chain(after.keys()) {
        let came_or_went = before.contains_key(path) != after.contains_key(path);
        let is_allowed =
            |named: &PathBuf| path.starts_with(named) || (came_or_went && named.starts_with(path));
        assert!(
            before.get(path) == after.get(path) || may_change.iter().any(is_allowed),
            "{} changed",
            path.display()
        );
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn mode(entry: &Value) -> Option<u32> {
    Some(u32::from_str_radix(entry["mode"].as_str()?, 8).unwrap())
}

fn content(entry: &Value) -> Option<Vec<u8>> {
    if let Some(data) = entry["base64"].as_str() {
        return Some(BASE64_STANDARD.decode(data).unwrap());
    } else if let Some(name) = entry["fixture"].as_str() {
        return Some(fixture(name));
    }
    let body = entry
        .as_str()
        .or(entry["text"].as_str())?
        .repeat(entry["repeat"].as_u64().unwrap_or(1) as usize);
    let text = body + entry["tail"].as_str().unwrap_or_default();
    Some(match entry["encoding"].as_str().unwrap_or("utf-8") {
        "utf-16-le" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "utf-16-be" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        "utf-32-le" => text.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
        label => encoding_rs::Encoding::for_label(label.replace("latin-1", "latin1").as_bytes())
            .unwrap()
            .encode(&text)
            .0
            .into_owned(),
    })
}

fn put(tree: &Tree, entries: &Value) {
    for (name, entry) in members(entries) {
        let path = tree.root.join(name);
        if entry.is_null() {
            fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
            continue;
        }
        fs::create_dir_all(if entry["dir"] == true { &path } else { path.parent().unwrap() })
            .unwrap();
        if let Some(target) = entry["symlink"].as_str() {
            symlink(target, &path).unwrap();
        } else if let Some(other) = entry["hardlink"].as_str() {
            fs::hard_link(tree.root.join(other), &path).unwrap();
        } else if entry["fifo"] == true {
            assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
        } else if let Some(bytes) = content(entry) {
            fs::write(&path, bytes).unwrap();
        }
        if let Some(seconds) = entry["mtime"].as_u64() {
            File::open(&path)
                .unwrap()
                .set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds))
                .unwrap();
        }
        if let Some(mode) = mode(entry) {
            fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
        }
    }
}

fn check_file(tree: &Tree, name: &str, entry: &Value) {
    let path = tree.root.join(name);
    assert_eq!(path.symlink_metadata().is_ok(), !entry.is_null(), "whether {name} exists");
    if let Some(target) = entry["symlink"].as_str() {
        assert_eq!(path.read_link().unwrap(), Path::new(target));
    }
    if let Some(mode) = mode(entry) {
        assert_eq!(
            path.metadata().unwrap().permissions().mode() & 0o7777,
            mode,
            "the mode of {name}"
        );
    }
    if entry["entries"].is_array() {
        let mut expected: Vec<_> = items(&entry["entries"]).map(text).collect();
        expected.sort_unstable();
        assert_eq!(tree.names(name), expected);
    }
    if let Some(expected) = entry.get("json") {
        assert_eq!(&serde_json::from_slice::<Value>(&tree.bytes(name)).unwrap(), expected);
    }
    if let Some(pattern) = entry["matches"].as_str() {
        assert!(
            matches(&format!("(?s){pattern}"), &tree.text(name)),
            "{name} does not match {pattern}"
        );
    }
    if let Some(expected) = content(entry) {
        assert!(
            tree.bytes(name) == expected,
            "{name} holds {:.300?}",
            String::from_utf8_lossy(&tree.bytes(name))
        );
    }
}

fn check_answer(call: &Value, answer: &Answer) {
    let found = &answer.text;
    let positions: Vec<_> = items(&call["order"]).map(|part| found.find(text(part))).collect();
    let checks = [
        (
            "error",
            call["error"] == "either"
                || call.get("error").unwrap_or(&json!(false)) == answer.is_error,
        ),
        ("text", call.get("text").is_none_or(|expected| expected == found)),
        ("contains", items(&call["contains"]).all(|part| found.contains(text(part)))),
        ("lacks", !items(&call["lacks"]).any(|part| found.contains(text(part)))),
        ("order", !positions.contains(&None) && positions.is_sorted()),
        (
            "matches",
            call["matches"]
                .as_str()
                .is_none_or(|pattern| matches(&format!("(?is){pattern}"), found)),
        ),
        (
            "max_chars",
            call["max_chars"].as_u64().is_none_or(|most| found.chars().count() as u64 <= most),
        ),
        (
            "media",
            call.get("media").is_none_or(|kind| match kind.as_str() {
                Some(kind) => answer.media.iter().any(|media| media.starts_with(kind)),
                None => answer.media.is_empty(),
            }),
        ),
    ];
    for (check, holds) in checks {
        assert!(
            holds,
            "{} fails {check}: {}\nIt answered: {found:.600}",
            call["call"], call[check]
        );
    }
}

/// The cases use Python's syntax. A Rust string cannot hold the surrogates that one of them rules out.
fn matches(pattern: &str, text: &str) -> bool {
    let pattern = pattern.replace(r"\Z", r"\z").replace(r"\ud800-\udfff", "");
    fancy_regex::RegexBuilder::new(&pattern)
        .delegate_size_limit(1 << 28)
        .build()
        .unwrap()
        .is_match(text)
        .unwrap()
}
