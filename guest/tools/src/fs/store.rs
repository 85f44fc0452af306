//! Durable, whole writes: at every instant a path holds all of its old bytes or all of its new ones.

use std::time::Instant;

use rootbound_wit::session::{Answer, Draft, DraftError, Request};
use rootbound_wit::tools::ToolError;

use super::publish::{Old, Stored, draft_path, publish};
use super::swap::Lease;
use super::{Place, Root, split};
use crate::pause::Host;

/// Puts `new` at a place that still holds `old` (its bytes and fingerprint), or is still empty.
///
/// `is_allowed` is asked after the wait for the folder, and its error ends the write.
pub async fn store(
    root: &Root,
    host: &Host,
    place: &Place,
    old: Option<(&[u8], u64)>,
    new: &[u8],
    is_allowed: &dyn Fn() -> Result<(), ToolError>,
) -> Result<Stored, ToolError> {
    let old = old.map(|(bytes, fingerprint)| Old { bytes, fingerprint });
    let folder = split(&place.real).0;
    let mut made = Vec::new();
    let outcome = async {
        if old.is_none() {
            make_folders(root, folder, &mut made)?;
        }
        write(root, host, &place.real, old, new, is_allowed).await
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
    is_allowed: &dyn Fn() -> Result<(), ToolError>,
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
                is_allowed().inspect_err(|_| _ = root.remove(&draft))?;
                return publish(root, root.open_for_writing(&draft), &draft, path, old, new, || ());
            }
            Answer::Drafted(Some(DraftError::Unsupported)) => {
                let lease = Lease::take(root, folder)?;
                is_allowed()?;
                return lease.write(path, old, new);
            }
            Answer::Drafted(Some(DraftError::ReadOnly)) => return Err(ToolError::ReadOnly),
            Answer::Drafted(Some(DraftError::ForeignOwner)) => return Err(ToolError::ForeignOwner),
            Answer::Drafted(Some(DraftError::Busy)) => return Err(ToolError::Busy),
            Answer::Drafted(Some(DraftError::Io(reason))) => return Err(ToolError::Io(reason)),
            _ => return Err(ToolError::Cancelled),
        }
    }
}
