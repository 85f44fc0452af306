//! What the guest needs from outside the root: the agent's files, git's, and the system's encoding.

mod agent;
mod from_files;
mod git;

use std::path::{Path, PathBuf};

pub use agent::AgentFiles;
pub use git::Git;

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

#[cfg(not(windows))]
pub use rootbound_front::system_encoding;

#[cfg(windows)]
#[allow(unsafe_code, reason = "a system call")]
pub fn system_encoding() -> Option<String> {
    // SAFETY: it takes nothing and cannot fail.
    Some(unsafe { windows_sys::Win32::Globalization::GetACP() }.to_string())
}
