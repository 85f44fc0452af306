//! The changes that one session has made, and which of a list of changes still stand.

use std::collections::{HashSet, VecDeque};

use rootbound_wit::host::HistoryEntry;
use rootbound_wit::limits;

#[derive(Default)]
pub struct SessionHistory {
    /// Oldest first. Each has its inverse, unless only the host keeps that.
    changes: VecDeque<(HistoryEntry, Option<Vec<u8>>)>,
    bytes: usize,
}

impl SessionHistory {
    pub fn add(&mut self, entry: HistoryEntry, inverse: Option<Vec<u8>>) {
        let size = |inverse: &Option<Vec<u8>>| inverse.as_ref().map_or(0, Vec::len);
        self.bytes += size(&inverse);
        while (self.changes.len() >= limits::SESSION_CHANGES
            || limits::KEPT_BYTES.check(self.bytes).is_err())
            && let Some((_, oldest)) = self.changes.pop_front()
        {
            self.bytes -= size(&oldest);
        }
        self.changes.push_back((entry, inverse));
    }

    pub fn entries(&self) -> Vec<HistoryEntry> {
        self.changes.iter().map(|(entry, _)| entry.clone()).collect()
    }

    pub fn inverse(&self, id: &str) -> Option<Vec<u8>> {
        self.changes.iter().rev().find(|(entry, _)| entry.id == id)?.1.clone()
    }
}

/// The entries that no later one has taken back, newest first.
pub fn standing(oldest_first: Vec<HistoryEntry>) -> Vec<HistoryEntry> {
    let mut undone = HashSet::new();
    let mut standing = Vec::new();
    for entry in oldest_first.into_iter().rev() {
        if !undone.contains(&entry.id) {
            undone.extend(entry.undoes.clone());
            standing.push(entry);
        }
    }
    standing
}

/// Whether a change touched an absolute path, something in it, or a folder that holds it.
pub fn touches(entry: &HistoryEntry, path: &str) -> bool {
    let path = format!("{}/", path.trim_end_matches('/'));
    entry.files.iter().flat_map(|file| file.paths()).any(|touched| {
        let is_folder = touched.ends_with('/');
        format!("{touched}/").starts_with(&path) || (is_folder && path.starts_with(touched))
    })
}

#[cfg(test)]
mod tests {
    use rootbound_wit::tools::{ChangedFile, FileAction};

    use super::*;

    fn entry(id: &str, undoes: Option<&str>) -> HistoryEntry {
        let action = FileAction::MoveFrom("/r/old/".to_owned());
        let file =
            ChangedFile { path: "/r/new/".to_owned(), action, lines_added: 0, lines_removed: 0 };
        HistoryEntry {
            id: id.to_owned(),
            time: 0,
            tool: String::new(),
            files: vec![file],
            undoes: undoes.map(str::to_owned),
        }
    }

    #[test]
    fn a_change_stands_again_once_its_undo_is_taken_back() {
        let mut entries = vec![entry("a", None), entry("b", None), entry("c", Some("b"))];
        let ids = |entries: &[HistoryEntry]| {
            standing(entries.to_vec()).into_iter().map(|entry| entry.id).collect::<String>()
        };
        assert_eq!(ids(&entries), "ca");
        entries.push(entry("d", Some("c")));
        assert_eq!(ids(&entries), "dba");
    }

    #[test]
    fn a_folder_stands_for_what_it_holds() {
        for (path, expected) in [
            ("/r", true),
            ("/r/old", true),
            ("/r/new/x", true),
            ("/r/ne", false),
            ("/r/older", false),
        ] {
            assert_eq!(touches(&entry("a", None), path), expected, "{path}");
        }
    }

    #[test]
    fn the_oldest_changes_make_room() {
        let mut history = SessionHistory::default();
        for id in 0..=limits::SESSION_CHANGES {
            history.add(entry(&id.to_string(), None), Some(vec![1]));
        }
        assert_eq!((history.inverse("0"), history.inverse("1")), (None, Some(vec![1])));
    }
}
