//! Which lines of each file the model has seen, and of which version.

use std::collections::HashMap;

use rootbound_text::line_set::LineSet;
use rootbound_wit::session::{Doubt, LineRange, Sighting};

#[derive(Default)]
pub struct Ledger {
    records: HashMap<String, ReadRecord>,
    /// Not yet told to the host, which keeps a copy that outlives a trap.
    news: Vec<Sighting>,
}

#[derive(Clone)]
pub struct ReadRecord {
    pub fingerprint: u64,
    pub lines: LineSet,
    pub doubt: Option<Doubt>,
}

impl Ledger {
    pub fn get(&self, path: &str) -> Option<&ReadRecord> {
        self.records.get(path)
    }

    /// Adds what a read or a search showed to what was known.
    pub fn add(&mut self, path: &str, shown: ReadRecord) {
        let record = match self.get(path) {
            None => shown,
            Some(_) if shown.lines == LineSet::all() => shown,
            Some(_) if shown.doubt == Some(Doubt::CellsLeftOut) => shown,
            Some(known) if known.fingerprint == shown.fingerprint => {
                ReadRecord { lines: known.lines.union(&shown.lines), ..*known }
            }
            // A few lines do not show what else has changed.
            Some(_) => ReadRecord { doubt: Some(Doubt::Outdated), ..shown },
        };
        self.set(path, record);
    }

    pub fn set(&mut self, path: &str, record: ReadRecord) {
        let lines =
            record.lines.runs().iter().map(|run| LineRange { first: run.start + 1, last: run.end });
        self.news.push(Sighting {
            path: path.to_owned(),
            fingerprint: record.fingerprint,
            lines: lines.collect(),
            doubt: record.doubt,
        });
        self.records.insert(path.to_owned(), record);
    }

    pub fn take_news(&mut self) -> Vec<Sighting> {
        std::mem::take(&mut self.news)
    }
}

impl From<&Sighting> for ReadRecord {
    fn from(sighting: &Sighting) -> Self {
        let lines = sighting.lines.iter().map(|range| range.first.saturating_sub(1)..range.last);
        Self { fingerprint: sighting.fingerprint, lines: lines.collect(), doubt: sighting.doubt }
    }
}
