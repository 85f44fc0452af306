//! A file, a link, or a folder with all that it holds, as far as `stat` tells. The rules permit changing every part.

use std::hash::{DefaultHasher, Hash, Hasher};

use rootbound_text::names;
use rootbound_wit::limits;
use rootbound_wit::tools::{Cause, PathError};

use crate::fs::{self, Kind, Stat, Writable};
use crate::path::RelPath;
use crate::scope::Scope;

pub struct Outline {
    /// The top comes first, and each folder before what it holds.
    pub entries: Vec<(Writable, Stat)>,
    /// Whether it also holds names that are not UTF-8, which WASI cannot reach.
    pub has_odd_names: bool,
}

impl Outline {
    pub fn read(scope: &Scope, top: &Writable) -> Result<Self, Cause> {
        let (root, rules) = (&scope.root, scope.write_rules());
        let stat = root.stat(&top.path)?;
        check_not_secret(scope, &top.path, stat.kind)?;
        let mut outline = Self { entries: vec![(top.clone(), stat)], has_odd_names: false };
        let mut folders = Vec::from_iter((stat.kind == Kind::Folder).then(|| top.path.clone()));
        while let Some(folder) = folders.pop() {
            let mut names = root.list(&folder)?;
            outline.has_odd_names |= names.not_utf8 > 0;
            limits::TREE_ENTRIES.check(outline.entries.len() + names.entries.len())?;
            names.entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            for (name, _) in names.entries.iter().filter(|(name, _)| !fs::is_temporary(name)) {
                let path = folder.join(name);
                let stat = root.stat(&path)?;
                check_not_secret(scope, &path, stat.kind).map_err(held)?;
                folders.extend((stat.kind == Kind::Folder).then(|| path.clone()));
                outline.entries.push((rules.permit_inside(path, stat.kind).map_err(held)?, stat));
            }
        }
        Ok(outline)
    }

    /// Fails unless the rules of `scope` would permit all that it holds below another path.
    pub fn check_fits(&self, scope: &Scope, top: &Writable) -> Result<(), PathError> {
        let inner =
            self.entries[1..].iter().map(|(entry, stat)| (self.below_top(entry), stat.kind));
        check_inside(scope, top, inner)
    }

    pub fn kind(&self) -> Kind {
        self.entries[0].1.kind
    }

    pub fn below_top<'a>(&self, entry: &'a Writable) -> &'a RelPath {
        entry.path.below(&self.entries[0].0.path).unwrap_or(RelPath::ROOT)
    }

    /// Changes with any name, size or time of change. It is never stored.
    pub fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for (entry, stat) in &self.entries {
            let stamp = (stat.kind != Kind::Folder).then_some((stat.size, stat.modified));
            (&entry.path, stat.kind as u8, stamp).hash(&mut hasher);
        }
        hasher.finish()
    }
}

/// Fails unless the rules permit these paths below a folder. Each folder comes before what it holds.
pub fn check_inside<'a>(
    scope: &Scope,
    top: &Writable,
    inner: impl Iterator<Item = (&'a RelPath, Kind)>,
) -> Result<(), PathError> {
    let rules = scope.write_rules();
    for (below, kind) in inner {
        rules.permit_inside(top.path.extended(below), kind).map_err(held)?;
    }
    Ok(())
}

/// A secret may be hidden by its name, which a move would change.
fn check_not_secret(scope: &Scope, path: &RelPath, kind: Kind) -> Result<(), PathError> {
    if kind == Kind::File
        && names::is_secret(path.name())
        && let Err(Cause::Path(hidden @ PathError::Ignored(_))) = scope.readable(path.as_str())
    {
        return Err(hidden);
    }
    Ok(())
}

/// The error names the rule, and not the path that it hides.
fn held(error: PathError) -> PathError {
    match error {
        PathError::Ignored(rule) | PathError::Protected(rule) => PathError::HoldsProtected(rule),
        other => other,
    }
}
