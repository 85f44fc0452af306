//! A text file that is about to change, and the new text that is planned for it.

use std::rc::Rc;

use rootbound_text::diff::{Diff, Hunk};
use rootbound_text::{Splice, Text, Unwritable, binary, names, placeholder, with_lf};
use rootbound_wit::limits;
use rootbound_wit::tools::{Cause, EditError, Location, PathError, Rung};

use crate::changes::{Content, FileChange, ModeChange};
use crate::fs::{ResolvedPath, Writable};
use crate::pause::Host;
use crate::scope::Scope;
use crate::workspace::Workspace;

pub struct Target {
    pub(super) scope: Scope,
    pub path: ResolvedPath,
    pub file: Writable,
    /// `None` if the file is new.
    before: Option<(Rc<Text>, Content)>,
}

/// A target's new text, and how it came about.
pub struct Plan {
    pub after: Rc<Text>,
    content: Content,
    pub hunks: Vec<Hunk>,
    /// In unified form.
    pub diff: String,
    /// For each replacement that was asked for, how its text was matched.
    pub rungs: Vec<Rung>,
    /// How many places were replaced in all.
    pub replaced: usize,
    /// The ID of the notebook cell that changed, as a read shows it.
    pub cell_id: Option<String>,
    /// Whether cells without IDs of their own have moved.
    pub cells_shifted: bool,
}

#[derive(Clone, Debug)]
pub struct PlanError {
    /// The position of the replacement that failed, if one is to blame.
    pub position: Option<usize>,
    pub cause: Cause,
}

impl From<Cause> for PlanError {
    fn from(cause: Cause) -> Self {
        Self { position: None, cause }
    }
}

impl Target {
    /// Fails unless the path is a text file, or absent, and may be written.
    pub fn open(workspace: &Workspace, given: &str) -> Result<Self, Cause> {
        let (scope, located) = workspace.locate(given);
        let scope = scope.clone();
        let (path, file) = scope.writable(&located)?;
        if path.stat.is_none() {
            scope.check_new_path(given, &path)?;
            if given.ends_with('/') {
                return Err(PathError::IsFolder.into());
            }
            return Ok(Self { scope, path, file, before: None });
        }
        path.as_file()?;
        let bytes = scope.root.open(&file.readable())?.read_all(limits::CHANGED_FILE)?;
        if binary::is_binary(&bytes) {
            return Err(Cause::NotText);
        }
        let text = Rc::new(Text::decode(bytes, &scope.hints(&path.real)));
        Ok(Self { scope, path, file, before: Some((text.clone(), Content::new(text))) })
    }

    pub fn location(&self) -> Location {
        self.path.location(&self.scope.root)
    }

    /// `None` if the file is new.
    pub fn text(&self) -> Option<&Text> {
        self.before.as_ref().map(|(text, _)| &**text)
    }

    /// The text before the change, which for a new file is empty.
    pub fn old_text(&self) -> &str {
        self.text().map_or("", Text::as_str)
    }

    /// `None` if the file is new.
    pub fn fingerprint(&self) -> Option<u64> {
        self.before.as_ref().map(|(_, content)| content.fingerprint())
    }

    pub fn is_notebook(&self) -> bool {
        super::format::is_notebook(&self.path)
    }

    pub fn is_unchanged_by(&self, after: &Text) -> bool {
        self.text().is_some_and(|before| before.has_same_bytes(after))
    }

    /// What a plan does to the file. `None` if it leaves it as it is. Without `executable` the file keeps its mode.
    pub async fn change(
        &self,
        host: &Host,
        plan: &Plan,
        executable: Option<bool>,
    ) -> Option<FileChange> {
        let (file, after) = (self.file.clone(), plan.content.clone());
        let Some((_, before)) = &self.before else {
            return Some(FileChange::Create {
                file,
                after,
                executable: executable == Some(true) && host.services.modes,
            });
        };
        let mode = match executable {
            Some(executable) => ModeChange::to_executable(host, &file, executable).await,
            None => None,
        };
        let changes = mode.is_some() || !self.is_unchanged_by(&plan.after);
        changes.then(|| FileChange::Modify { file, before: before.clone(), after, mode })
    }

