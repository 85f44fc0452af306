//! What tools may see and change: the agent's own rules, which protect, and git's, which only tidy.

mod access;
mod editor_config;
mod git_folder;
mod ignores;
mod indexes;
mod listing;
mod permissions;
mod policy;
mod protected;
mod rule_file;

pub use access::{Access, Need};
pub use editor_config::EditorConfigs;
pub use git_folder::is_in_git_folder;
pub use ignores::{Ignores, RULE_FILES};
pub use indexes::Indexes;
pub use listing::{Entry, Listing};
pub use policy::{Permission, Policy, Subject};
pub use rule_file::{read_rule_file, rule_text, unusable};
