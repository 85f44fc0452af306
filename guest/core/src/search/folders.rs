//! Reads folders in any order, and remembers the rules of those above them.

use std::collections::HashMap;
use std::rc::Rc;

use rootbound_wit::tools::Cause;

use crate::fs::Kind;
use crate::path::{RelPath, RelPathBuf};
use crate::rules::{FolderListing, Ignores};
use crate::scope::Scope;

pub struct Folders {
    /// The path that the call names.
    named: RelPathBuf,
    rules: HashMap<RelPathBuf, Rc<Ignores>>,
}

impl Folders {
    pub fn new(named: &RelPath) -> Self {
        Self { named: named.to_owned(), rules: HashMap::new() }
    }

    pub fn read(&mut self, scope: &Scope, folder: &RelPath) -> Result<FolderListing, Cause> {
        let outer = self.rules_above(scope, folder);
        let listing = FolderListing::read(
            &scope.root,
            &scope.access,
            folder,
            self.named.is_at_or_below(folder),
            &outer,
            None,
        )?;
        if listing.entries.iter().any(|entry| entry.kind == Kind::Folder) {
            self.remember(folder, &listing.ignores);
        }
        Ok(listing)
    }

    pub(super) fn remember(&mut self, folder: &RelPath, ignores: &Rc<Ignores>) {
        self.rules.insert(folder.to_owned(), ignores.clone());
    }

    fn rules_above(&mut self, scope: &Scope, folder: &RelPath) -> Rc<Ignores> {
        if folder.is_root() {
            return scope.outer_ignores();
        }
        let parent = folder.parent();
        if let Some(known) = self.rules.get(parent) {
            return known.clone();
        }
        let is_taken_back = scope.access.takes_back(parent, true);
        let is_named = self.named.is_at_or_below(parent);
        let ignores = self.rules_above(scope, parent).enter(
            &scope.root,
            parent,
            is_taken_back,
            is_named,
            |_| true,
        );
        self.remember(parent, &ignores);
        ignores
    }
}
