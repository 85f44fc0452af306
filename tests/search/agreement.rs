//! However a search is run, and whatever has changed since the last, it finds the same.

use std::collections::BTreeMap;
use std::fs;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rootbound::{Dialect, Indexing, Workspace, json};

use crate::support::{Calling, Tree};

const PATHS: [&str; 8] =
    ["a.txt", "a/b.txt", "a/c/d.txt", "a-b.txt", "e/f.txt", "e/g.log", "h.log", "é/i.txt"];
const WORDS: [&str; 14] = [
    "kiss",
    "\u{212A}iſs",
    "KISS",
    "école",
    "ÉCOLE",
    "привет",
    "Привет",
    "static",
    "int",
    "pm_resume",
    "库存管理",
    "x",
    "(",
    "42",
];
const GAPS: [&str; 9] = ["，", "->", " ", "  \t", "\u{A0}", "", "\n", "\r\n", "_"];
const ATOMS: [&str; 16] = [
    r"\B",
    "[-，>]+",
    r"\s+",
    r"\s*",
    " ",
    r"\w+",
    ".*",
    r"\b",
    "^",
    "$",
    r"\d{2}",
    "[a-k]",
    "(?:int|static)?",
    "(?=i)",
    "(?-i:KISS)",
    "|",
];
/// Enough of each script for its legacy encoding to be recognised.
const LEGACY: [(&str, &str); 2] = [
    (
        "gbk",
        "仓库库存管理模块，负责统计每天的入库和出库数量，如果库存不足，系统会自动通知采购部门。\n",
    ),
    (
        "windows-1251",
        "Это обычный русский текст, которого вполне хватает для выбора правильной кодировки.\n",
    ),
];
const BLOCK_BYTES: usize = 64 << 10;

