//! Words for a path that cannot be used, and for a write that failed.

use rootbound_wit::session::Effect;
use rootbound_wit::tools::{PathError, WriteError};

use super::{Explanation, TELL_USER, Vocabulary, Wording, say};

impl Wording<'_> {
    pub(super) fn path_error(&self, path: &str, error: PathError) -> Explanation {
        let Vocabulary { write, glob, .. } = self.vocabulary;
        let root = self.absolute("");
        match error {
            PathError::OutsideRoot => say(
                format!("{path} leads outside the root, where no tool can go."),
                format!("Use a path in {root}."),
            ),
            PathError::AbsoluteLink(link) => say(
                format!(
                    "{} is a symbolic link with an absolute target, which counts as outside the root wherever it points.",
                    self.absolute(&link)
                ),
                format!(
                    "The link is untouched. If its target is in {root}, use the target's own path."
                ),
            ),
            PathError::LinkLoop => {
                say(format!("{path} leads into a loop of symbolic links."), TELL_USER)
            }
            PathError::NotFound(similar) => {
                let similar: Vec<_> = similar.iter().map(|path| self.absolute(path)).collect();
                let next = if !similar.is_empty() {
                    format!("Similar paths: {}", similar.join(", "))
                } else if self.about.effect == Effect::Writes {
                    format!("Find the file with {glob}, or create it with {write}.")
                } else {
                    format!("Find the right path with {glob}.")
                };
                say(format!("{path} does not exist."), next)
            }
            PathError::IsFolder => say(
                format!("{path} is a folder, not a file."),
                format!(
                    "Name a file in it. {glob} lists its files with *, and its folders with */."
                ),
            ),
            PathError::NotFolder(file) => {
                say(format!("{} is a file, not a folder.", self.absolute(&file)), "Check the path.")
            }
            PathError::SpecialFile => say(
                format!("{path} is not a regular file but a pipe, a socket or a device."),
                "Name a regular file.",
            ),
            PathError::Ignored(rules) => say(
                format!("{path} is ignored by a rule in {rules}, so no tool opens it."),
                TELL_USER,
            ),
            PathError::Protected(name) => say(
                format!("{path} is protected from this tool, by the rule for {name}."),
                TELL_USER,
            ),
        }
    }

    pub(super) fn write_error(&self, path: &str, error: WriteError) -> Explanation {
        match error {
            WriteError::ReadOnly => {
                say(format!("{path} is read-only."), "Ask the user to make it writable.")
            }
            WriteError::ForeignOwner => say(
                format!("{path} belongs to another user, and replacing it would change its owner."),
                TELL_USER,
            ),
            WriteError::HardLinked => say(
                format!(
                    "{path} has other hard links, and this host cannot give it a copy of its own with the same mode."
                ),
                "Ask the user to replace it by a copy, or to use rootbound's own host.",
            ),
            WriteError::Busy => say(
                format!("Another process keeps writing beside {path}."),
                "Repeat the call in a few seconds.",
            ),
            WriteError::Exists => say(
                format!("{path} already exists, so it cannot be created."),
                "Read it, then change the text that it holds.",
            ),
            WriteError::Changed => say(
                format!("{path} changed while this change was waiting to be written."),
                self.read_again(),
            ),
            WriteError::Declined => say(
                format!("The user declined the change to {path}."),
                "Ask what they want before you try again.",
            ),
        }
    }
}
