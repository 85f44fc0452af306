//! Words for a path that cannot be used, and for a write that failed.

use rootbound_text::names::on_one_line;
use rootbound_wit::tools::{PathError, UndoError, WriteError};

use super::{Explanation, TELL_USER, Vocabulary, Wording, say};

impl Wording<'_> {
    pub(super) fn path_error(&self, path: &str, error: PathError) -> Explanation {
        let Vocabulary { write, edit, notebook_edit, glob, .. } = self.vocabulary;
        let roots =
            self.workspace.scopes().iter().map(|scope| self.absolute(&scope.root.shown("")));
        let root = roots.collect::<Vec<_>>().join(" or ");
        match error {
            PathError::OutsideRoot => say(
                format!("{path} leads outside the root, where no tool can go."),
                format!("Use a path in {root}."),
            ),
            PathError::AbsoluteLink(link) => say(
                format!(
                    "{} is a symbolic link with an absolute target, which this host cannot read, so it counts as outside the root.",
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
                } else if [*write, *edit].contains(&self.about.name)
                    || *notebook_edit == Some(self.about.name)
                {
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
            PathError::ReadOnlyRoot => say(format!("{path} lies in a read-only root."), TELL_USER),
            PathError::IsRoot => say(
                format!("{path} is a root, which is never moved or deleted."),
                "Name something in a root that may be written.",
            ),
            PathError::HoldsProtected(rule) => say(
                format!(
                    "Something in the folder {path} falls under a rule ({rule}) that hides or protects it."
                ),
                "Move or delete its other entries one by one, or tell the user.",
            ),
        }
    }

    pub(super) fn undo_error(&self, path: &str, error: UndoError) -> Explanation {
        let Vocabulary { read, edit, .. } = self.vocabulary;
        match error {
            UndoError::Nothing if path.is_empty() => {
                say(format!("No change is left to take back in {}.", self.absolute("")), "")
            }
            UndoError::Nothing => say(format!("No change to {path} is left to take back."), ""),
            UndoError::LaterWork(file) => say(
                format!(
                    "{} has changed since, and taking the change back would lose that work.",
                    on_one_line(&file)
                ),
                format!(
                    "If it is a new file, move it away and repeat this call. Otherwise call {read} on it, and put back what is needed with {edit}. For an earlier change, name one of its files in path."
                ),
            ),
            UndoError::NotKept(what) => say(
                format!("No copy is kept from before the latest change, {what}."),
                "To take back an earlier change, name one of its files in path.",
            ),
            UndoError::OtherRoot(root) => say(
                format!("The change also touched {}, which is not a root now.", on_one_line(&root)),
                "It can be taken back once that is granted too.",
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
            WriteError::DestinationTaken => say(
                format!("{path} already exists, and a move never replaces anything."),
                "Choose another name, or delete it first.",
            ),
            WriteError::OtherFileSystem => say(
                format!(
                    "{path} cannot be moved there: the destination is on another file system, or the disk failed."
                ),
                "Write a copy at the destination and delete this one, or tell the user.",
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
