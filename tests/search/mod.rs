//! The index, parallel scans, agreement with git, cut results, and searches that take long.

mod agreement;
mod freshness;
mod git;
mod long;
mod pages;
mod saved;
mod watches;

use std::time::{Duration, Instant};

/// No change time is trusted while it is fresh.
fn settle() {
    std::thread::sleep(Duration::from_millis(30));
}

/// For work in the background, which has the lowest priority.
#[track_caller]
fn wait_until(mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() {
        assert!(started.elapsed() < Duration::from_secs(120), "it never came to that");
        settle();
    }
}

/// How many inotify watches a process holds.
fn watches(process: u32) -> usize {
    let open = std::fs::read_dir(format!("/proc/{process}/fdinfo")).unwrap().flatten();
    let about = open.filter_map(|file| std::fs::read_to_string(file.path()).ok());
    about.map(|about| about.matches("inotify wd").count()).sum()
}
