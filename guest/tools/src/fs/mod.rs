//! Files and paths under the root. It knows no ignore rule and no tool.

mod chunks;
mod place;
mod root;
mod store;
mod swap;

pub use chunks::Chunks;
pub use place::{Place, join, split};
pub use root::{Fault, File, Kind, Root, Stat};
pub use store::{Stored, is_scratch, store};

pub fn fingerprint(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes)
}
