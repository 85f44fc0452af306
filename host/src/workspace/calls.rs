//! Runs calls in their lanes, and answers what they ask of the host.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use parking_lot::{Condvar, Mutex, MutexGuard};
use rootbound_front::{Outcome, Watch};
use rootbound_wit::session::{
    Answer, Approval, Decision, Declaration, Effect, Pause, Reply, Request, Step,
};

use super::memory::Memory;
use crate::draft::Drafts;
use crate::instance::{Blueprint, Instance};
use crate::lane::Lane;
use crate::surroundings::Git;
use crate::{Error, Indexing, Model};

/// More searches wait their turn, so that none is ended for being one paused call too many.
const SEARCHES_AT_ONCE: usize = rootbound_wit::limits::PAUSED_CALLS / 4;

pub struct Calls {
    blueprint: Blueprint,
    git: Git,
    model: Option<Arc<dyn Model>>,
    indexing: Indexing,
    files: Mutex<Lane>,
    searches: Mutex<Lane>,
    /// Further instances for the other cores.
    helpers: Mutex<Vec<Lane>>,
    memory: Mutex<Memory>,
    search_tools: Vec<String>,
    searches_running: Mutex<usize>,
    search_ended: Condvar,
    is_indexing: AtomicBool,
}

impl Calls {
    pub fn new(
        blueprint: Blueprint,
        git: Git,
        model: Option<Arc<dyn Model>>,
        indexing: Indexing,
    ) -> Result<Self, Error> {
        let mut instance = Instance::new(&blueprint)?;
        let effects = instance
            .invoke(None, |guest, store, session| guest.call_effects(store, session))
            .map_err(Error::Sandbox)?;
        Ok(Self {
            files: Mutex::new(Lane::with(instance)),
            searches: Mutex::default(),
            helpers: Mutex::default(),
            memory: Mutex::default(),
            search_tools: effects
                .into_iter()
                .filter(|(_, effect)| *effect == Effect::Searches)
                .map(|(name, _)| name)
                .collect(),
            searches_running: Mutex::new(0),
            search_ended: Condvar::new(),
            is_indexing: AtomicBool::new(false),
            blueprint,
            git,
            model,
            indexing,
        })
    }

    pub fn declarations(&self) -> Result<Vec<Declaration>, String> {
        let declared = self.file_lane().and_then(|mut lane| {
            lane.invoke(&self.blueprint, None, |guest, store, session| {
                guest.call_declarations(store, session)
            })
        });
        declared.map_err(|why| format!("The tools could not be listed because {why}."))?
    }

    /// Whether a call may wait long, for the tree or for a model.
    pub fn is_slow(&self, tool: &str) -> bool {
        self.model.is_some() || self.is_search(tool)
    }

    fn is_search(&self, tool: &str) -> bool {
        self.search_tools.iter().any(|name| name == tool)
    }

    pub fn call(
        self: &Arc<Self>,
        tool: &str,
        arguments: &str,
        approval: Approval,
        watch: &Watch,
    ) -> Outcome {
        let begin = |mut lane: MutexGuard<Lane>| {
            let step = lane.invoke(&self.blueprint, Some(watch), |guest, store, session| {
                guest.call_call(store, session, tool, arguments, approval)
            })?;
            self.follow(lane, step, watch)
        };
        if !self.is_search(tool) {
            return self.file_lane().and_then(begin).unwrap_or_else(stopped);
        }
        let mut running = self.searches_running.lock();
        self.search_ended.wait_while(&mut running, |running| *running == SEARCHES_AT_ONCE);
        *running += 1;
        drop(running);
        let mut lane = self.searches.lock();
        let outcome =
            lane.catch_up(&self.blueprint, &self.git.repository()).and_then(|()| begin(lane));
        *self.searches_running.lock() -= 1;
        self.search_ended.notify_one();
        self.index_in_background();
        outcome.unwrap_or_else(stopped)
    }

    pub fn decide(self: &Arc<Self>, call: u64, decision: Decision, watch: &Watch) -> Outcome {
        let resumed = self.file_lane().and_then(|mut lane| {
            let step = self.resume(&mut lane, call, Answer::Decision(decision), watch)?;
            self.follow(lane, step, watch)
        });
        resumed.unwrap_or_else(stopped)
    }

