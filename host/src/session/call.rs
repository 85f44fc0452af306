//! Runs a call in a worker, and answers what it asks of the host.

use std::sync::Arc;
use std::time::Instant;

use async_lock::Semaphore;
use parking_lot::{Mutex, MutexGuard};
use rootbound_front::Watch;
use rootbound_wit::host::{Answer, Call, Outcome, Request, Step};
use rootbound_wit::limits;
use rootbound_wit::session::{
    Approval, Decision, Declaration, Effect, Proposal, SetupError, SetupProblem,
};

use super::pool::Pool;
use super::scanners::Scanners;
use super::searches::Searches;
use super::services;
use super::spec::WorkerSpec;
use super::state::SharedState;
use super::worker::Worker;
use crate::error::{Error, Stop};
use crate::history::Recorder;
use crate::index::IndexSearch;
use crate::indexing::SavedIndex;
use crate::model::Model;
use crate::outside::with_slashes;
use crate::root::OpenRoots;
use crate::temp_files::TempFiles;

/// More reads wait their turn, since each takes an instance.
const READS_AT_ONCE: usize = 16;
/// More searches wait their turn, so that none is ended for being one paused call too many.
const SEARCHES_AT_ONCE: usize = limits::PAUSED_CALLS / 4;

pub struct Session {
    spec: Arc<WorkerSpec>,
    effects: Vec<(String, Effect)>,
    model: Option<Arc<dyn Model>>,
    history: Option<Recorder>,
    state: SharedState,
    pool: Arc<Pool>,
    searches: Arc<Searches>,
    read_turns: Semaphore,
    search_turns: Semaphore,
    /// Held by a write except while it waits for the user or a model. The next is then planned on its outcome.
    write_turn: Mutex<()>,
}

/// How far a call got.
pub enum Progress {
    Done(Outcome),
    Proposed(Box<Paused>),
}

/// A change that waits for approval, with the worker that it is paused in. Dropping it frees both.
pub struct Paused {
    pub proposal: Proposal,
    call: StartedCall,
    worker: Worker,
}

struct StartedCall {
    id: u64,
    roots: OpenRoots,
    /// When it started.
    time: Instant,
}

impl Session {
    pub fn open(
        spec: WorkerSpec,
        state: SharedState,
        effects: Vec<(String, Effect)>,
        model: Option<Arc<dyn Model>>,
        history: Option<Recorder>,
        searches: Searches,
    ) -> Result<Self, Error> {
        spec.agent_files.current()?;
        let pool = Pool::new(spec.services.scanners as usize + 1);
        pool.put(Worker::start(&spec, &spec.roots.current()?)?);
        let session = Self {
            state,
            history,
            spec: Arc::new(spec),
            effects,
            model,
            pool: Arc::new(pool),
            searches: Arc::new(searches),
            read_turns: Semaphore::new(READS_AT_ONCE),
            search_turns: Semaphore::new(SEARCHES_AT_ONCE),
            write_turn: Mutex::default(),
        };
        // The model must not read a change that a dead process left half made. If this fails, the first write says why.
        if !session.spec.config.is_one_shot() {
            _ = session.call(&Call::Recover, Approval::Auto, &Watch::default());
        }
        Ok(session)
    }

    /// The name of each, with whether it is only for reading.
    pub fn roots(&self) -> Vec<(String, bool)> {
        self.spec
            .roots
            .0
            .iter()
            .map(|root| (with_slashes(root.path()), root.is_read_only))
            .collect()
    }

    pub fn effect(&self, tool: &str) -> Option<Effect> {
        self.effects.iter().find(|(name, _)| name == tool).map(|(_, effect)| *effect)
    }

