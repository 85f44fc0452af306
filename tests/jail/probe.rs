//! A guest that checks no path. It reads one attempt a line from `attempts`, makes each, and prints
//! what came of it. Standard error is the only stream that the host connects.

use std::ffi::{CString, c_char};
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
        ["readlink", path] => return Ok(fs::read_link(path)?.display().to_string()),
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
        ["symlink", target, path] => symlink(target, path)?,
        _ => panic!("unknown attempt: {words:?}"),
    }
    Ok("done".to_owned())
}

/// The standard library has no stable way to make one under WASI.
fn symlink(target: &str, path: &str) -> io::Result<()> {
    unsafe extern "C" {
        fn symlink(target: *const c_char, path: *const c_char) -> i32;
    }
    let (target, path) = (CString::new(target)?, CString::new(path)?);
    // SAFETY: both are strings that end in NUL and outlive the call.
    match unsafe { symlink(target.as_ptr(), path.as_ptr()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
