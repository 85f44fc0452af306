//! Keeps other writers out of the folders in which a change is made.
//!
//! Either the host locks a folder and makes its temporary files, or the guest takes a lease there.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use rootbound_wit::host::{Answer, Request, TempFileError, TempFileRequest};
use rootbound_wit::tools::{Cause, WriteError};

use super::outline::Outline;
use super::services::place;
use super::set::ChangeError;
use crate::fs::{Kind, Lease, TempFile, temp_path};
use crate::path::{RelPath, RootPath};
use crate::pause::Host;
use crate::workspace::Workspace;

/// Well within the time after which other writers take a lease for abandoned.
const KEEP_ALIVE_EVERY: Duration = Duration::from_millis(200);
const OPEN_LEASES: usize = 16;

pub struct Locks<'a> {
    pub workspace: &'a Workspace,
    pub host: &'a Host,
    uses_leases: bool,
    leases: BTreeMap<RootPath, Lease<'a>>,
    /// The file that the host has made in each folder that it holds. It keeps writers in other hosts waiting.
    markers: Vec<TempFile<'a>>,
    kept_alive: Cell<Instant>,
}

/// A temporary file that is wanted.
pub struct Wanted<'a> {
    pub path: RootPath,
    /// The path that an error names.
    pub for_file: &'a RootPath,
    pub replaces: Option<&'a str>,
}

impl<'a> Wanted<'a> {
    /// The marker of the folder that holds a file, or of a root.
    pub fn marker(for_file: &'a RootPath, replaces: Option<&'a str>) -> Self {
        Self {
            path: RootPath { root: for_file.root, path: temp_path(for_file.path.parent()) },
            for_file,
            replaces,
        }
    }
}

impl<'a> Locks<'a> {
    /// Holds the folders of these markers, which are in order, until it is dropped.
    pub async fn take(
        workspace: &'a Workspace,
        host: &'a Host,
        markers: &[Wanted<'_>],
    ) -> Result<Self, ChangeError> {
        let mut locks = Self {
            workspace,
            host,
            uses_leases: !host.services.temp_files,
            leases: BTreeMap::new(),
            markers: Vec::new(),
            kept_alive: Cell::new(Instant::now()),
        };
        let started = Instant::now();
        loop {
            locks.markers = locks.make(markers, true).await?;
            let Some(leased) =
                markers.iter().find(|marker| locks.is_leased_by_another(&marker.path.folder()))
            else {
                return Ok(locks);
            };
            // A writer in another host was there first, and waits for the marker to go.
            locks.markers.clear();
            locks
                .wait_for_lease(&leased.path.folder(), started)
                .map_err(|cause| ChangeError::new(leased.for_file, cause))?;
        }
    }

    /// The marker of a change to one file is also its temporary file. `None` under a lease.
    pub fn take_marker(&mut self) -> Option<TempFile<'a>> {
        self.markers.pop()
    }

    /// Waits for the writers in more folders, and makes these files there. Under leases it makes none.
    ///
    /// The host does not go on holding those folders. The journal keeps later writers out.
    pub async fn make_temp_files(
        &mut self,
        wanted: &[Wanted<'_>],
    ) -> Result<Vec<TempFile<'a>>, ChangeError> {
        let temp_files = self.make(wanted, false).await?;
        for Wanted { path, for_file, .. } in wanted {
            self.wait_for_lease(&path.folder(), Instant::now())
                .map_err(|cause| ChangeError::new(for_file, cause))?;
        }
        Ok(temp_files)
    }

    /// Waits while another writer has a lease on a folder, and clears the lease of one that died.
    pub fn wait_for_lease(&self, folder: &RootPath, started: Instant) -> Result<(), Cause> {
        while self.is_leased_by_another(folder) {
            self.keep_alive();
            Lease::wait_briefly(self.workspace.root(folder.root), &folder.path, started)?;
        }
        Ok(())
    }

