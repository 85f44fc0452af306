//! A guest that checks no path. It reads one attempt a line from `attempts`, makes each, and prints
//! what came of it. Standard error is the only stream that the host connects.

use std::fs;
use std::io::{self, Write};

fn main() {
    for line in fs::read_to_string("/root/attempts").unwrap().lines() {
        let outcome = attempt(&line.split(' ').collect::<Vec<_>>());
        eprintln!("{}", outcome.unwrap_or_else(|_| "refused".to_owned()));
    }
}

fn attempt(words: &[&str]) -> io::Result<String> {
    match *words {
        ["read", path] => return fs::read_to_string(path),
        ["list", path] => return Ok(fs::read_dir(path)?.count().to_string()),
        ["environment"] => {
            return Ok((std::env::vars().count() + std::env::args().count()).to_string());
        }
        ["stat", path] => drop(fs::metadata(path)?),
        ["write", path] => fs::write(path, "written")?,
        ["append", path] => fs::File::options().append(true).open(path)?.write_all(b"+")?,
        ["remove", path] => fs::remove_file(path)?,
        ["mkdir", path] => fs::create_dir(path)?,
        ["rename", from, to] => fs::rename(from, to)?,
        ["link", from, to] => fs::hard_link(from, to)?,
        _ => panic!("unknown attempt: {words:?}"),
    }
    Ok("done".to_owned())
}
