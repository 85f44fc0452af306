//! What the segments say of one pattern.

use rootbound_text::search::{Candidates, Filter, Requirement};

use super::segment::{IndexedBlock, Position, Segments};

pub struct Lookup {
    pub segments: Segments,
    /// One for each segment.
    candidates: Vec<Candidates>,
}

impl Lookup {
    pub fn new(segments: Segments, requirement: impl FnOnce() -> Requirement) -> Self {
        let mut candidates = Vec::new();
        if !segments.is_empty() {
            let requirement = requirement();
            candidates.extend(segments.iter().map(|segment| segment.candidates(&requirement)));
        }
        Self { segments, candidates }
    }

    pub fn may_match(&self, segment: u16, filter: Filter) -> bool {
        self.candidates[usize::from(segment)].contains(filter)
    }

    /// The blocks of a file that may hold a match.
    pub fn blocks(&self, position: Position) -> impl Iterator<Item = &IndexedBlock> {
        let (_, blocks) = position.get(&self.segments);
        blocks.iter().filter(move |block| self.may_match(position.segment, block.filter))
    }
}
