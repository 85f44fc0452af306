//! Encodings that are named: by a locale, by `.editorconfig`, or by the file itself.

use encoding_rs::{Encoding, WINDOWS_1252};

use super::Charset;

/// A file declares its encoding within this many bytes, as HTML demands.
pub const DECLARATION_BYTES: usize = 1024;
const COMMENT_STARTS: [&str; 9] = ["#", "//", "/*", ";", "%", "--", "\" vim", "<!--", "<?xml"];

impl Charset {
    /// The encoding with this name in HTML, Python, Emacs, a locale or Windows, if ASCII is ASCII in it.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase().replace('_', "-");
        let name = name.trim_end_matches("-unix").trim_end_matches("-dos").trim_end_matches("-sig");
        let spellings = [name.to_owned(), name.replace('-', ""), name.replace("euc", "euc-")];
        let encoding = match name.trim_start_matches("cp").parse() {
            Ok(page) => codepage::to_encoding(page),
            Err(_) => spellings.iter().find_map(|name| Encoding::for_label(name.as_bytes())),
        };
        // The web takes both ASCII and Latin-1 to mean Windows-1252. Compilers and parsers do not.
        match encoding.filter(|encoding| encoding.is_ascii_compatible())? {
            _ if name.contains("ascii") || name.starts_with("ansi") => None,
            encoding if encoding == WINDOWS_1252 && !name.ends_with("1252") => Some(Self::Latin1),
            encoding => Some(Self::Other(encoding)),
        }
    }

    /// What a coding line, an XML or HTML declaration or CSS's `@charset` says at the start of a file.
    pub fn declared_in(file: &[u8]) -> Option<Self> {
        let head = String::from_utf8_lossy(&file[..file.len().min(DECLARATION_BYTES)])
            .to_ascii_lowercase();
        let head = head.trim_start_matches('\u{FEFF}');
        if let Some(charset) = head.lines().take(2).find_map(coding_line) {
            return Some(charset);
        }
        if head.starts_with("@charset") {
            return value_after(head, "@charset");
        }
        // In any other kind of file, such as a program that prints HTML, the tag is only text.
        let markup = head.trim_start().strip_prefix('<')?;
        markup
            .split('<')
            .filter(|tag| tag.starts_with("meta"))
            .find_map(|tag| value_after(tag, "charset="))
    }
}

fn coding_line(line: &str) -> Option<Charset> {
    let line = line.trim_start();
    let comment = COMMENT_STARTS
        .iter()
        .find_map(|start| line.strip_prefix(start))?
        .trim_start_matches([' ', '*', ';']);
    // In a sentence, such as `input encoding: GBK`, the word is about something else.
    let is_declaration = ["coding", "encoding"].iter().any(|word| comment.starts_with(word))
        || ["-*-", "vim:", "<?xml"].iter().any(|sign| line.contains(sign));
    value_after(line, "coding:").or_else(|| value_after(line, "coding=")).filter(|_| is_declaration)
}

fn value_after(text: &str, key: &str) -> Option<Charset> {
    let value = text.split_once(key)?.1.trim_start_matches([' ', '\t', '"', '\'']);
    Charset::named(value.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c)).next()?)
}

/// What the user's locale says about legacy text.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Locale {
    /// Its own encoding, unless that is UTF-8.
    pub(super) charset: Option<Charset>,
    /// Its country in lower case, whose encodings are the likelier ones.
    pub(super) country: Option<[u8; 2]>,
}

impl Locale {
    /// From a name such as `zh_CN.GBK`, or a Windows code page such as `936`.
    pub fn named(name: &str) -> Self {
        let name = name.split('@').next().unwrap_or_default();
        let (place, encoding) = name.split_once('.').unwrap_or((name, name));
        let country = place.split_once('_').map(|(_, country)| country.to_ascii_lowercase());
        // Many people keep an English locale whatever they write.
        let country = country.filter(|country| {
            !place.starts_with("en") && country.bytes().all(|c| c.is_ascii_lowercase())
        });
        Self {
            charset: Charset::named(encoding).filter(|charset| *charset != Charset::UTF_8),
            country: country.and_then(|country| country.as_bytes().try_into().ok()),
        }
    }
}
