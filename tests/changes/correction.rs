//! A model mends an edit that does not match exactly once.

use std::path::PathBuf;

use rootbound::{Completion, Decision, Model, Prompt, Purpose, Reply, Value, json};

use super::scripted::Scripted;
use super::{assert_has, deciding, edit, one_shot};
use crate::support::{Calling, Tree};

const BEFORE: &str = "let total = price * count;\nlog(total);\nsave();\nlog(total);\n";

fn miss() -> Value {
    edit("a", "let total = price * amount;", "let total = 0;")
}

fn attempt(tree: &Tree, model: &Scripted, arguments: &Value) -> Reply {
    one_shot(tree).model(model.clone()).open().unwrap().call("edit", arguments)
}

#[test]
fn a_corrected_edit_says_so_to_the_user_and_the_model() {
    let tree = Tree::with(&[("a", BEFORE)]);
    let model =
        Scripted::new(&["Here:\n```json\n{\"old_string\": \"let total = price * count;\"}\n```"]);
    let (workspace, proposals) = deciding(one_shot(&tree).model(model.clone()), Decision::Accept);
    let reply = workspace.call("edit", &miss());
    assert_has(&reply.text(), "another model corrected the edit");
    assert_has(&reply.text(), "-let total = price * count;\n+let total = 0;\n");
    assert_eq!(
        reply.disclosures,
        ["Sent a failed edit and nearby lines of a to helper at the bench."]
    );
    assert_has(&reply.display, &reply.disclosures[0]);
    assert_eq!(proposals.lock().unwrap()[0].corrected_by.as_deref(), Some("helper at the bench"));
    assert_eq!(model.prompts()[0].purpose, Purpose::Correction);
    assert_eq!(tree.text("a"), BEFORE.replace("price * count", "0"));
}

#[test]
fn several_matches_are_narrowed_with_a_new_text_to_fit() {
    let tree = Tree::with(&[("a", BEFORE)]);
    let model = Scripted::new(&[
        json!({"old_string": "save();\nlog(total);", "new_string": "save();\ndone();"}),
    ]);
    attempt(&tree, &model, &edit("a", "log(total);", "done();"));
    assert_eq!(tree.text("a"), BEFORE.replace("save();\nlog(total);", "save();\ndone();"));
}

#[test]
fn a_wider_old_text_without_a_new_one_deletes_nothing() {
    let rows = [
        (miss(), "let total = price * count;\nlog(total);\n", "\nlog(total);\nsave();"),
        (edit("a", "log(total);", "done();"), "save();\nlog(total);", "save();"),
        (edit("a", "total", "sum"), "let total = price", " = price"),
    ];
    for (arguments, wider, kept) in rows {
        let tree = Tree::with(&[("a", BEFORE)]);
        attempt(&tree, &Scripted::new(&[json!({"old_string": wider})]), &arguments);
        assert_has(&tree.text("a"), kept);
    }
}

#[test]
fn a_correction_writes_only_the_callers_change() {
    let before = "def f():\n    hint = \"Press “Save”\"  \n    n = count + 1\n";
    let tree = Tree::with(&[("a", before)]);
    let (old, new) = (
        "hint = \"Press \"Save\"\"\nn = amount + 1",
        "hint = \"Press \"Save\"\"\nn = amount + 2\nlog(n)",
    );
    let model =
        Scripted::new(&[json!({"old_string": &before["def f():\n".len()..], "new_string": new})]);
    attempt(&tree, &model, &edit("a", old, new));
    assert_eq!(tree.text("a"), before.replace("+ 1", "+ 2\n    log(n)"));
}

