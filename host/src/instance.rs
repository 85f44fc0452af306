//! One instance of the component, with a session open in it.

use std::time::Duration;

use rootbound_front::Watch;
use rootbound_wit::bindings::Rootbound;
use rootbound_wit::session::{Config, GuestSession};
use wasmtime::Store;
use wasmtime::component::ResourceAny;

use crate::sandbox::{self, Grant, State, Stop};
use crate::surroundings::AgentFiles;
use crate::{Engine, Error};

/// What every instance of one workspace is made from.
pub struct Blueprint {
    pub engine: Engine,
    pub grant: Grant,
    pub config: Config,
    pub agent_files: AgentFiles,
}

pub struct Instance {
    store: Store<State>,
    exports: Rootbound,
    session: ResourceAny,
    time: Duration,
}

impl Instance {
    pub fn new(Blueprint { engine, grant, config, .. }: &Blueprint) -> Result<Self, Error> {
        let mut store = sandbox::store(engine.component.engine(), grant)?;
        // A short limit is meant for calls, and must not keep an instance from starting.
        sandbox::start_clock(&mut store, grant.time.max(rootbound_wit::limits::CALL_TIME), None);
        let exports = engine.component.instantiate(&mut store)?;
        let session = exports
            .rootbound_fs_session()
            .session()
            .call_open(&mut store, config)?
            .map_err(Error::Setup)?;
        Ok(Self { store, exports, session, time: grant.time })
    }

    /// Calls a method of the session. After an error, which is a phrase, the instance is dead.
    pub fn invoke<T>(
        &mut self,
        watch: Option<&Watch>,
        method: impl FnOnce(&GuestSession, &mut Store<State>, ResourceAny) -> wasmtime::Result<T>,
    ) -> Result<T, String> {
        sandbox::start_clock(&mut self.store, self.time, watch);
        method(&self.exports.rootbound_fs_session().session(), &mut self.store, self.session)
            .map_err(|error| {
                log::warn!(
                    "the guest stopped: {error:?} {}",
                    String::from_utf8_lossy(&self.store.data().stderr.contents())
                );
                error
                    .downcast_ref::<Stop>()
                    .map_or_else(|| "of a fault inside the sandbox".to_owned(), Stop::to_string)
            })
    }

    pub fn memory(&self) -> usize {
        self.store.data().memory.used
    }
}

/// Runs guest code. WASI's blocking calls panic on a thread that drives async tasks, so there it gets another.
pub fn outside_async<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    if tokio::runtime::Handle::try_current().is_err() {
        return work();
    }
    std::thread::scope(|scope| scope.spawn(work).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
