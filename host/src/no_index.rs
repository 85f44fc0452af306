//! Without a real change time nothing can be indexed, so workers read the files themselves.

use std::path::Path;
use std::sync::Arc;

use rootbound_front::Watch;
use rootbound_wit::Dialect;
use rootbound_wit::host::{LineQuery, SiftRequest, Sifted, TreeStep};

use crate::indexing::{Indexing, SavedIndex};
use crate::root::{OpenRoot, OpenRoots};

pub struct Index;

pub struct IndexSearch;

impl Index {
    pub fn new(_: Option<&Path>, _: &Path, _: Dialect, _: usize) -> Self {
        Self
    }

    pub fn start_tree(&self, _: Arc<OpenRoot>, _: Indexing) {}

    pub fn follow_tree(&self, _: TreeStep) {}

    pub fn saved(&self) -> SavedIndex {
        SavedIndex::default()
    }

    pub fn drain_events(&self) {}

    pub fn start_upkeep(&self) {}

    pub fn keep_up(&self, _: bool) {}

    pub fn is_building(&self) -> bool {
        false
    }

    pub fn close(&self) {}
}

impl IndexSearch {
    pub fn new(_: Arc<Index>, _: OpenRoots, _: Watch) -> Self {
        Self
    }

    pub fn narrow(&self, _: &LineQuery, _: Option<&str>) -> Vec<u64> {
        Vec::new()
    }

    pub fn dates(&self, slots: &[u32]) -> Vec<u64> {
        vec![0; slots.len()]
    }

    pub fn sift(&self, request: &SiftRequest) -> Vec<Sifted> {
        request.paths.iter().map(|_| Sifted::Whole).collect()
    }
}
