use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value as Json, json};

use super::CellKind::{Code, Markdown, Other, Raw};
use super::*;

fn notebook(cells: &str, minor: u32) -> String {
    format!(r#"{{"cells":[{cells}],"metadata":{{}},"nbformat":4,"nbformat_minor":{minor}}}"#)
}

fn plan(text: &str, edit: CellEdit) -> Result<Edited, NotebookError> {
    Notebook::parse(text).unwrap().edit(&edit)
}

fn apply(text: &str, edit: CellEdit) -> String {
    let edited = plan(text, edit).unwrap();
    [&text[..edited.range.start], &edited.replacement, &text[edited.range.end..]].concat()
}

fn replace<'a>(id: &'a str, source: &'a str, kind: Option<CellKind>) -> CellEdit<'a> {
    CellEdit::Replace { id, source, kind }
}

fn insert<'a>(after: Option<&'a str>, source: &'a str, kind: CellKind) -> CellEdit<'a> {
    CellEdit::Insert { after, source, kind, id_prefix: "new-" }
}

fn output(outputs: &str) -> String {
    let text = notebook(&format!(r#"{{"outputs":[{outputs}]}}"#), 4);
    Notebook::parse(&text).unwrap().cells[0].output()
}

#[test]
fn cells_are_read_with_own_or_fallback_ids() {
    let text = notebook(
        r##"{"cell_type":"markdown","id":"intro","source":["# Title\n","\u00e9t\u00e9"]},
            {"cell_type":"code","execution_count":3,"source":"x = \"\\u\""},
            {"cell_type":"raw","id":"","source":"old","s\u006furce":"\ud83d\ude00\ud83d!"},
            {"cell_type":"heading","id":7,"source":null,"execution_count":"*"}"##,
        5,
    );
    let cells = Notebook::parse(&text).unwrap().cells;
    let seen: Vec<_> =
        cells.iter().map(|c| (&*c.id, c.kind, &*c.source, c.execution_count)).collect();
    let expected = [
        ("intro", Markdown, "# Title\nété", None),
        ("cell-1", Code, r#"x = "\u""#, Some(3)),
        ("cell-2", Raw, "😀\u{fffd}!", None),
        ("cell-3", Other, "", None),
    ];
    assert_eq!(seen, expected);
}

#[test]
fn the_language_falls_back_to_the_kernel_and_then_python() {
    for (metadata, language) in [
        (r#"{"kernelspec":{"language":"julia"},"language_info":{"name":"R"}}"#, "R"),
        (r#"{"kernelspec":{"language":"julia"},"language_info":{"name":""}}"#, "julia"),
        ("null", "python"),
    ] {
        let text = format!(r#"{{"cells":[],"metadata":{metadata}}}"#);
        assert_eq!(Notebook::parse(&text).unwrap().language, language);
    }
}

#[test]
fn outputs_are_summarised() {
    let outputs = r#"
        {"output_type":"stream","text":["1\n"]},
        {"output_type":"execute_result","data":{"text/html":"<b>42</b>","text/plain":["4","2"]}},
        {"output_type":"display_data","data":{}}, null,
        {"output_type":"display_data","data":{"image/png":"QUJD","application/json":[NaN,-Infinity]}},
        {"output_type":"error","ename":"KeyError","evalue":"'k'",
         "traceback":["\u001b[0;31mTrace\u001b[0m","line 1"]}"#;
    assert_eq!(
        output(outputs),
        "1\n\n42\n[non-text output: image/png, application/json]\nKeyError: 'k': Trace\nline 1"
    );
    assert_eq!(output(""), "");
}

#[test]
fn ansi_codes_go_and_their_text_stays() {
    let text = "\x1b[?25la\x1b]8;;x.py\x1b\\b\x1b]8;;\x07c\x1b(Bd\x1b]0;open\né\x1b";
    assert_eq!(output(&json!({"text": text}).to_string()), "abcd\né");
}

#[test]
fn a_broken_notebook_names_the_cause() {
    for (text, cause) in [
        ("{\"cells\": [", "invalid JSON: EOF while parsing a list at line 1 column 11"),
        ("{\"a\": NaN,\n \"b\": 1NaN}", "invalid JSON: expected `,` or `}` at line 2 column 8"),
        ("[]", "it has no `cells` array"),
        (r#"{"cells": {}}"#, "it has no `cells` array"),
        (r#"{"nbformat": 3, "worksheets": []}"#, "it is in nbformat 3"),
        ("{\"cells\": [\n null]}", "the cell at line 2 column 2 is not an object"),
    ] {
        let error = Notebook::parse(text).unwrap_err().to_string();
        assert!(error.starts_with(cause), "{error}");
    }
}

#[test]
fn deep_nesting_needs_no_stack() {
    let (opening, closing) = ("[".repeat(200_000), "]".repeat(200_000));
    let cell = |source| format!(r#"{{"metadata":{opening}{closing},"source":"{source}"}}"#);
    assert!(apply(&notebook(&cell("a"), 4), replace("cell-0", "b", None)).contains(&cell("b")));
    assert!(Notebook::parse(&opening).is_err());
}

#[test]
fn validation_names_the_first_fault() {
    let fault = |text: &str| Notebook::parse(text).unwrap().validate().unwrap_err().to_string();
    assert_eq!(
        fault(r#"{"cells":[]}"#),
        "the notebook at line 1 column 1 needs `nbformat`: the number 4"
    );
    let raw = r#"{"cell_type":"raw","id":"a","metadata":{},"source":""}"#;
    let code = r#"{"cell_type":"code","execution_count":1,"metadata":{},"outputs":[],"source":[]}"#;
    for (cells, minor, expected) in [
        (code.to_owned(), 5, "needs `id`"),
        (raw.to_owned(), 4, "needs an `nbformat_minor` of 5"),
        (format!("{raw},{raw}"), 5, "repeats the ID `a`"),
        (raw.replace("\"a\"", "\"a b\""), 5, "needs `id`"),
        (raw.replace("\"raw\"", "\"code\""), 5, "needs `execution_count`"),
        (code.replace("code", "markdown"), 4, "may not have `execution_count`"),
        (code.replace("[]}", "[1]}"), 4, "needs `source`"),
        (code.replace("[],", r#"[{"output_type":"stream","text":""}],"#), 4, "needs `name`"),
    ] {
        let fault = fault(&notebook(&cells, minor));
        assert!(fault.contains(expected), "{fault}");
    }
}

#[test]
fn replace_clears_results_and_keeps_other_members_as_written() {
    let cell = |source, results, count| {
        let kept = r#""metadata" : {"10":1.0,"2":1e-05,"\u00e9":12345678901234567891,"x":NaN}"#;
        let cell = format!(
            r#"{{"source":{source},  {kept},"outputs":{results},"cell_type":"code","execution_count":{count}}}"#
        );
        notebook(&cell, 4)
    };
    assert_eq!(
        apply(&cell(r#"["a"]"#, r#"[{"text":"1"}]"#, "3"), replace("cell-0", "é\n冬\n", None)),
        cell(r#"["é\n","冬\n"]"#, "[]", "null")
    );
}

#[test]
fn conversion_swaps_the_keys_of_each_kind() {
    let markdown = notebook(r#"{"attachments":{},"cell_type":"markdown","source":"\u00e9"}"#, 4);
    let code = apply(&markdown, replace("cell-0", "é", Some(Code)));
    let expected = r#"{"cell_type":"code","execution_count":null,"outputs":[],"source":"\u00e9"}"#;
    assert_eq!(code, notebook(expected, 4));
    assert_eq!(
        apply(&code, replace("cell-0", "", Some(Raw))),
        notebook(r#"{"cell_type":"raw","source":""}"#, 4)
    );
}

#[test]
fn a_replacement_covers_only_what_differs() {
    let edited = plan(&notebook(r#"{"source":"été"}"#, 4), replace("cell-0", "ètè", None)).unwrap();
    assert_eq!((edited.range, edited.replacement.as_str()), (21..26, "ètè"));
}

#[test]
fn edits_that_name_no_single_cell_or_change_nothing_are_refused() {
    let text = notebook(r#"{"id":"cell-1"},{},{"id":"real","cell_type":"raw","source":["c"]}"#, 5);
    let error = |edit| plan(&text, edit).unwrap_err();
    assert!(matches!(
        error(CellEdit::Delete { id: "cell-1" }),
        NotebookError::AmbiguousCell { count: 2, .. }
    ));
    assert!(matches!(
        error(insert(Some("cell-2"), "", Code)),
        NotebookError::UnknownCell { known, .. } if known == ["cell-1", "cell-1", "real"]
    ));
    assert!(matches!(error(replace("real", "c", Some(Raw))), NotebookError::Unchanged));
    assert!(matches!(error(replace("real", "c", Some(Other))), NotebookError::Malformed(_)));
}

#[test]
fn a_new_read_is_needed_unless_all_cells_had_and_have_ids() {
    for (cells, minor, edit, id, shifted) in [
        (r#"{"id":"new-1"},{"id":"new-3"}"#, 5, insert(None, "", Code), "new-2", false),
        (r#"{"id":"a"},{}"#, 5, insert(None, "", Code), "new-1", true),
        (r#"{"id":"a"}"#, 4, insert(Some("a"), "", Code), "cell-1", true),
        (r#"{"id":"a"},{"id":"b"}"#, 5, CellEdit::Delete { id: "a" }, "a", false),
        (r#"{"id":"a"},{}"#, 5, CellEdit::Delete { id: "cell-1" }, "cell-1", true),
        ("{}", 4, replace("cell-0", "x", None), "cell-0", false),
    ] {
        let edited = plan(&notebook(cells, minor), edit).unwrap();
        assert_eq!((edited.id.as_str(), edited.ids_shifted), (id, shifted), "{edit:?}");
    }
}

#[test]
fn a_new_cell_follows_mixed_layouts() {
    let cell = r#"{"cell_type": "raw", "metadata": {}, "source": ["a\n", "b"]}"#;
    assert_eq!(
        apply(r#"{"cells": []}"#, insert(None, "a\nb", Raw)),
        format!(r#"{{"cells": [{cell}]}}"#)
    );
    assert_eq!(
        apply("{\"cells\": [\n  {\"source\": [\"x\"]}\n]}", insert(Some("cell-0"), "a\nb", Raw)),
        format!("{{\"cells\": [\n  {{\"source\": [\"x\"]}},\n  {cell}\n]}}")
    );
}

#[test]
fn a_huge_gap_is_not_repeated_for_every_line() {
    let text = notebook(&format!(r#"{{"source":["a",{}"b"]}}"#, " ".repeat(10_000)), 4);
    assert_eq!(
        apply(&text, replace("cell-0", "x\ny\nz", None)),
        notebook(r#"{"source":["x\n","y\n","z"]}"#, 4)
    );
}

/// The text that a writer with sorted keys gives, which an edit must match to the byte.
fn serialise(cells: &[Json], minor: u32, indent: Option<&str>) -> String {
    let notebook = json!({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": minor});
    let Some(indent) = indent else { return notebook.to_string() };
    let mut bytes = Vec::new();
    let formatter = PrettyFormatter::with_indent(indent.as_bytes());
    notebook.serialize(&mut Serializer::with_formatter(&mut bytes, formatter)).unwrap();
    String::from_utf8(bytes).unwrap() + "\n"
}

fn cell(id: Option<&str>, kind: CellKind, source: &str, as_string: bool, has_run: bool) -> Json {
    let lines: Vec<_> = source.split_inclusive('\n').collect();
    let outputs = [json!({"name": "stdout", "output_type": "stream", "text": "]}\\"})];
    let mut cell = json!({
        "cell_type": kind.name(),
        "execution_count": has_run.then_some(1),
        "id": id,
        "metadata": {},
        "outputs": outputs[..usize::from(has_run)],
        "source": if as_string { json!(source) } else { json!(lines) },
    });
    cell.as_object_mut().unwrap().retain(|key, _| match key.as_str() {
        "id" => id.is_some(),
        "execution_count" | "outputs" => kind == Code,
        _ => true,
    });
    cell
}

fn kind_and_source() -> impl Strategy<Value = (CellKind, String)> {
    (prop::sample::select(&[Code, Markdown, Raw]), "[a\n\t\"\\\\\\]},: é😀\x1b]{0,8}")
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_edit_equals_writing_the_changed_notebook_afresh(
        old in prop::collection::vec((kind_and_source(), any::<bool>()), 0..4),
        (kind, source) in kind_and_source(),
        indent in prop::sample::select(&[None, Some(""), Some(" "), Some("    "), Some("\t")]),
        minor in 4..=5_u32,
        index in 0..4_usize,
        mode in 0..3,
    ) {
        let ids: Vec<_> = (0..old.len()).map(fallback_id).collect();
        let own = |id| (minor == 5).then_some(id);
        let mut cells: Vec<_> = (old.iter().zip(&ids))
            .map(|(((kind, source), as_string), id)| cell(own(&**id), *kind, source, *as_string, true))
            .collect();
        let before = serialise(&cells, minor, indent);
        let index = index.min(old.len());
        let edit = match (mode, old.get(index)) {
            (0, Some((content, as_string))) if *content != (kind, source.clone()) => {
                cells[index] = cell(own(&ids[index]), kind, &source, *as_string, false);
                replace(&ids[index], &source, Some(kind))
            }
            (1, Some(_)) => {
                cells.remove(index);
                CellEdit::Delete { id: &ids[index] }
            }
            _ => {
                let as_string = old.get(index.saturating_sub(1)).is_some_and(|cell| cell.1);
                cells.insert(index, cell(own("new-1"), kind, &source, as_string, false));
                insert(ids[..index].last().map(String::as_str), &source, kind)
            }
        };
        let after = apply(&before, edit);
        prop_assert_eq!(&after, &serialise(&cells, minor, indent));
        prop_assert!(Notebook::parse(&after).unwrap().validate().is_ok());
    }

    #[test]
    fn a_damaged_notebook_is_refused_or_stays_readable(
        damage in prop::collection::vec(
            (any::<prop::sample::Index>(), 0..3_usize, "|[ \n\r,:\"\\\\{}\\[\\]é1]|NaN|\\\\ud800"),
            1..3,
        ),
    ) {
        let cells = [cell(None, Code, "a\nb", false, true), json!({})];
        let mut text = serialise(&cells, 4, Some(" "));
        for (place, length, filler) in damage {
            let start = text.floor_char_boundary(place.index(text.len()));
            text.replace_range(start..text.floor_char_boundary(start + length), &filler);
        }
        if let Ok(parsed) = Notebook::parse(&text) {
            let _ = parsed.validate();
            for cell in &parsed.cells {
                cell.output();
                let id = cell.id.as_str();
                let edits =
                    [replace(id, "x\ny", Some(Raw)), insert(Some(id), "x\ny", Code), CellEdit::Delete { id }];
                for edit in edits {
                    prop_assert!(Notebook::parse(&apply(&text, edit)).is_ok());
                }
            }
        }
    }
}
