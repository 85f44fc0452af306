//! The work between searches: building segments, and finding files quiet again. It has a thread of the lowest priority.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Index;
use super::build::Build;
use super::files::Files;
use crate::siblings::Siblings;

/// Files that cost less than this are scanned in well under a millisecond.
const WORTH_BUILDING: u64 = 1 << 20;
/// Some files cannot be indexed. After a build that added none, the next waits this long, and fifty times what it took.
const PAUSE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Upkeep {
    /// Held during the work. It has the time until which no build is begun unasked.
    turn: Mutex<Option<Instant>>,
    is_due: AtomicBool,
    has_thread: AtomicBool,
    is_building: AtomicBool,
    is_closed: AtomicBool,
}

impl Index {
    /// Does what a search has made necessary, in the background.
    pub fn start_upkeep(self: &Arc<Self>) {
        self.upkeep.is_due.store(true, Ordering::SeqCst);
        if self.upkeep.has_thread.swap(true, Ordering::SeqCst) {
            return;
        }
        let index = self.clone();
        let thread = std::thread::Builder::new().name("rootbound-index".to_owned());
        let started = thread.spawn(move || {
            // On Linux this holds for the thread alone.
            #[cfg(target_os = "linux")]
            let _ = rustix::process::nice(19);
            let Upkeep { is_due, has_thread, .. } = &index.upkeep;
            loop {
                while is_due.swap(false, Ordering::SeqCst) {
                    index.keep_up(false);
                }
                has_thread.store(false, Ordering::SeqCst);
                // A search that ended just now found this thread still at work, and started no other.
                if !is_due.load(Ordering::SeqCst) || has_thread.swap(true, Ordering::SeqCst) {
                    return;
                }
            }
        });
        if started.is_err() {
            self.upkeep.has_thread.store(false, Ordering::SeqCst);
        }
    }

    /// With `is_awaited`, every file that can be is indexed.
    pub fn keep_up(&self, is_awaited: bool) {
        let mut paused_until = self.upkeep.turn.lock();
        let started = Instant::now();
        let is_worthwhile = self.missing_cost.load(Ordering::Relaxed) >= WORTH_BUILDING
            && paused_until.is_none_or(|time| started > time);
        if is_awaited || is_worthwhile {
            self.upkeep.is_building.store(true, Ordering::Relaxed);
            if self.build(is_awaited) == Some(false) {
                *paused_until = Some(started + PAUSE + started.elapsed() * 50);
            }
        }
        self.look_at_pending();
        self.upkeep.is_building.store(false, Ordering::Relaxed);
    }

    /// Whether so much is to do that searches without a pause should leave a core for it.
    pub fn is_building(&self) -> bool {
        self.upkeep.is_building.load(Ordering::Relaxed)
    }

    /// Ends the work soon.
    pub fn close(&self) {
        self.upkeep.is_closed.store(true, Ordering::Relaxed);
    }

    /// Has the next upkeep build, whatever searches have found missing.
    pub(super) fn want_build(&self) {
        self.note_missing(WORTH_BUILDING);
    }

    fn is_closed(&self) -> bool {
        self.upkeep.is_closed.load(Ordering::Relaxed)
    }

    /// As [`Build::run`]. `None` if the files are not known yet.
    fn build(&self, may_wait: bool) -> Option<bool> {
        let listing = self.when_free(|files| files.listing())??;
        // Newer rules may hide some of these files.
        let is_cancelled =
            || self.is_closed() || self.rules.load(Ordering::Relaxed) != listing.rules;
        if is_cancelled() {
            return None;
        }
        let started = Instant::now();
        let build = Build {
            listing: &listing,
            store: self.store.as_ref(),
            threads: self.threads,
            may_wait,
            load: &|| self.reload(listing.rules),
            publish: &|segments| self.publish(listing.rules, segments),
            is_cancelled: &is_cancelled,
        };
        let is_fruitful = build.run();
        if is_cancelled() {
            return None;
        }
        self.missing_cost.store(0, Ordering::Relaxed);
        log::debug!("{} files were gone through in {:.1?}", listing.paths.len(), started.elapsed());
        Some(is_fruitful)
    }

    /// Files that are disturbed meanwhile wait for the next time. Two servers disturb each other's by looking.
    fn look_at_pending(&self) -> Option<()> {
        for _ in 0..self.when_free(Files::retry_busy)? {
            let (root, pending) =
                self.when_free(|files| (files.root.clone(), files.next_batch()))?;
            if self.is_closed() {
                break;
            }
            // A folder that stayed open from one batch to the next could have been replaced meanwhile.
            let mut siblings = Siblings::new(&root.dir);
            let open = |(slot, path): (usize, Arc<str>)| {
                let file = siblings.open(&path).ok();
                (slot, path, file)
            };
            let opened: Vec<_> = pending.into_iter().map(open).collect();
            self.when_free(|files| files.look_at(&opened))?;
        }
        Some(())
    }
}
