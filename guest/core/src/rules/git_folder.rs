//! Finds the folders in which git keeps its data. A hook or a setting written there would run outside the sandbox.

use rootbound_wit::tools::Cause;

use super::rule_file;
use crate::fs::{Kind, ResolvedPath, Root};
use crate::path::{RelPath, RelPathBuf};

/// Real paths in the root.
pub struct GitFolder {
    /// Holds the index.
    pub own: RelPathBuf,
    /// Holds the settings and hooks. For a linked worktree it is the main one's.
    pub common: RelPathBuf,
}

impl GitFolder {
    /// What `.git` in a folder is or points to. `None` if that is nothing, or lies outside the root.
    pub fn of(root: &Root, folder: &RelPath) -> Option<Self> {
        let dot_git = root.resolve_from(folder, ".git").ok()?;
        if dot_git.kind()? == Kind::Folder {
            return Some(Self { own: dot_git.real.clone(), common: dot_git.real });
        }
        let own = root.resolve_from(folder, &pointer(root, &dot_git.real)?).ok()?.real;
        let common = first_line(root, &own.join("commondir"))
            .and_then(|path| root.resolve_from(&own, &path).ok());
        Some(Self { common: common.map_or_else(|| own.clone(), |common| common.real), own })
    }

    /// Whether git goes through this path to find the root's git folder.
    pub fn is_reached_through(root: &Root, path: &RelPath) -> bool {
        let stop_there =
            |step: &RelPath, _| if step == path { Err(Cause::Cancelled) } else { Ok(()) };
        let dot_git = root.resolve_guarded(".git", stop_there);
        let folder = match dot_git.as_ref().ok().and_then(|file| pointer(root, &file.real)) {
            Some(pointer) => root.resolve_guarded(&pointer, stop_there),
            None => dot_git,
        };
        matches!(folder, Err(Cause::Cancelled))
    }
}

/// The path in a `.git` file.
fn pointer(root: &Root, file: &RelPath) -> Option<String> {
    Some(first_line(root, file)?.strip_prefix("gitdir:")?.trim().to_owned())
}

/// Whether a path is a git folder of any name, or lies in one.
pub fn is_in_git_folder(root: &Root, resolved: &ResolvedPath) -> bool {
    let path = &resolved.real;
    if path.names().any(|name| name == ".git") {
        return true;
    }
    let innermost = if resolved.is_folder() { path } else { path.parent() };
    for folder in [RelPath::ROOT].into_iter().chain(innermost.steps()) {
        let has_pointer =
            root.stat(&folder.join(".git")).is_ok_and(|stat| stat.kind != Kind::Folder);
        if has_pointer
            && let Some(git) = GitFolder::of(root, folder)
            && (path.is_at_or_below(&git.own) || path.is_at_or_below(&git.common))
        {
            return true;
        }
        // A `.git` file that points here may be anywhere, so such a folder is also known by its `HEAD`.
        if has_head(root, folder) {
            return true;
        }
    }
    false
}

fn has_head(root: &Root, folder: &RelPath) -> bool {
    let Some(head) = first_line(root, &folder.join("HEAD")) else { return false };
    let is_commit =
        matches!(head.len(), 40 | 64) && head.bytes().all(|byte| byte.is_ascii_hexdigit());
    (head.starts_with("ref: refs/") || is_commit)
        && ["objects", "hooks", "commondir"].iter().any(|name| root.exists(&folder.join(name)))
}

fn first_line(root: &Root, path: &RelPath) -> Option<String> {
    if !root.is_file(path) {
        return None;
    }
    let bytes = rule_file::open(root, path).ok()?.read(0, 4096).ok()?;
    Some(String::from_utf8_lossy(&bytes).lines().next()?.to_owned())
}
