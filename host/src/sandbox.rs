//! Everything that a guest is given: one directory, clocks, random numbers, and bounds on memory and time.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use rootbound_front::Watch;
use wasmtime::component::{Linker, ResourceTable};
use wasmtime::{Config, Engine, ResourceLimiter, Store, UpdateDeadline};
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::{FsPerms, WasiCtx, WasiCtxView, WasiView};

/// How often running guests are checked for their time limit and for cancellation.
const TICK: Duration = Duration::from_millis(100);

/// What one guest may have.
#[derive(Clone)]
pub struct Grant {
    pub root: PathBuf,
    /// The root as the guest sees it.
    pub name: String,
    pub read_only: bool,
    pub memory: usize,
    pub time: Duration,
}

pub struct State {
    wasi: WasiCtx,
    table: ResourceTable,
    pub memory: Memory,
    /// Where a panic's message goes.
    pub stderr: MemoryOutputPipe,
    deadline: Instant,
    watch: Option<Watch>,
    /// Set at the first tick after a cancellation, which leaves the guest one more to stop by itself.
    cancelling: bool,
}

pub struct Memory {
    pub used: usize,
    limit: usize,
}

/// Why the host stopped a guest.
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    #[error("it reached the time limit of {0:?}")]
    Time(Duration),
    #[error("it reached the memory limit of {} MiB", .0 >> 20)]
    Memory(usize),
    #[error("it was cancelled")]
    Cancelled,
}

pub fn engine() -> wasmtime::Result<Engine> {
    let mut config = Config::new();
    config.epoch_interruption(true).max_wasm_stack(1 << 20).generate_address_map(false);
    // Each instance reserves 4 GiB of addresses to spare bounds checks, which `ulimit -v` may not leave room for.
    #[cfg(unix)]
    if rustix::process::getrlimit(rustix::process::Resource::As)
        .current
        .is_some_and(|bytes| bytes < 128 << 30)
    {
        config
            .memory_reservation(0)
            .memory_guard_size(64 << 10)
            .memory_reservation_for_growth(64 << 20);
    }
    let engine = Engine::new(&config)?;
    let weak = engine.weak();
    std::thread::Builder::new().name("rootbound-ticks".to_owned()).spawn(move || {
        while weak.upgrade().map(|engine| engine.increment_epoch()).is_some() {
            std::thread::sleep(TICK);
        }
    })?;
    Ok(engine)
}

pub fn linker(engine: &Engine) -> wasmtime::Result<Linker<State>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_sync(&mut linker)?;
    #[cfg(unix)]
    crate::fast_reads::add_to_linker(&mut linker)?;
    Ok(linker)
}

/// The one place where a directory is granted. There is no environment, no argument and no network.
pub fn store(engine: &Engine, grant: &Grant) -> wasmtime::Result<Store<State>> {
    let stderr = MemoryOutputPipe::new(4096);
    let mut wasi = WasiCtx::builder();
    // Without this, which must come before the preopen, every file call changes threads and searches take ten times as long.
    wasi.allow_blocking_current_thread(true);
    wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false).stderr(stderr.clone());
    wasi.preopened_dir(
        &grant.root,
        &grant.name,
        if grant.read_only { FsPerms::ReadOnly } else { FsPerms::ReadWrite },
    )?;
    let state = State {
        wasi: wasi.build(),
        table: ResourceTable::new(),
        memory: Memory { used: 0, limit: grant.memory },
        stderr,
        deadline: Instant::now(),
        watch: None,
        cancelling: false,
    };
    let mut store = Store::new(engine, state);
    store.limiter(|state| &mut state.memory);
    // The limit on memory already bounds what a guest can hand over.
    store.set_hostcall_fuel(grant.memory);
    let time = grant.time;
    store.epoch_deadline_callback(move |mut store| {
        let state = store.data_mut();
        let is_cancelled = state.watch.as_ref().is_some_and(|watch| (watch.is_cancelled)());
        match std::mem::replace(&mut state.cancelling, is_cancelled) {
            true => Err(Stop::Cancelled.into()),
            false if Instant::now() > state.deadline => Err(Stop::Time(time).into()),
            false => Ok(UpdateDeadline::Continue(1)),
        }
    });
    start_clock(&mut store, time, None);
    Ok(store)
}

/// Gives the guest its time for one export.
pub fn start_clock(store: &mut Store<State>, time: Duration, watch: Option<&Watch>) {
    let state = store.data_mut();
    (state.deadline, state.watch, state.cancelling) =
        (Instant::now() + time, watch.cloned(), false);
    store.set_epoch_deadline(1);
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl ResourceLimiter for Memory {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.used += desired - current;
        if self.used > self.limit { Err(Stop::Memory(self.limit).into()) } else { Ok(true) }
    }

    fn table_growing(
        &mut self,
        _: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(desired <= 1 << 20)
    }
}

#[cfg(all(test, unix))]
#[path = "../../tests/jail/mod.rs"]
mod jail;
