//! Arguments are read without a panic: numbers end up in range, and content stays as it was sent.
#![no_main]

use std::sync::LazyLock;

use serde_json::{Value, json};

/// One parameter of each shape that the tools have.
static SCHEMA: LazyLock<Value> = LazyLock::new(|| {
    let edit = json!({"type": "object", "required": ["new_string"], "properties": {
        "new_string": {"type": "string"},
        "all": {"type": "boolean"},
    }});
    json!({"type": "object", "required": ["file_path"], "properties": {
        "file_path": {"type": "string"},
        "old_string": {"type": "string"},
        "limit": {"type": "integer", "minimum": 1},
        "all": {"type": "boolean"},
        "include": {"type": "array", "items": {"type": "string"}},
        "edits": {"type": "array", "items": edit},
        "options": edit,
    }})
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(arguments) = rootbound_agent::read_arguments(text, &SCHEMA) else { return };
    let read = arguments.known;
    if let Some(limit) = read["limit"].as_f64() {
        assert!(limit >= 1.0 && read["limit"].is_u64());
    }
    let given: Value = serde_json::from_str(text).unwrap_or_default();
    if given["old_string"].as_str().is_some_and(|old| !old.is_empty()) {
        assert_eq!(read["old_string"], given["old_string"], "content is never touched");
    }
});
