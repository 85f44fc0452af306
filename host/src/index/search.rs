//! Answers the requests of one search, from any of its threads.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rootbound_front::Watch;
use rootbound_text::search::{LoosePattern, Sieve};
use rootbound_wit::host::{LineQuery, SiftRequest, Sifted};

use super::Index;
use super::blocks::BlockReader;
use super::lookup::Lookup;
use super::sift::{Parts, Sift};
use crate::root::OpenRoots;
use crate::siblings::Siblings;

/// Nothing can interrupt the host, and the time that an automaton may take grows with its size.
const LARGEST_AUTOMATON: usize = 128 << 10;

pub struct IndexSearch {
    index: Arc<Index>,
    roots: OpenRoots,
    watch: Watch,
    /// For the root that is being searched.
    prepared: Mutex<Option<Arc<Prepared>>>,
}

struct Prepared {
    query: LineQuery,
    pattern: LoosePattern,
    lookup: Lookup,
    /// Those that no thread is using. Threads that shared an automaton would wait for its cache.
    idle: Mutex<Vec<(Option<Sieve>, BlockReader)>>,
}

impl IndexSearch {
    pub fn new(index: Arc<Index>, roots: OpenRoots, watch: Watch) -> Self {
        Self { index, roots, watch, prepared: Mutex::default() }
    }

    /// A bit for each slot whose file holds no match.
    pub fn narrow(&self, query: &LineQuery, with_binary: bool) -> Vec<u64> {
        let Some(prepared) = self.prepare(query) else { return Vec::new() };
        self.index.if_free(|files| files.ruled_out(&prepared.lookup, with_binary))
    }

    /// Empty if the search is to end.
    pub fn sift(&self, request: &SiftRequest) -> Vec<Sifted> {
        let started = Instant::now();
        let root = self.roots.0.get(request.query.root as usize);
        let (Some(root), Some(prepared)) = (root, self.prepare(&request.query)) else {
            return request.paths.iter().map(|_| Sifted::Whole).collect();
        };
        let idle = prepared.idle.lock().pop();
        let (sieve, mut reader) = idle.unwrap_or_else(|| {
            (prepared.pattern.sieve(LARGEST_AUTOMATON).ok(), BlockReader::default())
        });
        let deadline = started + Duration::from_micros(request.time_left);
        let mut sift = Sift {
            lookup: &prepared.lookup,
            siblings: Siblings::new(&root.dir),
            reader: &mut reader,
            parts: Parts { sieve: sieve.as_ref(), deadline, watch: &self.watch, found: Vec::new() },
            missing_cost: 0,
        };
        let mut verdicts = Vec::with_capacity(request.paths.len());
        for path in &request.paths {
            verdicts.push(sift.file(path));
            if started.elapsed() >= Duration::from_micros(request.slice) {
                break;
            }
        }
        if request.query.root == 0 {
            self.index.note_missing(sift.missing_cost);
        }
        prepared.idle.lock().push((sieve, reader));
        if (self.watch.is_cancelled)() { Vec::new() } else { verdicts }
    }

    fn prepare(&self, query: &LineQuery) -> Option<Arc<Prepared>> {
        let mut prepared = self.prepared.lock();
        if prepared.as_ref().is_none_or(|prepared| prepared.query != *query) {
            let pattern = LoosePattern::new(&query.regex, query.case_sensitive).ok()?;
            let segments =
                if query.root == 0 { self.index.segments(query.rules) } else { Arc::default() };
            let lookup = Lookup::new(segments, || pattern.requirement());
            let (query, idle) = (query.clone(), Mutex::default());
            *prepared = Some(Arc::new(Prepared { query, pattern, lookup, idle }));
        }
        prepared.clone()
    }
}