    pub fn declarations(&self) -> Result<Vec<Declaration>, SetupError> {
        let declared = self.start_call().and_then(|started| {
            let mut worker = self.pool.take();
            worker.prepare(&self.spec, &started.roots)?;
            let declared = worker.declarations()?;
            self.pool.put(worker);
            Ok(declared)
        });
        declared.map_err(|stop| SetupError {
            problem: if matches!(stop, Stop::UnreadableRules(_)) {
                SetupProblem::Rules
            } else {
                SetupProblem::Root
            },
            message: format!("The tools could not be listed because {stop}."),
        })?
    }

    pub fn call(&self, call: &Call, approval: Approval, watch: &Watch) -> Result<Progress, Stop> {
        let effect = match call {
            Call::Named((tool, _)) => self.effect(tool).unwrap_or(Effect::Reads),
            Call::ReadFile(_) => Effect::Reads,
            Call::ListDirectory(_) | Call::Glob(_) | Call::Grep(_) => Effect::Searches,
            Call::Edit(_) | Call::Change(_) | Call::Recover => Effect::Writes,
        };
        if effect == Effect::Searches {
            return self.search(call, watch).map(Progress::Done);
        }
        let _read_turn = (effect == Effect::Reads).then(|| self.read_turns.acquire_blocking());
        let write_turn = (effect == Effect::Writes).then(|| self.write_turn.lock());
        let started = self.start_call()?;
        let mut worker = self.pool.take();
        worker.prepare(&self.spec, &started.roots)?;
        let step = worker.call(started.id, call, approval, watch)?;
        self.run(started, worker, step, write_turn, watch)
    }

    pub fn decide(
        &self,
        Paused { call, mut worker, .. }: Paused,
        decision: Decision,
        watch: &Watch,
    ) -> Result<Progress, Stop> {
        let write_turn = self.write_turn.lock();
        self.check_after_wait(&call, &mut worker)?;
        let answer =
            if (watch.is_cancelled)() { Answer::Cancel } else { Answer::Decision(decision) };
        let step = worker.resume(call.id, &answer, Some(watch))?;
        self.run(call, worker, step, Some(write_turn), watch)
    }

    /// Blocks until the index is complete.
    pub fn wait_for_index(&self) -> Result<(), Stop> {
        drop(self.leader(&self.spec.roots.current().map_err(Stop::NoRoot)?)?);
        self.searches.build_now();
        Ok(())
    }

    pub fn saved_index(&self) -> SavedIndex {
        self.searches.index.saved()
    }

