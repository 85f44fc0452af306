//! Brings the segments up to date with the files.
//!
//! New files get new segments. An old segment is made again once most of it is out of date, or together with a new one
//! of its own size, so there are always few.

use std::io::ErrorKind;
use std::slice::Chunks;
use std::sync::Arc;

use parking_lot::Mutex;
use rootbound_wit::limits;

use super::files::Listing;
use super::segment::{self, Indexer, NewSegment, Segment, Segments, cost_of};
use super::store::{Store, Turn};
use crate::file_status::Status;
use crate::file_systems::FileSystems;
use crate::siblings::Siblings;

/// Bounds the memory that building takes.
const SEGMENT_BYTES: usize = 48 << 20;
/// Files that cost less than this are read sooner than a saved segment is.
const SAVED_COST: u64 = 16 << 20;
const LARGEST_FILE: u64 = 512 << 20;
/// How many files a thread takes at once.
const FILES_PER_TURN: usize = 64;

pub struct Build<'a> {
    pub listing: &'a Listing,
    pub store: Option<&'a Store>,
    pub threads: usize,
    /// Whether to wait for another process that is building.
    pub may_wait: bool,
    /// Gives the segments as they are now, with those that other processes have saved.
    pub load: &'a (dyn Fn() -> Segments + Sync),
    /// Is given each new set of segments.
    pub publish: &'a (dyn Fn(Segments) + Sync),
    pub is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

/// The files that an old segment still holds as they are.
#[derive(Default)]
struct Live<'a> {
    paths: Vec<&'a str>,
    cost: u64,
}

struct Writer<'a> {
    build: &'a Build<'a>,
    turn: Option<(&'a Store, Turn)>,
    segments: Vec<Arc<Segment>>,
    new: Mutex<NewSegment>,
    has_failed: bool,
    has_added: bool,
}

impl Build<'_> {
    /// Returns whether another build could add more, as far as can be told.
    pub fn run(&self) -> bool {
        let total_cost = |live: &[Live], missing: &Live| {
            missing.cost + live.iter().map(|live| live.cost).sum::<u64>()
        };
        let mut old = (self.load)();
        let (mut live, mut missing) = self.survey(&old);
        let mut turn = None;
        if let Some(store) = self.store.filter(|_| total_cost(&live, &missing) >= SAVED_COST) {
            match store.take_turn(self.may_wait) {
                Ok(taken) => turn = Some((store, taken)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return false,
                Err(error) => log::debug!("the index cannot be saved: {error}"),
            }
            // Another process may have finished just now.
            let now = (self.load)();
            if !now.iter().map(Arc::as_ptr).eq(old.iter().map(Arc::as_ptr)) {
                (live, missing) = self.survey(&now);
                old = now;
            }
        }
        let mut writer = Writer {
            build: self,
            turn,
            segments: old.to_vec(),
            new: Mutex::default(),
            has_failed: false,
            has_added: false,
        };
        let mut old: Vec<_> = old.iter().zip(live).collect();
        for (segment, live) in old.extract_if(.., |(segment, live)| live.cost * 2 < segment.cost())
        {
            writer.remove(segment);
            missing.paths.extend(live.paths);
        }
        writer.add(&missing.paths);
        old.sort_by_key(|(_, live)| live.cost);
        let mut merged = Vec::new();
        for (segment, live) in old {
            if live.cost <= 2 * writer.new.get_mut().cost && segment.bytes() < SEGMENT_BYTES / 4 {
                writer.add(&live.paths);
                merged.push(segment);
            }
        }
        writer.finish_segment();
        if !writer.must_stop() {
            merged.into_iter().for_each(|segment| writer.remove(segment));
        }
        if !(self.is_cancelled)() {
            (self.publish)(writer.segments.into());
        }
        writer.has_added || writer.has_failed
    }

    /// The files of each segment, and those of none.
    fn survey(&self, segments: &Segments) -> (Vec<Live<'_>>, Live<'_>) {
        let mut live: Vec<_> = segments.iter().map(|_| Live::default()).collect();
        let mut missing = Live::default();
        let mut siblings = Siblings::new(&self.listing.root.dir);
        for path in self.listing.paths.iter().take_while(|_| !(self.is_cancelled)()) {
            let Ok(status) = siblings.status(path) else { continue };
            let group = segment::find(segments, status.key())
                .map_or(&mut missing, |position| &mut live[usize::from(position.segment)]);
            group.paths.push(path);
            group.cost += cost_of(status.size);
        }
        (live, missing)
    }
}

