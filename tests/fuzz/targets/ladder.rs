//! An edit replaces only what reads like its old text, a miss shows real lines, and the diff rebuilds the result.
//!
//! The input is a file, the old text and the new, parted by `~`.
#![no_main]

use rootbound_text::diff::Diff;
use rootbound_text::ladder::{self, Miss, Rung};
use rootbound_text::{Text, lines, nearest, placeholder, with_lf};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let [file, old, new] = input.splitn(3, '~').collect::<Vec<_>>()[..] else { return };
    let (text, old, new) = (Text::new(file.into()), with_lf(old), with_lf(new));
    let view = text.as_str();
    check_diff(view, &new);
    placeholder::replacing_text(view, &new, &Diff::new(view, &new).hunks());
    if old.is_empty() {
        return;
    }
    ladder::locate_within(view, 0..view.len(), &old, &new);
    for all in [false, true] {
        match ladder::locate(view, &old, &new, all) {
            Ok(located) => {
                assert!(located.splices.len() == 1 || (all && located.rung == Rung::Exact));
                let after = text.splice(&located.splices).unwrap();
                if located.rung != Rung::Escapes && located.splices.len() == 1 && input.is_ascii() {
                    let (before, old, new) = (words(view), words(&old), words(&new));
                    let replaced =
                        |at: usize| [&before[..at], &new, &before[at + old.len()..]].concat();
                    let mut starts =
                        (0..=before.len()).filter(|at| before[*at..].starts_with(&old));
                    assert!(starts.any(|at| replaced(at) == words(after.as_str())));
                }
                check_diff(view, after.as_str());
            }
            Err(Miss::Uncertain(found)) => assert!(!nearest::show(view, found).text.is_empty()),
            Err(Miss::Ambiguous(_, numbers)) => {
                assert!(numbers.len() > 1 && numbers.is_sorted());
                assert!(numbers.iter().all(|number| *number <= lines::count(view)));
            }
            Err(Miss::Absent) => {
                assert!(!view.contains(&*old));
                let Some(passage) = nearest::find(view, &old) else { continue };
                let rest = &view[lines::start_of(view, passage.first_line as usize - 1)..];
                assert!(rest.starts_with(&passage.text) || passage.text.contains("[truncated]"));
            }
        }
    }
});

/// What no rung forgives.
fn words(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace()).collect()
}

/// Applies the unified diff as `patch` would.
fn check_diff(old: &str, new: &str) {
    let diff = Diff::new(old, new);
    for hunk in diff.hunks() {
        assert_eq!(
            hunk.new_bytes,
            lines::start_of(new, hunk.new.start)..lines::start_of(new, hunk.new.end)
        );
    }
    let unified = diff.unified("f");
    let mut patch = unified.split_inclusive('\n').skip(2).peekable();
    let mut old_lines = old.split_inclusive('\n').enumerate().peekable();
    let mut patched = String::new();
    while let Some(line) = patch.next() {
        let (tag, mut body) = line.split_at(1);
        if patch.next_if(|next| next.starts_with('\\')).is_some() {
            body = &body[..body.len() - 1];
        }
        if tag == "@" {
            let first: usize = body[3..].split([',', ' ']).next().unwrap().parse().unwrap();
            while let Some((_, kept)) = old_lines.next_if(|(index, _)| index + 1 < first) {
                patched += kept;
            }
        }
        if matches!(tag, " " | "-") {
            assert_eq!(old_lines.next().unwrap().1, body);
        }
        if matches!(tag, " " | "+") {
            patched += body;
        }
    }
    patched.extend(old_lines.map(|(_, kept)| kept));
    assert_eq!(patched, new);
}
