//! A glob's shortcuts never rule out a path that it matches, and a page range reads back as itself.
//!
//! The input is a pattern and a path, parted by a newline.
#![no_main]

use rootbound_text::glob::{self, Glob};
use rootbound_text::pages;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (pattern, path) = input.split_once('\n').unwrap_or((input, "a"));
    if let Some(range) = pages::parse(pattern) {
        assert!(*range.start() >= 1 && !range.is_empty());
        assert_eq!(pages::parse(&format!("{}-{}", range.start(), range.end())), Some(range));
    }
    glob::name_matches(pattern, path);
    if path.split('/').any(str::is_empty) || path.contains('\0') {
        return;
    }
    let case_sensitive = input.len().is_multiple_of(2);
    let check_shortcuts = |glob: Glob| {
        assert!(glob.may_match_name(path.rsplit('/').next().unwrap()));
        assert!(path.match_indices('/').all(|(at, _)| glob.may_match_below(&path[..at])));
    };
    if let Some(glob) = Glob::new(pattern, case_sensitive).ok().filter(|glob| glob.matches(path)) {
        check_shortcuts(glob);
    }
    let literal = Glob::new(&Glob::escape(path), case_sensitive).unwrap();
    assert!(literal.matches(path));
    check_shortcuts(literal);
});
