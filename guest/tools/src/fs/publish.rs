//! What both ways of writing share: a synced file takes a path only if that is still as it was.

use rootbound_wit::tools::ToolError;

use super::{Fault, File, Kind, Root, Stat, join};

/// Starts the name of every file that a write makes for its own use.
pub(super) const SCRATCH: &str = ".rootbound-write-";

/// The bytes that a write replaces.
#[derive(Clone, Copy)]
pub struct Old<'a> {
    pub bytes: &'a [u8],
    pub fingerprint: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Stored {
    /// Whether the file had other names, which keep the old bytes.
    pub split_hard_link: bool,
}

pub fn is_scratch(name: &str) -> bool {
    name.get(..SCRATCH.len()).is_some_and(|start| start.eq_ignore_ascii_case(SCRATCH))
}

/// One name for each folder, used under the host's lock, so that a dead process's draft is found without a listing.
pub(super) fn draft_path(folder: &str) -> String {
    join(folder, &format!("{SCRATCH}draft"))
}

/// Fills a draft and moves it to `path`, or removes it.
pub(super) fn publish(
    root: &Root,
    file: Result<File, Fault>,
    draft: &str,
    path: &str,
    old: Option<Old>,
    new: &[u8],
    alive: impl Fn(),
) -> Result<Stored, ToolError> {
    let finish = || {
        let file = file?;
        file.write_all(new, alive)?;
        file.sync()?;
        let Some(old) = old else { return link_new(root, draft, path).map(|()| Stored::default()) };
        // The check comes after the slow sync, to leave another program the least time to slip in.
        let split_hard_link = ensure_unchanged(root, path, old)?.links > 1;
        root.rename(draft, path)?;
        Ok(Stored { split_hard_link })
    };
    let outcome = finish();
    if outcome.is_err() || old.is_none() {
        _ = root.remove(draft);
    }
    outcome
}

pub(super) fn ensure_unchanged(root: &Root, path: &str, old: Old) -> Result<Stat, ToolError> {
    let is_alike = |stat: &Stat| stat.kind == Kind::File && stat.size == old.bytes.len() as u64;
    let stat = match root.stat(path) {
        Err(fault) if !fault.is_absent() => return Err(fault.into()),
        stat => stat.ok().filter(is_alike).ok_or(ToolError::Changed)?,
    };
    if root.open_file(path)?.fingerprint()? == old.fingerprint {
        Ok(stat)
    } else {
        Err(ToolError::Changed)
    }
}

/// Unlike a rename, a link never replaces a file that appeared meanwhile.
fn link_new(root: &Root, draft: &str, path: &str) -> Result<(), ToolError> {
    match root.link(draft, path) {
        Ok(()) => Ok(()),
        Err(_) if root.stat(path).is_ok() => Err(ToolError::Exists),
        Err(fault) if fault.may_mean_no_links() => Ok(root.rename(draft, path)?),
        Err(fault) => Err(fault.into()),
    }
}
