//! How to take a change back. The history and the journal both store it.
//!
//! It is a version byte and then postcard, so the order of fields and cases is the format. `docs/changes.md` describes
//! it, and `tests/fixtures/history` has a sample that every later version must read.

use std::borrow::Cow;
use std::rc::Rc;

use rootbound_text::delta::Delta;
use rootbound_wit::limits;
use rootbound_wit::tools::{Cause, ChangedFile, FileAction, PathError, UndoError};
use serde::{Deserialize, Serialize};

use super::content::Content;
use super::outline::{Outline, check_inside};
use super::services::ModeChange;
use super::set::{ChangeSet, FileChange};
use super::tree::Tree;
use crate::fs::{FsError, Kind, Writable};
use crate::path::{RelPath, RootId, RootPath};
use crate::pause::Host;
use crate::rules::Need;
use crate::workspace::Workspace;

const VERSION: u8 = 1;

/// What was stored is not trusted: each path goes through the rules again before it is used.
#[derive(Serialize, Deserialize)]
pub struct Inverse<'a> {
    /// The names of the roots, by the IDs that they had.
    pub(super) roots: Vec<String>,
    /// One for each change of the set, in its order.
    pub(super) steps: Vec<Step<'a>>,
    /// The folders that the change made, from the top down.
    new_folders: Vec<Place>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Place {
    root: usize,
    path: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Step<'a> {
    /// Turns the file with the fingerprint `from` into the one with `to`.
    Patch {
        file: Place,
        from: u64,
        to: u64,
        delta: Delta,
        mode: Option<ModeChange>,
    },
    /// Deletes the tree with this digest.
    Remove {
        file: Place,
        digest: u64,
    },
    /// `None` if no copy was kept.
    Restore {
        file: Place,
        copy: Option<Cow<'a, Tree>>,
    },
    Move {
        from: Place,
        to: Place,
    },
}

/// What has become of one path of a change.
pub(crate) enum Standing {
    /// It is as the change left it. Carries what takes that back.
    Stands(FileChange),
    /// It is as before the change.
    Reverted,
    /// Carries the path, as a result gives it.
    ChangedSince(String),
}

impl<'a> Inverse<'a> {
    pub(super) fn of(workspace: &Workspace, set: &'a ChangeSet, new_folders: &[Writable]) -> Self {
        Self {
            roots: workspace.scopes().iter().map(|scope| scope.root.names()[0].clone()).collect(),
            steps: set.changes().iter().map(Step::of).collect(),
            new_folders: new_folders.iter().map(|folder| Place::of(folder)).collect(),
        }
    }

