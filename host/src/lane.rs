//! A place for an instance: it starts one when needed, and replaces one that died.

use std::collections::HashSet;
use std::sync::Arc;

use rootbound_front::Watch;
use rootbound_wit::session::{Environment, GuestSession, Repository};
use wasmtime::Store;
use wasmtime::component::ResourceAny;

use crate::Indexing;
use crate::instance::{Blueprint, Instance};
use crate::sandbox::State;
use crate::watch::Watcher;

/// WebAssembly memory never shrinks, so an instance that grew past this for one large file is let go.
const SWOLLEN_BYTES: usize = 128 << 20;

#[derive(Default)]
pub struct Lane {
    instance: Option<Instance>,
    /// What the instance was last told.
    repository: Option<Arc<Repository>>,
    environment: Option<Arc<Environment>>,
    /// Keeps the promises made to the instance's index, and ends with it.
    watcher: Option<Watcher>,
    /// Calls that are paused in the instance.
    pub paused: HashSet<u64>,
}

impl Lane {
    pub fn with(instance: Instance) -> Self {
        Self { instance: Some(instance), ..Self::default() }
    }

    pub fn is_running(&self) -> bool {
        self.instance.is_some()
    }

    /// Calls a method of the session. Fails with a phrase that says why the call ended.
    pub fn invoke<T>(
        &mut self,
        blueprint: &Blueprint,
        watch: Option<&Watch>,
        method: impl FnOnce(&GuestSession, &mut Store<State>, ResourceAny) -> wasmtime::Result<T>,
    ) -> Result<T, String> {
        let instance = match &mut self.instance {
            Some(instance) => instance,
            empty => empty.insert(
                Instance::new(blueprint)
                    .map_err(|error| format!("no instance could be started ({error})"))?,
            ),
        };
        instance.invoke(watch, method).inspect_err(|_| *self = Self::default())
    }

    pub fn scan(
        &mut self,
        blueprint: &Blueprint,
        job: Vec<u8>,
        watch: &Watch,
    ) -> Result<Vec<u8>, String> {
        self.invoke(blueprint, Some(watch), |guest, store, session| {
            guest.call_scan(store, session, &job)
        })
    }

    /// Gives the instance the agent's own files, if they have changed.
    pub fn tell_environment(&mut self, blueprint: &Blueprint) -> Result<(), String> {
        let environment = blueprint
            .agent_files
            .environment()
            .map_err(|error| format!("the user must mend a file of rules ({error})"))?;
        if !self.environment.as_ref().is_some_and(|told| Arc::ptr_eq(told, &environment)) {
            self.invoke(blueprint, None, |guest, store, session| {
                guest.call_set_environment(store, session, &environment)
            })?;
            self.environment = Some(environment);
        }
        Ok(())
    }

    /// Tells the instance what has changed since its last search.
    pub fn catch_up(
        &mut self,
        blueprint: &Blueprint,
        repository: &Arc<Repository>,
    ) -> Result<(), String> {
        self.tell_environment(blueprint)?;
        if !self.repository.as_ref().is_some_and(|told| Arc::ptr_eq(told, repository)) {
            self.invoke(blueprint, None, |guest, store, session| {
                guest.call_set_repository(store, session, repository)
            })?;
            self.repository = Some(repository.clone());
        }
        match self.watcher.as_mut().map(Watcher::drain).filter(|changes| !changes.is_empty()) {
            Some(changes) => self.invoke(blueprint, None, |guest, store, session| {
                guest.call_report(store, session, &changes)
            }),
            None => Ok(()),
        }
    }

    /// Builds the index for a moment. Returns false once there is no more to do.
    pub fn build_index(&mut self, blueprint: &Blueprint, indexing: Indexing) -> bool {
        if self.watcher.is_none() && self.is_running() {
            self.watcher = Watcher::new(&blueprint.grant.root, indexing);
        }
        if self.watcher.is_none() {
            return false;
        }
        let Ok(Some(paths)) = self.invoke(blueprint, None, |guest, store, session| {
            guest.call_build_index(store, session)
        }) else {
            return false;
        };
        let promises =
            self.watcher.as_mut().map(|watcher| watcher.vouch(&paths)).unwrap_or_default();
        paths.is_empty()
            || self
                .invoke(blueprint, None, |guest, store, session| {
                    guest.call_vouch(store, session, &promises)
                })
                .is_ok()
    }

    /// Gives back the memory of an instance that holds nothing which would be missed.
    pub fn shed(&mut self) {
        let most = if self.watcher.is_some() {
            SWOLLEN_BYTES + 2 * rootbound_wit::limits::INDEX_BYTES
        } else {
            SWOLLEN_BYTES
        };
        if self.paused.is_empty()
            && self.instance.as_ref().is_some_and(|instance| instance.memory() > most)
        {
            *self = Self::default();
        }
    }
}
