//! What the guest needs from outside the root: the agent's files, git's, and the system's encoding.

mod agent_files;
mod from_files;
mod git;
mod paths;

pub use agent_files::AgentFileReader;
pub use git::Git;
pub use paths::{real_path, with_slashes};

#[cfg(not(windows))]
pub use rootbound_front::system_encoding;

#[cfg(windows)]
#[allow(unsafe_code, reason = "a system call")]
pub fn system_encoding() -> Option<String> {
    // SAFETY: it takes nothing and cannot fail.
    Some(unsafe { windows_sys::Win32::Globalization::GetACP() }.to_string())
}