impl Writer<'_> {
    fn add(&mut self, paths: &[&str]) {
        let threads = (paths.len() / FILES_PER_TURN).clamp(1, self.build.threads);
        let turns = Mutex::new(paths.chunks(FILES_PER_TURN));
        let mut unfinished = vec![&paths[..0]; threads];
        while !self.must_stop() {
            let fill = |rest| fill(&self.new, self.build, &turns, rest);
            std::thread::scope(|scope| {
                let mut each = unfinished.iter_mut();
                let own = each.next();
                each.for_each(|rest| _ = scope.spawn(|| fill(rest)));
                own.into_iter().for_each(fill);
            });
            if self.new.get_mut().bytes() < SEGMENT_BYTES {
                return;
            }
            self.finish_segment();
            (self.build.publish)(self.segments.as_slice().into());
        }
    }

    /// There must be room for a whole segment more, so that none is made in vain.
    fn must_stop(&self) -> bool {
        let bytes = |is_saved| {
            let alike = self.segments.iter().filter(|segment| segment.path.is_some() == is_saved);
            alike.map(|segment| segment.bytes()).sum::<usize>() + SEGMENT_BYTES
        };
        self.has_failed
            || bytes(true) > limits::SAVED_INDEX_BYTES
            || bytes(false) > limits::INDEX_BYTES
            || (self.build.is_cancelled)()
    }

    fn finish_segment(&mut self) {
        let new = std::mem::take(self.new.get_mut());
        if new.cost == 0 || (self.build.is_cancelled)() {
            return;
        }
        let segment = match self.turn.as_ref().filter(|_| new.cost >= SAVED_COST) {
            Some((store, turn)) => store
                .save(turn, self.build.listing.rules, new)
                .inspect_err(|error| log::debug!("the index cannot be saved: {error}"))
                .ok(),
            None => new.keep_in_memory(),
        };
        self.has_failed |= segment.is_none();
        self.has_added |= segment.is_some();
        self.segments.extend(segment.map(Arc::new));
    }

    fn remove(&mut self, segment: &Arc<Segment>) {
        // A survey that was cut off has missed files that are still there.
        if !(self.build.is_cancelled)() {
            segment.remove();
            self.segments.retain(|other| !Arc::ptr_eq(other, segment));
        }
    }
}

/// Adds files until the segment is full. `rest` is what this thread has left of its last turn.
fn fill<'a>(
    new: &Mutex<NewSegment>,
    build: &Build,
    turns: &Mutex<Chunks<'a, &'a str>>,
    rest: &mut &'a [&'a str],
) {
    let mut siblings = Siblings::new(&build.listing.root.dir);
    let (mut file_systems, mut indexer) = (FileSystems::default(), Indexer::default());
    let mut add = |path: &str| {
        let file = siblings.open(path).ok()?;
        let status = Status::of(&file).ok()?;
        let is_fit = status.is_file()
            && status.size <= LARGEST_FILE
            && file_systems.of(&file, &status)?.will_date_changes(&file, &status);
        is_fit.then(|| indexer.add(new, &file, &status).ok())?
    };
    while new.lock().bytes() < SEGMENT_BYTES && !(build.is_cancelled)() {
        if rest.is_empty() {
            *rest = turns.lock().next().unwrap_or_default();
        }
        let Some(path) = rest.split_off_first() else { return };
        add(path);
    }
}
