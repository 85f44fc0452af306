//! Works out the splice that replaces, inserts or deletes a cell.

use std::collections::BTreeSet;
use std::ops::Range;

use super::json::{Value, quote};
use super::layout::{Layout, ObjectDraft};
use super::{CellKind, Notebook, NotebookError, fallback_id};

/// A change to one cell. Cells are named by their displayed IDs, so `cell-N` does not reach a cell
/// that has an ID of its own.
#[derive(Clone, Copy, Debug)]
pub enum CellEdit<'a> {
    /// Sets a cell's source, and clears its outputs and execution count.
    Replace {
        /// The cell to change.
        id: &'a str,
        /// Its whole new source.
        source: &'a str,
        /// The kind to convert it to, or `None` to keep its kind.
        kind: Option<CellKind>,
    },
    /// Adds a cell.
    Insert {
        /// The cell that it follows, or `None` to put it first.
        after: Option<&'a str>,
        /// The new cell's source.
        source: &'a str,
        /// The new cell's kind.
        kind: CellKind,
        /// From format 4.5, the new ID is this and the first free number from 1.
        id_prefix: &'a str,
    },
    /// Removes a cell.
    Delete {
        /// The cell to remove.
        id: &'a str,
    },
}

/// The one splice into the JSON text that carries out a [`CellEdit`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edited {
    /// The bytes to replace: within the edited cell, plus a separator.
    pub range: Range<usize>,
    /// What takes their place.
    pub replacement: String,
    /// The displayed ID of the cell concerned.
    pub id: String,
    /// Whether `cell-N` IDs may now name other cells, so that a new read is needed.
    pub ids_shifted: bool,
}

impl Notebook<'_> {
    /// Works out an edit, in the file's own layout, and changes nothing.
    ///
    /// Fails if the ID names no cell or several, if the cell would stay the same, or if it would
    /// have to be given the kind [`CellKind::Other`].
    pub fn edit(&self, edit: &CellEdit) -> Result<Edited, NotebookError> {
        match *edit {
            CellEdit::Replace { id, source, kind } => self.replace(self.find(id)?, source, kind),
            CellEdit::Insert { after, source, kind, id_prefix } => {
                let index = after.map(|id| self.find(id)).transpose()?.map_or(0, |index| index + 1);
                self.insert(index, source, kind, id_prefix)
            }
            CellEdit::Delete { id } => Ok(self.delete(self.find(id)?)),
        }
    }

    fn replace(
        &self,
        index: usize,
        source: &str,
        kind: Option<CellKind>,
    ) -> Result<Edited, NotebookError> {
        let cell = &self.cells[index];
        let kind = kind.unwrap_or(cell.kind);
        if kind == cell.kind && source == cell.source {
            return Err(NotebookError::Unchanged);
        }
        let layout = self.list_layout().nested(Some(cell.object));
        let mut draft = ObjectDraft::of(cell.object, &layout);
        if kind != cell.kind {
            draft.set("cell_type", cell_type(kind)?);
        }
        if source != cell.source {
            draft.set("source", source_like(cell.object.field("source"), source, &layout));
        }
        reset_for_kind(&mut draft, kind);
        let (range, replacement) = narrowest_splice(cell.object, &draft.finish());
        Ok(Edited { range, replacement, id: cell.id.clone(), ids_shifted: false })
    }

    fn insert(
        &self,
        index: usize,
        source: &str,
        kind: CellKind,
        id_prefix: &str,
    ) -> Result<Edited, NotebookError> {
        let (before, after) = self.objects_around(index..index);
        let own_id = self.requires_ids.then(|| self.free_id(id_prefix));
        let list_layout = self.list_layout();
        let layout = list_layout.nested(before.or(after));
        let example = [before, after].into_iter().find_map(|cell| cell?.field("source"));

        let mut draft = ObjectDraft::empty(&layout);
        draft.set("cell_type", cell_type(kind)?);
        if let Some(id) = &own_id {
            draft.set("id", quote(id));
        }
        draft.set("metadata", "{}");
        draft.set("source", source_like(example, source, &layout));
        reset_for_kind(&mut draft, kind);
        let cell = draft.finish();

        let (range, replacement) = match (before, after) {
            (Some(before), _) => (before.end..before.end, list_layout.separator + &cell),
            (None, Some(after)) => (after.start..after.start, cell + &list_layout.separator),
            (None, None) => narrowest_splice(self.cell_list, &list_layout.array(&[cell])),
        };
        let ids_shifted = own_id.is_none() || self.has_fallback_ids();
        let id = own_id.unwrap_or_else(|| fallback_id(index));
        Ok(Edited { range, replacement, id, ids_shifted })
    }

    fn delete(&self, index: usize) -> Edited {
        let cell = &self.cells[index];
        let range = match self.objects_around(index..index + 1) {
            (_, Some(after)) => cell.object.start..after.start,
            (Some(before), None) => before.end..cell.object.end,
            (None, None) => self.cell_list.start + 1..self.cell_list.end - 1,
        };
        let ids_shifted = self.has_fallback_ids();
        Edited { range, replacement: String::new(), id: cell.id.clone(), ids_shifted }
    }

    fn find(&self, id: &str) -> Result<usize, NotebookError> {
        let mut indices = (0..self.cells.len()).filter(|&index| self.cells[index].id == id);
        match (indices.next(), indices.count()) {
            (Some(index), 0) => Ok(index),
            (Some(_), others) => {
                Err(NotebookError::AmbiguousCell { id: id.to_owned(), count: others + 1 })
            }
            (None, _) => Err(NotebookError::UnknownCell {
                id: id.to_owned(),
                known: self.cells.iter().map(|cell| cell.id.clone()).collect(),
            }),
        }
    }

    fn objects_around(&self, indices: Range<usize>) -> (Option<Value<'_>>, Option<Value<'_>>) {
        let (before, after) = (self.cells[..indices.start].last(), self.cells.get(indices.end));
        (before.map(|cell| cell.object), after.map(|cell| cell.object))
    }

    fn free_id(&self, prefix: &str) -> String {
        let taken: BTreeSet<&str> = self.cells.iter().map(|cell| cell.id.as_str()).collect();
        (1..=taken.len() + 1)
            .map(|number| format!("{prefix}{number}"))
            .find(|id| !taken.contains(id.as_str()))
            .unwrap_or_default()
    }

    fn has_fallback_ids(&self) -> bool {
        self.cells.iter().any(|cell| !cell.has_own_id)
    }

    fn list_layout(&self) -> Layout {
        Layout::of_document(self.root).nested(Some(self.cell_list))
    }
}

