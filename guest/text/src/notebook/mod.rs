//! Jupyter notebooks: their cells as data, and a cell edit as one splice into the JSON text.
//!
//! Knows neither files, encodings nor a dialect's layout. The text arrives decoded, without a BOM
//! and with LF line endings. It is never serialised again, so what an edit does not concern stays
//! as written.

mod edit;
mod json;
mod layout;
mod outputs;
mod schema;
#[cfg(test)]
mod tests;

pub use edit::{CellEdit, Edited};
use json::Value;

/// A notebook in format 4, borrowed from its JSON text.
#[derive(Debug)]
pub struct Notebook<'a> {
    /// `language_info.name`, else `kernelspec.language`, else `python`.
    pub language: String,
    /// In file order.
    pub cells: Vec<Cell<'a>>,
    root: Value<'a>,
    cell_list: Value<'a>,
    /// Formats before 4.5 forbid cell IDs, and later ones demand them.
    requires_ids: bool,
}

/// One cell of a [`Notebook`].
#[derive(Debug)]
pub struct Cell<'a> {
    /// The cell's own ID, or `cell-INDEX` (from 0) if it has none. Not always unique.
    pub id: String,
    /// What the cell holds.
    pub kind: CellKind,
    /// The source as one text. A lone surrogate shows as U+FFFD.
    pub source: String,
    /// `None` if the cell has not run.
    pub execution_count: Option<u64>,
    has_own_id: bool,
    object: Value<'a>,
    outputs: Option<Value<'a>>,
}

/// A cell's `cell_type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellKind {
    /// Source for the kernel, with outputs.
    Code,
    /// Prose.
    Markdown,
    /// Text that converters pass through.
    Raw,
    /// A missing or unknown type. A cell can keep it, but cannot be given it.
    Other,
}

/// Why a notebook cannot be read or edited.
#[derive(Debug, thiserror::Error)]
pub enum NotebookError {
    /// The text is not a usable notebook. Carries the cause, with its line and column if it has any.
    #[error("{0}")]
    Malformed(String),
    /// No cell displays the ID.
    #[error("no cell has the ID `{id}`")]
    UnknownCell {
        /// The ID asked for.
        id: String,
        /// Every displayed ID, in file order.
        known: Vec<String>,
    },
    /// Several cells display the ID.
    #[error("{count} cells have the ID `{id}`")]
    AmbiguousCell {
        /// The ID asked for.
        id: String,
        /// How many cells display it.
        count: usize,
    },
    /// The cell already has that source and kind, so its outputs are still current.
    #[error("the cell already has that source and type")]
    Unchanged,
}

impl<'a> Notebook<'a> {
    /// Reads any JSON object whose `cells` is an array of objects. Other fields that are missing or
    /// of the wrong type count as empty, and the last of two equal keys wins, as in Jupyter.
    pub fn parse(json: &'a str) -> Result<Self, NotebookError> {
        let root = Value::parse(json)
            .map_err(|error| NotebookError::Malformed(format!("invalid JSON: {error}")))?;
        let [cells, metadata, major, minor] =
            root.fields(["cells", "metadata", "nbformat", "nbformat_minor"]);
        let (major, minor) = (major.and_then(Value::as_u64), minor.and_then(Value::as_u64));
        let cell_list = cells.filter(|cells| cells.is_array()).ok_or_else(|| no_cells(major))?;
        Ok(Self {
            language: metadata.and_then(language).unwrap_or_else(|| "python".to_owned()),
            cells: cell_list.elements().enumerate().map(Cell::parse).collect::<Result<_, _>>()?,
            root,
            cell_list,
            requires_ids: (major, minor) >= (Some(4), Some(5)),
        })
    }
}

impl<'a> Cell<'a> {
    /// The outputs as text, joined by `\n`, without ANSI codes and not cut. Empty if there are none.
    pub fn output(&self) -> String {
        self.outputs.map(outputs::summarise).unwrap_or_default()
    }

    fn parse((index, object): (usize, Value<'a>)) -> Result<Self, NotebookError> {
        if !object.is_object() {
            return Err(malformed_at(object, "cell", "is not an object"));
        }
        let [id, kind, source, execution_count, outputs] =
            object.fields(["id", "cell_type", "source", "execution_count", "outputs"]);
        let id = id.and_then(non_empty_string);
        Ok(Self {
            has_own_id: id.is_some(),
            id: id.unwrap_or_else(|| fallback_id(index)),
            kind: kind.map_or(CellKind::Other, CellKind::parse),
            source: source.map(|source| source.join_strings("")).unwrap_or_default(),
            execution_count: execution_count.and_then(Value::as_u64),
            object,
            outputs,
        })
    }
}

impl CellKind {
    fn parse(cell_type: Value) -> Self {
        match cell_type.as_str().as_deref() {
            Some("code") => Self::Code,
            Some("markdown") => Self::Markdown,
            Some("raw") => Self::Raw,
            _ => Self::Other,
        }
    }

    fn name(self) -> Option<&'static str> {
        match self {
            Self::Code => Some("code"),
            Self::Markdown => Some("markdown"),
            Self::Raw => Some("raw"),
            Self::Other => None,
        }
    }
}

fn language(metadata: Value) -> Option<String> {
    let named = |section, key| non_empty_string(metadata.field(section)?.field(key)?);
    named("language_info", "name").or_else(|| named("kernelspec", "language"))
}

fn non_empty_string(value: Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(String::from)
}

fn fallback_id(index: usize) -> String {
    format!("cell-{index}")
}

fn no_cells(major: Option<u64>) -> NotebookError {
    NotebookError::Malformed(match major {
        Some(old @ 1..4) => format!(
            "it is in nbformat {old}, which has no top-level `cells` array; \
             `jupyter nbconvert --to notebook` converts it to nbformat 4"
        ),
        _ => "it has no `cells` array".to_owned(),
    })
}

fn malformed_at(value: Value, noun: &str, fault: &str) -> NotebookError {
    let (line, column) = value.line_and_column();
    NotebookError::Malformed(format!("the {noun} at line {line} column {column} {fault}"))
}
