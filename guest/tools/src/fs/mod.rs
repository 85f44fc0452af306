//! Files and paths under the root. It knows no ignore rule and no tool.

mod chunks;
mod file;
mod place;
mod publish;
mod root;
mod store;
mod swap;

pub use chunks::Chunks;
pub use file::{Fault, File, Kind, Stat};
pub use place::{Place, is_at_or_below, join, split};
pub use publish::{Stored, is_scratch};
pub use root::Root;
pub use store::store;

/// The fingerprint of a file that does not exist.
pub const ABSENT: u64 = 0;

pub fn fingerprint(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes)
}
