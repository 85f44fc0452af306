//! Where no tool writes. It must not plant a git hook, which runs outside the sandbox, nor lift its own limits.

use super::git_folder::is_in_git_folder;
use super::policy::Policy;
use crate::fs::{ResolvedPath, Root};

/// The protected name that a path is, or lies in.
pub fn find<'a>(root: &Root, policy: &'a Policy, resolved: &ResolvedPath) -> Option<&'a str> {
    let spellings = [&resolved.named, &resolved.real].map(|path| canonical(path.as_str()));
    let holds = |names: &str| spellings.iter().any(|path| path.contains(&canonical(names)));
    // `git~1` is the short name that Windows gives `.git`.
    if holds(".git") || holds("git~1") || is_in_git_folder(root, resolved) {
        return Some(".git");
    }
    if let Some(names) =
        policy.protected_anywhere.iter().chain(policy.dependencies).find(|names| holds(names))
    {
        return Some(names);
    }
    let is_at = |file: &str| spellings.iter().any(|path| path.starts_with(&canonical(file)));
    let configured = policy.ignore_files.iter().filter(|file| !policy.protected.contains(file));
    let configured = policy.protected.iter().chain(configured).map(String::as_str);
    // A rule file may itself be a link, whose target is then just as protected.
    configured.chain(policy.protected_anywhere.iter().copied()).find(|file| {
        root.relative(file).is_some_and(|file| {
            is_at(file) || root.resolve(file).is_ok_and(|target| is_at(target.real.as_str()))
        })
    })
}

/// The spelling under which macOS or Windows would find the same file, with a slash on both sides of every name.
fn canonical(path: &str) -> String {
    let mut spelling = "/".to_owned();
    for name in path.split('/') {
        spelling += &name.trim_end_matches(['.', ' ']).to_lowercase();
        spelling.push('/');
    }
    spelling
}
