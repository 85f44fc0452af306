//! What the model last saw of each file.

use std::collections::HashMap;

use rootbound_wit::session::{Sighting, View};

#[derive(Default)]
pub struct Memory {
    seen: HashMap<String, (u64, View)>,
    /// Not yet told to the host, which keeps a copy that outlives a trap.
    news: Vec<Sighting>,
}

impl Memory {
    pub fn get(&self, path: &str) -> Option<(u64, View)> {
        self.seen.get(path).copied()
    }

    pub fn note(&mut self, path: &str, fingerprint: u64, view: View) {
        let view = match (self.get(path), view) {
            (Some((known, fuller)), View::Glimpse) if known == fingerprint => fuller,
            // A few lines do not show what else has changed.
            (Some((_, earlier)), View::Glimpse) if earlier != View::Glimpse => View::Outdated,
            _ => view,
        };
        self.seen.insert(path.to_owned(), (fingerprint, view));
        self.news.push(Sighting { path: path.to_owned(), fingerprint, view });
    }

    pub fn take_news(&mut self) -> Vec<Sighting> {
        std::mem::take(&mut self.news)
    }
}