fn cell_type(kind: CellKind) -> Result<String, NotebookError> {
    kind.name().map(quote).ok_or_else(|| {
        NotebookError::Malformed("a cell's type must be code, markdown or raw".to_owned())
    })
}

/// `source` as JSON: one string if `example` is one, and otherwise a list of lines.
fn source_like(example: Option<Value>, source: &str, cell_layout: &Layout) -> String {
    if example.is_some_and(Value::is_string) {
        return quote(source);
    }
    let lines: Vec<String> = source.split_inclusive('\n').map(quote).collect();
    cell_layout.nested(example).array(&lines)
}

/// Clears stale results, and drops the keys that the format forbids for `kind`.
fn reset_for_kind(cell: &mut ObjectDraft, kind: CellKind) {
    if kind == CellKind::Code {
        cell.remove("attachments");
        cell.set("execution_count", "null");
        cell.set("outputs", "[]");
    } else {
        cell.remove("execution_count");
        cell.remove("outputs");
    }
}

/// Leaves out what both texts start and end with, since the caller has to encode the rest again.
fn narrowest_splice(old: Value, new: &str) -> (Range<usize>, String) {
    let prefix = shared_bytes(old.text().chars(), new.chars());
    let (old_rest, new_rest) = (&old.text()[prefix..], &new[prefix..]);
    let suffix = shared_bytes(old_rest.chars().rev(), new_rest.chars().rev());
    (old.start + prefix..old.end - suffix, new_rest[..new_rest.len() - suffix].to_owned())
}

fn shared_bytes(old: impl Iterator<Item = char>, new: impl Iterator<Item = char>) -> usize {
    old.zip(new).take_while(|(old, new)| old == new).map(|(old, _)| old.len_utf8()).sum()
}
