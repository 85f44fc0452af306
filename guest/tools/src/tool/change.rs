//! A file that is about to change. A change is a value first: the target as it was read, and its new text.

use rootbound_text::diff::Diff;
use rootbound_text::{Text, Unencodable, names, placeholder};
use rootbound_wit::invalid;
use rootbound_wit::limits;
use rootbound_wit::tools::ToolError;

use super::format::Format;
use crate::fs::{self, Place, Stored};
use crate::pause::Host;
use crate::workspace::Workspace;

pub struct Target<'a> {
    workspace: &'a Workspace,
    pub place: Place,
    /// The text and its fingerprint; `None` if the file is new.
    before: Option<(Text, u64)>,
}

impl<'a> Target<'a> {
    /// Fails unless the path is a text file, or absent, and may be written.
    pub fn open(workspace: &'a Workspace, path: &str) -> Result<Self, ToolError> {
        let place = workspace.place(path)?;
        workspace.access.check_write(&workspace.root, &place)?;
        if place.stat.is_none() {
            if path.contains(char::is_control) {
                return Err(invalid(
                    "path",
                    "holds a line break or another control character. Send the name alone",
                ));
            }
            return if path.ends_with('/') {
                Err(ToolError::IsFolder)
            } else {
                Ok(Self { workspace, place, before: None })
            };
        }
        place.as_file()?;
        let bytes = workspace.root.open_file(&place.real)?.read_all(limits::CHANGED_FILE)?;
        if Format::of(&place, &bytes) != Format::Text {
            return Err(ToolError::NotText);
        }
        let fingerprint = fs::fingerprint(&bytes);
        Ok(Self {
            workspace,
            place,
            before: Some((Text::decode(bytes, workspace.system), fingerprint)),
        })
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

    /// The file with a model's `content` as its whole text.
    pub fn plan_write(&self, content: &str) -> Result<Text, ToolError> {
        match placeholder::added(self.text().map_or("", Text::as_str), content) {
            Some(line) => Err(ToolError::Placeholder(line.to_owned())),
            None => self.with_content(content),
        }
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
                Ok(Text::decode([bom, content].concat().into_bytes(), None))
            }
        };
        self.with_required_endings(after.map_err(unencodable)?)
    }

    /// cmd.exe loses its place in a batch file with bare LF.
    pub fn with_required_endings(&self, text: Text) -> Result<Text, ToolError> {
        let needs_crlf = self.workspace.root.windows
            && matches!(&*names::extension(&self.place.real), "bat" | "cmd");
        if needs_crlf { text.with_crlf().map_err(unencodable) } else { Ok(text) }
    }

    pub fn is_unchanged_by(&self, after: &Text) -> bool {
        self.text().is_some_and(|before| before.has_same_bytes(after))
    }

    pub fn diff<'t>(&'t self, after: &'t Text) -> Diff<'t> {
        Diff::new(self.text().map_or("", Text::as_str), after.as_str())
    }

    pub fn unified(&self, diff: &Diff) -> String {
        diff.unified(&names::on_one_line(&self.place.real))
    }

    /// Writes exactly `after`, or fails with `Changed` or `Exists` if the file is no longer as it was read.
    pub async fn apply(&self, host: &Host, after: &Text) -> Result<Stored, ToolError> {
        limits::CHANGED_FILE.check(after.bytes().len())?;
        if self.is_unchanged_by(after) {
            return Ok(Stored::default());
        }
        let before = self.before.as_ref().map(|(text, fingerprint)| (text.bytes(), *fingerprint));
        fs::store(&self.workspace.root, host, &self.place, before, after.bytes()).await
    }
}

pub fn unencodable(Unencodable { character, charset }: Unencodable) -> ToolError {
    ToolError::Unencodable((character, charset.to_owned()))
}
