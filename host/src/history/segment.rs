//! One file of the history: a first line, and then one frame for each change.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use rootbound_wit::host::{HistoryEntry, SavedChange};
use rootbound_wit::tools::{ChangedFile, FileAction};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

pub const EXTENSION: &str = "changes";
/// The number is the version of the format.
pub const FIRST_LINE: &[u8] = b"rootbound history 1\n";
/// A frame has a summary, a diff and an inverse. It starts with the length and the checksum of each.
const HEAD_BYTES: u64 = 3 * 16;

#[derive(Debug)]
pub struct Stored {
    pub file: PathBuf,
    pub entry: HistoryEntry,
    pub diff: Part,
    pub inverse: Part,
}

/// Bytes in a file that are read only when they are needed.
#[derive(Debug)]
pub struct Part {
    start: u64,
    length: u64,
    checksum: u64,
}

/// The stored form of a [`HistoryEntry`], which is JSON.
#[derive(Serialize, Deserialize)]
struct Summary {
    id: String,
    time: u64,
    tool: String,
    files: Vec<SummaryFile>,
    undoes: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct SummaryFile {
    path: String,
    action: Action,
    added: u64,
    removed: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Create,
    Modify,
    MoveFrom(String),
    Delete,
}

pub fn list(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION)).collect()
}

/// Returns how many bytes it wrote.
pub fn append(mut file: &File, change: &SavedChange) -> io::Result<u64> {
    let summary = serde_json::to_vec(&Summary::from(change.entry.clone()))?;
    let parts = [&summary, change.diff.as_bytes(), &change.inverse];
    let mut frame = Vec::new();
    for part in parts {
        frame.extend((part.len() as u64).to_le_bytes());
        frame.extend(xxh3_64(part).to_le_bytes());
    }
    parts.iter().for_each(|part| frame.extend_from_slice(part));
    file.write_all(&frame)?;
    Ok(frame.len() as u64)
}

/// The changes up to any damage, and whether there is none.
///
/// It does not look for a later frame, since the content of a deleted file could pass for one.
pub fn read(path: &Path) -> (Vec<Stored>, bool) {
    let mut changes = Vec::new();
    let is_whole = read_into(path, &mut changes).is_some();
    (changes, is_whole)
}

fn read_into(path: &Path, changes: &mut Vec<Stored>) -> Option<()> {
    let size = path.metadata().ok().filter(|metadata| metadata.is_file())?.len();
    let mut file = BufReader::new(File::open(path).ok()?);
    let mut first_line = [0; FIRST_LINE.len()];
    file.read_exact(&mut first_line).ok().filter(|()| first_line == FIRST_LINE)?;
    let mut position = FIRST_LINE.len() as u64;
    while position < size {
        position += HEAD_BYTES;
        let mut next_part = || {
            let [length, checksum] = [read_number(&mut file)?, read_number(&mut file)?];
            let start = position;
            position = start.checked_add(length).filter(|end| *end <= size)?;
            Some(Part { start, length, checksum })
        };
        let (summary, diff, inverse) = (next_part()?, next_part()?, next_part()?);
        let summary: Summary = serde_json::from_slice(&summary.read_here(&mut file)?).ok()?;
        file.seek_relative((diff.length + inverse.length) as i64).ok()?;
        changes.push(Stored { file: path.to_owned(), entry: summary.into(), diff, inverse });
    }
    Some(())
}

fn read_number(file: &mut impl Read) -> Option<u64> {
    let mut bytes = [0; 8];
    file.read_exact(&mut bytes).ok()?;
    Some(u64::from_le_bytes(bytes))
}

impl Part {
    /// `None` if it is gone or damaged.
    pub fn read(&self, path: &Path) -> Option<Vec<u8>> {
        let mut file = File::open(path).ok()?;
        file.seek(SeekFrom::Start(self.start)).ok()?;
        self.read_here(&mut file)
    }

    fn read_here(&self, file: &mut impl Read) -> Option<Vec<u8>> {
        let mut bytes = vec![0; self.length as usize];
        file.read_exact(&mut bytes).ok()?;
        (xxh3_64(&bytes) == self.checksum).then_some(bytes)
    }
}

impl From<HistoryEntry> for Summary {
    fn from(HistoryEntry { id, time, tool, files, undoes }: HistoryEntry) -> Self {
        let file = |file: ChangedFile| SummaryFile {
            path: file.path,
            action: match file.action {
                FileAction::Create => Action::Create,
                FileAction::Modify => Action::Modify,
                FileAction::MoveFrom(source) => Action::MoveFrom(source),
                FileAction::Delete => Action::Delete,
            },
            added: file.lines_added,
            removed: file.lines_removed,
        };
        Self { id, time, tool, files: files.into_iter().map(file).collect(), undoes }
    }
}

impl From<Summary> for HistoryEntry {
    fn from(Summary { id, time, tool, files, undoes }: Summary) -> Self {
        let file = |file: SummaryFile| ChangedFile {
            path: file.path,
            action: match file.action {
                Action::Create => FileAction::Create,
                Action::Modify => FileAction::Modify,
                Action::MoveFrom(source) => FileAction::MoveFrom(source),
                Action::Delete => FileAction::Delete,
            },
            lines_added: file.added,
            lines_removed: file.removed,
        };
        Self { id, time, tool, files: files.into_iter().map(file).collect(), undoes }
    }
}
