//! Durable, whole writes: at every instant a path holds all of its old bytes or all of its new ones.

use rootbound_wit::session::{Answer, Draft, DraftError, Request};
use rootbound_wit::tools::ToolError;

use super::swap::Lease;
use super::{Fault, File, Kind, Place, Root, join, split};
use crate::pause::Host;

/// Starts the name of every file that a write makes for its own use.
pub(super) const SCRATCH: &str = ".rootbound-write-";

/// The bytes that a write replaces.
#[derive(Clone, Copy)]
pub struct Old<'a> {
    pub bytes: &'a [u8],
    pub fingerprint: u64,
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
) -> Result<(), ToolError> {
    let old = old.map(|(bytes, fingerprint)| Old { bytes, fingerprint });
    let folder = split(&place.real).0;
    let mut made = Vec::new();
    let mut outcome = if old.is_none() { make_folders(root, folder, &mut made) } else { Ok(()) };
    if outcome.is_ok() {
        outcome = write(root, host, &place.real, old, new).await;
    }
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
) -> Result<(), ToolError> {
    let (folder, target) = split(path);
    // One name for each folder, used under the host's lock: a dead process's draft is found without a listing.
    let name = format!("{SCRATCH}draft");
    let draft = join(folder, &name);
    let refusal = if host.services.drafts {
        Lease::clear_abandoned(root, folder);
        match host
            .ask(Request::Draft(Draft {
                folder: folder.to_owned(),
                target: target.to_owned(),
                name,
            }))
            .await
        {
            Answer::Drafted(refusal) => refusal,
            _ => return Err(ToolError::Cancelled),
        }
    } else {
        Some(DraftError::Unsupported)
    };
    match refusal {
        None => publish(root, root.open_for_writing(&draft), &draft, path, old, new, || ()),
        Some(DraftError::Unsupported) => Lease::take(root, folder)?.write(path, old, new),
        Some(DraftError::ReadOnly) => Err(ToolError::ReadOnly),
        Some(DraftError::ForeignOwner) => Err(ToolError::ForeignOwner),
        Some(DraftError::Busy) => Err(ToolError::Busy),
        Some(DraftError::Io(reason)) => Err(ToolError::Io(reason)),
    }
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
) -> Result<(), ToolError> {
    let fill = |file: File| file.write_all(new, alive).and_then(|()| file.sync());
    let outcome = file.and_then(fill).map_err(ToolError::from).and_then(|()| match old {
        // The check comes after the slow sync, to leave another program the least time to slip in.
        Some(old) => ensure_unchanged(root, path, old).and_then(|()| Ok(root.rename(draft, path)?)),
        None => link_new(root, draft, path),
    });
    if outcome.is_err() || old.is_none() {
        _ = root.remove(draft);
    }
    outcome
}

pub(super) fn ensure_unchanged(root: &Root, path: &str, old: Old) -> Result<(), ToolError> {
    let is_alike = root
        .stat(path)
        .is_ok_and(|stat| stat.kind == Kind::File && stat.size == old.bytes.len() as u64);
    if is_alike && root.open_file(path)?.fingerprint()? == old.fingerprint {
        Ok(())
    } else {
        Err(ToolError::Changed)
    }
}

/// Unlike a rename, a link never replaces a file that appeared meanwhile.
fn link_new(root: &Root, draft: &str, path: &str) -> Result<(), ToolError> {
    match root.link(draft, path) {
        Ok(()) => Ok(()),
        Err(_) if root.stat(path).is_ok() => Err(ToolError::Exists),
        // FAT and some shared folders have no hard links.
        Err(_) => Ok(root.rename(draft, path)?),
    }
}
