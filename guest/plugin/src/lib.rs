//! The world in `plugin.wit`: each function is one call on a new session. No tool logic lives here.
#![cfg(target_family = "wasm")]

use rootbound_agent::Session;
use rootbound_core::fs::Grant;
use rootbound_wit::Config;
use rootbound_wit::host::{Call, Services, Step};
use rootbound_wit::session::{Approval, Reply};
use serde_json::{Value, json};

struct Plugin;

impl glue::Guest for Plugin {
    fn list_directory(path: String) -> String {
        call("list_directory", json!({"path": path}))
    }

    fn read_file(
        path: String,
        offset: Option<u32>,
        limit: Option<u32>,
        pages: Option<String>,
    ) -> String {
        call(
            "read_file",
            json!({"file_path": path, "offset": offset, "limit": limit, "pages": pages}),
        )
    }

    fn write_file(path: String, content: String) -> String {
        call("write_file", json!({"file_path": path, "content": content}))
    }

    fn edit(path: String, old: String, new: String, all: Option<bool>) -> String {
        call(
            "edit",
            json!({"file_path": path, "old_string": old, "new_string": new, "replace_all": all}),
        )
    }

    fn notebook_edit(
        path: String,
        cell: Option<String>,
        source: Option<String>,
        kind: Option<String>,
        mode: Option<String>,
    ) -> String {
        let arguments = json!({
            "notebook_path": path,
            "cell_id": cell,
            "new_source": source,
            "cell_type": kind,
            "edit_mode": mode,
        });
        call("notebook_edit", arguments)
    }

    fn append_file(path: String, content: String) -> String {
        call("write_file", json!({"file_path": path, "content": content, "append": true}))
    }

    fn move_file(source: String, destination: String) -> String {
        call("move_file", json!({"source": source, "destination": destination}))
    }

    fn delete_file(path: String, recursive: Option<bool>, dry_run: Option<bool>) -> String {
        // With no history, a copy would only set a limit.
        call(
            "delete_file",
            json!({"path": path, "recursive": recursive, "permanent": true, "dry_run": dry_run}),
        )
    }

    fn replace_in_files(
        pattern: String,
        replacement: String,
        path: Option<String>,
        glob: Option<String>,
        regex: Option<bool>,
        whole_word: Option<bool>,
        case_sensitive: Option<bool>,
        dry_run: Option<bool>,
    ) -> String {
        let arguments = json!({
            "pattern": pattern,
            "replacement": replacement,
            "path": path,
            "glob": glob,
            "regex": regex,
            "whole_word": whole_word,
            "case_sensitive": case_sensitive,
            "dry_run": dry_run,
        });
        call("replace_in_files", arguments)
    }

    fn glob(pattern: String, path: Option<String>) -> String {
        call("glob", json!({"pattern": pattern, "path": path}))
    }

    fn grep_search(
        pattern: String,
        path: Option<String>,
        glob: Option<String>,
        limit: Option<u32>,
    ) -> String {
        call("grep_search", json!({"pattern": pattern, "path": path, "glob": glob, "limit": limit}))
    }
}

/// The world has the default dialect's tools, and that takes a null argument as an absent one.
fn call(tool: &str, arguments: Value) -> String {
    let mut config = Config::default();
    config.tools = Some(vec!["all".into()]);
    config.one_shot = Some(true);
    config.modalities = Some(Vec::new());
    let call = Call::Named((tool.to_owned(), arguments.to_string()));
    let step = Session::open(config, Grant::all(), Services::NONE)
        .map(|session| session.call(0, call, Approval::Auto));
    let reply = match step {
        Ok(Step::Done(outcome)) => outcome.into_reply(),
        Ok(Step::Paused(_)) => unreachable!("only approval and services pause a call"),
        Err(_) => Reply::error("The host must grant this plugin a directory, the root."),
    };
    if reply.is_error { format!("Error: {}", reply.text()) } else { reply.text() }
}

#[allow(unsafe_code, reason = "generated glue for the canonical ABI, and a custom section")]
#[allow(clippy::too_many_arguments, reason = "the ABI flattens each string into two")]
mod glue {
    use super::Plugin;

    wit_bindgen::generate!({ path: "plugin.wit" });
    export!(Plugin);

    const DOCS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/package-docs"));

    #[allow(dead_code, reason = "the host reads it")]
    #[unsafe(link_section = "package-docs")]
    static SECTION: [u8; DOCS.len()] = *DOCS.first_chunk().unwrap();
}
