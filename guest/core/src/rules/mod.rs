//! What tools may see and change: the agent's own rules, which protect, and git's, which only tidy.
#![allow(clippy::disallowed_methods, reason = "permits are made here")]

mod access;
mod editor_config;
mod git_folder;
mod git_state;
mod ignores;
mod listing;
mod permissions;
mod policy;
mod protected;
mod rule_file;
#[cfg(all(test, unix))]
mod tests;
mod writes;

pub use access::Access;
pub(crate) use access::Need;
pub(crate) use editor_config::EditorConfigs;
pub(crate) use git_folder::is_in_git_folder;
pub use git_state::GitState;
pub(crate) use ignores::{Ignores, RULE_FILES};
pub(crate) use listing::{FolderListing, ListedEntry};
pub use policy::{Permission, Policy, Subject};
pub(crate) use protected::Protected;
pub use rule_file::{read_rule_file, rule_text, unreadable};
pub(crate) use writes::WriteRules;
