//! Shows a notebook's cells, and plans a change to one.

use rootbound_text::diff::Diff;
use rootbound_text::notebook as cells;
use rootbound_text::{Splice, placeholder};
use rootbound_wit::invalid;
use rootbound_wit::tools::{Cause, Cell, CellEdit, CellKind, EditError, Notebook, NotebookError};

use super::target::{Plan, Target, unwritable};

pub fn view(json: &str) -> Result<Notebook, Cause> {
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

pub fn parses_as_notebook(json: &str) -> bool {
    cells::Notebook::parse(json).is_ok()
}

pub fn validate_notebook(json: &str) -> Result<(), Cause> {
    cells::Notebook::parse(json).and_then(|notebook| notebook.validate()).map_err(error)
}

pub fn plan(target: &Target, edit: &CellEdit) -> Result<Plan, Cause> {
    if !target.is_notebook() {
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
                id_prefix: target.scope.conventions.cell_id_prefix,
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
        return Err(Cause::Edit(EditError::Placeholder(line.to_owned())));
    }
    let after = before.splice(&[Splice { range: edited.range, text: edited.replacement.into() }]);
    let mut plan = target.plan_unchecked(after.map_err(unwritable)?)?;
    plan.cell_id = Some(edited.id);
    plan.cells_shifted = edited.ids_shifted;
    Ok(plan)
}

fn error(error: cells::NotebookError) -> Cause {
    match error {
        cells::NotebookError::Malformed(why) => Cause::Notebook(NotebookError::Malformed(why)),
        cells::NotebookError::UnknownCell { known, .. } => {
            Cause::Notebook(NotebookError::UnknownCell(known))
        }
        cells::NotebookError::AmbiguousCell { .. } => Cause::Notebook(NotebookError::AmbiguousCell),
        cells::NotebookError::Unchanged => Cause::Edit(EditError::Unchanged),
    }
}