    /// The worker that leads searches, told of all that has changed.
    fn leader(&self, roots: &OpenRoots) -> Result<MutexGuard<'_, Worker>, Stop> {
        let mut leader = self.searches.leader.lock();
        if !leader.is_running() {
            *leader = self.pool.take();
        }
        leader.prepare(&self.spec, roots)?;
        leader.sync_changes(&self.spec)?;
        Ok(leader)
    }

    fn start_call(&self) -> Result<StartedCall, Stop> {
        Ok(StartedCall {
            roots: self.spec.roots.current().map_err(Stop::NoRoot)?,
            id: self.state.next_call_id(),
            time: Instant::now(),
        })
    }

    /// Rules that the user has added during a wait hold for the rest of the call.
    fn check_after_wait(&self, call: &StartedCall, worker: &mut Worker) -> Result<(), Stop> {
        if call.roots != self.spec.roots.current().map_err(Stop::NoRoot)? {
            return Err(Stop::RootReplaced);
        }
        worker.sync_agent_files(&self.spec)
    }

    /// Takes a read or a write to its end, or to a question for the user.
    fn run(
        &self,
        call: StartedCall,
        mut worker: Worker,
        mut step: Step,
        mut write_turn: Option<MutexGuard<()>>,
        watch: &Watch,
    ) -> Result<Progress, Stop> {
        let mut temp_files = TempFiles::new(&self.spec.roots, &call.roots);
        // A write that has started is not interrupted, and what it did is recorded.
        let mut is_writing = false;
        loop {
            let request = match step {
                Step::Paused(request) => request,
                Step::Done(outcome) => {
                    self.pool.put(worker);
                    return Ok(Progress::Done(outcome));
                }
            };
            is_writing |= matches!(request, Request::Save(_));
            let answer = match request {
                _ if !is_writing && (watch.is_cancelled)() => Answer::Cancel,
                Request::State(request) => Answer::State(self.state.serve(&request)?),
                Request::Approve(proposal) => {
                    temp_files.release();
                    return Ok(Progress::Proposed(Box::new(Paused { proposal, call, worker })));
                }
                Request::TempFiles(wanted) => {
                    let made = temp_files.make(&wanted);
                    if call.time.elapsed() >= limits::RECHECK_TIME {
                        self.check_after_wait(&call, &mut worker)?;
                    }
                    // The wait for the lock may have been long.
                    is_writing = is_writing || !(watch.is_cancelled)();
                    if is_writing { Answer::TempFiles(made.err()) } else { Answer::Cancel }
                }
                Request::Consult(prompt) => {
                    temp_files.release();
                    is_writing = false;
                    let complete = || self.model.as_ref().map(|model| model.complete(&prompt));
                    let completion = match &mut write_turn {
                        Some(turn) => MutexGuard::unlocked(turn, complete),
                        None => complete(),
                    };
                    self.check_after_wait(&call, &mut worker)?;
                    completion.map_or(Answer::Cancel, Answer::Completion)
                }
                Request::Grep(request) => {
                    temp_files.release();
                    is_writing = false;
                    Answer::Lines(self.search(&Call::Grep(request), watch)?.try_into())
                }
                other => {
                    services::answer(other, &self.spec.roots, &call.roots, self.history.as_ref())
                }
            };
            step = worker.resume(call.id, &answer, (!is_writing).then_some(watch))?;
        }
    }

    /// Searches take turns in the leader, a round at a time.
    fn search(&self, call: &Call, watch: &Watch) -> Result<Outcome, Stop> {
        let _turn = self.search_turns.acquire_blocking();
        let _running = self.searches.begin();
        let started = self.start_call()?;
        let index = &self.searches.index;
        let scanners = Scanners {
            spec: self.spec.clone(),
            pool: self.pool.clone(),
            roots: started.roots.clone(),
            index: Arc::new(IndexSearch::new(index.clone(), started.roots.clone(), watch.clone())),
            watch: watch.clone(),
        };
        let mut leader = self.leader(&started.roots)?;
        let mut step = leader.call(started.id, call, Approval::Ask, watch)?;
        loop {
            let answer = match step {
                Step::Done(outcome) => return Ok(outcome),
                Step::Paused(_) if (watch.is_cancelled)() => Ok(Answer::Cancel),
                Step::Paused(Request::State(request)) => {
                    self.state.serve(&request).map(Answer::State)
                }
                Step::Paused(Request::Narrow((query, all_below))) => {
                    Ok(Answer::RuledOut(scanners.index.narrow(&query, all_below.as_deref())))
                }
                Step::Paused(Request::Dates(slots)) => {
                    Ok(Answer::Dates(scanners.index.dates(&slots)))
                }
                Step::Paused(Request::Sift(request)) => {
                    Ok(Answer::Sifted(scanners.index.sift(&request)))
                }
                Step::Paused(Request::Scan(round)) => {
                    index.drain_events();
                    MutexGuard::unlocked_fair(&mut leader, || {
                        (watch.progress)(round.files_searched)
                    });
                    let scanned =
                        scanners.scan(&mut leader, round.jobs, self.searches.should_spare_a_core());
                    scanned.and_then(|found| {
                        self.check_after_wait(&started, &mut leader)
                            .map(|()| Answer::Scanned(found))
                    })
                }
                Step::Paused(_) => Ok(Answer::Cancel),
            };
            // If the host gives up, the call is still paused in the leader.
            let answer =
                answer.inspect_err(|_| _ = leader.resume(started.id, &Answer::Cancel, None))?;
            step = leader.resume(started.id, &answer, Some(watch))?;
        }
    }
}
