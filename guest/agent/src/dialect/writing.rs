//! The arguments that the dialects' tools for writing and editing share, and the calls that they make.

use rootbound_core::fs::Writable;
use rootbound_core::tools::Intent;
use rootbound_wit::tools::{Cause, Conditions, Replacement};
use rootbound_wit::{invalid, limits};
use schemars::JsonSchema;
use serde::Deserialize;

use super::layout::changes;
use super::tool::Context;
use crate::call::{Change, ChangeRequest, Changed, Failure};

pub fn conditions(dry_run: Option<bool>) -> Conditions {
    Conditions { dry_run, expected: None }
}

// The options of a tool that writes a whole file.
#[derive(Deserialize, JsonSchema)]
pub struct WriteOptions {
    /// Add content at the end instead. Needs no prior read.
    append: Option<bool>,
    /// Sets or clears the executable bit. Leave out to keep the mode.
    executable: Option<bool>,
    /// Set only to drop lines that you have not read, on purpose.
    discard_unseen: Option<bool>,
    /// Only show the diff.
    pub dry_run: Option<bool>,
}

impl WriteOptions {
    pub async fn write(
        &self,
        context: &Context,
        path: &str,
        content: &str,
    ) -> Result<Changed, Failure> {
        let intent = if self.append == Some(true) {
            Intent::Append(content)
        } else {
            Intent::Write(content)
        };
        let request = ChangeRequest {
            discard_unseen: self.discard_unseen == Some(true),
            executable: self.executable,
            ..ChangeRequest::new(path, intent)
        };
        context.call.change(&[request], conditions(self.dry_run)).await
    }

    pub fn headline(&self, change: &Change) -> String {
        if self.append == Some(true) { changes::appended(change) } else { changes::written(change) }
    }
}

/// A call that has either the two strings or a list, for dialects that use these names.
pub struct Edits<'a> {
    pub path: &'a Option<String>,
    pub old_string: &'a Option<String>,
    pub new_string: &'a Option<String>,
    pub all: Option<bool>,
    /// Each with its own path, if it has one.
    pub listed: Vec<(Option<String>, Replacement)>,
    pub instruction: Option<&'a str>,
}

/// The edits of one file, with their positions in the list.
struct FileEdits {
    path: String,
    replacements: Vec<Replacement>,
    positions: Vec<usize>,
}

impl Edits<'_> {
    pub async fn make(
        mut self,
        context: &Context,
        conditions: Conditions,
    ) -> Result<Changed, Failure> {
        let edits = self.take_edits()?;
        limits::EDITS.check(edits.len()).map_err(|cause| cause.at(&edits[0].0))?;
        let files = by_file(context, edits);
        let requests: Vec<_> = files
            .iter()
            .map(|file| ChangeRequest {
                instruction: self.instruction,
                positions: &file.positions,
                ..ChangeRequest::new(&file.path, Intent::Edit(&file.replacements))
            })
            .collect();
        context.call.change(&requests, conditions).await
    }

    /// Every edit, with its path.
    fn take_edits(&mut self) -> Result<Vec<(String, Replacement)>, Cause> {
        let is_given = |text: &Option<String>| text.as_ref().is_some_and(|text| !text.is_empty());
        let listed = match (self.old_string, self.new_string) {
            _ if !self.listed.is_empty()
                && (is_given(self.old_string) || is_given(self.new_string)) =>
            {
                return Err(invalid(
                    "edits",
                    "cannot go with old_string and new_string. Put every edit in the list",
                ));
            }
            _ if !self.listed.is_empty() => std::mem::take(&mut self.listed),
            (Some(old), Some(new)) => vec![(None, Replacement::new(old, new))],
            (old, _) => {
                let name = if old.is_none() { "old_string" } else { "new_string" };
                return Err(invalid(name, "is missing. Send old_string and new_string, or edits"));
            }
        };
        let mut edits = Vec::new();
        for (path, edit) in listed {
            let path = path.or_else(|| self.path.clone());
            let path = path.ok_or_else(|| {
                invalid("path", "is missing. Send it for the call, or in every edit")
            })?;
            edits.push((path, Replacement { all: edit.all.or(self.all), ..edit }));
        }
        Ok(edits)
    }
}

/// A file may be spelled in several ways. One that cannot be written fails later, with its own error.
fn by_file(context: &Context, edits: Vec<(String, Replacement)>) -> Vec<FileEdits> {
    let is_one_file = edits.iter().all(|(path, _)| *path == edits[0].0);
    let mut files: Vec<(Option<Writable>, FileEdits)> = Vec::new();
    for (position, (path, replacement)) in edits.into_iter().enumerate() {
        let real = if is_one_file {
            None
        } else {
            context.call.workspace.writable(&path).ok().map(|(_, file)| file)
        };
        let known = files
            .iter()
            .position(|(other, file)| file.path == path || (real.is_some() && *other == real));
        let at = known.unwrap_or_else(|| {
            files.push((real, FileEdits { path, replacements: Vec::new(), positions: Vec::new() }));
            files.len() - 1
        });
        files[at].1.replacements.push(replacement);
        files[at].1.positions.push(position);
    }
    files.into_iter().map(|(_, file)| file).collect()
}
