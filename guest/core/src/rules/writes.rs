//! Permits to write: the rules that hide, and those that only forbid changes.

use rootbound_wit::tools::{Cause, PathError};

use super::access::{Access, Need, steps};
use super::git_folder::is_in_git_folder;
use super::protected::Protected;
use crate::fs::{Kind, ResolvedPath, Root, Stat, Writable};
use crate::path::{RelPath, RelPathBuf};

pub struct WriteRules<'a> {
    pub root: &'a Root,
    pub access: &'a Access,
    pub protected: &'a Protected,
}

impl Access {
    pub(crate) fn protected(&self, root: &Root) -> Protected {
        Protected::find_all(root, &self.policy, &self.inner_roots(), &self.in_outer_roots())
    }
}

impl WriteRules<'_> {
    /// For a path that is followed to its end.
    pub fn permit(&self, resolved: &ResolvedPath) -> Result<Writable, Cause> {
        if self.root.is_read_only {
            return Err(PathError::ReadOnlyRoot.into());
        }
        let forbidding = steps(resolved)
            .find_map(|(step, is_folder)| self.access.forbidding_rules(step, is_folder));
        if let Some(rules) = forbidding {
            return Err(PathError::Protected(rules).into());
        }
        self.check_outside_git(resolved)?;
        let name = self
            .protected
            .holding(&resolved.named)
            .or_else(|| self.protected.holding(&resolved.real));
        match name {
            Some(name) => Err(PathError::Protected(name.to_owned()).into()),
            None => Ok(Writable::unchecked(self.root.at(resolved.real.clone()))),
        }
    }

    pub fn check_outside_git(&self, resolved: &ResolvedPath) -> Result<(), Cause> {
        if is_in_git_folder(self.root, resolved) {
            return Err(PathError::Protected(".git".to_owned()).into());
        }
        Ok(())
    }

    /// For a name in a folder, where an entry of this kind is or is to be. A link there is not followed.
    pub fn permit_entry(
        &self,
        folder: &ResolvedPath,
        name: &str,
        kind: Kind,
    ) -> Result<Writable, Cause> {
        let entry = ResolvedPath {
            named: folder.named.join(name),
            real: folder.real.join(name),
            stat: Some(Stat::of_kind(kind)),
        };
        for (step, is_folder) in steps(&entry) {
            self.access.check_step(step, is_folder, Need::Content)?;
        }
        self.check_link(&entry.real, kind)?;
        self.permit(&entry)
    }

    /// As [`Self::permit_entry`], but quick, for a real path in a folder that has been permitted.
    pub fn permit_inside(&self, path: RelPathBuf, kind: Kind) -> Result<Writable, PathError> {
        let is_folder = kind == Kind::Folder;
        self.access.check_step(&path, is_folder, Need::Content)?;
        self.check_link(&path, kind)?;
        let is_git = || {
            let stat = Some(Stat::of_kind(kind));
            is_in_git_folder(
                self.root,
                &ResolvedPath { named: path.clone(), real: path.clone(), stat },
            )
        };
        let rule = self.access.forbidding_rules(&path, is_folder);
        match rule.as_deref().or_else(|| self.protected.holding(&path)) {
            Some(rule) => Err(PathError::Protected(rule.to_owned())),
            None if is_folder && is_git() => Err(PathError::Protected(".git".to_owned())),
            None => Ok(Writable::unchecked(self.root.at(path))),
        }
    }

    fn check_link(&self, path: &RelPath, kind: Kind) -> Result<(), PathError> {
        if kind != Kind::Link {
            return Ok(());
        }
        // It may stand for a folder, which rules that end in a slash are about.
        self.access.check_step(path, true, Need::Content)?;
        let rule = self.access.forbidding_rules(path, true);
        match rule.as_deref().or_else(|| self.protected.reached_through(self.root, path)) {
            Some(rule) => Err(PathError::Protected(rule.to_owned())),
            None => Ok(()),
        }
    }
}
