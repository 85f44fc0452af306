//! One instance of the component.

use std::time::Duration;

use rootbound_front::Watch;
use rootbound_wit::bindings::Component;
use rootbound_wit::host::{self, DialectFacts, Services};
use rootbound_wit::{Config, Dialect, limits};
use wasmtime::Store;
use wasmtime::component::ResourceAny;

use crate::engine::Engine;
use crate::error::{Error, Stop};
use crate::sandbox::{self, Bounds, Grant, Sandbox};
use crate::ticker::Ticker;

pub struct Instance {
    store: Store<Sandbox>,
    exports: Component,
    ticker: Ticker,
    time: Duration,
}

impl Instance {
    pub fn new(engine: &Engine, grants: &[Grant], bounds: Bounds) -> Result<Self, Error> {
        let mut store = sandbox::store(engine.component.engine(), grants, bounds)?;
        // A short limit is meant for calls, and must not keep an instance from starting.
        sandbox::start_clock(&mut store, bounds.time.max(limits::CALL_TIME), None);
        let exports = engine.component.instantiate(&mut store)?;
        Ok(Self { store, exports, ticker: engine.ticker.clone(), time: bounds.time })
    }

    pub fn describe(&mut self, dialect: Dialect) -> Result<DialectFacts, Error> {
        let facts = self.exports.rootbound_host_workers().call_describe(
            &mut self.store,
            dialect.name(),
            std::env::consts::OS,
        )?;
        facts.ok_or_else(|| {
            Error::Setup(format!("The component has no dialect {}.", dialect.name()))
        })
    }

    pub fn new_state(&mut self) -> Result<ResourceAny, Error> {
        Ok(self.exports.rootbound_host_workers().state().call_constructor(&mut self.store)?)
    }

    pub fn new_worker(
        &mut self,
        config: &Config,
        services: Services,
    ) -> Result<ResourceAny, Error> {
        let options = self.options(config)?;
        let worker = self.exports.rootbound_host_workers().worker().call_open(
            &mut self.store,
            options,
            services,
        )?;
        options.resource_drop(&mut self.store)?;
        worker.map_err(|error| Error::Setup(error.message))
    }

    fn options(&mut self, config: &Config) -> wasmtime::Result<ResourceAny> {
        let (guest, store) = (self.exports.rootbound_fs_session().options(), &mut self.store);
        let options = guest.call_constructor(&mut *store, config.dialect.name())?;
        for alias in config.root_aliases.iter().flatten() {
            guest.call_add_root_alias(&mut *store, options, alias)?;
        }
        if let Some(folder) = &config.root {
            guest.call_set_root(&mut *store, options, folder)?;
        }
        for root in &config.other_roots {
            guest.call_add_root(&mut *store, options, root)?;
        }
        for rule in &config.protect {
            guest.call_protect(&mut *store, options, rule)?;
        }
        for rule in config.deny.iter().flatten() {
            guest.call_deny(&mut *store, options, rule)?;
        }
        for purpose in &config.models {
            guest.call_offer_model(&mut *store, options, *purpose)?;
        }
        if config.is_read_only() {
            guest.call_set_read_only(&mut *store, options)?;
        }
        if config.is_one_shot() {
            guest.call_set_one_shot(&mut *store, options)?;
        }
        if config.windows == Some(true) {
            guest.call_set_windows(&mut *store, options)?;
        }
        if let Some(names) = &config.tools {
            guest.call_set_tools(&mut *store, options, names)?;
        }
        if let Some(modalities) = &config.modalities {
            guest.call_set_modalities(&mut *store, options, modalities)?;
        }
        if let Some(file) = &config.home_settings {
            guest.call_set_home_settings(&mut *store, options, file)?;
        }
        if let Some(name) = &config.system_encoding {
            guest.call_set_system_encoding(&mut *store, options, name)?;
        }
        if let Some(milliseconds) = config.search_time_limit {
            guest.call_set_search_time_limit(&mut *store, options, milliseconds)?;
        }
        Ok(options)
    }

    /// Calls an export under the time limit. After an error the instance is dead.
    pub fn invoke<T>(
        &mut self,
        watch: Option<&Watch>,
        export: impl FnOnce(&host::Guest, &mut Store<Sandbox>) -> wasmtime::Result<T>,
    ) -> Result<T, Stop> {
        sandbox::start_clock(&mut self.store, self.time, watch);
        let _running = self.ticker.run();
        export(self.exports.rootbound_host_workers(), &mut self.store).map_err(|error| {
            log::warn!(
                "the guest stopped: {error:?} {}",
                String::from_utf8_lossy(&self.store.data().stderr.contents())
            );
            error.downcast().unwrap_or(Stop::Trap)
        })
    }

    /// In bytes.
    pub fn memory(&self) -> usize {
        self.store.data().memory.used
    }
}
