//! Runs calls in their lanes, and answers what they ask of the host.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use rootbound_front::{Outcome, Watch};
use rootbound_wit::session::{
    Answer, Approval, Decision, Declaration, Effect, Pause, Reply, Request, Step,
};

use super::memory::Memory;
use super::searches::Searches;
use crate::draft::Drafts;
use crate::instance::{Blueprint, Instance};
use crate::lane::Lane;
use crate::surroundings::Git;
use crate::{Error, Indexing, Model};

pub struct Calls {
    blueprint: Arc<Blueprint>,
    model: Option<Arc<dyn Model>>,
    files: Mutex<Lane>,
    pub searches: Arc<Searches>,
    memory: Mutex<Memory>,
    effects: Vec<(String, Effect)>,
}

impl Calls {
    pub fn new(
        blueprint: Blueprint,
        git: Git,
        model: Option<Arc<dyn Model>>,
        indexing: Indexing,
    ) -> Result<Self, Error> {
        let blueprint = Arc::new(blueprint);
        let mut instance = Instance::new(&blueprint)?;
        let effects = instance
            .invoke(None, |guest, store, session| guest.call_effects(store, session))
            .map_err(Error::Sandbox)?;
        Ok(Self {
            files: Mutex::new(Lane::with(instance)),
            searches: Searches::new(blueprint.clone(), git, indexing),
            memory: Mutex::default(),
            effects,
            blueprint,
            model,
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
        self.effect(tool) == Some(Effect::Searches)
    }

    pub fn effect(&self, tool: &str) -> Option<Effect> {
        self.effects.iter().find(|(name, _)| name == tool).map(|(_, effect)| *effect)
    }

    pub fn call(&self, tool: &str, arguments: &str, approval: Approval, watch: &Watch) -> Outcome {
        let begin = |mut lane: MutexGuard<Lane>| {
            let step = lane.invoke(&self.blueprint, Some(watch), |guest, store, session| {
                guest.call_call(store, session, tool, arguments, approval)
            })?;
            self.follow(lane, step, watch)
        };
        if !self.is_search(tool) {
            return self.file_lane().and_then(begin).unwrap_or_else(stopped);
        }
        self.searches.run(begin).unwrap_or_else(stopped)
    }

    pub fn decide(&self, call: u64, decision: Decision, watch: &Watch) -> Outcome {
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
        lane.tell_environment(&self.blueprint)?;
        Ok(lane)
    }

    fn follow(
        &self,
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
                    let scanned = self.searches.scan(&mut lane, round.jobs, watch);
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
        // Rules that the user has added during the pause hold for the rest of the call.
        let answer =
            if lane.tell_environment(&self.blueprint).is_ok() { answer } else { Answer::Cancel };
        // A write that has begun is not interrupted.
        let watch = Some(watch).filter(|_| !matches!(answer, Answer::Drafted(_)));
        let answer =
            if watch.is_some_and(|watch| (watch.is_cancelled)()) { Answer::Cancel } else { answer };
        lane.invoke(&self.blueprint, watch, |guest, store, session| {
            guest.call_resume(store, session, call, &answer)
        })
    }
}

fn stopped(why: String) -> Outcome {
    Outcome::Done(Reply::error(format!(
        "The call was stopped because {why}. No file is left half written, and the next call starts afresh. \
         If it was a change, read the file to see whether it landed; otherwise ask for less at once."
    )))
}
