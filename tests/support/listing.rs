//! All that is in a folder, to compare before and after.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// The mode of each path, with the bytes of a file or the target of a link.
pub type Listing = BTreeMap<PathBuf, (u32, Vec<u8>)>;

pub fn everything_in(folder: &Path) -> Listing {
    let mut listing = Listing::new();
    for entry in walkdir::WalkDir::new(folder).into_iter().flatten() {
        let content = if entry.file_type().is_file() {
            fs::read(entry.path()).unwrap_or_default()
        } else {
            entry.path().read_link().unwrap_or_default().into_os_string().into_encoded_bytes()
        };
        let mode = entry.path().symlink_metadata().unwrap().permissions().mode();
        listing.insert(entry.into_path(), (mode, content));
    }
    listing
}