    /// A journal needs no copy of what is deleted, since that is only set aside until the change is complete.
    pub(super) fn without_copies(&self) -> Inverse<'static> {
        let step = |step: &Step| match step.clone() {
            Step::Patch { file, from, to, delta, mode } => {
                Step::Patch { file, from, to, delta, mode }
            }
            Step::Remove { file, digest } => Step::Remove { file, digest },
            Step::Restore { file, .. } => Step::Restore { file, copy: None },
            Step::Move { from, to } => Step::Move { from, to },
        };
        let steps = self.steps.iter().map(step).collect();
        Inverse { roots: self.roots.clone(), steps, new_folders: self.new_folders.clone() }
    }

    /// Whether it holds the only copy of something.
    pub fn has_copies(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Restore { copy: Some(_), .. }))
    }

    pub fn encode(&self) -> Vec<u8> {
        postcard::to_vec(&(VERSION, self)).unwrap_or_default()
    }

    /// `None` if the bytes are damaged, or from a later version.
    pub fn decode(bytes: &[u8]) -> Option<Inverse<'static>> {
        Self::decode_start(bytes).map(|(inverse, _)| inverse)
    }

    /// Also returns the bytes that follow it.
    pub(super) fn decode_start(bytes: &[u8]) -> Option<(Inverse<'static>, &[u8])> {
        postcard::take_from_bytes(bytes.strip_prefix(&[VERSION])?).ok()
    }

    /// `None` if a deletion kept no copy.
    pub(crate) async fn standings(
        &self,
        workspace: &Workspace,
        host: &Host,
    ) -> Result<Option<Vec<Standing>>, Cause> {
        let mut standings = Vec::new();
        for step in &self.steps {
            if matches!(step, Step::Restore { copy: None, .. }) {
                return Ok(None);
            }
            standings.push(self.standing(step, workspace, host).await?);
        }
        Ok(Some(standings))
    }

    /// Those of the folders that the change made which may be removed.
    pub(crate) fn new_folders(&self, workspace: &Workspace) -> Vec<Writable> {
        let permit = |folder| self.permit(workspace, folder, Kind::Folder).ok().flatten();
        self.new_folders.iter().filter_map(permit).collect()
    }

    /// What the change did, without counts of lines.
    pub(super) fn changed_files(&self, workspace: &Workspace) -> Vec<ChangedFile> {
        let shown = |place| self.path(workspace, place).ok().map(|path| workspace.shown(&path));
        let file = |step| {
            let action = match step {
                &Step::Patch { .. } => FileAction::Modify,
                Step::Remove { .. } => FileAction::Create,
                Step::Restore { .. } => FileAction::Delete,
                Step::Move { to, .. } => FileAction::MoveFrom(shown(to)?),
            };
            Some(ChangedFile {
                path: shown(step.place())?,
                action,
                lines_added: 0,
                lines_removed: 0,
            })
        };
        self.steps.iter().filter_map(file).collect()
    }

    pub(super) async fn standing(
        &self,
        step: &Step<'_>,
        workspace: &Workspace,
        host: &Host,
    ) -> Result<Standing, Cause> {
        let place = step.place();
        let path = self.path(workspace, place)?;
        let scope = workspace.scope(path.root);
        let changed = || Ok(Standing::ChangedSince(workspace.shown(&path)));
        let found = match scope.root.stat(&path.path) {
            Ok(stat) => Some(stat.kind),
            Err(error) if error.is_absent() || error == FsError::NameTooLong => None,
            Err(error) => return Err(error.into()),
        };
        let kind = match (step, found) {
            (Step::Restore { copy: Some(copy), .. }, _) => {
                copy.check_shape().map(|()| copy.kind())?
            }
            (_, found) => found.unwrap_or(Kind::File),
        };
        let Some(file) = self.permit(workspace, place, kind)? else { return changed() };
        match (step, found) {
            (Step::Patch { from, to, delta, mode, .. }, Some(Kind::File)) => {
                let before = Content::new(Rc::new(
                    scope.root.open(&file.readable())?.read_all(limits::CHANGED_FILE)?,
                ));
                if before.fingerprint() != *from {
                    return if before.fingerprint() == *to {
                        Ok(Standing::Reverted)
                    } else {
                        changed()
                    };
                }
                let after = delta.apply(before.bytes()).map(|bytes| Content::new(Rc::new(bytes)));
                match after.filter(|after| after.fingerprint() == *to) {
                    Some(after) => Ok(Standing::Stands(FileChange::Modify {
                        file,
                        before,
                        after,
                        mode: *mode,
                    })),
                    None => changed(),
                }
            }
            (Step::Remove { .. }, None) => Ok(Standing::Reverted),
            (Step::Remove { digest, .. }, Some(_)) => {
                let outline = Outline::read(scope, &file)?;
                match Tree::read(&scope.root, &outline) {
                    Ok(mut copy) if copy.digest() == *digest && !outline.has_odd_names => {
                        copy.add_modes(host, &outline).await;
                        let (outline, copy) = (Rc::new(outline), Some(Rc::new(copy)));
                        Ok(Standing::Stands(FileChange::Delete { file, outline, copy }))
                    }
                    Err(failure @ Cause::Io(_)) => Err(failure),
                    _ => changed(),
                }
            }
            (Step::Restore { copy: Some(copy), .. }, None) => {
                check_inside(
                    scope,
                    &file,
                    copy.0[1..].iter().map(|entry| (&*entry.path, entry.node.kind())),
                )?;
                Ok(Standing::Stands(FileChange::Restore { file, copy: Rc::new(Tree::clone(copy)) }))
            }
            (Step::Restore { copy: Some(copy), .. }, Some(_)) => {
                let now = Outline::read(scope, &file)
                    .and_then(|outline| Tree::read(&scope.root, &outline));
                if now.is_ok_and(|now| now.digest() == copy.digest()) {
                    Ok(Standing::Reverted)
                } else {
                    changed()
                }
            }
            (Step::Move { to, .. }, _) => self.standing_of_move(workspace, (file, found), to),
            _ => changed(),
        }
    }

    /// What has changed in a moved file goes back with it, so no work is lost.
    fn standing_of_move(
        &self,
        workspace: &Workspace,
        (from, found): (Writable, Option<Kind>),
        to: &Place,
    ) -> Result<Standing, Cause> {
        let changed = |path: &RootPath| Ok(Standing::ChangedSince(workspace.shown(path)));
        let Some(to) = self.permit(workspace, to, found.unwrap_or(Kind::File))? else {
            return changed(&self.path(workspace, to)?);
        };
        let (here, there) = (workspace.scope(from.root), workspace.scope(to.root));
        let is_taken = there.root.exists(&to.path) && !there.root.is_respelling(&from, &to);
        if found.is_none() {
            return if is_taken { Ok(Standing::Reverted) } else { changed(&from) };
        }
        let outline = Rc::new(Outline::read(here, &from)?);
        if !is_taken {
            outline.check_fits(there, &to)?;
            return Ok(Standing::Stands(FileChange::Move { from, to, outline }));
        }
        // A file has both names for a moment while it moves.
        if outline.kind() != Kind::Folder
            && here.root.identity(&from.path)? == there.root.identity(&to.path)?
        {
            return Ok(Standing::Stands(FileChange::Delete { file: from, outline, copy: None }));
        }
        changed(&to)
    }

    /// Fails unless its root is granted.
    pub(super) fn path(&self, workspace: &Workspace, place: &Place) -> Result<RootPath, Cause> {
        let name = self.roots.get(place.root).ok_or(PathError::OutsideRoot)?;
        let position =
            workspace.scopes().iter().position(|scope| scope.root.names().contains(name));
        let root = RootId(position.ok_or_else(|| UndoError::OtherRoot(name.clone()))?);
        let path = RelPath::parse(&place.path)
            .filter(|path| !path.is_root())
            .ok_or(PathError::OutsideRoot)?;
        Ok(RootPath { root, path: path.to_owned() })
    }

    /// `None` if a link or a file has taken the place of a folder above it.
    pub(super) fn permit(
        &self,
        workspace: &Workspace,
        place: &Place,
        kind: Kind,
    ) -> Result<Option<Writable>, Cause> {
        let RootPath { root, path } = self.path(workspace, place)?;
        let scope = workspace.scope(root);
        match scope.resolve(&format!("./{}", path.parent()), Need::Content) {
            Ok(folder)
                if *folder.real == *path.parent()
                    && (folder.stat.is_none() || folder.is_folder()) =>
            {
                scope.write_rules().permit_entry(&folder, path.name(), kind).map(Some)
            }
            Err(
                refusal @ (Cause::Io(_)
                | Cause::Path(PathError::Ignored(_) | PathError::Protected(_))),
            ) => Err(refusal),
            _ => Ok(None),
        }
    }
}

