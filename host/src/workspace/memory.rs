//! The host's copy of what the model has seen. It outlives a trap, so no stale write gets through after one.

use std::collections::HashMap;

use rootbound_wit::session::Sighting;

#[derive(Default)]
pub struct Memory {
    /// What the instance for files has reported.
    confirmed: HashMap<String, Sighting>,
    /// What searches have shown since, which that instance has yet to weigh against its own.
    relayed: HashMap<String, Sighting>,
    /// Whether it has been told of all that is in `relayed`.
    is_told: bool,
}

impl Memory {
    pub fn relay(&mut self, sightings: Vec<Sighting>) {
        self.is_told &= sightings.is_empty();
        self.relayed
            .extend(sightings.into_iter().map(|sighting| (sighting.path.clone(), sighting)));
    }

    /// What the instance for files must be told before its next call.
    pub fn news(&mut self, is_new_instance: bool) -> Vec<Sighting> {
        let confirmed = is_new_instance.then(|| self.confirmed.values());
        let relayed = (is_new_instance || !self.is_told).then(|| self.relayed.values());
        let news = confirmed.into_iter().chain(relayed).flatten().cloned().collect();
        self.is_told = true;
        news
    }

    /// Takes in a reply's sightings, which repeat the relayed ones as they were weighed.
    pub fn confirm(&mut self, sightings: Vec<Sighting>) {
        for sighting in sightings {
            if self.is_told {
                self.relayed.remove(&sighting.path);
            }
            self.confirmed.insert(sighting.path.clone(), sighting);
        }
    }
}
