//! A set of changes with what the user and the model are told of it.

use std::fmt::Write;

use rootbound_text::diff::{Diff, Hunk};
use rootbound_text::{Text, binary, lines, names};
use rootbound_wit::host::Services;
use rootbound_wit::tools::{Caveat, ChangeReport, ChangedFile, FileAction};

use super::services::ModeChange;
use super::set::{ChangeError, ChangeSet, FileChange};
use super::tree::{Node, Tree};
use crate::fs::Kind;
use crate::path::RootPath;
use crate::workspace::Workspace;

/// The text of a larger file that goes or comes back is counted, and not shown.
const SHOWN_BYTES: usize = 1 << 20;

pub struct Planned {
    pub set: ChangeSet,
    pub report: ChangeReport,
}

/// A change, and its diff with the hunks if the caller has worked them out.
pub type Described<'a> = (FileChange, Option<(&'a str, &'a [Hunk])>);

impl Planned {
    pub fn new(
        workspace: &Workspace,
        services: Services,
        changes: Vec<Described>,
    ) -> Result<Self, ChangeError> {
        let report = ChangeReport {
            files: Vec::new(),
            diff: String::new(),
            previous: 0,
            replaced: 0,
            skipped: Vec::new(),
            caveats: Vec::new(),
        };
        let mut preview = Preview { workspace, services, report };
        for (change, diff) in &changes {
            preview.add(change, *diff);
        }
        let set = ChangeSet::new(changes.into_iter().map(|(change, _)| change).collect())?;
        Ok(Self { report: ChangeReport { previous: set.digest(), ..preview.report }, set })
    }
}

struct Preview<'a> {
    workspace: &'a Workspace,
    services: Services,
    report: ChangeReport,
}

impl Preview<'_> {
    fn add(&mut self, change: &FileChange, known: Option<(&str, &[Hunk])>) {
        let file = change.file();
        match change {
            FileChange::Create { after, executable, .. } => {
                self.add_text(file, FileAction::Create, (&[], after.bytes()), known);
                if *executable {
                    self.report.diff += "\\ The file is executable\n";
                }
            }
            FileChange::Modify { before, after, mode, .. } => {
                self.add_text(file, FileAction::Modify, (before.bytes(), after.bytes()), known);
                if let Some(ModeChange { before, after }) = mode {
                    _ = writeln!(
                        self.report.diff,
                        "\\ The mode changes from {before:o} to {after:o}"
                    );
                }
            }
            FileChange::Move { from, to, outline } => {
                let source = self.shown(from, outline.kind());
                self.add_line(to, outline.kind(), FileAction::MoveFrom(source), 0);
                let text = || self.workspace.root(from.root).link_text(&from.path);
                if outline.kind() == Kind::Link
                    && from.folder() != to.folder()
                    && text().is_ok_and(|target| !target.starts_with('/'))
                {
                    self.add_caveat(Caveat::LinkMoved);
                }
            }
            FileChange::Delete { copy: Some(copy), .. } => {
                self.add_tree(file, copy, FileAction::Delete)
            }
            FileChange::Delete { copy: None, outline, .. } => {
                self.report.diff += "\\ No copy is kept, so this cannot be undone\n";
                for (entry, stat) in &outline.entries {
                    self.add_line(entry, stat.kind, FileAction::Delete, 0);
                }
                self.add_caveat(Caveat::NoUndo);
            }
            FileChange::Restore { copy, .. } => {
                self.add_tree(file, copy, FileAction::Create);
                if !self.services.modes || !copy.has_modes() {
                    self.add_caveat(Caveat::ModeNotSet);
                }
            }
        }
    }

    fn add_text(
        &mut self,
        file: &RootPath,
        action: FileAction,
        (before, after): (&[u8], &[u8]),
        known: Option<(&str, &[Hunk])>,
    ) {
        let path = self.workspace.shown(file);
        let worked_out;
        let (diff, hunks) = match known {
            Some(known) => known,
            None => {
                let hints = self.workspace.scope(file.root).hints(&file.path);
                let [before, after] =
                    [before, after].map(|bytes| Text::decode(bytes.to_vec(), &hints));
                let diff = Diff::new(before.as_str(), after.as_str());
                worked_out = (diff.unified(&names::on_one_line(&path)), diff.hunks());
                (worked_out.0.as_str(), worked_out.1.as_slice())
            }
        };
        self.report.diff += diff;
        if hunks.is_empty() && action == FileAction::Modify && before != after {
            self.report.diff += "\\ Only line endings or the byte-order mark change\n";
        }
        self.report.files.push(ChangedFile {
            path,
            action,
            lines_added: hunks.iter().map(|hunk| hunk.new.len() as u64).sum(),
            lines_removed: hunks.iter().map(|hunk| hunk.old.len() as u64).sum(),
        });
    }

    /// A single text file gets a diff, and anything else a line for each path.
    fn add_tree(&mut self, top: &RootPath, tree: &Tree, action: FileAction) {
        for entry in &tree.0 {
            let path = RootPath { root: top.root, path: top.path.extended(&entry.path) };
            let text: &[u8] = match &entry.node {
                Node::File(bytes) if !binary::is_binary(bytes) => bytes,
                _ => &[],
            };
            if tree.0.len() > 1 || text.is_empty() || text.len() > SHOWN_BYTES {
                self.add_line(
                    &path,
                    entry.node.kind(),
                    action.clone(),
                    lines::count_in_bytes(text),
                );
            } else if action == FileAction::Delete {
                self.add_text(&path, FileAction::Delete, (text, &[]), None);
                self.report.diff += "\\ The file is deleted\n";
            } else {
                self.add_text(&path, FileAction::Create, (&[], text), None);
            }
        }
    }

    fn add_line(&mut self, path: &RootPath, kind: Kind, action: FileAction, lines: u64) {
        let (lines_added, lines_removed) =
            if action == FileAction::Delete { (0, lines) } else { (lines, 0) };
        let file = ChangedFile { path: self.shown(path, kind), action, lines_added, lines_removed };
        _ = writeln!(
            self.report.diff,
            "{}",
            file.describe(|path| names::on_one_line(path).into_owned())
        );
        self.report.files.push(file);
    }

    fn add_caveat(&mut self, caveat: Caveat) {
        if !self.report.caveats.contains(&caveat) {
            self.report.caveats.push(caveat);
        }
    }

    fn shown(&self, path: &RootPath, kind: Kind) -> String {
        self.workspace.shown(path) + if kind == Kind::Folder { "/" } else { "" }
    }
}
