//! Chooses a session's roots among the directories that the host has granted.

use std::rc::Rc;

use rootbound_core::fs::{Grant, Root};
use rootbound_core::path::RootId;
use rootbound_wit::Config;
use rootbound_wit::session::{OtherRoot, SetupError, SetupProblem};

/// There is at least one.
pub fn open(config: &Config, grants: Vec<Grant>) -> Result<Vec<Rc<Root>>, SetupError> {
    let failure = |message| SetupError { problem: SetupProblem::Root, message };
    if grants.is_empty() {
        return Err(failure("No directory is granted.".to_owned()));
    }
    let granted: Vec<_> = grants.iter().map(|grant| grant.name.clone()).collect();
    let wanted = wanted(config, &grants);
    let selected =
        Grant::select(grants, &wanted.iter().map(|root| root.folder.as_str()).collect::<Vec<_>>());
    let mut roots = Vec::new();
    for (OtherRoot { folder, aliases, read_only }, grant) in wanted.iter().zip(selected) {
        let grant = grant.ok_or_else(|| {
            failure(format!(
                "The root {folder} is not a folder in what is granted ({}).",
                granted.join(", ")
            ))
        })?;
        let mut root = Root::new(RootId(roots.len()), grant, aliases, config.windows == Some(true));
        root.is_read_only = *read_only || config.is_read_only();
        roots.push(Rc::new(root));
    }
    Ok(roots)
}

/// A folder that is named twice is one root, and read-only if either says so.
fn wanted(config: &Config, grants: &[Grant]) -> Vec<OtherRoot> {
    let is_other =
        |grant: &&Grant| config.other_roots.iter().any(|other| grant.is_called(&other.folder));
    let first = match &config.root {
        Some(folder) => vec![folder],
        None => grants.iter().filter(|grant| !is_other(grant)).map(|grant| &grant.name).collect(),
    };
    let plain = |folder: &String| OtherRoot {
        folder: folder.clone(),
        aliases: Vec::new(),
        read_only: false,
    };
    let mut wanted: Vec<OtherRoot> = Vec::new();
    for root in first.into_iter().map(plain).chain(config.other_roots.iter().cloned()) {
        let folder = root.folder.trim_end_matches('/');
        match wanted.iter_mut().find(|known| known.folder.trim_end_matches('/') == folder) {
            Some(known) => {
                known.read_only |= root.read_only;
                known.aliases.extend(root.aliases);
            }
            None => wanted.push(root),
        }
    }
    wanted[0].aliases.extend(config.root_aliases.iter().flatten().cloned());
    wanted
}
