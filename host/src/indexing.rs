//! The choice of how the search index is kept fresh.

/// How the search index learns of changes. Results are the same either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Indexing {
    /// Watch files where the system can, and sweep the rest
    #[default]
    Watch,
    /// Compare every file's change time before each search
    Sweep,
    /// Keep no index: every search reads the files
    Off,
}
