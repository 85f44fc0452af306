//! Plans moving and deleting. Both act on a link itself, and on a folder with all that it holds.

use std::rc::Rc;

use rootbound_wit::invalid;
use rootbound_wit::tools::{Cause, DeleteRequest, PathError, ToolError, WriteError};

use crate::changes::{FileChange, Outline, Planned, Tree};
use crate::fs::{Kind, ResolvedPath, Writable};
use crate::pause::Host;
use crate::rules::Need;
use crate::scope::Scope;
use crate::workspace::Workspace;

pub fn plan_move(
    workspace: &Workspace,
    host: &Host,
    source: &str,
    destination: &str,
) -> Result<Planned, ToolError> {
    let (from, outline) =
        existing(workspace, source).map_err(|cause| renamed(cause, "source").at(source))?;
    let to = free_path(workspace, destination, &from, &outline);
    let to = to.map_err(|cause| renamed(cause, "destination").at(destination))?;
    planned(workspace, host, FileChange::Move { from, to, outline: Rc::new(outline) })
        .map_err(|cause| cause.at(source))
}

pub async fn plan_delete(
    workspace: &Workspace,
    host: &Host,
    request: &DeleteRequest,
) -> Result<Planned, ToolError> {
    delete(workspace, host, request).await.map_err(|cause| cause.at(&request.path))
}

async fn delete(
    workspace: &Workspace,
    host: &Host,
    request: &DeleteRequest,
) -> Result<Planned, Cause> {
    let (file, outline) = existing(workspace, &request.path)?;
    if outline.has_odd_names {
        return Err(invalid("path", "holds a name that is not UTF-8, which no tool can delete"));
    }
    if outline.entries.len() > 1 && request.recursive != Some(true) {
        let count = outline.entries.len() - 1;
        return Err(invalid(
            "recursive",
            format!("must be true to delete this folder with what it holds ({count} in all)"),
        ));
    }
    let mut copy = None;
    if request.permanent != Some(true) {
        let mut tree = Tree::read(workspace.root(file.root), &outline).map_err(cannot_be_kept)?;
        tree.add_modes(host, &outline).await;
        copy = Some(Rc::new(tree));
    }
    planned(workspace, host, FileChange::Delete { file, outline: Rc::new(outline), copy })
}

fn cannot_be_kept(cause: Cause) -> Cause {
    let why = match cause {
        Cause::TooLarge(limit) => limit.to_string(),
        Cause::Path(PathError::SpecialFile) => {
            "a pipe, a socket or a device cannot be copied".to_owned()
        }
        Cause::Path(PathError::AbsoluteLink(_)) => {
            "this host cannot read an absolute link".to_owned()
        }
        Cause::Io(reason) => reason,
        other => return other,
    };
    invalid(
        "permanent",
        format!("must be true to delete this, since no copy can be kept for undo: {why}"),
    )
}

fn planned(workspace: &Workspace, host: &Host, change: FileChange) -> Result<Planned, Cause> {
    Planned::new(workspace, host.services, vec![(change, None)]).map_err(|error| error.cause)
}

fn existing(workspace: &Workspace, path: &str) -> Result<(Writable, Outline), Cause> {
    let (scope, folder, name) = split(workspace, path)?;
    let found = scope.root.stat(&folder.real.join(&name));
    let entry = scope.write_rules().permit_entry(
        &folder,
        &name,
        found.map_or(Kind::File, |stat| stat.kind),
    )?;
    if found.is_err_and(|error| error.is_absent()) {
        return Err(scope.not_found(
            &scope.resolve(&format!("./{}", &*folder.named.join(&name)), Need::Content)?,
        ));
    }
    let outline = Outline::read(scope, &entry)?;
    Ok((entry, outline))
}

fn free_path(
    workspace: &Workspace,
    path: &str,
    from: &Writable,
    outline: &Outline,
) -> Result<Writable, Cause> {
    let name_it = || {
        let example = format!("{}/{}", path.trim_end_matches('/'), from.path.name());
        invalid("destination", format!("is a folder. Send the whole new path, such as {example}"))
    };
    let (scope, folder, name) = match split(workspace, path) {
        Err(Cause::Path(PathError::IsRoot)) => return Err(name_it()),
        outcome => outcome?,
    };
    let to = scope.write_rules().permit_entry(&folder, &name, outline.kind())?;
    if to == *from {
        return Err(invalid("destination", "is the same as the source"));
    }
    if to.root == from.root && to.path.is_at_or_below(&from.path) {
        return Err(invalid("destination", "lies inside the source"));
    }
    match scope.root.stat(&to.path) {
        Ok(_) if scope.root.is_respelling(from, &to) => return Ok(to),
        Ok(stat) if stat.kind == Kind::Folder => return Err(name_it()),
        Ok(_) => return Err(WriteError::DestinationTaken.into()),
        Err(_) if path.ends_with('/') && outline.kind() != Kind::Folder => return Err(name_it()),
        Err(error) if !error.is_absent() => return Err(error.into()),
        Err(_) => {}
    }
    let new = ResolvedPath { named: folder.named.join(&name), real: to.path.clone(), stat: None };
    scope.check_new_path(path, &new)?;
    outline.check_fits(scope, &to)?;
    Ok(to)
}

/// The folder that holds a path, with links followed, and the last name. Fails for a root.
fn split<'a>(
    workspace: &'a Workspace,
    path: &str,
) -> Result<(&'a Scope, ResolvedPath, String), Cause> {
    if path.is_empty() {
        return Err(invalid("path", "must not be empty"));
    }
    let root = &workspace.first().root;
    root.check_spelling(path)?;
    let path = root.with_slashes(path);
    let trimmed = path.trim_end_matches('/');
    let (folder, name) = trimmed.split_at(trimmed.rfind('/').map_or(0, |slash| slash + 1));
    if workspace.names_root(trimmed) {
        return Err(PathError::IsRoot.into());
    }
    if matches!(name, "" | "." | ".." | "~") {
        let (scope, located) = workspace.locate(&path);
        workspace.check_not_root(&scope.root.at(scope.resolve(&located, Need::Content)?.real))?;
        if name != "~" {
            return Err(invalid("path", "must end in the name of a file or a folder"));
        }
    }
    let (scope, folder) = workspace.locate(folder);
    let folder = scope.resolve(&folder, Need::Content)?;
    if folder.stat.is_some() && !folder.is_folder() {
        return Err(PathError::NotFolder(scope.root.shown(folder.real.as_str())).into());
    }
    workspace.check_not_root(&scope.root.at(folder.real.join(name)))?;
    Ok((scope, folder, name.to_owned()))
}

/// A move has two paths, so an error says which one it is about.
fn renamed(cause: Cause, name: &str) -> Cause {
    match cause {
        Cause::InvalidArgument(argument) if argument.name == "path" => {
            invalid(name, argument.problem)
        }
        other => other,
    }
}
