//! A place for an instance that runs calls and scans. It starts one when needed, and replaces one that died.

use std::sync::Arc;

use rootbound_front::Watch;
use rootbound_wit::host::{
    AgentFiles, Answer, Call, GuestWorker, Message, Repository, ScanStep, Step,
};
use rootbound_wit::session::{Approval, Declaration, SetupError};
use wasmtime::Store;
use wasmtime::component::ResourceAny;

use super::spec::WorkerSpec;
use crate::error::{Error, Stop};
use crate::index::{Index, IndexSearch};
use crate::indexing::Indexing;
use crate::instance::Instance;
use crate::outside::with_slashes;
use crate::root::OpenRoots;
use crate::sandbox::{Grant, Sandbox};
use crate::watch::Watcher;

/// WebAssembly memory never shrinks, so an instance that grew past this for one large file is let go.
const BLOATED_BYTES: usize = 128 << 20;
/// One that holds the tree may take this much more.
const TREE_BYTES: usize = 256 << 20;

#[derive(Default)]
pub struct Worker(Option<Running>);

/// How far the listing of the first root has got.
#[derive(PartialEq)]
pub enum Tree {
    Unwanted,
    Partial,
    Complete,
}

struct Running {
    instance: Instance,
    handle: ResourceAny,
    roots: OpenRoots,
    /// What the instance was last told.
    repositories: Vec<Option<Arc<Repository>>>,
    agent_files: Option<Arc<AgentFiles>>,
    /// Watches the paths in the instance's tree, and ends with it.
    watcher: Option<Watcher>,
}

impl Worker {
    pub fn start(spec: &WorkerSpec, roots: &OpenRoots) -> Result<Self, Error> {
        let grants = spec.roots.0.iter().zip(&roots.0).map(|(root, open)| Grant {
            root: open.clone(),
            name: with_slashes(root.path()),
            read_only: root.is_read_only,
        });
        let mut instance = Instance::new(&spec.engine, &grants.collect::<Vec<_>>(), spec.bounds)?;
        let handle = instance.new_worker(&spec.config, spec.services)?;
        Ok(Self(Some(Running {
            instance,
            handle,
            roots: roots.clone(),
            repositories: vec![None; roots.0.len()],
            agent_files: None,
            watcher: None,
        })))
    }

    pub fn is_running(&self) -> bool {
        self.0.is_some()
    }

    /// Makes sure that an instance runs on these roots, and knows the agent's files as they are.
    pub fn prepare(&mut self, spec: &WorkerSpec, roots: &OpenRoots) -> Result<(), Stop> {
        if !self.0.as_ref().is_some_and(|running| running.roots == *roots) {
            *self = Self::start(spec, roots).map_err(Stop::NoInstance)?;
        }
        self.sync_agent_files(spec)
    }

    pub fn sync_agent_files(&mut self, spec: &WorkerSpec) -> Result<(), Stop> {
        let files = spec.agent_files.current().map_err(Stop::UnreadableRules)?;
        if update(&mut self.running()?.agent_files, &files) {
            self.invoke(None, |guest, store, handle| {
                guest.call_set_agent_files(store, handle, &files)
            })?;
        }
        Ok(())
    }

    fn sync_git(&mut self, spec: &WorkerSpec) -> Result<(), Stop> {
        for (root, git) in spec.git.iter().enumerate() {
            let repository = git.repository();
            if update(&mut self.running()?.repositories[root], &repository) {
                self.invoke(None, |guest, store, handle| {
                    guest.call_set_repository(store, handle, root as u32, &repository)
                })?;
            }
        }
        Ok(())
    }

    /// Tells the instance what has changed in git and in the tree since its last search.
    pub fn sync_changes(&mut self, spec: &WorkerSpec) -> Result<(), Stop> {
        self.sync_git(spec)?;
        let changes = self.running()?.watcher.as_mut().map(Watcher::drain).unwrap_or_default();
        if !changes.is_empty() {
            self.invoke(None, |guest, store, handle| guest.call_report(store, handle, &changes))?;
        }
        Ok(())
    }

    pub fn declarations(&mut self) -> Result<Result<Vec<Declaration>, SetupError>, Stop> {
        self.invoke(None, |guest, store, handle| guest.call_declarations(store, handle))
    }

    pub fn call(
        &mut self,
        id: u64,
        call: &Call,
        approval: Approval,
        watch: &Watch,
    ) -> Result<Step, Stop> {
        self.invoke(Some(watch), |guest, store, handle| {
            guest.call_call(store, handle, id, call, approval)
        })
    }

    pub fn resume(
        &mut self,
        id: u64,
        answer: &Answer,
        watch: Option<&Watch>,
    ) -> Result<Step, Stop> {
        self.invoke(watch, |guest, store, handle| guest.call_resume(store, handle, id, answer))
    }

    pub fn scan(
        &mut self,
        job: &Message,
        index: &IndexSearch,
        watch: &Watch,
    ) -> Result<Message, Stop> {
        self.invoke(Some(watch), |guest, store, handle| {
            let mut step = guest.call_scan(&mut *store, handle, job)?;
            loop {
                step = match step {
                    ScanStep::Done(found) => return Ok(found),
                    ScanStep::Sift(request) => {
                        guest.call_resume_scan(&mut *store, handle, &index.sift(&request))?
                    }
                };
            }
        })
    }

    /// Lists more of the tree, for a moment. Without `always`, that begins only after a glob or a grep.
    pub fn build_tree(
        &mut self,
        index: &Index,
        indexing: Indexing,
        always: bool,
    ) -> Result<Tree, Stop> {
        let step =
            self.invoke(None, |guest, store, handle| guest.call_build_tree(store, handle, always))?;
        let Some(step) = step else { return Ok(Tree::Unwanted) };
        let Running { watcher, roots, .. } = self.running()?;
        if watcher.is_none() {
            *watcher = Watcher::new(roots.0[0].clone(), indexing);
            index.start_tree(roots.0[0].clone(), indexing);
        }
        let Some(watcher) = watcher else { return Ok(Tree::Unwanted) };
        let watched = watcher.watch(&step.watch);
        let tree = if step.complete.is_some() { Tree::Complete } else { Tree::Partial };
        index.follow_tree(step);
        self.invoke(None, |guest, store, handle| guest.call_set_watched(store, handle, &watched))?;
        Ok(tree)
    }

    /// No call may be paused in it.
    pub fn drop_if_bloated(&mut self) {
        self.0.take_if(|running| {
            let for_tree = if running.watcher.is_some() { TREE_BYTES } else { 0 };
            running.instance.memory() > BLOATED_BYTES + for_tree
        });
    }

    /// Fails if another call that shares this worker has made it trap.
    fn running(&mut self) -> Result<&mut Running, Stop> {
        self.0.as_mut().ok_or(Stop::Trap)
    }

    fn invoke<T>(
        &mut self,
        watch: Option<&Watch>,
        method: impl FnOnce(&GuestWorker, &mut Store<Sandbox>, ResourceAny) -> wasmtime::Result<T>,
    ) -> Result<T, Stop> {
        let Running { instance, handle, .. } = self.running()?;
        let outcome =
            instance.invoke(watch, |guest, store| method(&guest.worker(), store, *handle));
        if outcome.is_err() {
            self.0 = None;
        }
        outcome
    }
}

/// Records what an instance is about to be told. Returns whether that differs from what it knows.
fn update<T>(known: &mut Option<Arc<T>>, value: &Arc<T>) -> bool {
    known.replace(value.clone()).is_none_or(|before| !Arc::ptr_eq(&before, value))
}
