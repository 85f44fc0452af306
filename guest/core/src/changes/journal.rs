//! The record that lets the next writer take back a change which was cut off.
//!
//! It lies in each root that the change touches, from before the first temporary file until after the last rename.
//! Its writer holds the lock on those roots' top folders. Every other writer looks for it once it has its own lock.

use std::collections::BTreeSet;
use std::time::SystemTime;

use rootbound_wit::limits::Bound;
use rootbound_wit::tools::Cause;
use serde::{Deserialize, Serialize};

use super::inverse::Inverse;
use super::locks::{Locks, Wanted};
use super::services::{self, PRIVATE_FILE};
use super::set::ChangeError;
use crate::fs::{Root, TempFile, temp_name};
use crate::path::{RelPath, RelPathBuf, RootId, RootPath};
use crate::pause::Host;
use crate::workspace::Workspace;

/// Above the bytes of any one change.
const SIZE: Bound = Bound { subject: "a journal", maximum: 1 << 29, unit: "bytes" };

/// Ends the file until the change is done. Cutting it off needs no room on the disk.
const UNDER_WAY: u8 = b'u';

pub struct Journal {
    /// Is in the name of each of the change's temporary files.
    pub tag: String,
    pub inverse: Inverse<'static>,
    /// Whether the change has landed and is recorded, so that only its temporary files are left to remove.
    pub is_done: bool,
}

/// Comes before the inverse.
#[derive(Serialize, Deserialize)]
struct Header {
    /// Of the journal's own file. One that came with a cloned repository cannot know it.
    identity: u64,
    token: u64,
    /// Which of the inverse's roots it lies in. That root may have another name by now.
    root: usize,
}

fn path() -> RelPathBuf {
    RelPath::ROOT.join(&temp_name("journal"))
}

fn tag(token: u64) -> String {
    format!("set{token}")
}

/// Holds the top folders of these roots. They are locked by name, since another process may list them in another order.
pub async fn lock_roots<'a>(
    workspace: &'a Workspace,
    host: &'a Host,
    roots: &BTreeSet<RootId>,
) -> Result<Locks<'a>, ChangeError> {
    let mut tops: Vec<_> =
        roots.iter().map(|root| RootPath { root: *root, path: RelPathBuf::default() }).collect();
    tops.sort_by_key(|top| workspace.root(top.root).names());
    Locks::take(
        workspace,
        host,
        &tops.iter().map(|top| Wanted::marker(top, None)).collect::<Vec<_>>(),
    )
    .await
}

impl Journal {
    pub async fn write(
        locks: &Locks<'_>,
        roots: &BTreeSet<RootId>,
        inverse: &Inverse<'_>,
    ) -> Result<Self, ChangeError> {
        let token = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
        let inverse = inverse.without_copies();
        let bytes = inverse.encode();
        for id in roots {
            let root = locks.workspace.root(*id);
            if let Err(cause) = write_in(root, locks, token, &bytes).await {
                roots.iter().for_each(|id| Self::remove(locks.workspace.root(*id)));
                return Err(ChangeError::new(&root.at(RelPathBuf::default()), cause));
            }
        }
        Ok(Self { tag: tag(token), inverse, is_done: false })
    }

    /// Whether anything has the journal's name.
    pub fn may_be_in(root: &Root) -> bool {
        root.exists(&path())
    }

    /// `None` unless a whole journal was written right here. Fails if it cannot be read.
    pub fn read(root: &Root) -> Result<Option<Self>, Cause> {
        if !root.is_file(&path()) {
            return Ok(None);
        }
        let bytes = match TempFile::open_to_read(root, &path())
            .map_err(Cause::from)
            .and_then(|file| file.read_all(SIZE))
        {
            Err(failure @ Cause::Io(_)) => return Err(failure),
            outcome => outcome.unwrap_or_default(),
        };
        Ok(Self::parse(root, &bytes))
    }

    /// From here on, nobody takes the change back.
    pub fn mark_done(root: &Root) {
        let journal = TempFile::at(root, path());
        let marked = journal.open_to_write(RelPath::ROOT).and_then(|file| {
            file.set_size(file.stat()?.size.saturating_sub(1))?;
            file.sync()
        });
        if marked.is_ok() {
            return journal.keep();
        }
        drop(journal);
        _ = root.sync_folder(RelPath::ROOT);
    }

    pub fn remove(root: &Root) {
        drop(TempFile::at(root, path()));
    }

    fn parse(root: &Root, bytes: &[u8]) -> Option<Self> {
        let (header, rest) = postcard::take_from_bytes::<Header>(bytes).ok()?;
        if root.identity(&path()) != Ok(header.identity) {
            return None;
        }
        let (mut inverse, end) = Inverse::decode_start(rest)?;
        inverse.roots.get_mut(header.root)?.clone_from(&root.names()[0]);
        Some(Self { tag: tag(header.token), inverse, is_done: end.is_empty() })
    }
}

async fn write_in(root: &Root, locks: &Locks<'_>, token: u64, inverse: &[u8]) -> Result<(), Cause> {
    Journal::remove(root);
    let journal = TempFile::at(root, path());
    let file = journal.create_file(RelPath::ROOT)?;
    // It holds lines of files that others may not read.
    _ = services::set_modes(locks.host, &[(journal.path(RelPath::ROOT), PRIVATE_FILE)]).await;
    let header = Header { identity: root.identity(&path())?, token, root: root.id.0 };
    let bytes = [&postcard::to_vec(&header).unwrap_or_default(), inverse, &[UNDER_WAY]].concat();
    file.write_all(0, &bytes, &|| locks.keep_alive())?;
    file.sync()?;
    _ = root.sync_folder(RelPath::ROOT);
    journal.keep();
    Ok(())
}
