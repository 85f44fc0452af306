//! The keys that format 4 demands and allows. What metadata and output data hold is not checked.

use std::collections::BTreeSet;

use super::json::Value;
use super::{Cell, CellKind, Notebook, NotebookError, malformed_at};

impl Notebook<'_> {
    /// Stricter than [`Notebook::parse`], for a notebook about to be created: the notebook, its
    /// cells and their outputs have exactly the keys of format 4, with values of the right type,
    /// and from 4.5 every cell has an ID of its own. Reports the first fault.
    pub fn validate(&self) -> Result<(), NotebookError> {
        check(self.root, "notebook", NOTEBOOK, &[])?;
        let mut ids = BTreeSet::new();
        for cell in &self.cells {
            self.check_cell(cell)?;
            if !ids.insert(&cell.id) {
                let fault = format!("repeats the ID `{}`", cell.id);
                return Err(malformed_at(cell.object, "cell", &fault));
            }
            cell.outputs.into_iter().flat_map(Value::elements).try_for_each(check_output)?;
        }
        Ok(())
    }

    fn check_cell(&self, cell: &Cell) -> Result<(), NotebookError> {
        if cell.has_own_id && !self.requires_ids {
            let fault = "has an `id`, which needs an `nbformat_minor` of 5";
            return Err(malformed_at(cell.object, "cell", fault));
        }
        let id: &[Key] = if self.requires_ids { &[("id", ID)] } else { &[] };
        let (results, optional): (&[Key], &[Key]) = match cell.kind {
            CellKind::Code => (&[("execution_count", COUNT), ("outputs", ARRAY)], &[]),
            _ => (&[], &[("attachments", OBJECT)]),
        };
        check(cell.object, "cell", &[CELL, id, results].concat(), optional)
    }
}

fn check_output(output: Value) -> Result<(), NotebookError> {
    let required: &[Key] = match output.field("output_type").and_then(Value::as_str).as_deref() {
        Some("stream") => &[("name", STRING), ("text", TEXT)],
        Some("display_data") => &[("data", OBJECT), ("metadata", OBJECT)],
        Some("execute_result") => {
            &[("data", OBJECT), ("metadata", OBJECT), ("execution_count", COUNT)]
        }
        Some("error") => &[("ename", STRING), ("evalue", STRING), ("traceback", LINES)],
        _ => {
            let fault = "needs `output_type`: stream, display_data, execute_result or error";
            return Err(malformed_at(output, "output", fault));
        }
    };
    check(output, "output", required, &[("output_type", STRING)])
}

fn check(
    object: Value,
    noun: &str,
    required: &[Key],
    optional: &[Key],
) -> Result<(), NotebookError> {
    let fail = |fault: String| Err(malformed_at(object, noun, &fault));
    let known = || required.iter().chain(optional);
    for (index, (name, shape)) in known().enumerate() {
        if !object.field(name).map_or(index >= required.len(), shape.fits) {
            return fail(format!("needs `{name}`: {}", shape.description));
        }
    }
    let mut keys = object.members().filter_map(|(key, _)| key.as_str());
    match keys.find(|key| known().all(|(name, _)| name != key)) {
        Some(key) => fail(format!("may not have `{key}`")),
        None => Ok(()),
    }
}

type Key = (&'static str, Shape);

#[derive(Clone, Copy)]
struct Shape {
    description: &'static str,
    fits: fn(Value) -> bool,
}

const fn shape(description: &'static str, fits: fn(Value) -> bool) -> Shape {
    Shape { description, fits }
}

const NOTEBOOK: &[Key] = &[
    ("nbformat", shape("the number 4", |value| value.as_u64() == Some(4))),
    ("nbformat_minor", shape("a whole number, such as 5", |value| value.as_u64().is_some())),
    ("metadata", OBJECT),
    ("cells", ARRAY),
];
const CELL: &[Key] = &[("cell_type", CELL_TYPE), ("metadata", OBJECT), ("source", TEXT)];

const OBJECT: Shape = shape("an object", |value| value.is_object());
const ARRAY: Shape = shape("an array", |value| value.is_array());
const STRING: Shape = shape("a string", |value| value.is_string());
const LINES: Shape = shape("an array of strings", is_lines);
const TEXT: Shape =
    shape("a string or an array of strings", |value| value.is_string() || is_lines(value));
const COUNT: Shape =
    shape("null or a whole number", |value| value.text() == "null" || value.as_u64().is_some());
const CELL_TYPE: Shape =
    shape("code, markdown or raw", |value| CellKind::parse(value) != CellKind::Other);
const ID: Shape = shape("1 to 64 letters, digits, `-` or `_`", is_id);

fn is_lines(value: Value) -> bool {
    value.is_array() && value.elements().all(Value::is_string)
}

fn is_id(value: Value) -> bool {
    let id = value.as_str().unwrap_or_default();
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    (1..=64).contains(&id.len()) && id.bytes().all(allowed)
}
