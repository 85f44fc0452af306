//! Durable, whole writes: at every instant a path holds all of its old bytes or all of its new ones.

use std::time::Instant;

use rootbound_wit::session::{Answer, Draft, DraftError, Request};
use rootbound_wit::tools::ToolError;

use super::swap::Lease;
use super::{Fault, File, Kind, Place, Root, Stat, join, split};
use crate::pause::Host;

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

/// Puts `new` at a place that still holds `old` (its bytes and fingerprint), or is still empty.
pub async fn store(
    root: &Root,
    host: &Host,
    place: &Place,
    old: Option<(&[u8], u64)>,
    new: &[u8],
) -> Result<Stored, ToolError> {
    let old = old.map(|(bytes, fingerprint)| Old { bytes, fingerprint });
    let folder = split(&place.real).0;
    let mut made = Vec::new();
    let outcome = async {
        if old.is_none() {
            make_folders(root, folder, &mut made)?;
        }
        write(root, host, &place.real, old, new).await
    };
    let outcome = outcome.await;
    // Both are best efforts. Not every file system syncs folders, and another writer may have filled a new one.
    if outcome.is_ok() {
        made.iter()
            .map(|made| split(made).0)
            .chain([folder])
            .for_each(|folder| _ = root.sync_folder(folder));
    } else {
        made.iter().rev().for_each(|made| _ = root.remove_empty_folder(made));
    }
    outcome
}

fn make_folders<'a>(
    root: &Root,
    folder: &'a str,
    made: &mut Vec<&'a str>,
) -> Result<(), ToolError> {
    if folder.is_empty() || root.stat(folder).is_ok() {
        return Ok(());
    }
    for end in folder.match_indices('/').map(|(at, _)| at).chain([folder.len()]) {
        match root.create_folder(&folder[..end]) {
            Ok(()) => made.push(&folder[..end]),
            Err(fault) if fault.is_taken() => {}
            Err(fault) => return Err(fault.into()),
        }
    }
    Ok(())
}

async fn write(
    root: &Root,
    host: &Host,
    path: &str,
    old: Option<Old<'_>>,
    new: &[u8],
) -> Result<Stored, ToolError> {
    let (folder, target) = split(path);
    let (draft, started) = (draft_path(folder), Instant::now());
    loop {
        let request = Draft {
            folder: folder.to_owned(),
            target: target.to_owned(),
            name: split(&draft).1.to_owned(),
        };
        let answer = if host.services.drafts {
            host.ask(Request::Draft(request)).await
        } else {
            Answer::Drafted(Some(DraftError::Unsupported))
        };
        match answer {
            // The draft keeps writers in other hosts waiting, unless one of them was there first.
            Answer::Drafted(None) if Lease::is_held(root, folder) => {
                _ = root.remove(&draft);
                Lease::wait_out(root, folder, started)?;
            }
            Answer::Drafted(None) => {
                return publish(root, root.open_for_writing(&draft), &draft, path, old, new, || ());
            }
            Answer::Drafted(Some(DraftError::Unsupported)) => {
                return Lease::take(root, folder)?.write(path, old, new);
            }
            Answer::Drafted(Some(DraftError::ReadOnly)) => return Err(ToolError::ReadOnly),
            Answer::Drafted(Some(DraftError::ForeignOwner)) => return Err(ToolError::ForeignOwner),
            Answer::Drafted(Some(DraftError::Busy)) => return Err(ToolError::Busy),
            Answer::Drafted(Some(DraftError::Io(reason))) => return Err(ToolError::Io(reason)),
            _ => return Err(ToolError::Cancelled),
        }
    }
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
