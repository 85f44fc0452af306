//! A cell's outputs as plain text. Images and other rich data are named, never decoded.

use super::json::Value;

pub fn summarise(outputs: Value) -> String {
    let summaries = outputs.elements().map(|output| without_ansi_codes(&summarise_one(output)));
    join_non_empty(summaries, "\n")
}

/// Goes by the fields present, so a missing or unknown `output_type` hides nothing.
fn summarise_one(output: Value) -> String {
    match output.fields(["text", "data", "ename", "evalue", "traceback"]) {
        [Some(stream), ..] => stream.join_strings(""),
        [_, Some(bundle), ..] => summarise_bundle(bundle),
        [_, _, error @ ..] => {
            join_non_empty(error.into_iter().flatten().map(|part| part.join_strings("\n")), ": ")
        }
    }
}

fn summarise_bundle(bundle: Value) -> String {
    const PLAIN: &str = "text/plain";
    let text = bundle.field(PLAIN).map(|text| text.join_strings("")).unwrap_or_default();
    if !text.is_empty() {
        return text;
    }
    let types: Vec<_> =
        bundle.members().filter_map(|(key, _)| key.as_str()).filter(|key| key != PLAIN).collect();
    if types.is_empty() { text } else { format!("[non-text output: {}]", types.join(", ")) }
}

fn join_non_empty(parts: impl Iterator<Item = String>, separator: &str) -> String {
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}

fn without_ansi_codes(text: &str) -> String {
    let mut pieces = text.split('\u{1b}');
    pieces.next().into_iter().chain(pieces.map(after_ansi_code)).collect()
}

/// The plain text in what lies between one ESC and the next.
fn after_ansi_code(piece: &str) -> &str {
    if let Some(colour_or_cursor) = piece.strip_prefix('[') {
        let rest = colour_or_cursor.trim_start_matches(|c| matches!(c, ' '..='?'));
        rest.strip_prefix(|c| matches!(c, '@'..='~')).unwrap_or(rest)
    } else if let Some(link_or_title) = piece.strip_prefix(']') {
        // Ends at BEL or the next ESC. One that is never closed must not swallow later lines.
        let rest = link_or_title.trim_start_matches(|c| !matches!(c, '\u{7}' | '\n'));
        rest.strip_prefix('\u{7}').unwrap_or(rest)
    } else {
        let rest = piece.trim_start_matches(|c| matches!(c, ' '..='/'));
        rest.strip_prefix(|c| matches!(c, '0'..='~')).unwrap_or(rest)
    }
}
