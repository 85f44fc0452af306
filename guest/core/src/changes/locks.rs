//! Keeps other writers out of the folders in which a change is made.

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use rootbound_wit::host::{Answer, Request, TempFileError, TempFileRequest};
use rootbound_wit::tools::{Cause, WriteError};

use super::set::{ChangeError, ChangeSet, FileChange};
use crate::fs::{Lease, TempFile, Writable, temp_path};
use crate::path::{RelPath, RootId, RootPath};
use crate::pause::Host;
use crate::workspace::Workspace;

type Folder<'a> = (RootId, &'a RelPath);

/// The files of each folder, each with whether it is to be replaced. Writers lock folders in this order, so none
/// waits for one that waits for it.
type ByFolder<'a> = BTreeMap<Folder<'a>, Vec<(&'a Writable, bool)>>;

/// Either the host locks the folders, or the guest takes leases. The other map is empty.
pub struct Locks<'a> {
    /// The temporary file that the host has made for each path.
    pub temp_files: HashMap<&'a RootPath, TempFile<'a>>,
    pub leases: BTreeMap<Folder<'a>, Lease<'a>>,
}

impl<'a> Locks<'a> {
    pub async fn take(
        workspace: &'a Workspace,
        host: &Host,
        set: &'a ChangeSet,
    ) -> Result<Self, ChangeError> {
        let mut folders = ByFolder::new();
        for change in set.changes() {
            for file in change.files() {
                let is_replaced = matches!(change, FileChange::Modify { .. });
                folders
                    .entry((file.root, file.path.parent()))
                    .or_default()
                    .push((file, is_replaced));
            }
        }
        if host.services.temp_files
            && let Some(temp_files) = ask_host(workspace, host, &folders).await?
        {
            return Ok(Self { temp_files, leases: BTreeMap::new() });
        }
        let mut leases = BTreeMap::new();
        for (&(root, folder), files) in &folders {
            leases.values().for_each(Lease::keep_alive);
            let lease = Lease::take(workspace.root(root), folder)
                .map_err(|cause| ChangeError::new(files[0].0, cause))?;
            leases.insert((root, folder), lease);
        }
        Ok(Self { temp_files: HashMap::new(), leases })
    }
}

/// `None` if the host cannot make them on this file system.
async fn ask_host<'a>(
    workspace: &'a Workspace,
    host: &Host,
    folders: &ByFolder<'a>,
) -> Result<Option<HashMap<&'a RootPath, TempFile<'a>>>, ChangeError> {
    let mut wanted = Vec::new();
    let mut requests = Vec::new();
    for (&(root, folder), files) in folders {
        for (number, &(file, is_replaced)) in files.iter().enumerate() {
            let path = temp_path(folder, number);
            requests.push(TempFileRequest {
                root: root.0 as u32,
                folder: folder.to_string(),
                name: path.name().to_owned(),
                replaces: is_replaced.then(|| file.path.name().to_owned()),
            });
            wanted.push((&**file, path));
        }
    }
    let started = Instant::now();
    loop {
        match host.ask(Request::TempFiles(requests.clone())).await {
            Answer::TempFiles(None) => {}
            Answer::TempFiles(Some((position, error))) => {
                let Some(cause) = cause_of(error) else { return Ok(None) };
                return Err(ChangeError::new(
                    wanted.get(position as usize).unwrap_or(&wanted[0]).0,
                    cause,
                ));
            }
            _ => return Err(ChangeError::new(wanted[0].0, Cause::Cancelled)),
        }
        let temp_files = wanted
            .iter()
            .map(|(file, path)| (*file, TempFile::at(workspace.root(file.root), path.clone())));
        let temp_files: HashMap<_, _> = temp_files.collect();
        // A temporary file keeps writers in other hosts waiting, unless one of them was there first.
        let leased = folders
            .iter()
            .find(|((root, folder), _)| Lease::is_held(workspace.root(*root), folder));
        let Some((&(root, folder), files)) = leased else {
            for (&(root, folder), files) in folders {
                TempFile::remove_stale(workspace.root(root), folder, files.len());
            }
            return Ok(Some(temp_files));
        };
        drop(temp_files);
        Lease::wait_until_free(workspace.root(root), folder, started)
            .map_err(|cause| ChangeError::new(files[0].0, cause))?;
    }
}

fn cause_of(error: TempFileError) -> Option<Cause> {
    match error {
        TempFileError::Unsupported => None,
        TempFileError::ReadOnly => Some(WriteError::ReadOnly.into()),
        TempFileError::ForeignOwner => Some(WriteError::ForeignOwner.into()),
        TempFileError::Busy => Some(WriteError::Busy.into()),
        TempFileError::Io(reason) => Some(Cause::Io(reason)),
    }
}
