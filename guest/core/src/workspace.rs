//! The roots that a call may reach.

use rootbound_wit::tools::{Cause, PathError, WriteError};

use crate::fs::{Destination, ResolvedPath, Root, Writable};
use crate::path::{RootId, RootPath};
use crate::rules::Need;
use crate::scope::Scope;

/// How often a path may lead from one root into another.
const MAX_CROSSINGS: usize = 8;

#[derive(Clone)]
pub struct Workspace(Vec<Scope>);

impl Workspace {
    /// There is at least one scope, and each stands at the position that its root's ID gives.
    pub fn new(scopes: Vec<Scope>) -> Self {
        debug_assert!(
            scopes.iter().enumerate().all(|(position, scope)| scope.root.id.0 == position)
        );
        Self(scopes)
    }

    /// The root at which relative paths start.
    pub fn first(&self) -> &Scope {
        self.scope(RootId::FIRST)
    }

    pub fn scope(&self, id: RootId) -> &Scope {
        &self.0[id.0]
    }

    pub fn root(&self, id: RootId) -> &Root {
        &self.scope(id).root
    }

    pub fn scopes(&self) -> &[Scope] {
        &self.0
    }

    /// A path as a result gives it.
    pub fn shown(&self, path: &RootPath) -> String {
        self.root(path.root).shown(path.path.as_str())
    }

    /// A path from one root as a result gives it. Where roots overlap, it is the same from each.
    pub(crate) fn shown_once(&self, scope: &Scope, path: String) -> String {
        if self.0.len() == 1 {
            return path;
        }
        let absolute = scope.root.absolute(&path);
        self.first()
            .root
            .below_name(&absolute)
            .filter(|rest| !rest.is_empty())
            .map_or_else(|| absolute.clone(), str::to_owned)
    }

    /// The same path as a read or a write knows it.
    pub(crate) fn in_innermost_root(&self, path: &RootPath) -> RootPath {
        let in_inner_root = |scope: &Scope| {
            let inner = self.root(path.root).path_of(&scope.root)?;
            Some(scope.root.at(path.path.below(inner)?.to_owned()))
        };
        let deeper =
            self.0.iter().filter_map(in_inner_root).min_by_key(|deeper| deeper.path.as_str().len());
        deeper.unwrap_or_else(|| path.clone())
    }

    /// A path that a result gives, with its root's name in front.
    pub fn absolute(&self, shown: &str) -> String {
        match &self.scope_of(shown).root {
            first if first.id == RootId::FIRST && !first.is_absolute(shown) => {
                first.absolute(shown)
            }
            _ => shown.to_owned(),
        }
    }

    /// The root in which a path ends up, through links and `..`, and the path as that root takes it.
    pub fn locate(&self, path: &str) -> (&Scope, String) {
        let mut path = path.to_owned();
        for _ in 0..if self.0.len() > 1 { MAX_CROSSINGS } else { 0 } {
            let scope = self.scope_of(&path);
            path = match scope.access.destination(&scope.root, &path) {
                Ok(Destination::Outside(rest)) if self.innermost(&rest).is_some() => rest,
                Ok(Destination::Inside(resolved)) => {
                    let real = scope.root.absolute(resolved.real.as_str());
                    if self.innermost(&real).is_none_or(|inner| inner.root.id == scope.root.id) {
                        break;
                    }
                    real
                }
                _ => break,
            };
        }
        (self.scope_of(&path), path)
    }

    /// A path in any root that may be written, whether anything is there or not.
    pub fn writable(&self, path: &str) -> Result<(ResolvedPath, Writable), Cause> {
        let (scope, path) = self.locate(path);
        scope.writable(&path)
    }

    /// The absolute paths under which a change may have recorded a path: as it is named, and with links resolved.
    pub fn spellings(&self, path: &str) -> Vec<String> {
        let (scope, located) = self.locate(path);
        match scope.resolve(&located, Need::Content) {
            Ok(found) => {
                [found.named, found.real].map(|path| scope.root.absolute(path.as_str())).into()
            }
            Err(_) => vec![self.absolute(path)],
        }
    }

    /// Fails unless the folder that holds a permitted path is still where it was, and is no git folder.
    pub fn check_folder_of(&self, file: &Writable) -> Result<(), Cause> {
        let (scope, folder) = (self.scope(file.root), file.path.parent());
        let now = scope.resolve(&format!("./{folder}"), Need::Content)?;
        if *now.real != *folder {
            return Err(WriteError::Changed.into());
        }
        scope.write_rules().check_outside_git(&now)
    }

    /// Whether a path is spelled as the name of a root.
    pub(crate) fn names_root(&self, path: &str) -> bool {
        self.0.iter().any(|scope| scope.root.below_name(path) == Some(""))
    }

    /// Fails if the path is that of a root.
    pub(crate) fn check_not_root(&self, path: &RootPath) -> Result<(), PathError> {
        let inner_roots = self.scope(path.root).access.inner_roots();
        if path.path.is_root() || inner_roots.contains(&&*path.path) {
            Err(PathError::IsRoot)
        } else {
            Ok(())
        }
    }

    /// The root at which a path starts. If it names none, that is the first, which may refuse it.
    fn scope_of(&self, path: &str) -> &Scope {
        self.innermost(path).unwrap_or(self.first())
    }

    fn innermost(&self, path: &str) -> Option<&Scope> {
        let path = self.first().root.with_slashes(path);
        let holding =
            self.0.iter().filter_map(|scope| Some((scope.root.below_name(&path)?.len(), scope)));
        holding.min_by_key(|(rest, _)| *rest).map(|(_, scope)| scope)
    }

    /// Whether the rules of every root are those of `other`.
    pub fn has_same_rules(&self, other: &Self) -> bool {
        self.0
            .iter()
            .zip(&other.0)
            .all(|(own, other)| own.access.fingerprint == other.access.fingerprint)
    }
}

#[cfg(test)]
mod tests {
    use super::Workspace;
    use crate::path::RootId;
    use crate::rules::Policy;
    use crate::testing::{Tree, scope};

    #[test]
    fn a_path_belongs_to_the_innermost_root_that_holds_it() {
        let tree = Tree::with(&[]);
        let roots = ["/a", "/b", "/a/inner"]
            .into_iter()
            .enumerate()
            .map(|(id, name)| tree.root_as(RootId(id), name));
        let workspace = Workspace::new(roots.map(|root| scope(root, Policy::default())).collect());
        for (path, id) in [
            ("x", 0),
            ("/a/x", 0),
            ("/b", 1),
            ("/a/inner/x", 2),
            ("/a/innermost", 0),
            ("/elsewhere", 0),
            ("inner/x", 2),
            ("../b/x", 1),
            ("/b/../a/inner", 2),
            ("../elsewhere/../b", 0),
        ] {
            assert_eq!(workspace.locate(path).0.root.id, RootId(id), "{path}");
        }
    }
}
