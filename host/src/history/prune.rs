//! Keeps the history of all roots within its size and age, by removing the files that were written longest ago.

use std::fs::{self, OpenOptions};
use std::path::Path;
use std::time::{Duration, SystemTime};

use rootbound_wit::limits;

use super::segment;

/// Its time of change says when the history was last pruned.
const MARKER: &str = "pruned";
const EVERY: Duration = Duration::from_secs(3600);
/// The least that a file takes on most disks.
const BLOCK_BYTES: u64 = 4096;

pub fn if_due(history: &Path) {
    let last = history.join(MARKER).metadata().and_then(|marker| marker.modified());
    if !last.is_ok_and(|last| last.elapsed().is_ok_and(|age| age < EVERY)) {
        now(history);
    }
}

pub fn now(history: &Path) {
    keep_within(history, limits::HISTORY_BYTES);
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let marker = options.append(true).create(true).open(history.join(MARKER));
    _ = marker.and_then(|marker| marker.set_modified(SystemTime::now()));
}

fn keep_within(history: &Path, most_bytes: u64) {
    let entries = history.read_dir().into_iter().flatten().flatten();
    let folders: Vec<_> = entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with("history-"))
        .map(|entry| entry.path())
        .collect();
    let mut files = Vec::new();
    for path in folders.iter().flat_map(|folder| segment::list(folder)) {
        if let Ok(metadata) = path.metadata() {
            files.push((
                metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH),
                metadata.len(),
                path,
            ));
        }
    }
    files.sort_unstable();
    let mut bytes = 0;
    for (modified, size, path) in files.iter().rev() {
        bytes += size.next_multiple_of(BLOCK_BYTES);
        if bytes > most_bytes || modified.elapsed().is_ok_and(|age| age > limits::HISTORY_AGE) {
            _ = fs::remove_file(path);
            // It goes with its last file.
            _ = path.parent().map(fs::remove_dir);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};
    use std::time::{Duration, SystemTime};

    #[test]
    fn the_oldest_files_of_any_root_go_first_and_nothing_else_is_touched() {
        let history = tempfile::tempdir().unwrap();
        let files = [
            ("history-a/1.changes", 1, true),
            ("history-b/2.changes", 2, true),
            ("history-a/3.changes", 3, false),
            ("history-c/4.changes", 40, false),
            ("history-a/notes.txt", 40, true),
            ("other/5.changes", 40, true),
        ];
        for (name, days, _) in files {
            let path = history.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, "x").unwrap();
            let time = SystemTime::now() - Duration::from_secs(days * 24 * 3600);
            File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
        }
        super::keep_within(history.path(), u64::MAX);
        assert!(
            !history.path().join("history-c").exists() && history.path().join(files[2].0).exists()
        );
        super::keep_within(history.path(), 2 * super::BLOCK_BYTES);
        for (name, _, stays) in files {
            assert_eq!(history.path().join(name).exists(), stays, "{name}");
        }
    }
}
