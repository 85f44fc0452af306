//! What the segments say of one pattern.

use rootbound_text::search::{Candidates, Filter, Requirement};

use super::blocks::Content;
use super::segment::{self, IndexedBlock, Position, Segments};

pub struct Lookup {
    pub segments: Segments,
    /// One for each segment.
    candidates: Vec<Candidates>,
}

/// What the segments hold of one file.
#[derive(Clone, Copy)]
pub enum Cover {
    None,
    Binary,
    /// Most files have one block, and are ruled out without a look at their entry.
    OneBlock(u16, Filter),
    Blocks(Position),
}

impl Cover {
    pub fn of(segments: &Segments, key: u64) -> Self {
        let Some(position) = segment::find(segments, key) else { return Self::None };
        let (entry, blocks) = position.get(segments);
        match (entry.content, blocks) {
            (Content::Plain, [only]) => Self::OneBlock(position.segment, only.filter),
            (Content::Plain, _) => Self::Blocks(position),
            (Content::Binary, _) => Self::Binary,
            (Content::Other, _) => Self::None,
        }
    }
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

    pub fn rules_out_any(&self) -> bool {
        self.candidates.iter().any(Candidates::rules_out_any)
    }

    #[inline]
    pub fn rules_out(&self, cover: Cover, with_binary: bool) -> bool {
        match cover {
            Cover::None => false,
            Cover::Binary => with_binary,
            Cover::OneBlock(segment, filter) => !self.may_match(segment, filter),
            Cover::Blocks(position) => self.blocks(position).next().is_none(),
        }
    }

    fn may_match(&self, segment: u16, filter: Filter) -> bool {
        self.candidates[usize::from(segment)].contains(filter)
    }

    /// The blocks of a file that may hold a match.
    pub fn blocks(&self, position: Position) -> impl Iterator<Item = &IndexedBlock> {
        let (_, blocks) = position.get(&self.segments);
        blocks.iter().filter(move |block| self.may_match(position.segment, block.filter))
    }
}
