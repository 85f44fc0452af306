//! The only code that hands paths to `wasi:filesystem`. The sandbox confines every call here to the root.
//!
//! It uses raw descriptors: `std::fs` is twice as slow, and loses the rest of a folder after one odd name.

use std::cell::OnceCell;

use rootbound_wit::session::Config;
use wasip2::filesystem::types::{Descriptor, DescriptorFlags, ErrorCode, OpenFlags, PathFlags};

use super::{Fault, File, Kind, Stat};

/// The granted directory. Its methods take paths relative to it, and follow no link at the end of one.
pub struct Root {
    dir: Descriptor,
    /// The root's names outside the sandbox, the one to show first.
    names: Vec<String>,
    pub windows: bool,
    ignores_case: OnceCell<bool>,
}

/// The names in a folder.
pub struct Names {
    pub entries: Vec<(String, Kind)>,
    /// How many more there are that are not UTF-8, and so cannot be opened through WASI.
    pub not_utf8: usize,
}

impl Root {
    /// Fails with a message for the user.
    pub fn open(config: &Config) -> Result<Self, String> {
        let mut preopens = wasip2::filesystem::preopens::get_directories();
        let granted = preopens.iter().map(|(_, name)| name.as_str()).collect::<Vec<_>>().join(", ");
        let advice = "wasmtime run --dir \"$PWD\" rootbound.wasm";
        let (dir, name) = match config.root.as_deref() {
            _ if preopens.is_empty() => return Err(format!("No directory is granted. Grant the root: {advice} ...")),
            None if preopens.len() == 1 => preopens.remove(0),
            None => {
                return Err(format!("Several directories are granted ({granted}). Choose one with --root DIR, or grant one: {advice} ..."));
            }
            Some(wanted) => Self::find(preopens, wanted).ok_or_else(|| {
                format!("The root {wanted} is not a folder in what is granted ({granted}). Grant it: wasmtime run --dir {wanted} rootbound.wasm ...")
            })?,
        };
        let name = wasip2::cli::environment::initial_cwd().filter(|_| name == ".").unwrap_or(name);
        let names = std::iter::once(&name).chain(config.root_aliases.iter().flatten());
        let names = names.map(|name| name.trim_end_matches('/').to_owned()).collect();
        Ok(Self {
            dir,
            names,
            windows: config.windows == Some(true),
            ignores_case: OnceCell::new(),
        })
    }

    fn find(mut preopens: Vec<(Descriptor, String)>, wanted: &str) -> Option<(Descriptor, String)> {
        let trimmed = wanted.trim_end_matches('/');
        if let Some(exact) =
            preopens.iter().position(|(_, name)| name.trim_end_matches('/') == trimmed)
        {
            return Some(preopens.swap_remove(exact));
        }
        preopens.iter().find_map(|(dir, name)| {
            let name = name.trim_end_matches('/');
            let below = if wanted.starts_with('/') {
                trimmed.strip_prefix(name)?.strip_prefix('/')?
            } else {
                trimmed
            };
            let open =
                |flags| dir.open_at(PathFlags::SYMLINK_FOLLOW, below, OpenFlags::DIRECTORY, flags);
            let dir = open(DescriptorFlags::READ | DescriptorFlags::MUTATE_DIRECTORY)
                .or_else(|_| open(DescriptorFlags::READ));
            Some((
                dir.ok()?,
                if below == "." {
                    name.to_owned()
                } else {
                    format!("{name}/{}", below.trim_start_matches("./"))
                },
            ))
        })
    }

