//! Keeps the compiled component between runs. It is native code, so no tool may reach a folder that it may come from.
//!
//! A file ends in its checksum. That is tested once, and again whenever the file's stamp has changed.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::BaseStrategy;
use wasmtime::component::Component;
use xxhash_rust::xxh3::xxh3_64;

use crate::outside::real_path;
use crate::stamp::Stamp;

const UNUSED_LIFE: Duration = Duration::from_secs(30 * 24 * 3600);

/// The folders that this process may use, best first.
fn usable_folders() -> impl Iterator<Item = PathBuf> {
    let user_cache =
        etcetera::choose_base_strategy().ok().map(|folders| folders.cache_dir().join("rootbound"));
    user_cache.into_iter().chain([std::env::temp_dir().join(temporary_name())])
}

/// Those, and the ones that a process without this one's variables would use.
pub fn all_folders() -> impl Iterator<Item = PathBuf> {
    let in_home = std::env::home_dir().map(|home| home.join(".cache/rootbound"));
    usable_folders()
        .chain(in_home)
        .chain([Path::new("/tmp").join(temporary_name())])
        .map(|folder| real_path(&folder))
}

/// A private folder that is the same for all of the user's processes, whatever their variables.
#[cfg(target_os = "linux")]
pub fn common_folder() -> Option<PathBuf> {
    Some(Path::new("/tmp").join(temporary_name()))
        .filter(|folder| make_private(folder).unwrap_or(false))
}

pub fn folder_outside(roots: &[&Path]) -> Option<PathBuf> {
    usable_folders().find(|folder| {
        !roots.iter().any(|root| real_path(folder).starts_with(root))
            && make_private(folder).unwrap_or(false)
    })
}

#[allow(unsafe_code, reason = "loading compiled code cannot be checked")]
pub fn load(engine: &wasmtime::Engine, file: &Path) -> Option<Component> {
    check(file)?;
    // SAFETY: only `store` writes this file, whole and under a name that stands for this component and this
    // engine, in a folder that is the user's own and that no tool can reach.
    unsafe {
        // On a `noexec` mount the code can be copied, but not mapped.
        Component::deserialize_file(engine, file)
            .ok()
            .or_else(|| Component::deserialize(engine, std::fs::read(file).ok()?).ok())
    }
}

/// `None` if the file is absent or damaged.
fn check(file: &Path) -> Option<()> {
    let (stamp, record) = (Stamp::of(file)?, file.with_extension("checked"));
    if std::fs::read_to_string(&record).is_ok_and(|checked| checked == format!("{stamp:?}")) {
        return Some(());
    }
    let (is_settled, bytes) = (stamp.is_settled(), std::fs::read(file).ok()?);
    let (code, checksum) = bytes.split_last_chunk()?;
    if xxh3_64(code) != u64::from_le_bytes(*checksum) {
        log::warn!("the cached code in {} is damaged", file.display());
        return None;
    }
    if is_settled {
        _ = std::fs::write(record, format!("{stamp:?}"));
    }
    Some(())
}

pub fn store(code: &[u8], file: &Path) -> std::io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    std::fs::create_dir_all(folder)?;
    let mut temp_file = tempfile::Builder::new().suffix(".cwasm").tempfile_in(folder)?;
    temp_file.write_all(code)?;
    temp_file.write_all(&xxh3_64(code).to_le_bytes())?;
    temp_file.as_file().sync_all()?;
    temp_file.persist(file)?;
    for other in
        folder.read_dir()?.flatten().filter(|other| other.path().extension() == file.extension())
    {
        if other.metadata()?.accessed()?.elapsed().is_ok_and(|idle| idle > UNUSED_LIFE) {
            std::fs::remove_file(other.path())?;
            _ = std::fs::remove_file(other.path().with_extension("checked"));
        }
    }
    Ok(())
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
