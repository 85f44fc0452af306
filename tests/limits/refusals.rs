//! Past each limit the reply names it, and gets there with little memory and time.

use std::fs::File;
use std::time::Duration;

use rootbound::limits::{self, Bound};
use rootbound::{Builder, Dialect, Modality, Workspace, json};
use rootbound_wit::tools::Limit;

use super::{DIALECTS, assert_holds, assert_lacks, edit, edit_tool, sparse, sparse_lines};
use crate::support::{Calling, Tree, fixture};

fn capped(tree: &Tree, dialect: Dialect) -> Builder {
    super::with_all_tools(tree, dialect).memory_limit(48 << 20).time_limit(Duration::from_secs(20))
}

fn open(tree: &Tree, dialect: Dialect) -> Workspace {
    capped(tree, dialect).open().unwrap()
}

#[track_caller]
fn assert_names(text: &str, bound: Bound) {
    assert_holds(text, &Limit::from(bound).to_string());
}

fn past(bound: Bound) -> usize {
    bound.maximum as usize + 1
}

#[test]
fn a_request() {
    let tree = Tree::new();
    let workspace = capped(&tree, Dialect::Qwen).memory_limit(96 << 20).open().unwrap();
    let arguments = json!({"file_path": "a", "content": "x".repeat(past(limits::REQUEST))});
    assert_names(&workspace.err("write_file", arguments), limits::REQUEST);
    assert_eq!(tree.names(""), [""; 0]);
}