    /// The root's names outside the sandbox, without a final slash.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn absolute(&self, path: &str) -> String {
        match self.names[0].as_str() {
            root if path.is_empty() && !root.is_empty() => root.to_owned(),
            root => format!("{root}/{path}"),
        }
    }

    /// Whether names that differ in case are the same file here, as on macOS and Windows.
    pub fn ignores_case(&self) -> bool {
        *self.ignores_case.get_or_init(|| {
            let names = self.list("").map(|names| names.entries).unwrap_or_default();
            let mut cased = names
                .iter()
                .map(|(name, _)| name)
                .filter(|name| name.contains(|c: char| c.is_ascii_alphabetic()));
            cased.next().is_some_and(|name| {
                let mut spellings =
                    [name.to_ascii_lowercase(), name.to_ascii_uppercase()].into_iter();
                spellings.any(|other| {
                    !names.iter().any(|(name, _)| *name == other) && self.stat(&other).is_ok()
                })
            })
        })
    }

    pub fn stat(&self, path: &str) -> Result<Stat, Fault> {
        self.dir.stat_at(PathFlags::empty(), at(path)).map(Stat::from).map_err(Fault)
    }

    /// Tells one file from another that took its name.
    pub(super) fn identity(&self, path: &str) -> Result<u64, Fault> {
        self.dir
            .metadata_hash_at(PathFlags::empty(), path)
            .map(|hash| hash.lower ^ hash.upper.rotate_left(32))
            .map_err(Fault)
    }

    pub(super) fn read_link(&self, path: &str) -> Result<String, Fault> {
        self.dir.readlink_at(path).map_err(Fault)
    }

    pub fn list(&self, folder: &str) -> Result<Names, Fault> {
        let folder = self.open_as(folder, OpenFlags::DIRECTORY, DescriptorFlags::READ)?;
        let stream = folder.0.read_directory().map_err(Fault)?;
        let mut names = Names { entries: Vec::new(), not_utf8: 0 };
        loop {
            match stream.read_directory_entry() {
                Ok(Some(entry)) => names.entries.push((entry.name, entry.type_.into())),
                Ok(None) => return Ok(names),
                Err(ErrorCode::IllegalByteSequence) => names.not_utf8 += 1,
                Err(ErrorCode::NoEntry) => {}
                Err(code) => return Err(Fault(code)),
            }
        }
    }

    /// The caller must know the path to be a regular file, since opening a pipe blocks.
    pub fn open_file(&self, path: &str) -> Result<File, Fault> {
        self.open_as(path, OpenFlags::empty(), DescriptorFlags::READ)
    }

    /// As [`Self::open_file`], but quicker for many files of one folder, which `last` holds open.
    pub fn open_sibling(
        &self,
        path: &str,
        last: &mut Option<(String, File)>,
    ) -> Result<File, Fault> {
        let (folder, name) = super::split(path);
        let open = match last.take().filter(|(open, _)| open == folder) {
            Some(open) => open,
            None => (
                folder.to_owned(),
                self.open_as(folder, OpenFlags::DIRECTORY, DescriptorFlags::READ)?,
            ),
        };
        last.insert(open)
            .1
            .0
            .open_at(PathFlags::empty(), name, OpenFlags::empty(), DescriptorFlags::READ)
            .map(File)
            .map_err(Fault)
    }

    pub(super) fn open_for_writing(&self, path: &str) -> Result<File, Fault> {
        self.open_as(path, OpenFlags::empty(), DescriptorFlags::WRITE)
    }

    /// Fails if the name is taken.
    pub(super) fn create(&self, path: &str) -> Result<File, Fault> {
        self.open_as(path, OpenFlags::CREATE | OpenFlags::EXCLUSIVE, DescriptorFlags::WRITE)
    }

    fn open_as(&self, path: &str, how: OpenFlags, access: DescriptorFlags) -> Result<File, Fault> {
        self.dir.open_at(PathFlags::empty(), at(path), how, access).map(File).map_err(Fault)
    }

    pub(super) fn rename(&self, from: &str, to: &str) -> Result<(), Fault> {
        self.dir.rename_at(from, &self.dir, to).map_err(Fault)
    }

    /// Gives a file a second name. Fails if the name is taken.
    pub(super) fn link(&self, existing: &str, new: &str) -> Result<(), Fault> {
        self.dir.link_at(PathFlags::empty(), existing, &self.dir, new).map_err(Fault)
    }

    pub(super) fn remove(&self, path: &str) -> Result<(), Fault> {
        self.dir.unlink_file_at(path).map_err(Fault)
    }

    pub(super) fn create_folder(&self, path: &str) -> Result<(), Fault> {
        self.dir.create_directory_at(path).map_err(Fault)
    }

    pub(super) fn remove_empty_folder(&self, path: &str) -> Result<(), Fault> {
        self.dir.remove_directory_at(path).map_err(Fault)
    }

    pub(super) fn sync_folder(&self, folder: &str) -> Result<(), Fault> {
        self.open_as(folder, OpenFlags::DIRECTORY, DescriptorFlags::READ)?.sync()
    }
}

/// A path as WASI wants it. A final slash would make it follow a link.
fn at(path: &str) -> &str {
    if path.is_empty() { "." } else { path.trim_end_matches('/') }
}
