//! The WIT's `tools` interface: each call stands alone, under the default rules.

use std::cell::RefCell;
use std::rc::Rc;

use rootbound_text::charset::Locale;
use rootbound_wit::session::{Config, Dialect, Repository};
use rootbound_wit::tools::{
    CellEdit, Change, Conditions, GlobRequest, GlobResult, GrepRequest, GrepResult, ListRequest,
    Listing, ReadRequest, Reading, Replacement, Rung, ToolError,
};

use crate::fs::{self, Root};
use crate::rules::{Access, Policy};
use crate::tool::change::{Plan, Target};
use crate::workspace::{self, Workspace};
use crate::{pause, tool};

pub fn list_directory(request: &ListRequest) -> Result<Listing, ToolError> {
    tool::list::list(&workspace()?, request)
}

pub fn read_file(request: &ReadRequest) -> Result<Reading, ToolError> {
    tool::read::read(&workspace()?, request)
}

pub fn glob(request: &GlobRequest) -> Result<GlobResult, ToolError> {
    pause::alone(async |host| {
        tool::glob::glob(&workspace()?, host, &RefCell::default(), request).await
    })
}

pub fn grep(request: &GrepRequest) -> Result<GrepResult, ToolError> {
    pause::alone(async |host| {
        tool::grep::grep(&workspace()?, host, &RefCell::default(), request).await
    })
}

pub fn write_file(
    path: &str,
    content: &str,
    conditions: Option<Conditions>,
) -> Result<Change, ToolError> {
    change(path, conditions, |target| Ok((target.plan(target.with_content(content)?)?, Vec::new())))
}

pub fn edit_file(
    path: &str,
    replacements: &[Replacement],
    conditions: Option<Conditions>,
) -> Result<Change, ToolError> {
    change(path, conditions, |target| {
        tool::edit::plan(target, replacements)
            .map(|planned| (planned.plan, planned.matches.rungs))
            .map_err(|failed| failed.error)
    })
}

pub fn edit_notebook(
    path: &str,
    edit: &CellEdit,
    conditions: Option<Conditions>,
) -> Result<Change, ToolError> {
    change(path, conditions, |target| Ok((tool::notebook::plan(target, edit)?.plan, Vec::new())))
}

fn change(
    path: &str,
    conditions: Option<Conditions>,
    plan: impl FnOnce(&Target) -> Result<(Plan, Vec<Rung>), ToolError>,
) -> Result<Change, ToolError> {
    let Conditions { dry_run, expected } =
        conditions.unwrap_or(Conditions { dry_run: None, expected: None });
    let workspace = workspace()?;
    let target = Target::open(&workspace, path)?;
    let previous = target.fingerprint().unwrap_or(fs::ABSENT);
    if expected.is_some_and(|expected| expected != previous) {
        return Err(ToolError::Changed);
    }
    let (Plan { after, diff, .. }, rungs) = plan(&target)?;
    if dry_run != Some(true) {
        pause::alone(async |host| target.apply(host, &after, &|| Ok(())).await)?;
    }
    Ok(Change {
        location: target.place.location(&workspace.root),
        diff,
        previous: Some(previous),
        fingerprint: fs::fingerprint(after.bytes()),
        rungs,
        guess: workspace::guess(after.encoding()),
    })
}

fn workspace() -> Result<Workspace, ToolError> {
    let config = Config::new(Dialect::Qwen);
    let root = Root::open(&config).map_err(ToolError::UnusableRoot)?;
    let access = Access::load(&root, Policy::default(), Locale::default(), None)
        .map_err(ToolError::UnusableRoot)?;
    Ok(Workspace::new(
        Rc::new(root),
        access,
        Rc::new(Repository::unknown()),
        Rc::default(),
        &config,
    ))
}
