//! The changes that were made in each root, saved for other processes. `docs/changes.md` has the format.
//!
//! Each session appends to a file of its own, so writers need no lock, and a torn file harms no other session.

mod prune;
mod recorder;
mod segment;

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use etcetera::BaseStrategy;
use rootbound_wit::host::HistoryEntry;
use rootbound_wit::tools::ChangedFile;
use xxhash_rust::xxh3::xxh3_64;

use crate::outside::{real_path, with_slashes};
pub(crate) use recorder::Recorder;
use segment::Stored;

/// A folder in which changes are saved. Several processes may share it.
#[derive(Clone, Debug)]
pub struct History(PathBuf);

/// What a [`History`] holds for some roots.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Log {
    /// Oldest first.
    pub changes: Vec<LoggedChange>,
    /// Files that could not be read to their end. The changes before the damage are listed.
    pub damaged: Vec<PathBuf>,
}

/// One change in a [`Log`].
#[derive(Debug)]
pub struct LoggedChange(Stored);

impl History {
    /// In this folder, which is made when it is first needed.
    pub fn at(folder: impl AsRef<Path>) -> Self {
        Self(real_path(folder.as_ref()))
    }

    /// The one that the `rootbound` binary uses, under `XDG_STATE_HOME`. `None` if there is no home folder.
    pub fn of_user() -> Option<Self> {
        let folders = etcetera::choose_base_strategy().ok()?;
        Some(Self::at(folders.state_dir().unwrap_or_else(|| folders.data_dir()).join("rootbound")))
    }

    /// The changes in any of these roots.
    pub fn log(&self, roots: &[impl AsRef<Path>]) -> Log {
        let mut log = Log::default();
        for root in roots {
            for file in segment::list(&self.folder_for(&real_path(root.as_ref()))) {
                let (changes, is_whole) = segment::read(&file);
                log.changes.extend(changes.into_iter().map(LoggedChange));
                log.damaged.extend((!is_whole).then_some(file));
            }
        }
        // A change in several roots is saved for each.
        log.changes.sort_by(|a, b| (a.0.entry.time, a.id()).cmp(&(b.0.entry.time, b.id())));
        log.changes.dedup_by(|a, b| a.id() == b.id());
        log
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.0
    }

    /// That of the user, and the one that a process without this one's variables would use.
    pub(crate) fn usual_folders() -> impl Iterator<Item = PathBuf> {
        let in_home = std::env::home_dir().map(|home| home.join(".local/state/rootbound"));
        Self::of_user().map(|history| history.0).into_iter().chain(in_home)
    }

    /// `root` has its links resolved.
    fn folder_for(&self, root: &Path) -> PathBuf {
        self.0.join(format!("history-{:016x}", xxh3_64(with_slashes(root).as_bytes())))
    }
}

impl LoggedChange {
    /// What `undo` takes.
    pub fn id(&self) -> &str {
        &self.0.entry.id
    }

    /// When it was made.
    pub fn time(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_micros(self.0.entry.time)
    }

    /// The tool that made it.
    pub fn tool(&self) -> &str {
        &self.0.entry.tool
    }

    /// Their paths are absolute. A folder stands for all that it holds.
    pub fn files(&self) -> &[ChangedFile] {
        &self.0.entry.files
    }

    /// The ID of the change that it took back.
    pub fn undoes(&self) -> Option<&str> {
        self.0.entry.undoes.as_deref()
    }

    /// Reads its diff, which is cut if it is long. `None` if that is gone or damaged.
    pub fn diff(&self) -> Option<String> {
        String::from_utf8(self.0.diff.read(&self.0.file)?).ok()
    }

    fn into_entry(self) -> HistoryEntry {
        self.0.entry
    }
}
