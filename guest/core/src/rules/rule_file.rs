//! Reads the files that hold rules. They are read whatever the rules say of them.

use rootbound_text::Text;
use rootbound_text::charset::{Hints, Locale};
use rootbound_wit::limits;
use rootbound_wit::tools::{Cause, PathError, RulesError};

use crate::fs::{File, FsError, Kind, Readable, Root};
use crate::path::RelPath;

/// The text of an ignore or settings file, or `None` if there is none.
pub fn read_rule_file(
    root: &Root,
    path: &str,
    locale: Locale,
) -> Result<Option<String>, RulesError> {
    let bytes = match root.resolve(path) {
        Ok(found) if found.kind() == Some(Kind::File) => {
            read_all(root, &found.real, limits::RULE_FILE)
        }
        Ok(_) | Err(Cause::Path(PathError::NotFolder(_))) => return Ok(None),
        Err(cause) => Err(cause),
    };
    match bytes {
        Ok(bytes) => Ok(Some(rule_text(bytes, locale))),
        Err(cause) => {
            let reason = io_reason(cause)
                .unwrap_or("it is a link that is absolute, loops or leaves the root".to_owned());
            Err(unreadable(path, reason))
        }
    }
}

pub fn rule_text(bytes: Vec<u8>, locale: Locale) -> String {
    Text::decode(bytes, &Hints { locale, configured: None }).as_str().to_owned()
}

pub fn unreadable(rules: &str, reason: impl Into<String>) -> RulesError {
    RulesError::Unreadable((rules.to_owned(), reason.into()))
}

pub(super) fn open(root: &Root, path: &RelPath) -> Result<File, FsError> {
    root.open(&Readable::unchecked(root.at(path.to_owned())))
}

pub(super) fn read_all(
    root: &Root,
    path: &RelPath,
    limit: limits::Bound,
) -> Result<Vec<u8>, Cause> {
    open(root, path)?.read_all(limit)
}

/// Why a file that is there could not be read, as a phrase.
pub(super) fn io_reason(cause: Cause) -> Option<String> {
    match cause {
        Cause::TooLarge(limit) => Some(limit.to_string()),
        Cause::Io(reason) => Some(reason),
        _ => None,
    }
}
