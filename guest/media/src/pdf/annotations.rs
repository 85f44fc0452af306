//! Form values and comments, which lie beside a page's drawing instructions.

use hayro::hayro_syntax::object::{Array, Dict, Object};
use hayro::hayro_syntax::page::Page;

use super::unicode;

/// The flag of an annotation that no viewer shows.
const HIDDEN: u32 = 1 << 1;
/// The flag of a field that holds a password.
const PASSWORD: u32 = 1 << 13;
/// Parents may form a loop.
const MOST_ANCESTORS: usize = 16;

/// One line for each field that is filled in and for each comment.
pub(super) fn text(page: &Page<'_>) -> String {
    let annotations = page.raw().get::<Array<'_>>(b"Annots");
    let shown = annotations
        .iter()
        .flat_map(|all| all.filter_iter::<Dict<'_>>())
        .filter(|one| one.get::<u32>(b"F").unwrap_or(0) & HIDDEN == 0);
    let mut lines: Vec<_> = shown
        .filter_map(|annotation| match entry(&annotation, b"Subtype")?.as_str() {
            "Widget" => field(annotation),
            "Link" | "Popup" => None,
            _ => comment(&annotation),
        })
        .collect();
    // Each button of a group has the group's value.
    lines.dedup();
    lines.concat()
}

fn field(widget: Dict<'_>) -> Option<String> {
    let family: Vec<_> =
        std::iter::successors(Some(widget), |field| field.get::<Dict<'_>>(b"Parent"))
            .take(MOST_ANCESTORS)
            .collect();
    let inherited = |key: &[u8]| family.iter().find_map(|field| entry(field, key));
    let is_password =
        family.iter().find_map(|field| field.get::<u32>(b"Ff")).unwrap_or(0) & PASSWORD != 0;
    let value = inherited(b"V").filter(|_| !is_password)?;
    let label = inherited(b"TU").or_else(|| inherited(b"T")).unwrap_or_default();
    Some(format!("[Form field {label}: {value}]\n"))
}

fn comment(annotation: &Dict<'_>) -> Option<String> {
    let author = entry(annotation, b"T").map(|name| format!(" by {name}")).unwrap_or_default();
    Some(format!("[Comment{author}: {}]\n", entry(annotation, b"Contents")?))
}

/// An entry in words; `None` if there are none.
fn entry(dict: &Dict<'_>, key: &[u8]) -> Option<String> {
    let words = match dict.get::<Object<'_>>(key)? {
        Object::Array(choices) => {
            choices.filter_iter::<Object<'_>>().map(words).collect::<Vec<_>>().join(", ")
        }
        single => words(single),
    };
    Some(words.trim().to_owned()).filter(|words| !words.is_empty())
}

fn words(object: Object<'_>) -> String {
    unicode::plain(&match object {
        Object::String(text) => unicode::decode_text_string(text.as_bytes()),
        Object::Name(name) => name.as_str().to_owned(),
        Object::Stream(stream) => {
            stream.decoded().map(|bytes| unicode::decode_text_string(&bytes)).unwrap_or_default()
        }
        _ => String::new(),
    })
}
