//! Everything that a guest is given: the roots, clocks, random numbers, and bounds on memory and time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rootbound_front::Watch;
use wasmtime::component::{Linker, ResourceTable};
use wasmtime::{Config, Engine, ResourceLimiter, Store, StoreContextMut, UpdateDeadline};
use wasmtime_wasi::filesystem::{Descriptor, Dir};
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::{FsPerms, OpenMode, WasiCtx, WasiCtxView, WasiView};

use crate::error::Stop;
use crate::root::OpenRoot;

/// The version that wasmtime-wasi defines. Under another, no directory would be granted.
const PREOPENS: &str = "wasi:filesystem/preopens@0.2.12";

/// A directory that a guest may reach.
pub struct Grant {
    pub root: Arc<OpenRoot>,
    /// The root as the guest sees it.
    pub name: String,
    pub read_only: bool,
}

#[derive(Clone, Copy)]
pub struct Bounds {
    /// In bytes.
    pub memory: usize,
    /// For one call of an export.
    pub time: Duration,
}

pub struct Sandbox {
    wasi: WasiCtx,
    table: ResourceTable,
    preopens: Vec<(Dir, String)>,
    pub memory: MemoryUse,
    /// Where a panic's message goes.
    pub stderr: MemoryOutputPipe,
    deadline: Instant,
    watch: Option<Watch>,
    /// Set at the first tick after a cancellation, which leaves the guest one more to stop by itself.
    cancelling: bool,
}

pub struct MemoryUse {
    pub used: usize,
    limit: usize,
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
    Engine::new(&config)
}

pub fn linker(engine: &Engine) -> wasmtime::Result<Linker<Sandbox>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_sync(&mut linker)?;
    linker.allow_shadowing(true);
    add_preopens(&mut linker)?;
    #[cfg(unix)]
    crate::fast_reads::add_to_linker(&mut linker)?;
    #[cfg(unix)]
    crate::links::add_to_linker(&mut linker)?;
    Ok(linker)
}

/// wasmtime's own preopens are made from paths. These are the handles that the host already holds.
fn add_preopens(linker: &mut Linker<Sandbox>) -> wasmtime::Result<()> {
    linker.instance(PREOPENS)?.func_wrap(
        "get-directories",
        |mut store: StoreContextMut<Sandbox>, (): ()| {
            let Sandbox { table, preopens, .. } = store.data_mut();
            let mut granted = Vec::new();
            for (dir, name) in preopens.iter() {
                granted.push((table.push(Descriptor::Dir(dir.clone()))?, name.clone()));
            }
            Ok((granted,))
        },
    )
}

/// The one place where a directory is granted. There is no environment, no argument and no network.
pub fn store(
    engine: &Engine,
    grants: &[Grant],
    bounds: Bounds,
) -> wasmtime::Result<Store<Sandbox>> {
    let stderr = MemoryOutputPipe::new(4096);
    let mut wasi = WasiCtx::builder();
    // Without this, every file call changes threads and searches take ten times as long.
    let may_block = true;
    wasi.allow_blocking_current_thread(may_block);
    wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false).stderr(stderr.clone());
    let mut preopens = Vec::new();
    for Grant { root, name, read_only } in grants {
        let (rights, mode) = if *read_only {
            (FsPerms::ReadOnly, OpenMode::READ)
        } else {
            (FsPerms::ReadWrite, OpenMode::READ | OpenMode::WRITE)
        };
        preopens.push((
            Dir::new(root.dir.try_clone()?.into_std_file(), rights, mode, may_block),
            name.clone(),
        ));
    }
    let sandbox = Sandbox {
        wasi: wasi.build(),
        table: ResourceTable::new(),
        preopens,
        memory: MemoryUse { used: 0, limit: bounds.memory },
        stderr,
        deadline: Instant::now(),
        watch: None,
        cancelling: false,
    };
    let mut store = Store::new(engine, sandbox);
    store.limiter(|sandbox| &mut sandbox.memory);
    // The limit on memory already bounds what a guest can hand over.
    store.set_hostcall_fuel(bounds.memory);
    store.epoch_deadline_callback(move |mut store| {
        let sandbox = store.data_mut();
        if sandbox.cancelling {
            return Err(Stop::Cancelled.into());
        }
        if Instant::now() > sandbox.deadline {
            return Err(Stop::Time(bounds.time).into());
        }
        sandbox.cancelling = sandbox.watch.as_ref().is_some_and(|watch| (watch.is_cancelled)());
        Ok(UpdateDeadline::Continue(1))
    });
    start_clock(&mut store, bounds.time, None);
    Ok(store)
}

/// Gives the guest its time for one export.
pub fn start_clock(store: &mut Store<Sandbox>, time: Duration, watch: Option<&Watch>) {
    let sandbox = store.data_mut();
    sandbox.deadline = Instant::now() + time;
    sandbox.watch = watch.cloned();
    sandbox.cancelling = false;
    store.set_epoch_deadline(1);
}

impl WasiView for Sandbox {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl ResourceLimiter for MemoryUse {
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
