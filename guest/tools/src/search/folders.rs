//! Reads folders in any order, and remembers the rules of those above them.

use std::collections::HashMap;
use std::rc::Rc;

use rootbound_wit::tools::ToolError;

use crate::fs::Kind;
use crate::rules::{Ignores, Listing};
use crate::workspace::Workspace;

/// Every `prefix` is a folder's path with a final slash, or empty for the root.
pub struct Folders {
    /// The path that the call names.
    named: String,
    rules: HashMap<String, Rc<Ignores>>,
}

impl Folders {
    pub fn new(named: &str) -> Self {
        Self { named: named.to_owned(), rules: HashMap::new() }
    }

    pub fn read(&mut self, workspace: &Workspace, prefix: &str) -> Result<Listing, ToolError> {
        let (outer, is_named) =
            (self.rules_above(workspace, prefix), self.named.starts_with(prefix));
        let listing =
            Listing::read(&workspace.root, &workspace.access, prefix, is_named, &outer, None)?;
        if listing.entries.iter().any(|entry| entry.kind == Kind::Folder) {
            self.remember(prefix, &listing.ignores);
        }
        Ok(listing)
    }

    pub(super) fn remember(&mut self, prefix: &str, ignores: &Rc<Ignores>) {
        self.rules.insert(prefix.to_owned(), ignores.clone());
    }

    fn rules_above(&mut self, workspace: &Workspace, prefix: &str) -> Rc<Ignores> {
        let Some(folder) = prefix.strip_suffix('/') else { return workspace.outer_ignores() };
        let above = &prefix[..folder.rfind('/').map_or(0, |slash| slash + 1)];
        self.rules.get(above).cloned().unwrap_or_else(|| {
            let (outer, is_named) =
                (self.rules_above(workspace, above), self.named.starts_with(above));
            let ignores =
                outer.enter(&workspace.root, &workspace.access, above, is_named, |_| true);
            self.remember(above, &ignores);
            ignores
        })
    }
}