#[test]
fn a_rule_added_while_the_model_thinks_holds() {
    struct Slow(PathBuf, Scripted);
    impl Model for Slow {
        fn complete(&self, prompt: &Prompt) -> Completion {
            std::fs::write(self.0.join(".qwenignore"), "a\n").unwrap();
            self.1.complete(prompt)
        }
    }
    let tree = Tree::with(&[("a", BEFORE)]);
    let model = Slow(
        tree.root.clone(),
        Scripted::new(&[json!({"old_string": "let total = price * count;"})]),
    );
    let error = one_shot(&tree).model(model).open().unwrap().err("edit", miss());
    assert!(error.contains("rules changed") && !error.contains("count"), "{error}");
    assert_eq!(tree.text("a"), BEFORE);
}

#[test]
fn the_model_is_given_only_the_nearby_text() {
    let filler = "// filler\n".repeat(100);
    let tree = Tree::with(&[("a", format!("far above\n{filler}{BEFORE}{filler}far below\n"))]);
    let model = Scripted::failing();
    attempt(&tree, &model, &miss());
    let sent = &model.prompts()[0].text;
    ["price * count", "price * amount", "let total = 0;"]
        .iter()
        .for_each(|part| assert_has(sent, part));
    assert!(!sent.contains("far "), "{sent}");
}

#[test]
fn a_proposal_that_fails_is_quoted_in_the_next_round() {
    let tree = Tree::with(&[("a", BEFORE)]);
    let model = Scripted::new(&[
        json!({"old_string": "a wrong guess"}),
        json!({"old_string": "let total = price * count;"}),
    ]);
    assert!(!attempt(&tree, &model, &miss()).is_error);
    assert_has(&model.prompts()[1].text, "a wrong guess");
}

#[test]
fn after_any_failure_the_original_error_stands_and_the_rounds_are_bounded() {
    let tree = Tree::with(&[("a", BEFORE)]);
    let original = one_shot(&tree).open().unwrap().err("edit", miss());
    let useless = [
        r#"{"old_string": "absent"}"#,
        r#"{"old_string": "log(total);"}"#,
        r#"{"old_string": ""}"#,
        r#"{"old_string": "save();", "new_string": "save();"}"#,
        r#"{"old_string": "save();", "new_string": "// rest of code ..."}"#,
        r#"{"old_string": 7}"#,
        r#"{"old_string": "save"#,
        "{}",
        "I cannot tell.",
        "",
    ];
    for model in
        useless.map(|answer| Scripted::new(&[answer; 10])).into_iter().chain([Scripted::failing()])
    {
        let reply = attempt(&tree, &model, &miss());
        assert_eq!((reply.is_error, reply.text()), (true, original.clone()));
        assert!((1..=3).contains(&model.prompts().len()));
        assert_has(&reply.display, "helper at the bench");
        assert_eq!(tree.text("a"), BEFORE);
    }
}

#[test]
fn one_edit_of_a_list_is_corrected_against_the_text_that_the_others_left() {
    let tree = Tree::with(&[("a", BEFORE)]);
    let edits = json!([{"old_string": "count", "new_string": "units"}, {"old_string": "price * amount", "new_string": "0"}]);
    let model = Scripted::new(&[json!({"old_string": "price * units"})]);
    attempt(&tree, &model, &json!({"file_path": "a", "edits": edits}));
    assert_eq!(tree.text("a"), BEFORE.replace("price * count", "0"));
}

#[test]
fn the_model_is_not_asked_where_it_is_not_needed_or_not_allowed() {
    let tree = Tree::with(&[("a", BEFORE), ("secret", BEFORE), (".qwenignore", "secret\n")]);
    let model = Scripted::failing();
    assert!(!attempt(&tree, &model, &edit("a", "save( );", "keep();")).is_error);
    assert!(attempt(&tree, &model, &edit("secret", "price * amount", "0")).is_error);
    assert!(attempt(&tree, &model, &edit("absent", "price * amount", "0")).is_error);
    tree.put(".qwen/settings.json", r#"{"tools": {"disableLLMCorrection": true}}"#);
    assert!(attempt(&tree, &model, &miss()).is_error);
    assert_eq!(model.prompts(), []);
}
