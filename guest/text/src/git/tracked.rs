//! The paths in git's index.

use gix_index::State;
use gix_index::hash::Kind;
use xxhash_rust::xxh3::xxh3_64;

use crate::names;

/// Tracked files and the folders above them. Hashes take a tenth of the room of paths, and a collision only shows a file.
#[derive(Default)]
pub struct Tracked {
    hashes: Vec<u64>,
    ignore_case: bool,
    /// Changes with the set of paths, and not when git only refreshes its index.
    pub fingerprint: u64,
}

impl Tracked {
    /// `shared` reads the file of this name beside a split index. `None` if either cannot be parsed.
    pub fn parse(
        index: &[u8],
        ignore_case: bool,
        shared: impl FnOnce(&str) -> Option<Vec<u8>>,
    ) -> Option<Self> {
        let mut tracked = Self { ignore_case, ..Self::default() };
        let state = decode(index)?;
        tracked.add(&state);
        if let Some(link) = state.link().filter(|link| !link.shared_index_checksum.is_null()) {
            tracked.add(&decode(&shared(&format!("sharedindex.{}", link.shared_index_checksum))?)?);
        }
        tracked.hashes.sort_unstable();
        tracked.hashes.dedup();
        tracked.fingerprint = tracked.hashes.iter().fold(0, |sum, hash| sum.wrapping_add(*hash));
        Some(tracked)
    }

    /// `path` starts at the top of the repository.
    pub fn contains(&self, path: &str) -> bool {
        !self.hashes.is_empty() && self.hashes.binary_search(&self.hash(path.as_bytes())).is_ok()
    }

    fn add(&mut self, state: &State) {
        let mut last_folder: &[u8] = b"";
        for entry in state.entries() {
            let path: &[u8] = entry.path(state);
            self.hashes.push(self.hash(path));
            let folder = &path[..memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1)];
            if folder != std::mem::replace(&mut last_folder, folder) {
                for slash in memchr::memchr_iter(b'/', folder) {
                    self.hashes.push(self.hash(&folder[..slash]));
                }
            }
        }
    }

    fn hash(&self, path: &[u8]) -> u64 {
        if !self.ignore_case && path.is_ascii() {
            return xxh3_64(path);
        }
        let path = names::composed(&String::from_utf8_lossy(path)).into_owned();
        xxh3_64(if self.ignore_case { path.to_ascii_lowercase() } else { path }.as_bytes())
    }
}

/// The index does not say which hash its repository uses, and parses only under the right one.
fn decode(index: &[u8]) -> Option<State> {
    let options = || gix_index::decode::Options { thread_limit: Some(1), ..Default::default() };
    let parse = |hash| State::from_bytes(index, std::time::UNIX_EPOCH.into(), hash, options()).ok();
    [Kind::Sha1, Kind::Sha256].into_iter().find_map(parse).map(|(state, _)| state)
}
