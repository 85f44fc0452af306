//! Paths of the host, in the forms that rules are compared in.

use std::path::{Path, PathBuf};

/// A path with its links resolved, as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolved = |existing: &Path| {
        Some(
            dunce::canonicalize(existing)
                .ok()?
                .components()
                .chain(path.strip_prefix(existing).ok()?.components())
                .collect(),
        )
    };
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.clone())
}

/// A path as the guest writes it.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