#[test]
fn the_depth_of_arguments() {
    let tree = Tree::new();
    let nested = |depth| {
        json!(format!(r#"{{"pattern": "a", "x": {}{}}}"#, "[".repeat(depth), "]".repeat(depth)))
    };
    let workspace = open(&tree, Dialect::Qwen);
    workspace.ok("glob", nested(126));
    for depth in [127, 1_000_000] {
        assert_names(&workspace.err("glob", nested(depth)), limits::JSON_DEPTH);
    }
}

#[test]
fn the_depth_of_settings() {
    let nested = format!(r#"{{"x": {}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    let tree = Tree::with(&[(".qwen/settings.json", nested)]);
    let refusal = open(&tree, Dialect::Qwen).err("glob", json!({"pattern": "*"}));
    assert_holds(&refusal, "settings.json");
    assert_holds(&refusal, "depth");
}

#[test]
fn a_file_that_is_changed() {
    for dialect in DIALECTS {
        let tree = Tree::new();
        sparse_lines(&tree, "a.log", limits::CHANGED_FILE.maximum + 1, 1 << 20);
        let workspace = open(&tree, dialect);
        workspace.ok("read_file", json!({"file_path": "a.log", "limit": 1}));
        for (tool, arguments) in [
            (edit_tool(dialect), edit("a.log", "x", "y")),
            ("write_file", json!({"file_path": "a.log", "content": ""})),
        ] {
            assert_names(&workspace.err(tool, arguments), limits::CHANGED_FILE);
        }
    }
}

#[test]
fn the_result_of_a_change() {
    let tree = Tree::with(&[("a", "x\n".repeat(10_000))]);
    let mut arguments = edit("a", "x", &"y".repeat(1 << 20));
    arguments["allow_multiple"] = true.into();
    assert_names(&open(&tree, Dialect::Gemini).err("replace", arguments), limits::CHANGED_FILE);
    assert_eq!(tree.bytes("a").len(), 20_000);
}

#[test]
fn files_that_are_read_whole() {
    for (dialect, name, head, bound) in [
        (Dialect::Qwen, "a.ipynb", b"{".to_vec(), limits::NOTEBOOK),
        (Dialect::Qwen, "a.png", fixture("qwen-wide.png"), limits::IMAGE_FILE),
        (Dialect::Qwen, "a.pdf", fixture("qwen-3-pages.pdf"), limits::PDF_FILE),
        (Dialect::Qwen, "a.wav", fixture("qwen-tone.wav"), limits::QWEN_MEDIA),
        (Dialect::Gemini, "a.wav", fixture("qwen-tone.wav"), limits::MEDIA),
    ] {
        let tree = Tree::new();
        sparse(&tree, name, &head, bound.maximum + 1);
        assert_names(&open(&tree, dialect).err("read_file", json!({"file_path": name})), bound);
    }
}

#[test]
fn a_line_fails_a_read_and_is_skipped_by_a_search() {
    let tree = Tree::with(&[("b.txt", "needle\n")]);
    sparse(&tree, "a.txt", &[b'x'; 1 << 16], 1 << 40);
    let workspace = capped(&tree, Dialect::Qwen).memory_limit(1100 << 20).open().unwrap();
    assert_names(&workspace.err("read_file", json!({"file_path": "a.txt"})), limits::LINE);
    let found = workspace.ok("grep_search", json!({"pattern": "needle"}));
    assert_holds(&found, "b.txt:1:needle");
    assert_names(&found, limits::LINE);
}

#[test]
fn rules_that_protect_stop_every_tool() {
    for name in [".qwenignore", ".qwen/settings.json"] {
        let tree = Tree::with(&[("a", "text")]);
        sparse(&tree, name, b"", limits::RULE_FILE.maximum + 1);
        let refusal = open(&tree, Dialect::Qwen).err("read_file", json!({"file_path": "a"}));
        assert_holds(&refusal, name);
        assert_names(&refusal, limits::RULE_FILE);
    }
}

#[test]
fn rules_of_git_are_skipped_by_name() {
    let tree = Tree::with(&[(".git/HEAD", ""), ("a", "needle")]);
    sparse(&tree, ".gitignore", b"a\n", limits::RULE_FILE.maximum + 1);
    let found = open(&tree, Dialect::Qwen).ok("grep_search", json!({"pattern": "needle"}));
    assert_holds(&found, ".gitignore");
    assert_names(&found, limits::RULE_FILE);
}

#[test]
fn settings_in_the_home_folder() {
    let tree = Tree::new();
    tree.put("../home/.qwen/settings.json", " ".repeat(past(limits::RULE_FILE)) + "{}");
    let output = tree.command().args(["call", "glob", "pattern=*"]).output().unwrap();
    assert_names(
        &String::from_utf8_lossy(&[output.stdout, output.stderr].concat()),
        limits::RULE_FILE,
    );
}

#[test]
fn paths_and_patterns() {
    let tree = Tree::new();
    let workspace = open(&tree, Dialect::Qwen);
    let long = |bound| "a".repeat(past(bound));
    for (tool, arguments, bound) in [
        ("read_file", json!({"file_path": long(limits::PATH)}), limits::PATH),
        ("glob", json!({"pattern": long(limits::PATH)}), limits::PATH),
        ("grep_search", json!({"pattern": long(limits::PATTERN)}), limits::PATTERN),
    ] {
        assert_names(&workspace.err(tool, arguments), bound);
    }
    workspace.ok("grep_search", json!({"pattern": long(limits::PATTERN)[1..]}));
}

#[test]
fn a_compiled_pattern() {
    let tree = Tree::with(&[("a", "a")]);
    let workspace = capped(&tree, Dialect::Qwen).memory_limit(320 << 20).open().unwrap();
    let refusal = workspace.err("grep_search", json!({"pattern": "((a{1000}){1000}){1000}"}));
    assert_names(&refusal, limits::COMPILED_PATTERN);
}

const BACKTRACKS: &str = r"^(a*)(a*)(a*)(a*)\1\2\3\4b";

#[test]
fn backtracking() {
    let tree = Tree::with(&[("a", "a".repeat(300) + "cb")]);
    let arguments = json!({"pattern": BACKTRACKS, "path": "a"});
    assert_names(&open(&tree, Dialect::Qwen).err("grep_search", arguments), limits::BACKTRACKING);
}

#[test]
fn backtracking_skips_one_file_of_a_search() {
    let tree = Tree::with(&[("a.min.js", "a".repeat(300) + "cb"), ("b", "aab".to_owned())]);
    let found = open(&tree, Dialect::Qwen).ok("grep_search", json!({"pattern": BACKTRACKS}));
    assert_holds(&found, "b:1:aab");
    assert_holds(&found, "a.min.js");
    assert_names(&found, limits::BACKTRACKING);
}

#[test]
fn pixels() {
    let mut jpeg = fixture("qwen-small.jpg");
    let frame = jpeg.windows(2).position(|marker| marker == b"\xFF\xC0").unwrap();
    jpeg[frame + 5..frame + 9].copy_from_slice(&[0x20, 0x01, 0x20, 0x00]);
    let tree = Tree::with(&[("a.jpg", jpeg)]);
    let refusal = open(&tree, Dialect::Qwen).err("read_file", json!({"file_path": "a.jpg"}));
    assert_names(&refusal, limits::IMAGE_PIXELS);
}

#[test]
fn pages_of_a_pdf() {
    let tree = Tree::with(&[("a.pdf", fixture("qwen-25-pages.pdf"))]);
    let arguments = json!({"file_path": "a.pdf", "pages": "1-21"});
    assert_names(&open(&tree, Dialect::Qwen).err("read_file", arguments), limits::PDF_PAGES);
}

#[test]
fn the_text_of_a_pdf() {
    let line = format!("({}) Tj 0 -2 Td\n", "many words ".repeat(20));
    let text = format!("BT /F 1.5 Tf 10 780 Td\n{}ET", line.repeat(300));
    let pdf = format!(
        "%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n\
         2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj\n\
         3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources\
         <</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj\n\
         4 0 obj <</Length {}>> stream\n{text}\nendstream endobj\ntrailer <</Root 1 0 R>>\n%%EOF",
        text.len()
    );
    let tree = Tree::with(&[("a.pdf", pdf)]);
    let workspace = capped(&tree, Dialect::Qwen).modalities(&[Modality::Audio]).open().unwrap();
    let refusal = workspace.err("read_file", json!({"file_path": "a.pdf"}));
    assert_holds(&refusal, &format!("limit of {} tokens", limits::PDF_TOKENS.maximum));
}

#[test]
fn lists_in_one_call() {
    let tree = Tree::with(&[("a", "x")]);
    let workspace = open(&tree, Dialect::Gemini);
    let edits = vec![json!({"old_string": "x", "new_string": "y"}); past(limits::EDITS)];
    let globs = vec!["a"; past(limits::GLOBS)];
    for (tool, arguments, bound) in [
        ("replace", json!({"file_path": "a", "instruction": "i", "edits": edits}), limits::EDITS),
        ("read_many_files", json!({"include": globs}), limits::GLOBS),
        ("read_many_files", json!({"include": ["a"], "exclude": globs}), limits::GLOBS),
        ("list_directory", json!({"dir_path": ".", "ignore": globs}), limits::GLOBS),
    ] {
        assert_names(&workspace.err(tool, arguments), bound);
    }
}

#[test]
fn folders_too_deep_are_skipped_by_name() {
    let deepest = "d/".repeat(limits::FOLDER_DEPTH.maximum as usize);
    let tree = Tree::new();
    tree.put(format!("{deepest}within"), "needle");
    tree.put(format!("{deepest}d/beyond"), "needle");
    let workspace = open(&tree, Dialect::Qwen);
    for (tool, pattern) in [("grep_search", "needle"), ("glob", "**/*")] {
        let found = workspace.ok(tool, json!({"pattern": pattern}));
        assert_holds(&found, "within");
        assert_lacks(&found, "beyond");
        assert_names(&found, limits::FOLDER_DEPTH);
    }
}

#[test]
fn a_reply_is_cut_and_says_how_to_go_on() {
    let tree = Tree::with(&[("a", format!("{:999}\n", 1).repeat(10_000))]);
    let workspace = capped(&tree, Dialect::Gemini).memory_limit(96 << 20).open().unwrap();
    let page = workspace.ok("read_file", json!({"file_path": "a", "end_line": 10_000}));
    assert_holds(&page, "start_line: 99.");
    assert!(page.len() <= limits::USUAL_CHARACTERS as usize);
    tree.put(".gemini/settings.json", r#"{"tools": {"truncateToolOutputThreshold": 0}}"#);
    let page = workspace.ok("read_file", json!({"file_path": "a", "end_line": 10_000}));
    assert_holds(&page, &format!("lines 1-{} of", limits::SETTING_CHARACTERS / 1000));
}

#[test]
fn matches_are_counted_up_to_the_limit() {
    let most = limits::COUNTED_MATCHES as usize;
    for (lines, header) in [(most, format!("Found {most} ")), (3 * most, "Found at least ".into())]
    {
        let tree = Tree::with(&[("a", "x\n".repeat(lines))]);
        assert_holds(
            &open(&tree, Dialect::Qwen).ok("grep_search", json!({"pattern": "x"})),
            &header,
        );
    }
}

#[test]
fn a_search_that_runs_out_of_time_says_so() {
    let tree = Tree::new();
    sparse_lines(&tree, "a.txt", 1 << 36, 1 << 23);
    let builder = capped(&tree, Dialect::Qwen).memory_limit(128 << 20);
    let workspace = builder.configure(|config| config.search_time_limit = Some(50)).open().unwrap();
    assert_holds(&workspace.ok("grep_search", json!({"pattern": "needle"})), "time limit");
}

#[test]
fn a_write_gives_up_on_a_folder_that_stays_locked() {
    let tree = Tree::new();
    let folder = File::open(&tree.root).unwrap();
    folder.lock().unwrap();
    let workspace = open(&tree, Dialect::Qwen);
    let arguments = json!({"file_path": "a", "content": "x"});
    assert_holds(&workspace.err("write_file", arguments.clone()), "Another process");
    assert_eq!(tree.names(""), [""; 0]);
    folder.unlock().unwrap();
    workspace.ok("write_file", arguments);
}
