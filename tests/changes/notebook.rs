//! An edit to a large notebook.

use rootbound::{Dialect, json};

use crate::support::{Calling, Tree};

#[test]
fn an_edit_to_a_ten_megabyte_notebook_changes_only_that_cell() {
    // Numbers, escapes, key order and spacing that a JSON writer would not reproduce.
    let plot = |id: usize| {
        format!(
            r#"  {{"id": "plot-{id}", "source": ["plot(\"caf\u00e9\/\")"], "cell_type": "code", "execution_count": {id},
   "metadata": {{"z": 1.10, "a": 1E+3, "big": 123456789012345678901234567890}},
   "outputs": [{{"output_type": "display_data", "metadata": {{ }}, "data": {{"image/png": "{}"}}}}]}}"#,
            "iVBORw0K".repeat(32_000)
        )
    };
    let plots = |ids: std::ops::Range<usize>| ids.map(plot).collect::<Vec<_>>().join(",\n");
    let head = format!("\u{FEFF}{{\n \"cells\": [\n{},\n  ", plots(0..21)).replace('\n', "\r\n");
    let tail = format!(
        ",\n{}\n ],\n \"nbformat_minor\": 5, \"nbformat\": 4, \"metadata\": {{}}\n}}",
        plots(21..42)
    )
    .replace('\n', "\r\n");
    let cell = r#"{"cell_type": "code", "id": "sum", "execution_count": 3, "metadata": {}, "source": ["1 + 1"], "outputs": [{"output_type": "stream", "name": "stdout", "text": "2"}]}"#;
    let tree = Tree::with(&[("a.ipynb", [&head, cell, &tail].concat())]);
    assert!(head.len() + tail.len() > 10 << 20);
    let workspace = tree.open(Dialect::Qwen);
    workspace.ok("read_file", json!({"file_path": "a.ipynb"}));
    workspace.ok(
        "notebook_edit",
        json!({"notebook_path": "a.ipynb", "cell_id": "sum", "new_source": "2 + 2"}),
    );
    assert_eq!(
        tree.text("a.ipynb").strip_prefix(&head).and_then(|rest| rest.strip_suffix(&tail)),
        Some(
            r#"{"cell_type": "code", "id": "sum", "execution_count": null, "metadata": {}, "source": ["2 + 2"], "outputs": []}"#
        )
    );
}