    /// Waits for the writers that were at work inside a tree before the journal was there to keep them out.
    pub fn wait_for_writers_in(&self, outline: &Outline) -> Result<(), Cause> {
        for (folder, _) in outline.entries.iter().filter(|(_, stat)| stat.kind == Kind::Folder) {
            let (root, started) = (self.workspace.root(folder.root), Instant::now());
            while Lease::has_writer(root, &folder.path) {
                self.keep_alive();
                Lease::wait_briefly(root, &folder.path, started)?;
            }
        }
        Ok(())
    }

    /// Goes on holding only the tops of roots. A folder with a lease in it cannot be removed.
    pub fn release_folders(&mut self) {
        self.leases.retain(|folder, _| folder.path.is_root());
    }

    pub fn lease(&self, folder: &RootPath) -> Option<&Lease<'a>> {
        self.leases.get(folder)
    }

    pub fn keep_alive(&self) {
        if self.kept_alive.get().elapsed() > KEEP_ALIVE_EVERY {
            self.leases.values().for_each(Lease::keep_alive);
            self.markers.iter().for_each(TempFile::touch);
            self.kept_alive.set(Instant::now());
        }
    }

    fn is_leased_by_another(&self, folder: &RootPath) -> bool {
        !self.leases.contains_key(folder)
            && Lease::is_held(self.workspace.root(folder.root), &folder.path)
    }

    async fn make(
        &mut self,
        wanted: &[Wanted<'_>],
        hold: bool,
    ) -> Result<Vec<TempFile<'a>>, ChangeError> {
        if !self.uses_leases {
            if let Some(temp_files) = self.ask_host(wanted, hold).await? {
                return Ok(temp_files);
            }
            self.uses_leases = true;
            let held: Vec<_> =
                self.markers.drain(..).map(|marker| marker.path(RelPath::ROOT)).collect();
            for marker in held {
                self.take_lease(marker.folder())
                    .map_err(|cause| ChangeError::new(wanted[0].for_file, cause))?;
            }
        }
        for Wanted { path, for_file, .. } in wanted {
            self.take_lease(path.folder()).map_err(|cause| ChangeError::new(for_file, cause))?;
        }
        Ok(Vec::new())
    }

    fn take_lease(&mut self, folder: RootPath) -> Result<(), Cause> {
        if !self.leases.contains_key(&folder) {
            let mut lease =
                Lease::take(self.workspace.root(folder.root), &folder.path, &|| self.keep_alive())?;
            if self.leases.len() >= OPEN_LEASES {
                lease.close_file();
            }
            self.leases.insert(folder, lease);
        }
        Ok(())
    }

    /// `None` if the host cannot make them on this file system.
    async fn ask_host(
        &self,
        wanted: &[Wanted<'_>],
        hold: bool,
    ) -> Result<Option<Vec<TempFile<'a>>>, ChangeError> {
        let request = |wanted: &Wanted| TempFileRequest {
            folder: place(&wanted.path.folder()),
            name: wanted.path.path.name().to_owned(),
            replaces: wanted.replaces.map(str::to_owned),
            hold,
        };
        let own = |wanted: &Wanted| {
            TempFile::at(self.workspace.root(wanted.path.root), wanted.path.path.clone())
        };
        match self.host.ask(Request::TempFiles(wanted.iter().map(request).collect())).await {
            Answer::TempFiles(None) => Ok(Some(wanted.iter().map(own).collect())),
            Answer::TempFiles(Some((position, error))) => {
                // A marker that the host has not made is another writer's.
                if !hold {
                    wanted.iter().map(own).for_each(drop);
                }
                let failed = wanted.get(position as usize).unwrap_or(&wanted[0]);
                cause_of(error)
                    .map_or(Ok(None), |cause| Err(ChangeError::new(failed.for_file, cause)))
            }
            _ => Err(ChangeError::new(wanted[0].for_file, Cause::Cancelled)),
        }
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
