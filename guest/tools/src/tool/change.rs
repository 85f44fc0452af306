//! A file that is about to change. A change is a value first: the target as it was read, and its new text.

use rootbound_text::binary;
use rootbound_text::diff::{Diff, Hunk};
use rootbound_text::{Text, Unwritable, names, placeholder};
use rootbound_wit::invalid;
use rootbound_wit::limits;
use rootbound_wit::tools::ToolError;

use crate::fs::{self, Place, Stored};
use crate::pause::Host;
use crate::rules::Need;
use crate::workspace::Workspace;

pub struct Target<'a> {
    workspace: &'a Workspace,
    pub place: Place,
    /// The text and its fingerprint; `None` if the file is new.
    before: Option<(Text, u64)>,
}

/// A target's new text, and how it differs from the old.
pub struct Plan {
    pub after: Text,
    pub hunks: Vec<Hunk>,
    /// In unified form.
    pub diff: String,
}

impl<'a> Target<'a> {
    /// Fails unless the path is a text file, or absent, and may be written.
    pub fn open(workspace: &'a Workspace, path: &str) -> Result<Self, ToolError> {
        let place = workspace.place(path, Need::Content)?;
        workspace.access.check_write(&workspace.root, &place)?;
        if place.stat.is_none() {
            if path.contains(char::is_control) {
                return Err(invalid(
                    "path",
                    "holds a line break or another control character. Send the name alone",
                ));
            }
            workspace.check_new_names(&place)?;
            return if path.ends_with('/') {
                Err(ToolError::IsFolder)
            } else {
                Ok(Self { workspace, place, before: None })
            };
        }
        place.as_file()?;
        let bytes = workspace.root.open_file(&place.real)?.read_all(limits::CHANGED_FILE)?;
        if binary::is_binary(&bytes) {
            return Err(ToolError::NotText);
        }
        let fingerprint = fs::fingerprint(&bytes);
        let text = Text::decode(bytes, &workspace.hints(&place.real));
        Ok(Self { workspace, place, before: Some((text, fingerprint)) })
    }

    pub fn text(&self) -> Option<&Text> {
        self.before.as_ref().map(|(text, _)| text)
    }

    pub fn fingerprint(&self) -> Option<u64> {
        self.before.as_ref().map(|(_, fingerprint)| *fingerprint)
    }

    /// Fails with similar paths if the file is new.
    pub fn existing(&self) -> Result<&Text, ToolError> {
        self.text().ok_or_else(|| self.workspace.absence(&self.place))
    }

    /// The change to a text that a model wrote, which must not only stand for what it replaces.
    pub fn plan(&self, after: Text) -> Result<Plan, ToolError> {
        let plan = self.plan_unchecked(after)?;
        match placeholder::replacing_text(self.old_text(), plan.after.as_str(), &plan.hunks) {
            Some(line) => Err(ToolError::Placeholder(line.to_owned())),
            None => Ok(plan),
        }
    }

    /// The change to a text that the user wrote, or that has been checked.
    pub fn plan_unchecked(&self, after: Text) -> Result<Plan, ToolError> {
        let after = after
            .encoded_after(self.text(), &self.workspace.hints(&self.place.real))
            .map_err(unwritable)?;
        let diff = Diff::new(self.old_text(), after.as_str());
        let (hunks, diff) = (diff.hunks(), diff.unified(&names::on_one_line(&self.place.real)));
        Ok(Plan { after, hunks, diff })
    }

    /// The text before the change, which for a new file is empty.
    pub fn old_text(&self) -> &str {
        self.text().map_or("", Text::as_str)
    }

    /// The file with `content` as its whole text, stored as the file is or as a new one of its name should be.
    pub fn with_content(&self, content: &str) -> Result<Text, ToolError> {
        let extension = names::extension(&self.place.real);
        let after = match self.text() {
            Some(before) => before.rewrite(content),
            None => {
                let has_bom = self
                    .workspace
                    .new_file_bom
                    .unwrap_or(self.workspace.legacy_code_page && extension == "ps1");
                let bom = if has_bom && !content.starts_with('\u{FEFF}') { "\u{FEFF}" } else { "" };
                Ok(Text::new([bom, content].concat()))
            }
        };
        self.with_required_endings(after.map_err(unwritable)?)
    }

    /// cmd.exe loses its place in a batch file with bare LF.
    pub fn with_required_endings(&self, text: Text) -> Result<Text, ToolError> {
        let needs_crlf = self.workspace.root.windows
            && matches!(&*names::extension(&self.place.real), "bat" | "cmd");
        if needs_crlf { text.with_crlf().map_err(unwritable) } else { Ok(text) }
    }

    pub fn is_unchanged_by(&self, after: &Text) -> bool {
        self.text().is_some_and(|before| before.has_same_bytes(after))
    }

    /// Writes exactly `after`, or fails with `Changed` or `Exists` if the file is no longer as it was read.
    pub async fn apply(
        &self,
        host: &Host,
        after: &Text,
        is_allowed: &dyn Fn() -> Result<(), ToolError>,
    ) -> Result<Stored, ToolError> {
        limits::CHANGED_FILE.check(after.bytes().len())?;
        if self.is_unchanged_by(after) {
            return Ok(Stored::default());
        }
        let before = self.before.as_ref().map(|(text, fingerprint)| (text.bytes(), *fingerprint));
        fs::store(&self.workspace.root, host, &self.place, before, after.bytes(), is_allowed).await
    }
}

pub fn unwritable(reason: Unwritable) -> ToolError {
    match reason {
        Unwritable::Character(character, charset) => {
            ToolError::Unencodable((character, charset.name().to_owned()))
        }
        Unwritable::WeakGuess(charset) => ToolError::UncertainEncoding(charset.name().to_owned()),
        Unwritable::Declaration { declared, actual } => {
            ToolError::MisdeclaredEncoding((declared.name().to_owned(), actual.name().to_owned()))
        }
    }
}
