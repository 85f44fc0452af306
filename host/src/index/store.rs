//! The folder in which one root's segments are saved. It is only a cache: what cannot be used is removed.

use std::fs::{self, DirBuilder, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufWriter};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use rootbound_wit::{Dialect, limits};
use xxhash_rust::xxh3::xxh3_64;

use super::pages::{PageWriter, Pages};
use super::segment::{NewSegment, Segment};

/// The component's hash stands for the filters, and the number for the rest. Raise it with any change to a segment.
const VERSION: &str = concat!(env!("ROOTBOUND_COMPONENT_HASH"), "-1");
const FOLDER_PREFIX: &str = "index-";
const SEGMENT: &str = ".segment";
const UNFINISHED: &str = ".unfinished";

pub struct Store {
    pub folder: PathBuf,
    /// Once it is set, as by a full disk, this process saves no more.
    pub failure: OnceLock<String>,
}

/// Keeps other processes from building until it is dropped.
pub struct Turn {
    _locked: File,
}

impl Store {
    /// Dialects hide different files, so each has a folder of its own.
    pub fn new(cache: &Path, root: &Path, dialect: Dialect) -> Self {
        let root = xxh3_64(root.as_os_str().as_encoded_bytes());
        let folder = cache.join(format!("{FOLDER_PREFIX}{}-{root:016x}", dialect.name()));
        Self { folder, failure: OnceLock::new() }
    }

    /// The segments that were made under these rules. Others may hold what is now hidden, and are removed.
    /// Those in `open` are not read again.
    pub fn load(&self, rules: u64, open: &[Arc<Segment>]) -> Vec<Arc<Segment>> {
        // Its time says when it was last used.
        _ = File::open(&self.folder).and_then(|folder| folder.set_modified(SystemTime::now()));
        let load = |path: PathBuf| {
            let name = path.file_name()?.to_str()?;
            if !name.starts_with(&name_prefix(rules)) {
                _ = fs::remove_file(&path);
                return None;
            }
            if let Some(known) = open.iter().find(|known| known.path.as_ref() == Some(&path)) {
                return Some(known.clone());
            }
            let pages = Pages::Saved(File::open(&path).ok()?, seed(name));
            let segment = Segment::open(pages, Some(path.clone()));
            _ = segment.is_none().then(|| fs::remove_file(&path));
            segment.map(Arc::new)
        };
        files(&self.folder, SEGMENT).into_iter().filter_map(load).collect()
    }

    /// Fails if the folder cannot be written, or if another process has the turn and `may_wait` is not set.
    pub fn take_turn(&self, may_wait: bool) -> io::Result<Turn> {
        if let Some(failure) = self.failure.get() {
            return Err(io::Error::other(failure.as_str()));
        }
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&self.folder);
        made.inspect_err(|error| _ = self.failure.set(error.to_string()))?;
        let folder = File::open(&self.folder)?;
        if may_wait {
            folder.lock()?;
        } else {
            folder.try_lock()?;
        }
        // Whoever was writing these has died.
        files(&self.folder, UNFINISHED).iter().for_each(|path| _ = fs::remove_file(path));
        Ok(Turn { _locked: folder })
    }

    /// It is not synced. What a power cut leaves of it fails its checksums.
    pub fn save(&self, _: &Turn, rules: u64, new: NewSegment) -> io::Result<Segment> {
        self.write(rules, new).inspect_err(|error| _ = self.failure.set(error.to_string()))
    }

    fn write(&self, rules: u64, new: NewSegment) -> io::Result<Segment> {
        let name =
            format!("{}{:016x}{SEGMENT}", name_prefix(rules), RandomState::new().hash_one(0));
        let file = tempfile::Builder::new().suffix(UNFINISHED).tempfile_in(&self.folder)?;
        let mut pages = PageWriter::new(BufWriter::with_capacity(256 << 10, &file), seed(&name));
        new.write(|bytes| pages.write(bytes))?;
        pages.finish()?;
        let path = self.folder.join(&name);
        let pages = Pages::Saved(file.persist(&path)?, seed(&name));
        self.folder.parent().inspect(|cache| prune(cache, limits::ALL_INDEXES_BYTES));
        Segment::open(pages, Some(path)).ok_or(io::ErrorKind::InvalidData.into())
    }
}

/// In the order of their names, which is the same for every process.
fn files(folder: &Path, suffix: &str) -> Vec<PathBuf> {
    let mut files = entries(folder);
    files.retain(|path| path.as_os_str().as_encoded_bytes().ends_with(suffix.as_bytes()));
    files.sort();
    files
}

fn name_prefix(rules: u64) -> String {
    format!("{rules:016x}-")
}

fn seed(name: &str) -> u64 {
    xxh3_64([VERSION, name].concat().as_bytes())
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// Removes the indexes that were used longest ago.
fn prune(cache: &Path, most_bytes: u64) {
    let is_index = |folder: &PathBuf| {
        folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(FOLDER_PREFIX))
    };
    let dated = |folder: PathBuf| Some((folder.symlink_metadata().ok()?.modified().ok()?, folder));
    let mut folders: Vec<_> =
        entries(cache).into_iter().filter(is_index).filter_map(dated).collect();
    folders.sort();
    let mut bytes = 0;
    for (used, folder) in folders.into_iter().rev() {
        let files = [files(&folder, SEGMENT), files(&folder, UNFINISHED)].concat();
        bytes += files.iter().filter_map(|file| Some(file.metadata().ok()?.len())).sum::<u64>();
        if bytes > most_bytes || used.elapsed().is_ok_and(|age| age > limits::INDEX_AGE) {
            files.iter().for_each(|file| _ = fs::remove_file(file));
            _ = fs::remove_dir(&folder);
        }
    }
}

#[test]
fn old_indexes_and_those_past_the_limit_go_and_nothing_else() {
    let cache = tempfile::tempdir().unwrap();
    for (name, days) in
        [("index-a", 0), ("index-b", 1), ("index-c", 2), ("index-d", 31), ("mine", 99)]
    {
        let folder = cache.path().join(name);
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("x.segment"), if days < 3 { "0123456789" } else { "" }).unwrap();
        let used = SystemTime::now() - std::time::Duration::from_secs(days * 24 * 3600);
        File::open(folder).unwrap().set_modified(used).unwrap();
    }
    let left_by = |most_bytes| {
        prune(cache.path(), most_bytes);
        ["index-a", "index-b", "index-c", "index-d", "mine"]
            .map(|name| cache.path().join(name).exists())
    };
    assert_eq!(left_by(30), [true, true, true, false, true]);
    assert_eq!(left_by(25), [true, true, false, false, true]);
}