impl<'a> Step<'a> {
    fn of(change: &'a FileChange) -> Self {
        let file = Place::of(change.file());
        match change {
            FileChange::Create { after, .. } => {
                Self::Remove { file, digest: Tree::digest_of_file(after.fingerprint()) }
            }
            FileChange::Restore { copy, .. } => Self::Remove { file, digest: copy.digest() },
            FileChange::Modify { before, after, mode, .. } => Self::Patch {
                file,
                from: after.fingerprint(),
                to: before.fingerprint(),
                delta: Delta::between(after.bytes(), before.bytes()),
                mode: mode.map(|mode| ModeChange { before: mode.after, after: mode.before }),
            },
            FileChange::Move { to, .. } => Self::Move { from: Place::of(to), to: file },
            FileChange::Delete { copy, .. } => {
                Self::Restore { file, copy: copy.as_deref().map(Cow::Borrowed) }
            }
        }
    }

    /// The path at which the change left its result.
    pub(super) fn place(&self) -> &Place {
        let (Self::Patch { file, .. }
        | Self::Remove { file, .. }
        | Self::Restore { file, .. }
        | Self::Move { from: file, .. }) = self;
        file
    }

    pub(super) fn places(&self) -> impl Iterator<Item = &Place> {
        let destination = if let Self::Move { to, .. } = self { Some(to) } else { None };
        [self.place()].into_iter().chain(destination)
    }
}

impl Place {
    fn of(path: &RootPath) -> Self {
        Self { root: path.root.0, path: path.path.to_string() }
    }
}
