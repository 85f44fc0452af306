//! What a change asks of a host that can do more than WASI: modes, and one sync for many files.

use rootbound_wit::host::{Answer, Place, Request};
use rootbound_wit::tools::Cause;
use serde::{Deserialize, Serialize};

use crate::path::RootPath;
use crate::pause::Host;

/// Only the owner may use it.
pub const PRIVATE_FILE: u32 = 0o600;
pub const PRIVATE_FOLDER: u32 = 0o700;

/// Part of a stored format: see [`Inverse`](super::Inverse).
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ModeChange {
    pub before: u32,
    pub after: u32,
}

impl ModeChange {
    /// `None` if the file is so already, or the host cannot tell.
    pub async fn to_executable(host: &Host, file: &RootPath, executable: bool) -> Option<Self> {
        let before = (*modes(host, [file]).await.first()?)?;
        // As `chmod +x` does under the usual umask: whoever may read it may run it.
        let after = if executable { before | (before & 0o444) >> 2 } else { before & !0o111 };
        (before != after).then_some(Self { before, after })
    }
}

pub fn place(path: &RootPath) -> Place {
    Place { root: path.root.0 as u32, path: path.path.to_string() }
}

/// Empty if the host cannot tell.
pub async fn modes<'a>(
    host: &Host,
    paths: impl IntoIterator<Item = &'a RootPath>,
) -> Vec<Option<u32>> {
    if !host.services.modes {
        return Vec::new();
    }
    match host.ask(Request::Modes(paths.into_iter().map(place).collect())).await {
        Answer::Modes(modes) => modes,
        _ => Vec::new(),
    }
}

/// Does nothing in a host that cannot.
pub async fn set_modes(host: &Host, modes: &[(RootPath, u32)]) -> Result<(), Cause> {
    if modes.is_empty() || !host.services.modes {
        return Ok(());
    }
    let request =
        Request::SetModes(modes.iter().map(|(path, mode)| (place(path), *mode)).collect());
    done(host, request, "the mode could not be set").await
}

pub async fn sync(host: &Host, folders: impl IntoIterator<Item = &RootPath>) -> Result<(), Cause> {
    let request = Request::Sync(folders.into_iter().map(place).collect());
    done(host, request, "the new files did not reach the disk, which may be full").await
}

async fn done(host: &Host, request: Request, failure: &str) -> Result<(), Cause> {
    match host.ask(request).await {
        Answer::Done(true) => Ok(()),
        _ => Err(Cause::Io(failure.to_owned())),
    }
}
