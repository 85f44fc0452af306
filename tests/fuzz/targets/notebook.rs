//! A cell edit leaves a notebook that parses, with that one cell changed.
//!
//! The input is a notebook, and optionally a NUL and the new source.
#![no_main]

use rootbound_text::notebook::{CellEdit, CellKind, Notebook};
use serde_json::Value;

fn cells(notebook: &Notebook) -> Vec<(CellKind, String, String)> {
    notebook.cells.iter().map(|cell| (cell.kind, cell.source.clone(), cell.output())).collect()
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (json, source) = input.split_once('\0').unwrap_or((input, "a\n\"é\"\n"));
    let Ok(notebook) = Notebook::parse(json) else { return };
    let (before, was_valid) = (cells(&notebook), notebook.validate().is_ok());
    let check = |edit: CellEdit, expect: &dyn Fn(&mut Vec<_>)| {
        let Ok(edited) = notebook.edit(&edit) else { return };
        let mut text = json.to_owned();
        text.replace_range(edited.range, &edited.replacement);
        let after = Notebook::parse(&text).unwrap();
        let mut expected = before.clone();
        expect(&mut expected);
        assert_eq!(cells(&after), expected, "{edit:?}");
        assert!(!was_valid || after.validate().is_ok(), "{edit:?}");
        let is_json = |text: &str| serde_json::from_str::<Value>(text).is_ok();
        assert!(!is_json(json) || is_json(&text), "{edit:?}");
    };
    for kind in [CellKind::Code, CellKind::Markdown] {
        let new = || (kind, source.to_owned(), String::new());
        let insert = |after| CellEdit::Insert { after, source, kind, id_prefix: "new-" };
        check(insert(None), &|cells| cells.insert(0, new()));
        for (index, cell) in notebook.cells.iter().enumerate().take(3) {
            let id = cell.id.as_str();
            check(insert(Some(id)), &|cells| cells.insert(index + 1, new()));
            check(CellEdit::Replace { id, source, kind: Some(kind) }, &|cells| {
                cells[index] = new()
            });
            check(CellEdit::Delete { id }, &|cells| _ = cells.remove(index));
        }
    }
});
