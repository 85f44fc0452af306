//! A search finds the lines that a plain regex finds one by one, and the index never rules one out.
//!
//! The input's first line is the pattern, and the rest the text.
#![no_main]

use std::ops::ControlFlow;

use rootbound_text::lines;
use rootbound_text::search::{
    Candidates, Filters, Grams, LinePattern, LoosePattern, PatternError, PatternOptions,
};

const MAX_STEPS: usize = 10_000;
/// Keeps the fuzzer on patterns that compile quickly.
const MAX_COMPILED: usize = 200_000;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Some((pattern, text)) = input.split_once('\n') else { return };
    let case_sensitive = input.len().is_multiple_of(2);
    let Some(expected) = plain_search(pattern, case_sensitive, text) else { return };
    let options = PatternOptions {
        case_sensitive,
        fixed_string: false,
        max_steps: MAX_STEPS,
        max_bytes: 64 << 20,
    };
    let compiled = match LinePattern::new(pattern, options) {
        Ok(compiled) => compiled,
        Err(PatternError::SpansLines) => return assert_eq!(expected, [""; 0]),
        Err(_) => return,
    };
    let mut found = Vec::new();
    let searched = compiled.for_each_line(text, text.is_ascii(), |start, line| {
        found.push(&text[start..start + line.len()]);
        lines::clip(line, 4, || compiled.find(line).unwrap_or_default());
        Ok(ControlFlow::Continue(()))
    });
    if searched.is_err() {
        return;
    }
    assert!(expected.iter().all(|line| found.contains(line)), "{expected:?} but {found:?}");
    // `^` and `$` also match beside a lone CR.
    if !text.replace("\r\n", "").contains('\r') {
        assert_eq!(found, expected);
    }
    let (mut filters, mut grams) = (Filters::default(), Grams::default());
    let blocks: Vec<_> =
        found.iter().map(|line| filters.add(grams.of(line, line.is_ascii()))).collect();
    let mut rows = Vec::new();
    filters.write(|band| std::io::Write::write_all(&mut rows, band)).unwrap();
    let requirement = LoosePattern::new(pattern, case_sensitive).unwrap().requirement();
    let candidates =
        Candidates::new(&filters.shapes(), &requirement, |part| Some(rows[part].to_vec()));
    assert!(blocks.into_iter().all(|block| candidates.contains(block)));
});

fn plain_search<'a>(pattern: &str, case_sensitive: bool, text: &'a str) -> Option<Vec<&'a str>> {
    let lines = text.split_inclusive('\n').map(lines::without_ending);
    let mut builder = regex::RegexBuilder::new(pattern);
    match builder.case_insensitive(!case_sensitive).size_limit(MAX_COMPILED).build() {
        Ok(regex) => Some(lines.filter(|line| regex.is_match(line)).collect()),
        Err(regex::Error::Syntax(_)) if !pattern.contains('{') => {
            let regex = fancy_regex::RegexBuilder::new(pattern)
                .case_insensitive(!case_sensitive)
                .backtrack_limit(MAX_STEPS)
                .build()
                .ok()?;
            let matching = |line| regex.is_match(line).map(|hit| hit.then_some(line)).transpose();
            lines.filter_map(matching).collect::<Result<_, _>>().ok()
        }
        Err(_) => None,
    }
}