    /// The lane for reads and writes, knowing all that the model has seen.
    fn file_lane(&self) -> Result<MutexGuard<'_, Lane>, String> {
        let mut lane = self.files.lock();
        let news = self.memory.lock().news(!lane.is_running());
        if !news.is_empty() {
            lane.invoke(&self.blueprint, None, |guest, store, session| {
                guest.call_remember(store, session, &news)
            })?;
        }
        Ok(lane)
    }

    fn follow(
        self: &Arc<Self>,
        mut lane: MutexGuard<Lane>,
        mut step: Step,
        watch: &Watch,
    ) -> Result<Outcome, String> {
        let is_file_lane = std::ptr::eq(MutexGuard::mutex(&lane), &self.files);
        let mut drafts = Drafts::new(&self.blueprint.grant);
        loop {
            let Pause { call, request } = match step {
                Step::Paused(pause) => pause,
                Step::Done(mut reply) => {
                    let (sightings, mut memory) =
                        (std::mem::take(&mut reply.sightings), self.memory.lock());
                    if is_file_lane {
                        memory.confirm(sightings)
                    } else {
                        memory.relay(sightings)
                    }
                    lane.shed();
                    return Ok(Outcome::Done(reply));
                }
            };
            lane.paused.insert(call);
            let answer = match request {
                _ if (watch.is_cancelled)() => Answer::Cancel,
                Request::Approve(proposal) => return Ok(Outcome::Proposed { call, proposal }),
                // The lane stays locked, so this workspace's other writes queue here and not on the folder.
                Request::Draft(draft) => Answer::Drafted(drafts.prepare(&draft).err()),
                Request::Consult(prompt) => {
                    drafts.release();
                    let completion = MutexGuard::unlocked(&mut lane, || {
                        self.model.as_ref().map(|model| model.complete(&prompt))
                    });
                    completion.map_or(Answer::Cancel, Answer::Completion)
                }
                Request::Scan(round) => {
                    MutexGuard::unlocked_fair(&mut lane, || (watch.progress)(round.files_searched));
                    let scanned = self.scan(&mut lane, round.jobs, watch);
                    // If a helper died, the call is still paused here.
                    Answer::Scanned(
                        scanned.inspect_err(|_| {
                            _ = self.resume(&mut lane, call, Answer::Cancel, watch)
                        })?,
                    )
                }
            };
            step = self.resume(&mut lane, call, answer, watch)?;
        }
    }

    fn resume(
        &self,
        lane: &mut Lane,
        call: u64,
        answer: Answer,
        watch: &Watch,
    ) -> Result<Step, String> {
        if !lane.paused.remove(&call) {
            return Err("the instance that it was waiting in has ended".to_owned());
        }
        // A write that has begun is not interrupted.
        let watch = Some(watch).filter(|_| !matches!(answer, Answer::Drafted(_)));
        let answer =
            if watch.is_some_and(|watch| (watch.is_cancelled)()) { Answer::Cancel } else { answer };
        lane.invoke(&self.blueprint, watch, |guest, store, session| {
            guest.call_resume(store, session, call, &answer)
        })
    }

    /// Runs one job in `lane` and the others in helpers, all at once.
    fn scan(
        self: &Arc<Self>,
        lane: &mut Lane,
        jobs: Vec<Vec<u8>>,
        watch: &Watch,
    ) -> Result<Vec<Vec<u8>>, String> {
        let (count, (sender, helped)) = (jobs.len(), mpsc::channel());
        let jobs = Arc::new(Mutex::new(jobs));
        let mut own = jobs.lock().pop();
        for _ in 1..count {
            let (calls, jobs, watch, sender) =
                (self.clone(), jobs.clone(), watch.clone(), sender.clone());
            let help = move || {
                let job = jobs.lock().pop();
                _ = job.map(|job| sender.send(calls.help(job, &watch)));
            };
            // A pooled thread wakes on an idle core, where a new one may first wait behind its parent.
            blocking::unblock(help).detach();
        }
        drop(sender);
        // The pool may be full of calls that wait for this lane, so a job that nobody has taken is done here.
        let mut found = Vec::new();
        while let Some(job) = own {
            found.push(lane.scan(&self.blueprint, job, watch)?);
            own = jobs.lock().pop();
        }
        let taken = count - found.len();
        found.into_iter().map(Ok).chain(helped.into_iter().take(taken)).collect()
    }

    fn help(&self, job: Vec<u8>, watch: &Watch) -> Result<Vec<u8>, String> {
        let mut helper = self.helpers.lock().pop().unwrap_or_default();
        helper.catch_up(&self.blueprint, &self.git.repository())?;
        let found = helper.scan(&self.blueprint, job, watch)?;
        helper.shed();
        self.helpers.lock().push(helper);
        Ok(found)
    }

    pub fn build_index(&self) -> bool {
        self.indexing != Indexing::Off
            && self.searches.lock().build_index(&self.blueprint, self.indexing)
    }

    /// Builds the index until it is complete, the next search comes, or the workspace is dropped.
    fn index_in_background(self: &Arc<Self>) {
        if self.indexing == Indexing::Off || self.is_indexing.swap(true, Ordering::SeqCst) {
            return;
        }
        let weak = Arc::downgrade(self);
        let build = move || {
            while let Some(calls) = weak.upgrade() {
                let is_idle = || *calls.searches_running.lock() == 0;
                let was_idle = is_idle();
                if !(was_idle && calls.build_index()) {
                    calls.is_indexing.store(false, Ordering::SeqCst);
                    // A search that ended just now found this thread still at work, and started no other.
                    if was_idle || !is_idle() || calls.is_indexing.swap(true, Ordering::SeqCst) {
                        return;
                    }
                }
            }
        };
        blocking::unblock(build).detach();
    }
}

fn stopped(why: String) -> Outcome {
    Outcome::Done(Reply::error(format!(
        "The call was stopped because {why}. No file is left half written, and the next call starts afresh. \
         If it was a change, read the file to see whether it landed; otherwise ask for less at once."
    )))
}
