//! The choice of how the search index is kept fresh, and what can be asked of it.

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

/// How much of the first root's index is saved.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SavedIndex {
    /// Where it is saved. `None` if there is no such folder.
    pub folder: Option<std::path::PathBuf>,
    /// How many files a search reads, as far as the root has been listed.
    pub files: usize,
    /// How many of them it holds as they are now.
    pub saved_files: usize,
    /// Why it could not be written.
    pub failure: Option<String>,
}
