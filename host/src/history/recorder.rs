//! One session's use of a history.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rootbound_wit::host::{HistoryEntry, SavedChange};

use super::{History, LoggedChange, prune, segment};
use crate::root::Roots;

/// A session starts another file after this many bytes, since whole files are pruned.
const SEGMENT_BYTES: u64 = 8 << 20;

pub struct Recorder {
    history: History,
    roots: Vec<PathBuf>,
    /// For each root, the file that the session appends to, and its size.
    segments: Mutex<Vec<Option<(PathBuf, u64)>>>,
}

impl Recorder {
    pub fn new(history: History, roots: &Roots) -> Self {
        let roots: Vec<_> = roots.paths().into_iter().map(Path::to_owned).collect();
        Self { history, segments: Mutex::new(vec![None; roots.len()]), roots }
    }

    /// Returns whether it was saved for every root that it touched.
    pub fn save(&self, change: &SavedChange) -> bool {
        let failures =
            change.roots.iter().filter_map(|root| self.save_for(*root as usize, change).err());
        failures
            .inspect(|error| {
                log::warn!("cannot save a change in {}: {error}", self.history.0.display())
            })
            .count()
            == 0
    }

    /// Oldest first.
    pub fn entries(&self) -> Vec<HistoryEntry> {
        self.history.log(&self.roots).changes.into_iter().map(LoggedChange::into_entry).collect()
    }

    pub fn inverse(&self, id: &str) -> Option<Vec<u8>> {
        let LoggedChange(stored) =
            self.history.log(&self.roots).changes.into_iter().find(|change| change.id() == id)?;
        stored.inverse.read(&stored.file)
    }

    fn save_for(&self, root: usize, change: &SavedChange) -> io::Result<()> {
        let mut segments = self.segments.lock();
        let slot = segments.get_mut(root).ok_or(io::ErrorKind::InvalidInput)?;
        // After a failure the slot stays empty, so nothing is written behind a torn frame.
        let (path, file, size) = match slot.take().and_then(reopen) {
            Some(open) => open,
            None => self.start_segment(root, change)?,
        };
        let size = size + segment::append(&file, change)?;
        if change.must_sync {
            file.sync_all()?;
            _ = File::open(self.history.folder_for(&self.roots[root]))
                .and_then(|folder| folder.sync_all());
        }
        if size > SEGMENT_BYTES {
            prune::now(&self.history.0);
        } else {
            *slot = Some((path, size));
        }
        Ok(())
    }

    fn start_segment(&self, root: usize, change: &SavedChange) -> io::Result<(PathBuf, File, u64)> {
        prune::if_due(&self.history.0);
        let folder = self.history.folder_for(&self.roots[root]);
        let (mut folders, mut options) = (DirBuilder::new(), OpenOptions::new());
        #[cfg(unix)]
        {
            use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
            folders.mode(0o700);
            options.mode(0o600);
        }
        folders.recursive(true).create(&folder)?;
        let path = folder.join(format!(
            "{}-{}.{}",
            change.entry.time,
            std::process::id(),
            segment::EXTENSION
        ));
        let mut file = options.append(true).create_new(true).open(&path)?;
        file.write_all(segment::FIRST_LINE)?;
        Ok((path, file, segment::FIRST_LINE.len() as u64))
    }
}

/// `None` if the file has been removed or cut meanwhile.
fn reopen((path, size): (PathBuf, u64)) -> Option<(PathBuf, File, u64)> {
    let file = OpenOptions::new().append(true).open(&path).ok()?;
    (file.metadata().ok()?.len() == size).then_some((path, file, size))
}
