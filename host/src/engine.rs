//! The compiled component, which any number of workspaces share.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use rootbound_wit::bindings::ComponentPre;
use wasmtime::component::Component;

use crate::code_cache::{self, load, store};
use crate::error::Error;
use crate::outside::real_path;
use crate::sandbox::{self, Sandbox};
use crate::ticker::Ticker;

/// The component, for other hosts to load.
pub const COMPONENT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/rootbound.wasm"));

/// The compiled component. Cloning it is cheap.
#[derive(Clone)]
pub struct Engine {
    pub(crate) component: Arc<ComponentPre<Sandbox>>,
    pub(crate) ticker: Ticker,
    pub(crate) cache: Option<PathBuf>,
}

impl Engine {
    /// Compiles the component, or loads what an earlier run left in the folder `cache`.
    ///
    /// That is native code: keep the folder private, and outside every root.
    pub fn new(cache: Option<&Path>) -> Result<Self, Error> {
        Self::load_or_compile(cache, None)
    }

    /// `filler` is a program that fills the cache.
    fn load_or_compile(cache: Option<&Path>, filler: Option<Command>) -> Result<Self, Error> {
        let started = Instant::now();
        let engine = sandbox::engine()?;
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        let file = cache.map(|cache| {
            cache.join(format!(
                "{}-{:016x}.cwasm",
                env!("ROOTBOUND_COMPONENT_HASH"),
                hasher.finish()
            ))
        });
        let fill = |file| filler?.status().ok().and_then(|_| load(&engine, file));
        let component =
            match file.as_deref().and_then(|file| load(&engine, file).or_else(|| fill(file))) {
                Some(component) => component,
                None => compile(&engine, file.as_deref())?,
            };
        let component = ComponentPre::new(sandbox::linker(&engine)?.instantiate_pre(&component)?)?;
        log::debug!("component ready in {:.1?}; cache: {file:?}", started.elapsed());
        let ticker = Ticker::start(&engine).map_err(wasmtime::Error::from)?;
        Ok(Self { component: Arc::new(component), ticker, cache: cache.map(real_path) })
    }

    /// The process's own engine, cached in the user's cache folder unless that lies under the first `root`.
    pub(crate) fn shared(roots: &[&Path], filler: Option<Command>) -> Result<Self, Error> {
        static SHARED: Mutex<Option<Engine>> = Mutex::new(None);
        let mut shared = SHARED.lock();
        if let Some(engine) = &*shared {
            return Ok(engine.clone());
        }
        let cache = code_cache::folder_outside(roots);
        Ok(shared.insert(Self::load_or_compile(cache.as_deref(), filler)?).clone())
    }
}

fn compile(engine: &wasmtime::Engine, file: Option<&Path>) -> wasmtime::Result<Component> {
    let component = Component::new(engine, COMPONENT)?;
    if let Some(file) = file
        && let Err(error) = store(&component.serialize()?, file)
    {
        log::warn!("cannot cache the compiled component in {}: {error}", file.display());
    }
    Ok(component)
}
