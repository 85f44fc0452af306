//! Times changes of many files, beside the shell commands that do the same and then `sync`.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use rootbound::json;

use crate::interfaces::Programs;
use crate::{Result, heading, median, row, trees};

const FILES: usize = 1000;
const WORD: &str = "marker_to_rename";
const RUNS: usize = 3;

/// Renames a word in a thousand files, spread evenly over a copy of the tree.
pub fn replacing(programs: &Programs, tree: &Path, copy: &Path) -> Result<()> {
    shell(Path::new("."), &format!("cp -R '{}' '{}'", tree.display(), copy.display()))?;
    let listed = Command::new("rg")
        .args(["--sort", "path", "-l", "."])
        .arg(".")
        .current_dir(copy)
        .output()?
        .stdout;
    let paths: Vec<_> = std::str::from_utf8(&listed)?.lines().collect();
    for path in paths.iter().step_by((paths.len() / FILES).max(1)).take(FILES) {
        let path = copy.join(path);
        std::fs::write(
            &path,
            [std::fs::read(&path)?, format!("\n{WORD}_0\n").into_bytes()].concat(),
        )?;
    }
    shell(copy, "sync")?;
    let mut version = 0;
    let mut next = || {
        version += 1;
        (format!("{WORD}_{}", version - 1), format!("{WORD}_{version}"))
    };
    let (peer, _) = median(RUNS, || {
        let (old, new) = next();
        shell(copy, &format!("rg -0 -l -F {old} . | xargs -0 sed -i s/{old}/{new}/g && sync"))
    })?;
    let mut interfaces = programs.open(copy, "qwen")?;
    heading(tree, &interfaces);
    let mut times = Vec::new();
    for interface in &mut interfaces {
        interface.call("grep_search", &json!({"pattern": "no_such_symbol"}))?;
        let mut runs = Vec::new();
        for _ in 0..RUNS {
            interface.settle();
            let ((old, new), started) = (next(), Instant::now());
            interface.call("replace_in_files", &json!({"pattern": old, "replacement": new}))?;
            runs.push(started.elapsed());
        }
        interface.settle();
        runs.sort();
        times.push(runs[RUNS / 2]);
    }
    row("replace in 1,000", Some(peer), &times);
    Ok(())
}

/// Folders of a hundred files of 2 KB each.
pub fn moving_and_deleting(programs: &Programs, root: &Path) -> Result<()> {
    trees::put(&root.join("kept"), "")?;
    let mut interfaces = programs.open(root, "qwen")?;
    // A single call under stock wasmtime has no history.
    interfaces.retain(|interface| interface.name != "wasmtime call");
    heading(root, &interfaces);
    for count in [3_000, 30_000] {
        for number in 0..count {
            trees::put(&root.join(format!("a/{}/{number}.rs", number / 100)), &trees::code(40))?;
        }
        shell(root, "sync")?;
        let copying = shell(root, "cp -a a copy && sync")?;
        let removing = shell(root, "rm -r copy && sync")?;
        let calls = [
            ("move", None, "move_file", json!({"source": "a", "destination": "b"})),
            ("delete", Some(removing), "delete_file", json!({"path": "b", "recursive": true})),
            ("restore", Some(copying), "undo", json!({})),
            ("move back", None, "undo", json!({})),
        ];
        let mut times = vec![Vec::new(); calls.len()];
        for interface in &mut interfaces {
            for ((_, _, tool, arguments), times) in calls.iter().zip(&mut times) {
                times.push(median(1, || interface.call(tool, arguments))?.0);
            }
        }
        for ((label, peer, ..), times) in calls.iter().zip(&times) {
            row(&format!("{label} {count}"), *peer, times);
        }
    }
    Ok(())
}

fn shell(folder: &Path, line: &str) -> Result<Duration> {
    let started = Instant::now();
    if Command::new("sh").args(["-c", line]).current_dir(folder).status()?.success() {
        Ok(started.elapsed())
    } else {
        Err(format!("{line} failed").into())
    }
}
