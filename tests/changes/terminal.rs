//! The approval prompt, on a real pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};

use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use super::{assert_has, call, edit, replace};
use crate::support::Tree;

const QUESTION: &str = "Write this change? [y/N] ";

/// A process that waits at the prompt.
struct Prompt {
    child: Child,
    terminal: File,
    /// All that it has printed, with the terminal's CRLF as LF.
    screen: String,
}

impl Prompt {
    fn of(mut command: Command) -> Self {
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        fcntl_setfd(&master, FdFlags::CLOEXEC).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave = rustix::fs::open(ptsname(&master, []).unwrap(), flags, Mode::empty()).unwrap();
        let end = || slave.try_clone().unwrap();
        let child =
            command.env("TERM", "xterm").stdin(end()).stdout(end()).stderr(end()).spawn().unwrap();
        // Reading ends only when nobody holds the other side.
        drop((command, slave));
        let (mut terminal, mut printed) = (File::from(master), Vec::new());
        while !printed.ends_with(QUESTION.as_bytes()) {
            let mut buffer = [0; 1024];
            let count = terminal.read(&mut buffer).unwrap_or(0);
            assert_ne!(count, 0, "no prompt after {}", printed.escape_ascii());
            printed.extend(&buffer[..count]);
        }
        // A slow start shows a progress line, and then clears it.
        let screen = String::from_utf8(printed).unwrap().replace("\r\n", "\n");
        Self { child, terminal, screen: screen.trim_start_matches("\r\u{1B}[K").to_owned() }
    }

    /// Types the keys. Returns the exit status, and what was printed since the prompt.
    fn answer(mut self, keys: &str) -> (i32, String) {
        self.terminal.write_all(keys.as_bytes()).unwrap();
        let mut printed = Vec::new();
        // Linux reports the end of a terminal as an error.
        _ = self.terminal.read_to_end(&mut printed);
        (self.child.wait().unwrap().code().unwrap(), String::from_utf8(printed).unwrap())
    }
}

#[test]
fn yes_writes_the_change_that_was_shown_in_colour() {
    let tree = Tree::with(&[("a", "one\n")]);
    let prompt = Prompt::of(call(&tree, "edit", &edit("a", "one", "two ")));
    assert_has(&prompt.screen, "\u{1B}[31m-one\u{1B}[0m\n");
    assert_has(&prompt.screen, "\u{1B}[32m+two\u{1B}[0m\u{1B}[7m\u{1B}[32m \u{1B}[0m\n");
    assert_eq!(tree.text("a"), "one\n");
    let (code, printed) = prompt.answer("y\n");
    assert_has(&printed, "Successfully modified");
    assert_eq!((code, tree.text("a").as_str()), (0, "two \n"));
}

#[test]
fn anything_but_yes_declines() {
    for keys in ["n\n", "\n", "yesterday\n", "\u{4}"] {
        let tree = Tree::with(&[("a", "one\n")]);
        let (code, printed) =
            Prompt::of(call(&tree, "edit", &edit("a", "one", "two"))).answer(keys);
        assert_has(&printed, "The user declined the change to a. Nothing was written.");
        assert_eq!((code, tree.text("a").as_str()), (1, "one\n"));
    }
}

#[test]
fn a_file_that_changed_during_the_prompt_is_left_alone() {
    let tree = Tree::with(&[("a", "one\n")]);
    let prompt = Prompt::of(call(&tree, "edit", &edit("a", "one", "two")));
    tree.put("a", "one\nmore\n");
    let (code, printed) = prompt.answer("y\n");
    assert_has(&printed, "a changed while this change was waiting");
    assert_eq!((code, tree.text("a").as_str()), (1, "one\nmore\n"));
}

#[test]
fn control_characters_cannot_disguise_the_diff() {
    let name = "a\u{1B}[2J\n+b";
    let tree = Tree::with(&[(name, "one\n")]);
    let mut arguments = replace(name, "one", "bad()\r\u{1B}[2Kgood()\u{8}\u{9B}\u{202E}");
    arguments["instruction"] = "Tidy\n+up\u{1B}[8m".into();
    let mut command = call(&tree, "replace", &arguments);
    command.args(["--dialect", "gemini"]).env("NO_COLOR", "1");
    let prompt = Prompt::of(command);
    let is_plain = |text: &str| text.chars().all(|c| c.is_ascii_graphic() || " \t\n".contains(c));
    assert!(is_plain(&prompt.screen), "{:?}", prompt.screen);
    assert_has(&prompt.screen, "\nPurpose: Tidy +up\\u{1b}[8m\n");
    let added: Vec<_> =
        prompt.screen.lines().filter(|line| line.starts_with('+')).skip(1).collect();
    assert_eq!(added, [r"+bad()\r\u{1b}[2Kgood()\u{8}\u{9b}\u{202e}"]);
    let (_, printed) = prompt.answer("y\n");
    assert!(is_plain(&printed.replace("\r\n", "\n")), "{printed:?}");
}
