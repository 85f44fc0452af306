//! The compiled component, which any number of workspaces share.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use etcetera::BaseStrategy;
use parking_lot::Mutex;
use rootbound_wit::bindings::RootboundPre;
use wasmtime::component::Component;

use crate::Error;
use crate::sandbox::{self, State};

/// The component, for other hosts to load.
pub const COMPONENT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/rootbound.wasm"));
const UNUSED_CACHE_LIFE: Duration = Duration::from_secs(30 * 24 * 3600);

/// The compiled component. Cloning it is cheap.
#[derive(Clone)]
pub struct Engine {
    pub(crate) component: Arc<RootboundPre<State>>,
    pub(crate) cache: Option<PathBuf>,
}

impl Engine {
    /// Compiles the component, or loads what an earlier run left in the folder `cache`.
    ///
    /// That is native code: keep the folder private, and outside every root.
    pub fn new(cache: Option<&Path>) -> Result<Self, Error> {
        Self::with_help(cache, None)
    }

    /// `filler` is a program that fills the cache.
    fn with_help(cache: Option<&Path>, filler: Option<Command>) -> Result<Self, Error> {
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
        let component = RootboundPre::new(sandbox::linker(&engine)?.instantiate_pre(&component)?)?;
        log::debug!("component ready in {:.1?}; cache: {file:?}", started.elapsed());
        Ok(Self {
            component: Arc::new(component),
            cache: cache.and_then(|cache| dunce::canonicalize(cache).ok()),
        })
    }

    /// The process's own engine, cached in the user's cache folder unless that lies under the first `root`.
    pub(crate) fn shared(root: &Path, filler: Option<Command>) -> Result<Self, Error> {
        static SHARED: Mutex<Option<Engine>> = Mutex::new(None);
        let mut shared = SHARED.lock();
        if let Some(engine) = &*shared {
            return Ok(engine.clone());
        }
        let user_cache = etcetera::choose_base_strategy()
            .ok()
            .map(|folders| folders.cache_dir().join("rootbound"));
        let mut folders =
            user_cache.into_iter().chain([std::env::temp_dir().join(temporary_name())]);
        let cache = folders
            .find(|folder| !lies_under(folder, root) && make_private(folder).unwrap_or(false));
        Ok(shared.insert(Self::with_help(cache.as_deref(), filler)?).clone())
    }
}

#[allow(unsafe_code, reason = "loading compiled code cannot be checked")]
fn load(engine: &wasmtime::Engine, file: &Path) -> Option<Component> {
    // SAFETY: only `store` writes this file, whole and under a name that stands for this component and this
    // engine, in a folder that is the user's own and that no tool can reach.
    unsafe { Component::deserialize_file(engine, file) }.ok()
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

fn store(code: &[u8], file: &Path) -> std::io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    std::fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new().suffix(".cwasm").tempfile_in(folder)?;
    draft.write_all(code)?;
    draft.as_file().sync_all()?;
    draft.persist(file)?;
    for other in
        folder.read_dir()?.flatten().filter(|other| other.path().extension() == file.extension())
    {
        if other.metadata()?.accessed()?.elapsed().is_ok_and(|idle| idle > UNUSED_CACHE_LIFE) {
            std::fs::remove_file(other.path())?;
        }
    }
    Ok(())
}

/// `folder` need not exist yet.
fn lies_under(folder: &Path, root: &Path) -> bool {
    folder
        .ancestors()
        .find_map(|existing| dunce::canonicalize(existing).ok())
        .is_some_and(|real| real.starts_with(root))
}

#[cfg(unix)]
fn temporary_name() -> String {
    format!("rootbound-{}", rustix::process::geteuid().as_raw())
}

/// Returns whether the folder is one that only this user can write.
#[cfg(unix)]
fn make_private(folder: &Path) -> std::io::Result<bool> {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let metadata = folder.symlink_metadata()?;
    Ok(metadata.is_dir()
        && metadata.uid() == rustix::process::geteuid().as_raw()
        && metadata.mode() & 0o022 == 0)
}

#[cfg(not(unix))]
fn temporary_name() -> String {
    "rootbound".to_owned()
}

/// Both candidate folders lie in the user's profile.
#[cfg(not(unix))]
fn make_private(folder: &Path) -> std::io::Result<bool> {
    std::fs::create_dir_all(folder).map(|()| true)
}
