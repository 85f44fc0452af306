//! Shows a notebook's cells, and plans a change to one.

use rootbound_text::diff::Diff;
use rootbound_text::notebook::{self as cells, NotebookError};
use rootbound_text::{Splice, placeholder};
use rootbound_wit::invalid;
use rootbound_wit::tools::{Cell, CellEdit, CellKind, Notebook, ToolError};

use super::change::{Plan, Target, unwritable};
use super::format;

const NEW_ID_PREFIX: &str = "qwen-cell-";

pub struct Planned {
    pub plan: Plan,
    /// The cell's ID as a read shows it.
    pub id: String,
    pub ids_shifted: bool,
}

pub fn view(json: &str) -> Result<Notebook, ToolError> {
    let notebook = cells::Notebook::parse(json).map_err(error)?;
    let cell = |cell: cells::Cell| Cell {
        output: cell.output(),
        kind: match cell.kind {
            cells::CellKind::Code => CellKind::Code,
            cells::CellKind::Markdown => CellKind::Markdown,
            cells::CellKind::Raw => CellKind::Raw,
            cells::CellKind::Other => CellKind::Other,
        },
        execution_count: cell.execution_count,
        id: cell.id,
        source: cell.source,
    };
    Ok(Notebook {
        language: notebook.language,
        cells: notebook.cells.into_iter().map(cell).collect(),
    })
}

pub fn parses(json: &str) -> bool {
    cells::Notebook::parse(json).is_ok()
}

pub fn validate(json: &str) -> Result<(), ToolError> {
    cells::Notebook::parse(json).and_then(|notebook| notebook.validate()).map_err(error)
}

pub fn plan(target: &Target, edit: &CellEdit) -> Result<Planned, ToolError> {
    if !format::is_notebook(&target.place) {
        return Err(invalid("path", "must name a notebook, which ends in .ipynb"));
    }
    let before = target.existing()?;
    let kind = |kind: CellKind| match kind {
        CellKind::Code => cells::CellKind::Code,
        CellKind::Markdown => cells::CellKind::Markdown,
        CellKind::Raw => cells::CellKind::Raw,
        CellKind::Other => cells::CellKind::Other,
    };
    let edit = match edit {
        CellEdit::Replace((id, new)) => {
            cells::CellEdit::Replace { id, source: &new.source, kind: new.kind.map(kind) }
        }
        CellEdit::Insert((after, new)) => {
            let kind = new.kind.map_or(cells::CellKind::Code, kind);
            cells::CellEdit::Insert {
                after: after.as_deref(),
                source: &new.source,
                kind,
                id_prefix: NEW_ID_PREFIX,
            }
        }
        CellEdit::Delete(id) => cells::CellEdit::Delete { id },
    };
    let notebook = cells::Notebook::parse(before.as_str()).map_err(error)?;
    let edited = notebook.edit(&edit).map_err(error)?;
    if let cells::CellEdit::Replace { id, source, .. } = edit
        && let Some(cell) = notebook.cells.iter().find(|cell| cell.id == id)
        && let Some(line) = placeholder::replacing_text(
            &cell.source,
            source,
            &Diff::new(&cell.source, source).hunks(),
        )
    {
        return Err(ToolError::Placeholder(line.to_owned()));
    }
    let after = before.splice(&[Splice { range: edited.range, text: edited.replacement.into() }]);
    Ok(Planned {
        plan: target.plan_unchecked(after.map_err(unwritable)?)?,
        id: edited.id,
        ids_shifted: edited.ids_shifted,
    })
}

fn error(error: NotebookError) -> ToolError {
    match error {
        NotebookError::Malformed(why) => ToolError::MalformedNotebook(why),
        NotebookError::UnknownCell { known, .. } => ToolError::UnknownCell(known),
        NotebookError::AmbiguousCell { .. } => ToolError::AmbiguousCell,
        NotebookError::Unchanged => ToolError::Unchanged,
    }
}
