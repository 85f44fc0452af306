//! Plans taking one change back.

use rootbound_wit::tools::{Cause, UndoError};

use crate::changes::{Inverse, Planned, Standing};
use crate::pause::Host;
use crate::workspace::Workspace;

/// `stored` is the change's [`Inverse`], and `what` describes it for an error. `None` if its files are as before it.
pub async fn plan_undo(
    workspace: &Workspace,
    host: &Host,
    stored: Option<Vec<u8>>,
    what: &str,
) -> Result<Option<Planned>, Cause> {
    let not_kept = || UndoError::NotKept(what.to_owned());
    let inverse = stored.and_then(|bytes| Inverse::decode(&bytes)).ok_or_else(not_kept)?;
    let mut changes = Vec::new();
    for standing in inverse.standings(workspace, host).await?.ok_or_else(not_kept)? {
        match standing {
            Standing::Stands(change) => changes.push((change, None)),
            Standing::Reverted => {}
            Standing::ChangedSince(path) => return Err(UndoError::LaterWork(path).into()),
        }
    }
    if changes.is_empty() {
        return Ok(None);
    }
    let mut planned =
        Planned::new(workspace, host.services, changes).map_err(|error| error.cause)?;
    planned.set.spare_folders = inverse.new_folders(workspace);
    Ok(Some(planned))
}
