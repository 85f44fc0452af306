//! Finds the folders in which git keeps its data. A hook or a setting written there would run outside the sandbox.

use crate::fs::{self, Kind, Place, Root};

/// Real paths in the root.
pub struct GitFolder {
    /// Holds the index.
    pub own: String,
    /// Holds the settings and hooks. For a linked worktree it is the main one's.
    pub common: String,
}

impl GitFolder {
    /// What `.git` in a folder is or points to. `None` if that is nothing, or lies outside the root.
    pub fn of(root: &Root, folder: &str) -> Option<Self> {
        let dot_git = Place::resolve(root, &fs::join(folder, ".git")).ok()?;
        let own = match dot_git.kind()? {
            Kind::Folder => return Some(Self { own: dot_git.real.clone(), common: dot_git.real }),
            _ => {
                Place::resolve_from(
                    root,
                    folder,
                    first_line(root, &dot_git.real)?.strip_prefix("gitdir:")?.trim(),
                )
                .ok()?
                .real
            }
        };
        let common = first_line(root, &fs::join(&own, "commondir"))
            .and_then(|path| Place::resolve_from(root, &own, &path).ok());
        Some(Self { common: common.map_or_else(|| own.clone(), |common| common.real), own })
    }
}

/// Whether a place is a git folder of any name, or lies in one.
pub fn is_in_git_folder(root: &Root, place: &Place) -> bool {
    let path =
        &if place.kind() == Some(Kind::Folder) { place.prefix() } else { place.real.clone() };
    let folders = std::iter::once("").chain(path.match_indices('/').map(|(end, _)| &path[..end]));
    if path.split('/').any(|name| name == ".git") {
        return true;
    }
    let is_inside = |folder: &str| folder.is_empty() || fs::is_at_or_below(path, folder);
    for folder in folders {
        let pointed_to = root
            .stat(&fs::join(folder, ".git"))
            .ok()
            .filter(|stat| stat.kind != Kind::Folder)
            .and_then(|_| GitFolder::of(root, folder));
        // A `.git` file that points here may be anywhere, so such a folder is also known by its `HEAD`.
        if pointed_to.is_some_and(|git| is_inside(&git.own) || is_inside(&git.common))
            || has_head(root, folder)
        {
            return true;
        }
    }
    false
}

fn has_head(root: &Root, folder: &str) -> bool {
    let is_commit = |line: &str| {
        matches!(line.len(), 40 | 64) && line.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    first_line(root, &fs::join(folder, "HEAD"))
        .is_some_and(|line| line.starts_with("ref: refs/") || is_commit(&line))
        && ["objects", "hooks", "commondir"]
            .iter()
            .any(|name| root.stat(&fs::join(folder, name)).is_ok())
}

fn first_line(root: &Root, path: &str) -> Option<String> {
    root.stat(path).ok().filter(|stat| stat.kind == Kind::File)?;
    let bytes = root.open_file(path).ok()?.read(0, 4096).ok()?;
    Some(String::from_utf8_lossy(&bytes).lines().next()?.to_owned())
}
