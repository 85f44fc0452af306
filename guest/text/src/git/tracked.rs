//! The paths in git's index.

use std::borrow::Cow;
use std::collections::HashSet;

use gix_index::State;
use gix_index::hash::Kind;
use xxhash_rust::xxh3::xxh3_64;

use crate::names;

#[derive(Default)]
pub struct Tracked {
    /// The paths as [`comparable`] gives them, one after the other.
    bytes: Vec<u8>,
    /// Where each starts and ends, in the order of paths.
    spans: Vec<(usize, usize)>,
    ignore_case: bool,
    /// Changes with the set of paths, and not when git only refreshes its index.
    pub fingerprint: u64,
}

impl Tracked {
    /// `shared` reads the file of this name beside a split index. `None` if either cannot be parsed.
    pub fn parse(
        index: Vec<u8>,
        ignore_case: bool,
        shared: impl FnOnce(&str) -> Option<Vec<u8>>,
    ) -> Option<Self> {
        let own = decode(index)?;
        let shared = match own.link().filter(|link| !link.shared_index_checksum.is_null()) {
            Some(link) => {
                let mut shared =
                    decode(shared(&format!("sharedindex.{}", link.shared_index_checksum))?)?;
                let mut deleted = HashSet::new();
                if let Some(bitmaps) = &link.bitmaps {
                    bitmaps
                        .delete
                        .for_each_set_bit(|position| deleted.insert(position).then_some(()))?;
                }
                shared.remove_entries(|position, _, _| deleted.contains(&position));
                Some(shared)
            }
            None => None,
        };
        let (mut bytes, mut spans) =
            (Vec::with_capacity(own.path_backing().len()), Vec::with_capacity(own.entries().len()));
        let mut is_sorted = shared.is_none();
        for state in shared.iter().chain([&own]) {
            let is_comparable = !ignore_case && state.path_backing().is_ascii();
            is_sorted &= is_comparable;
            for path in state.entries().iter().map(|entry| entry.path(state)) {
                let start = bytes.len();
                match is_comparable {
                    true => bytes.extend_from_slice(path),
                    false => bytes.extend_from_slice(
                        comparable(&String::from_utf8_lossy(path), ignore_case).as_bytes(),
                    ),
                }
                spans.push((start, bytes.len()));
            }
        }
        if !is_sorted {
            spans.sort_by_key(|&(start, end)| &bytes[start..end]);
        }
        Some(Self { fingerprint: xxh3_64(&bytes), bytes, spans, ignore_case })
    }

    /// Whether a file is tracked, or a folder holds one that is. `path` starts at the top of the repository.
    pub fn contains(&self, path: &str) -> bool {
        let path = comparable(path, self.ignore_case);
        let folder = [path.as_bytes(), b"/"].concat();
        self.first_from(path.as_bytes()) == path.as_bytes()
            || self.first_from(&folder).starts_with(&folder)
    }

    /// The first path that does not sort before `wanted`; empty if there is none.
    fn first_from(&self, wanted: &[u8]) -> &[u8] {
        let path = |&(start, end): &(usize, usize)| &self.bytes[start..end];
        self.spans.get(self.spans.partition_point(|span| path(span) < wanted)).map_or(&[], path)
    }
}

fn comparable(path: &str, ignore_case: bool) -> Cow<'_, str> {
    let path = names::composed(path);
    if ignore_case { path.to_ascii_lowercase().into() } else { path }
}

/// The index does not say which hash its repository uses, and parses only under the right one.
fn decode(index: Vec<u8>) -> Option<State> {
    let options = || gix_index::decode::Options { thread_limit: Some(1), ..Default::default() };
    let parse =
        |hash| State::from_bytes(&index, std::time::UNIX_EPOCH.into(), hash, options()).ok();
    [Kind::Sha1, Kind::Sha256].into_iter().find_map(parse).map(|(state, _)| state)
}
