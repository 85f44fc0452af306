//! What the file system says about a name.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
    /// A pipe, a socket or a device.
    Special,
}

#[derive(Clone, Copy, Debug)]
pub struct Stat {
    pub kind: Kind,
    pub size: u64,
    pub links: u64,
    /// In nanoseconds since 1970.
    pub modified: u64,
}

impl Stat {
    /// For an entry of which only the kind matters.
    pub fn of_kind(kind: Kind) -> Self {
        Self { kind, size: 0, links: 1, modified: 0 }
    }
}

/// The names in a folder.
#[derive(Default)]
pub struct Names {
    pub entries: Vec<(String, Kind)>,
    /// How many more there are that are not UTF-8, and so cannot be opened through WASI.
    pub not_utf8: usize,
}