    /// The plan for a whole text that the user wrote, in which nothing is taken for a placeholder.
    pub fn plan_verbatim(&self, content: &str) -> Result<Plan, Cause> {
        self.plan_unchecked(self.with_content(content)?)
    }

    /// Fails with similar paths if the file is new.
    pub(super) fn existing(&self) -> Result<&Text, Cause> {
        self.text().ok_or_else(|| self.scope.not_found(&self.path))
    }

    /// The plan for a text that a model wrote, which must not only stand for what it replaces.
    pub(super) fn plan_checked(&self, after: Text) -> Result<Plan, Cause> {
        let plan = self.plan_unchecked(after)?;
        match placeholder::replacing_text(self.old_text(), plan.after.as_str(), &plan.hunks) {
            Some(line) => Err(EditError::Placeholder(line.to_owned()).into()),
            None => Ok(plan),
        }
    }

    pub(super) fn plan_unchecked(&self, after: Text) -> Result<Plan, Cause> {
        let after = Rc::new(
            after
                .encoded_after(self.text(), &self.scope.hints(&self.path.real))
                .map_err(unwritable)?,
        );
        limits::CHANGED_FILE.check(after.bytes().len())?;
        let diff = Diff::new(self.old_text(), after.as_str());
        Ok(Plan {
            hunks: diff.hunks(),
            diff: diff
                .unified(&names::on_one_line(&self.scope.root.shown(self.path.real.as_str()))),
            content: Content::new(after.clone()),
            after: after.clone(),
            rungs: Vec::new(),
            replaced: 0,
            cell_id: None,
            cells_shifted: false,
        })
    }

    /// The file with `content` as its whole text, stored as the file is or as a new one of its name should be.
    pub(super) fn with_content(&self, content: &str) -> Result<Text, Cause> {
        let text = match self.text() {
            Some(before) => before.rewrite(content).map_err(unwritable)?,
            None => {
                let conventions = self.scope.conventions;
                let has_bom = conventions
                    .new_file_bom
                    .unwrap_or(conventions.legacy_code_page && self.extension() == "ps1");
                let bom = if has_bom && !content.starts_with('\u{FEFF}') { "\u{FEFF}" } else { "" };
                Text::new([bom, content].concat())
            }
        };
        self.with_required_endings(text)
    }

    pub(super) fn with_appended(&self, content: &str) -> Result<Text, Cause> {
        let Some(before) = self.text().filter(|before| !before.bytes().is_empty()) else {
            return self.with_content(content);
        };
        let end = before.as_str().len();
        let text = with_lf(content.strip_prefix('\u{FEFF}').unwrap_or(content));
        self.with_required_endings(
            before.splice(&[Splice { range: end..end, text }]).map_err(unwritable)?,
        )
    }

    /// cmd.exe loses its place in a batch file with bare LF.
    pub(super) fn with_required_endings(&self, text: Text) -> Result<Text, Cause> {
        let needs_crlf = self.scope.root.windows && matches!(&*self.extension(), "bat" | "cmd");
        if needs_crlf { text.with_crlf().map_err(unwritable) } else { Ok(text) }
    }

    fn extension(&self) -> String {
        names::extension(self.path.real.as_str())
    }
}

impl Plan {
    pub fn fingerprint(&self) -> u64 {
        self.content.fingerprint()
    }
}

pub(super) fn unwritable(reason: Unwritable) -> Cause {
    Cause::Edit(match reason {
        Unwritable::Character(character, charset) => {
            EditError::Unencodable((character, charset.name().to_owned()))
        }
        Unwritable::WeakGuess(charset) => EditError::UncertainEncoding(charset.name().to_owned()),
        Unwritable::Declaration { declared, actual } => {
            EditError::MisdeclaredEncoding((declared.name().to_owned(), actual.name().to_owned()))
        }
    })
}
