//! `notebook_edit`, and the view of a notebook that `read_file` gives.

use std::fmt::Write;

use rootbound_core::tools::Intent;
use rootbound_text::lines;
use rootbound_text::names::on_one_line;
use rootbound_wit::session::Effect;
use rootbound_wit::tools::{Cell, CellContent, CellEdit, CellKind, Notebook};
use rootbound_wit::{invalid, limits};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::{ChangeRequest, Failure};
use crate::dialect::about::About;
use crate::dialect::layout::changes;
use crate::dialect::tool::{Context, Output, Tool};
use crate::dialect::writing;

const OUTPUT_CHARACTERS: usize = 10_000;
const VIEW_CHARACTERS: usize = limits::USUAL_CHARACTERS as usize - 500;

/// Replaces, inserts or deletes one cell of a Jupyter notebook that you have read. A code cell whose
/// source changes loses its outputs.
#[derive(Deserialize, JsonSchema)]
pub struct NotebookEdit {
    /// The .ipynb file, absolute or relative to the root.
    notebook_path: String,
    /// The cell's ID as read_file shows it. An inserted cell goes after it, or first if it is left out.
    cell_id: Option<String>,
    /// The cell's whole source, to replace or insert.
    new_source: Option<String>,
    /// The cell's type. Default: as it is, or code for a new cell.
    cell_type: Option<CellType>,
    /// What to do. Default: replace.
    edit_mode: Option<Mode>,
    /// Only show the diff.
    dry_run: Option<bool>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum CellType {
    Code,
    Markdown,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Replace,
    Insert,
    Delete,
}

impl Tool for NotebookEdit {
    const ABOUT: About = About {
        name: "notebook_edit",
        display_name: "NotebookEdit",
        class_names: &["NotebookEditTool"],
        effect: Effect::Writes,
        spellings: &[("path", "notebook_path")],
    };

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let id = || {
            self.cell_id
                .clone()
                .ok_or_else(|| invalid("cell_id", "is missing. Send the ID that read_file shows"))
        };
        let kind = self.cell_type.map(|kind| match kind {
            CellType::Code => CellKind::Code,
            CellType::Markdown => CellKind::Markdown,
        });
        let source = || {
            self.new_source
                .clone()
                .ok_or_else(|| invalid("new_source", "is missing. Send the cell's whole source"))
        };
        let (mode, edit) = match self.edit_mode.unwrap_or(Mode::Replace) {
            Mode::Replace => {
                ("replace", CellEdit::Replace((id()?, CellContent { source: source()?, kind })))
            }
            Mode::Insert => (
                "insert",
                CellEdit::Insert((self.cell_id.clone(), CellContent { source: source()?, kind })),
            ),
            Mode::Delete if self.new_source.as_ref().is_some_and(|source| !source.is_empty()) => {
                return Err(invalid(
                    "new_source",
                    "does not go with deleting a cell. Leave it out, or set edit_mode to replace",
                )
                .into());
            }
            Mode::Delete => ("delete", CellEdit::Delete(id()?)),
        };
        let request = ChangeRequest::new(&self.notebook_path, Intent::Cell(&edit));
        let changed = context.call.change(&[request], writing::conditions(self.dry_run)).await?;
        let change = &changed.files[0];
        let path = changes::path(change);
        let headline = format!(
            "Notebook {path} has been updated. {mode} cell {}.",
            on_one_line(change.plan.cell_id.as_deref().unwrap_or_default())
        );
        let source = self.new_source.as_ref().filter(|_| !matches!(edit, CellEdit::Delete(_)));
        let details = source
            .filter(|source| source.len() < VIEW_CHARACTERS / 2)
            .map(|source| format!("\n\nUpdated source:\n\n---\n\n{source}"));
        let details = details.unwrap_or_default();
        Ok(changes::reply(context, &changed, self.dry_run, |change| {
            changes::report(context, change, headline.clone(), &details, None)
        }))
    }
}

/// Also says whether every cell is shown.
pub fn view(notebook: &Notebook) -> (String, bool) {
    if notebook.cells.is_empty() {
        return ("(empty notebook)".to_owned(), true);
    }
    let language = on_one_line(&notebook.language);
    let mut text = format!("Jupyter Notebook ({language}, {} cells)", notebook.cells.len());
    let mut characters = 0;
    for (shown, cell) in notebook.cells.iter().enumerate() {
        let cell = cell_view(cell, &language);
        characters += lines::units(&cell) + 2;
        if characters > VIEW_CHARACTERS {
            let left = notebook.cells.len() - shown;
            _ = write!(
                text,
                "\n\n... [{left} more cell(s) truncated. The notebook is too large for notebook_edit; grep_search can look inside it.]"
            );
            return (text, false);
        }
        text.extend(["\n\n", &cell]);
    }
    (text, true)
}

fn cell_view(cell: &Cell, language: &str) -> String {
    let (id, source) = (on_one_line(&cell.id), &cell.source);
    let label = match cell.kind {
        CellKind::Markdown => "Markdown Cell",
        CellKind::Raw => "Raw Cell",
        CellKind::Other => "Cell",
        CellKind::Code => {
            let count =
                cell.execution_count.map_or_else(String::new, |count| format!(" [{count}]"));
            let mut text = format!("--- Code Cell {id}{count} ---\n```{language}\n{source}\n```");
            let output = lines::first_units(&cell.output, OUTPUT_CHARACTERS);
            if !output.is_empty() {
                text.extend([
                    "\nOutput:\n",
                    output,
                    if output.len() < cell.output.len() { lines::CUT_MARK } else { "" },
                ]);
            }
            return text;
        }
    };
    format!("--- {label} {id} ---\n{source}")
}
