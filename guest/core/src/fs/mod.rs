//! Files and folders under a root. It knows no ignore rule and no tool.

mod backend;
mod chunks;
mod error;
mod file;
mod grants;
mod in_place;
mod permit;
mod resolve;
mod root;
mod stat;
mod temp_file;

pub use backend::Grant;
pub(crate) use chunks::Chunks;
pub use chunks::encoding_guess;
pub use error::FsError;
pub use file::{ABSENT, File, fingerprint};
pub(crate) use in_place::{Lease, Rewrite};
pub use permit::{Readable, Writable};
pub(crate) use resolve::Destination;
pub use resolve::ResolvedPath;
pub use root::{OpenFolder, Root};
pub use stat::{Kind, Stat};
pub(crate) use temp_file::{TempFile, is_temporary, temp_name, temp_path};
