//! Where no tool writes. It must not plant a git hook, which runs outside the sandbox, nor lift its own limits.

use super::git_folder::is_in_git_folder;
use super::policy::{AGENT_IGNORE_FILES, Policy};
use crate::fs::{self, Place, Root};

/// Protected in any folder, since an agent may be started there.
const SETTINGS: [&str; 3] = [".qwen/settings.json", ".gemini/settings.json", ".gemini/policies"];

/// The protected name that a place is, or lies in.
pub fn find<'a>(root: &Root, policy: &'a Policy, place: &Place) -> Option<&'a str> {
    let paths = [&place.named, &place.real].map(|path| canonical(path));
    let holds =
        |names: &str| paths.iter().any(|path| format!("/{path}/").contains(&format!("/{names}/")));
    if holds("git~1") || is_in_git_folder(root, place) {
        return Some(".git");
    }
    if let Some(names) =
        [".git"].iter().chain(&SETTINGS).chain(policy.dependencies).find(|names| holds(names))
    {
        return Some(names);
    }
    let is_at = |file: &str| paths.iter().any(|path| fs::is_at_or_below(path, &canonical(file)));
    let configured = policy.ignore_files.iter().chain(&policy.protected).map(String::as_str);
    let configured = configured.filter(|file| !AGENT_IGNORE_FILES.contains(file));
    // A rule file may itself be a link, whose target is then just as protected.
    AGENT_IGNORE_FILES.into_iter().chain(SETTINGS).chain(configured).find(|file| {
        Place::relative(root, file).is_some_and(|file| {
            is_at(file) || Place::resolve(root, file).is_ok_and(|target| is_at(&target.real))
        })
    })
}

/// The spelling under which macOS or Windows would find the same file.
fn canonical(path: &str) -> String {
    path.split('/')
        .map(|name| name.trim_end_matches(['.', ' ']).to_lowercase())
        .collect::<Vec<_>>()
        .join("/")
}
