//! Lines with which a model stands in for text that it did not write out.

const PHRASES: [&str; 7] = [
    "rest of",
    "rest of method",
    "rest of methods",
    "rest of code",
    "unchanged code",
    "unchanged method",
    "unchanged methods",
];

/// The first placeholder in `new` that `old` does not hold as well.
pub fn added<'a>(old: &str, new: &'a str) -> Option<&'a str> {
    memchr::memmem::find(new.as_bytes(), b"...")?;
    let mut added = all(new).peekable();
    added.peek()?;
    let known: Vec<_> = all(old).map(|(_, phrase)| phrase).collect();
    added.find(|(_, phrase)| !known.contains(phrase)).map(|(line, _)| line)
}

fn all(text: &str) -> impl Iterator<Item = (&str, &'static str)> {
    text.lines().map(str::trim).filter_map(|line| Some((line, phrase(line)?)))
}

fn phrase(line: &str) -> Option<&'static str> {
    let line = line.strip_prefix("//").unwrap_or(line).trim_start();
    let line =
        line.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(line).trim();
    let words = line
        .strip_suffix("...")?
        .trim_end_matches('.')
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    PHRASES.into_iter().find(|phrase| phrase.eq_ignore_ascii_case(&words))
}