#[derive(Clone, Debug)]
enum Step {
    /// The words start this many bytes before the border of the first block, if at all near it.
    Write {
        path: &'static str,
        text: String,
        encoding: usize,
        before_border: Option<usize>,
    },
    Remove(&'static str),
    SwapFolders,
    SaveIndex,
    IgnoreLogs(bool),
    Search(String),
}

fn step() -> impl Strategy<Value = Step> {
    let text = prop::collection::vec((select(&WORDS[..]), select(&GAPS[..])), 0..30);
    let text =
        text.prop_map(|pieces| pieces.into_iter().flat_map(|(word, gap)| [word, gap]).collect());
    let write = (select(&PATHS[..]), text, 0..6usize, prop::option::weighted(0.4, 0..80usize));
    let atom = prop_oneof![2 => select(&WORDS[..]).prop_map(|word| word.replace('(', r"\(")), 1 => select(&ATOMS[..]).prop_map(String::from)];
    prop_oneof![
        5 => write.prop_map(|(path, text, encoding, before_border)| Step::Write { path, text, encoding, before_border }),
        1 => select(&PATHS[..]).prop_map(Step::Remove),
        1 => Just(Step::SwapFolders),
        2 => Just(Step::SaveIndex),
        1 => any::<bool>().prop_map(Step::IgnoreLogs),
        6 => prop::collection::vec(atom, 1..4).prop_map(|atoms| Step::Search(atoms.concat())),
    ]
}

/// The bytes of a file, and the text that they hold.
fn encode(text: &str, encoding: usize, before_border: Option<usize>) -> (Vec<u8>, String) {
    let padding = before_border.map_or(0, |before| BLOCK_BYTES - before);
    let text = format!("{}\n", "-".repeat(999)).repeat(padding / 1000)
        + &"-".repeat(padding % 1000)
        + text;
    match (encoding, LEGACY.get(encoding)) {
        (_, Some((label, sample))) => {
            let encoding = encoding_rs::Encoding::for_label(label.as_bytes()).unwrap();
            let bytes = encoding.encode(&(sample.repeat(8) + &text)).0.into_owned();
            (bytes.clone(), encoding.decode(&bytes).0.into_owned())
        }
        (2, _) => {
            (format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(), text)
        }
        _ => (text.clone().into_bytes(), text),
    }
}

/// The places that match, by the plainest means.
fn expected(files: &BTreeMap<String, String>, pattern: &str, ignores_logs: bool) -> Vec<String> {
    let regex = fancy_regex::Regex::new(&format!("(?i){pattern}")).unwrap();
    let searched = files.iter().filter(|(path, _)| !(ignores_logs && path.ends_with(".log")));
    let lines = searched.flat_map(|(path, text)| {
        (1..).zip(text.lines()).map(move |(number, line)| (path, number, line))
    });
    lines
        .filter(|(.., line)| regex.is_match(*line).unwrap())
        .map(|(path, number, _)| format!("{path}:{number}"))
        .collect()
}

fn run(steps: Vec<Step>) {
    let tree = Tree::with(&[
        (".git/HEAD", ""),
        (".qwen/settings.json", r#"{"tools": {"truncateToolOutputThreshold": 0}}"#),
    ]);
    // More items than a search takes on alone, so that the work is shared out.
    (0..100).for_each(|n| tree.put(format!("empty-{n}"), ""));
    // Enough for an index to be saved. It is a hole, so it is binary and takes no room.
    fs::File::create(tree.root.join("large")).unwrap().set_len(20 << 20).unwrap();
    ["a", "e"].iter().for_each(|folder| fs::create_dir(tree.root.join(folder)).unwrap());
    let open = |indexing, threads| {
        tree.builder(Dialect::Qwen).indexing(indexing).search_threads(threads).open().unwrap()
    };
    let plain = open(Indexing::Off, 1);
    let others: [Workspace; 3] =
        [open(Indexing::Off, 3), open(Indexing::Watch, 2), open(Indexing::Sweep, 1)];
    // It is not there while files change.
    let restarted = || {
        let builder = tree.builder(Dialect::Qwen).index_folder(tree.base.join("cache"));
        builder.configure(|config| config.one_shot = Some(true)).open().unwrap()
    };
    let (mut files, mut ignores_logs) = (BTreeMap::new(), false);
    for step in steps {
        match step {
            Step::Write { path, text, encoding, before_border } => {
                let (bytes, text) = encode(&text, encoding, before_border);
                tree.put(path, bytes);
                files.insert(path.to_owned(), text);
            }
            Step::Remove(path) => files
                .remove(path)
                .iter()
                .for_each(|_| fs::remove_file(tree.root.join(path)).unwrap()),
            Step::SaveIndex => {
                _ = fs::remove_dir_all(tree.base.join("cache"));
                super::settle();
                restarted().wait_for_index();
            }
            Step::SwapFolders => {
                [("a", "t"), ("e", "a"), ("t", "e")].iter().for_each(|(from, to)| {
                    fs::rename(tree.root.join(from), tree.root.join(to)).unwrap()
                });
                let swapped = |path: String| match path.split_once('/') {
                    Some(("a", rest)) => format!("e/{rest}"),
                    Some(("e", rest)) => format!("a/{rest}"),
                    _ => path,
                };
                files = files.into_iter().map(|(path, text)| (swapped(path), text)).collect();
            }
            Step::IgnoreLogs(on) => {
                ignores_logs = on;
                tree.put(".gitignore", if on { "*.log" } else { "#.log" });
            }
            Step::Search(pattern) if pattern.trim().is_empty() => {}
            Step::Search(pattern) => {
                let (grep, glob) = (
                    json!({"pattern": pattern, "glob": "*.{txt,log}"}),
                    json!({"pattern": "**/*.{txt,log}"}),
                );
                let found = plain.ok("grep_search", grep.clone());
                let places = found
                    .lines()
                    .skip(1)
                    .take_while(|line| !line.is_empty())
                    .filter(|line| *line != "---")
                    .map(|line| line.splitn(3, ':').take(2).collect::<Vec<_>>().join(":"));
                assert_eq!(
                    places.collect::<Vec<_>>(),
                    expected(&files, &pattern, ignores_logs),
                    "{pattern}"
                );
                for other in others.iter().chain([&restarted()]) {
                    assert_eq!(other.ok("grep_search", grep.clone()), found);
                    assert_eq!(other.ok("glob", glob.clone()), plain.ok("glob", glob.clone()));
                    other.wait_for_index();
                    assert_eq!(other.ok("grep_search", grep.clone()), found);
                }
            }
        }
    }
}

#[test]
fn indexed_parallel_and_plain_searches_agree_with_a_simple_one() {
    let config = Config {
        cases: 24,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        max_shrink_iters: 100,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&prop::collection::vec(step(), 40..60), |steps| {
        run(steps);
        Ok(())
    });
    outcome.unwrap();
}
