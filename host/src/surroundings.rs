//! What the guest needs from outside the root: the user's settings, git's outer rules and the system's encoding.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rootbound_wit::limits;
use rootbound_wit::session::{Dialect, OuterRules, OutsideFile, Repository};
use rootbound_wit::tools::Limit;

use crate::Error;

pub fn home_settings(home: &Path, dialect: Dialect) -> Result<Option<OutsideFile>, Error> {
    let folder = match dialect {
        Dialect::Qwen => ".qwen",
        Dialect::Gemini => ".gemini",
    };
    let path = home.join(folder).join("settings.json");
    let bytes = read(&path).map_err(|source| Error::Open { path: path.clone(), source })?;
    Ok(bytes.map(|bytes| OutsideFile { path: path.display().to_string(), bytes }))
}

/// `None` unless the path is a regular file.
fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    if !path.is_file() {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(limits::RULE_FILE.maximum + 1).read_to_end(&mut bytes)?;
    limits::RULE_FILE
        .check(bytes.len())
        .map_err(|_| io::Error::other(Limit::from(limits::RULE_FILE).to_string()))?;
    Ok(Some(bytes))
}

/// Finds git's rules for a root.
pub struct Git {
    root: PathBuf,
    /// The user's global ignore file.
    global: OnceLock<Option<PathBuf>>,
}

impl Git {
    pub fn new(root: PathBuf, reads_user_files: bool) -> Self {
        Self { root, global: if reads_user_files { OnceLock::new() } else { OnceLock::from(None) } }
    }

    /// The rules as they are now.
    pub fn repository(&self) -> Repository {
        let read = |path: &Path| read(path).ok().flatten();
        let global = self.global.get_or_init(ignore::gitignore::gitconfig_excludes_path);
        let top = self.root.ancestors().find(|folder| folder.join(".git").exists());
        let mut files = Vec::new();
        if let Some(top) = top {
            // The guest reads what lies under the root itself.
            let exclude = common_folder(top).join("info/exclude");
            files.extend(
                Some((top, exclude))
                    .filter(|(_, exclude)| *exclude != self.root.join(".git/info/exclude")),
            );
            let above: Vec<_> = self
                .root
                .ancestors()
                .skip(1)
                .take_while(|folder| folder.starts_with(top))
                .collect();
            files.extend(above.into_iter().rev().map(|folder| (folder, folder.join(".gitignore"))));
        }
        let rules = |(folder, file): (&Path, PathBuf)| {
            Some(OuterRules {
                root: with_slashes(self.root.strip_prefix(folder).ok()?),
                bytes: read(&file)?,
            })
        };
        Repository {
            contains_root: top.is_some(),
            global_rules: global.as_deref().and_then(read).unwrap_or_default(),
            rules: files.into_iter().filter_map(rules).collect(),
        }
    }
}

/// In a worktree or a submodule, `.git` is a file that points to the real folder.
fn common_folder(top: &Path) -> PathBuf {
    let follow = |folder: &Path, pointer: &str, prefix: &str| {
        let text = String::from_utf8(read(&folder.join(pointer)).ok()??).ok()?;
        Some(folder.join(text.strip_prefix(prefix)?.trim()))
    };
    let own = follow(top, ".git", "gitdir:");
    own.map_or_else(|| top.join(".git"), |own| follow(&own, "commondir", "").unwrap_or(own))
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
