//! Times every tool through every interface, beside ripgrep where that applies.
//!
//! Usage: `tools COMPONENT [TREE...]`. Without a tree it makes four of different shapes. Trees that are
//! given are only read, and copied to time changes.
//! `rg` and `wasmtime` are used if they are on the path. `ROOTBOUND_BENCH=changes` times only the changes of many files.

mod changes;
mod interfaces;
mod trees;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use interfaces::{Interface, Programs};
use rootbound::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const RUNS: usize = 5;

fn main() -> Result<ExitCode> {
    let arguments: Vec<_> = std::env::args_os()
        .skip(1)
        .filter(|argument| argument != "--bench")
        .map(|path| Path::new(&path).canonicalize())
        .collect::<std::io::Result<_>>()?;
    let [component, given @ ..] = arguments.as_slice() else {
        return Err("usage: tools COMPONENT [TREE...]".into());
    };
    let programs =
        Programs { binary: env!("CARGO_BIN_EXE_rootbound").into(), component: component.clone() };
    // Beside the component, so that syncs reach a real disk and not a /tmp in memory.
    let scratch = tempfile::tempdir_in(component.parent().unwrap_or(component))?;
    let trees = if given.is_empty() { trees::generate(scratch.path())? } else { given.to_vec() };
    let mut agree = true;
    if std::env::var_os("ROOTBOUND_BENCH").is_none_or(|only| only != "changes") {
        for tree in &trees {
            agree &= searches(&programs, tree)?;
        }
        files(&programs, &scratch.path().join("files"))?;
    }
    changes::replacing(&programs, &trees[0], &scratch.path().join("copy"))?;
    changes::moving_and_deleting(&programs, &scratch.path().join("folders"))?;
    Ok(if agree { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Returns whether every interface counted as ripgrep does.
fn searches(programs: &Programs, tree: &Path) -> Result<bool> {
    let (words, extension) = trees::sample(tree)?;
    let [first, second, third] = words.map(|word| fancy_regex::escape(&word).into_owned());
    let greps = [
        ("first grep", first.clone()),
        ("word", second.clone()),
        ("either word", format!("{first}|{third}")),
        ("word, then more", format!(r"{second}\W+\w+")),
        ("absent word", "no_such_symbol".to_owned()),
        ("no literal", r"\w{16}\s+\w{16}\s+\w{16}".to_owned()),
    ];
    let glob = format!("**/*.{extension}");
    let mut rows: Vec<_> = greps
        .iter()
        .map(|(label, pattern)| {
            (*label, "grep_search", json!({"pattern": pattern}), vec!["-i", "-e", pattern])
        })
        .collect();
    rows.push(("glob", "glob", json!({"pattern": glob}), vec!["--files", "--iglob", &glob]));
    let peers: Vec<_> = rows.iter().map(|(.., arguments)| ripgrep(tree, arguments)).collect();
    let interfaces = programs.open(tree, "qwen")?;
    heading(tree, &interfaces);
    let (mut times, mut agree) = (vec![Vec::new(); rows.len()], true);
    // One after the other, since a program that reads the tree makes a session look at every file again.
    for mut interface in interfaces {
        for (position, (_, tool, arguments, _)) in rows.iter().enumerate() {
            let runs = if position == 0 || !interface.is_indexed() { 1 } else { RUNS };
            let (time, text) = median(runs, || interface.call(tool, arguments))?;
            let count =
                text.split(' ').take(4).find_map(|word| word.parse::<usize>().ok()).unwrap_or(0);
            if let Some((_, expected)) = peers[position]
                && count != expected
                && !text.starts_with("Found at least")
            {
                eprintln!(
                    "{} counts {count} for {arguments}, and ripgrep {expected}",
                    interface.name
                );
                agree = false;
            }
            times[position].push(time);
            interface.settle();
        }
    }
    for (((label, ..), peer), times) in rows.iter().zip(peers).zip(times) {
        row(label, peer.map(|(time, _)| time), &times);
    }
    Ok(agree)
}

/// The arguments of a tool's call, given a number that no other call has.
type Arguments<'a> = &'a dyn Fn(usize) -> Value;

fn files(programs: &Programs, root: &Path) -> Result<()> {
    trees::files(root)?;
    let edit = |file: &'static str| move |n| json!({"file_path": file, "old_string": format!("let value_{n} ="), "new_string": format!("let other_{n} =")});
    let qwen: [(&str, &str, Arguments); 8] = [
        ("list 100 names", "list_directory", &|_| json!({"path": "many"})),
        ("read 300 lines", "read_file", &|_| json!({"file_path": "small.rs"})),
        (
            "read in 170 MB",
            "read_file",
            &|_| json!({"file_path": "huge.log", "offset": 2_900_000, "limit": 100}),
        ),
        ("read a notebook", "read_file", &|_| json!({"file_path": "cells.ipynb"})),
        (
            "write a new file",
            "write_file",
            &|n| json!({"file_path": format!("new{n}.rs"), "content": trees::code(100)}),
        ),
        ("edit 16 KB", "edit", &edit("small.rs")),
        ("edit 4.6 MB", "edit", &edit("large.rs")),
        (
            "edit a cell",
            "notebook_edit",
            &|n| json!({"notebook_path": "cells.ipynb", "cell_id": "c7", "new_source": format!("x = {n}")}),
        ),
    ];
    let gemini: [(&str, &str, Arguments); 1] =
        [("read 100 files", "read_many_files", &|_| json!({"include": ["many/*"]}))];
    let mut serial = 0..;
    for (dialect, rows) in [("qwen", &qwen[..]), ("gemini", &gemini[..])] {
        let mut interfaces = programs.open(root, dialect)?;
        heading(Path::new(&format!("files ({dialect})")), &interfaces);
        for (label, tool, arguments) in rows {
            let mut times = Vec::new();
            for interface in &mut interfaces {
                let example = arguments(0);
                if let Some(path) = example
                    .get("notebook_path")
                    .or(example.get("file_path"))
                    .filter(|_| tool.contains("edit"))
                {
                    interface.call("read_file", &json!({"file_path": path}))?;
                }
                times.push(
                    median(RUNS, || interface.call(tool, &arguments(serial.next().unwrap_or(0))))?
                        .0,
                );
            }
            row(label, None, &times);
        }
    }
    Ok(())
}

/// The time and the result of the middle one of some runs.
fn median<T>(runs: usize, mut run: impl FnMut() -> Result<T>) -> Result<(Duration, T)> {
    let timed = |_| {
        let started = Instant::now();
        run().map(|result| (started.elapsed(), result))
    };
    let mut results = (0..runs).map(timed).collect::<Result<Vec<_>>>()?;
    results.sort_by_key(|(time, _)| *time);
    Ok(results.swap_remove(runs / 2))
}

/// The time and the number of lines. The middle of three runs has a warm page cache.
fn ripgrep(tree: &Path, arguments: &[&str]) -> Option<(Duration, usize)> {
    let run = || {
        Ok(Command::new("rg")
            .args(["--hidden", "-g", "!.git"])
            .args(arguments)
            .arg(".")
            .current_dir(tree)
            .output()?)
    };
    median(3, run)
        .ok()
        .map(|(time, output)| (time, output.stdout.iter().filter(|byte| **byte == b'\n').count()))
}

fn heading(tree: &Path, interfaces: &[Interface]) {
    let name: PathBuf = tree.file_name().unwrap_or_default().into();
    let columns: String =
        interfaces.iter().map(|interface| format!("{:>18}", interface.name)).collect();
    println!("\n{:<18}{:>9}{columns}", format!("{}, ms", name.display()), "peer");
}

fn row(label: &str, peer: Option<Duration>, times: &[Duration]) {
    let ms = |time: &Duration| format!("{:.2}", time.as_secs_f64() * 1e3);
    let cell = |time: &Duration| {
        format!(
            "{:>18}",
            ms(time)
                + &peer
                    .map(|peer| format!(" ({:.1}x)", peer.div_duration_f64(*time)))
                    .unwrap_or_default()
        )
    };
    println!(
        "{label:<18}{:>9}{}",
        peer.as_ref().map(ms).unwrap_or_default(),
        times.iter().map(cell).collect::<String>()
    );
}
