//! Arguments are read without a panic: numbers end up in range, and content stays as it was sent.
#![no_main]

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde_json::Value;

#[allow(dead_code)]
#[path = "../../../guest/tools/src/dialect/arguments.rs"]
mod arguments;
#[allow(dead_code)]
#[path = "../../../guest/tools/src/dialect/schema.rs"]
mod schema;

// Built natively, the WIT crate brings all of wasmtime. This crate stands in for it, with the real limits.
extern crate self as rootbound_wit;
#[allow(dead_code)]
#[path = "../../../wit/src/limits.rs"]
mod limits;
mod tools {
    pub struct Limit {
        pub subject: String,
        pub maximum: u64,
        pub unit: String,
    }

    #[allow(dead_code)]
    pub enum ToolError {
        TooLarge(Limit),
    }
}

/// One parameter of each shape that the tools have.
#[allow(dead_code)]
#[derive(JsonSchema)]
struct Parameters {
    file_path: String,
    old_string: Option<String>,
    #[schemars(range(min = 1))]
    limit: Option<u32>,
    all: Option<bool>,
    include: Option<Vec<String>>,
    edits: Option<Vec<Edit>>,
    options: Option<Edit>,
}

#[allow(dead_code)]
#[derive(JsonSchema)]
struct Edit {
    new_string: String,
    all: Option<bool>,
}

static SCHEMA: LazyLock<Value> = LazyLock::new(|| schema::of::<Parameters>().1);

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(arguments::Arguments { known: once, .. }) = arguments::read(text, &SCHEMA) else {
        return;
    };
    if let Some(limit) = once["limit"].as_f64() {
        assert!(limit >= 1.0 && once["limit"].is_u64());
    }
    let given: Value = serde_json::from_str(text).unwrap_or_default();
    if given["old_string"].as_str().is_some_and(|old| !old.is_empty()) {
        assert_eq!(once["old_string"], given["old_string"], "content is never touched");
    }
});
