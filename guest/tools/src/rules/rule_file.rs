//! Reads a file whose rules may protect other files.

use rootbound_text::Text;
use rootbound_text::charset::{Hints, Locale};
use rootbound_wit::limits;
use rootbound_wit::tools::ToolError;

use crate::fs::{Kind, Place, Root};

/// The text of an ignore or settings file, or `None` if there is none. Fails with a message for the user.
pub fn read_rule_file(root: &Root, path: &str, locale: Locale) -> Result<Option<String>, String> {
    let read = || match Place::resolve(root, path) {
        Ok(place) if place.kind() == Some(Kind::File) => {
            Ok(Some(rule_text(root.open_file(&place.real)?.read_all(limits::RULE_FILE)?, locale)))
        }
        Ok(_) | Err(ToolError::NotFolder(_)) => Ok(None),
        Err(error) => Err(error),
    };
    read().map_err(|error| match error {
        ToolError::Io(reason) => unusable(path, reason),
        ToolError::TooLarge(limit) => unusable(path, limit),
        _ => unusable(path, "it is a link that is absolute, loops or leaves the root"),
    })
}

pub fn rule_text(bytes: Vec<u8>, locale: Locale) -> String {
    Text::decode(bytes, &Hints { locale, configured: None }).as_str().to_owned()
}

pub fn unusable(rules: &str, reason: impl std::fmt::Display) -> String {
    format!(
        "The rules in {rules} cannot be read: {reason}. They may protect files, so no tool runs until the user mends this."
    )
}
