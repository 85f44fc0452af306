//! The code fences of Markdown, also in a quotation or a documentation comment.

use std::ops::Range;

/// What lies between fences that close.
pub fn examples(text: &str) -> Vec<Range<usize>> {
    let mut examples = Vec::new();
    // The run of backticks or tildes that opened a fence, and where its line starts.
    let mut open: Option<(&str, usize)> = None;
    let (mut offset, mut follows_text) = (0, false);
    for line in text.split_inclusive('\n') {
        match (open, fence(line)) {
            (Some((opener, start)), Some((run, ""))) if run.starts_with(opener) => {
                examples.push(start..offset + line.len());
                open = None;
            }
            // Tildes right below text underline a heading.
            (None, Some((run, ""))) if run.starts_with('~') && follows_text => {}
            (None, Some((run, _))) => open = Some((run, offset)),
            _ => {}
        }
        offset += line.len();
        follows_text = !line.trim().is_empty();
    }
    // A model that wraps its whole answer in a fence is not giving an example.
    examples.retain(|example| example.start > 0 || !text[example.end..].trim().is_empty());
    examples
}

/// The run that makes a line a fence, and what follows it.
fn fence(line: &str) -> Option<(&str, &str)> {
    let in_comment = line.trim_start_matches([' ', '\t', '>', '/', '!', '*', '#']);
    let (line, sign) =
        if in_comment.starts_with('`') { (in_comment, '`') } else { (line.trim_start(), '~') };
    let after = line.trim_start_matches(sign);
    let run = &line[..line.len() - after.len()];
    (run.len() >= 3 && !after.contains(sign)).then(|| (run, after.trim()))
}
