//! The roots that a call may reach.

use crate::fs::Root;
use crate::path::RootId;
use crate::scope::Scope;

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

    /// The innermost root in which an absolute path lies. For any other path it is the first, which may refuse it.
    pub fn scope_of(&self, path: &str) -> &Scope {
        let holding = self.0.iter().filter(|scope| scope.root.is_absolute(path));
        let holding = holding.filter_map(|scope| Some((scope.root.relative(path)?.len(), scope)));
        holding.min_by_key(|(rest, _)| *rest).map_or(self.first(), |(_, scope)| scope)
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
        ] {
            assert_eq!(workspace.scope_of(path).root.id, RootId(id), "{path}");
        }
    }
}
