//! What git's files say: ignore rules, tracked paths, and the settings that bear on them.

mod rules;
mod tracked;

use gix_config::file::{Metadata, init};

pub use rules::Rules;
pub use tracked::Tracked;

/// From one configuration file, without what it includes.
#[derive(Default)]
pub struct Config {
    pub ignore_case: Option<bool>,
    pub excludes_file: Option<String>,
}

impl Config {
    /// A file that does not parse sets nothing.
    pub fn parse(bytes: &[u8]) -> Self {
        let Ok(file) = gix_config::File::from_bytes_no_includes(
            bytes,
            Metadata::api(),
            init::Options::default(),
        ) else {
            return Self::default();
        };
        Self {
            ignore_case: file.boolean("core.ignoreCase").ok().flatten(),
            excludes_file: file.string("core.excludesFile").map(|path| path.to_string()),
        }
    }
}
