//! Answers the requests of one search, from any of its threads.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rootbound_front::Watch;
use rootbound_text::search::{LoosePattern, Sieve};
use rootbound_wit::host::{LineQuery, SiftRequest, Sifted};

use super::Index;
use super::blocks::BlockReader;
use super::lookup::{Cover, Lookup};
use super::sift::{Parts, Sift};
use crate::file_status::Status;
use crate::root::OpenRoots;
use crate::siblings::Siblings;

/// Nothing can interrupt the host, and the time that an automaton may take grows with its size.
const LARGEST_AUTOMATON: usize = 128 << 10;
/// From so many files that are not quiet on, it pays to start threads that look at them.
const MANY_FILES: usize = 1000;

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

    /// A bit for each slot whose file holds no match. `all_below` is the folder of which every file is searched.
    pub fn narrow(&self, query: &LineQuery, all_below: Option<&str>) -> Vec<u64> {
        let Some(prepared) = self.prepare(query) else { return Vec::new() };
        let lookup = &prepared.lookup;
        let compared_below = all_below.filter(|_| lookup.rules_out_any());
        let (mut bits, unquiet) = self.index.if_free(|files| {
            let bits = files.ruled_out(lookup, all_below.is_some());
            (bits, compared_below.map(|folder| files.unquiet(folder)).unwrap_or_default())
        });
        // Sifting would find the same, at twice the cost.
        if unquiet.len() >= MANY_FILES {
            let is_ruled_out =
                |now: Status| lookup.rules_out(Cover::of(&lookup.segments, now.key()), true);
            for (slot, is_ruled_out) in self.look_at(&unquiet, is_ruled_out) {
                bits[slot / 64] |= u64::from(is_ruled_out) << (slot % 64);
            }
        }
        bits
    }

    /// When the file in each slot was modified, or 0.
    pub fn dates(&self, slots: &[u32]) -> Vec<u64> {
        let (mut dates, unquiet) = self.index.if_free(|files| files.dates(slots));
        dates.resize(slots.len(), 0);
        for (position, modified) in self.look_at(&unquiet, |now| now.modified) {
            dates[position] = modified;
        }
        dates
    }

    /// What follows from the status of each numbered file in the first root, in no order. One that is gone is left out.
    fn look_at<T: Send>(
        &self,
        files: &[(usize, Arc<str>)],
        judge: impl Fn(Status) -> T + Sync,
    ) -> Vec<(usize, T)> {
        let turns = Mutex::new(files.chunks(MANY_FILES / 4));
        let look = || {
            let mut siblings = Siblings::new(&self.roots.0[0].dir);
            let turns = std::iter::from_fn(|| turns.lock().next());
            let own = turns.take_while(|_| !(self.watch.is_cancelled)()).flatten();
            own.filter_map(|(number, path)| Some((*number, judge(siblings.status(path).ok()?))))
                .collect::<Vec<_>>()
        };
        let threads = if files.len() < MANY_FILES { 1 } else { self.index.threads };
        std::thread::scope(|scope| {
            let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(look)).collect();
            let own = look();
            helpers.into_iter().flat_map(|helper| helper.join()).flatten().chain(own).collect()
        })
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
