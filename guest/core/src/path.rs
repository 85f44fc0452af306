//! Paths below a root. What a model or a user typed stays a `&str` until `fs::resolve` has made one of these from it.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;

use ref_cast::{RefCastCustom, ref_cast_custom};
use serde::{Deserialize, Serialize};

/// Names joined by `/`, none of them empty, `.` or `..`. The root itself is the empty path.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash, RefCastCustom)]
#[repr(transparent)]
pub struct RelPath(str);

/// An owned [`RelPath`].
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RelPathBuf(String);

/// A root's position among the roots of a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RootId(pub usize);

/// A path in one of the roots.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RootPath {
    pub root: RootId,
    pub path: RelPathBuf,
}

impl RootId {
    /// The root at which relative paths start.
    pub const FIRST: Self = Self(0);
}

impl RootPath {
    /// The folder that holds it.
    pub fn folder(&self) -> Self {
        Self { root: self.root, path: self.path.parent().to_owned() }
    }
}

impl RelPath {
    pub const ROOT: &Self = Self::new("");

    #[ref_cast_custom]
    const fn new(path: &str) -> &Self;

    /// `None` unless the text already has the form of such a path.
    pub fn parse(path: &str) -> Option<&Self> {
        let is_plain =
            path.is_empty() || path.split('/').all(|name| !matches!(name, "" | "." | ".."));
        is_plain.then(|| Self::new(path))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// The last name; empty for the root.
    pub fn name(&self) -> &str {
        file_name(&self.0)
    }

    /// The folder that holds it. For the root, that is the root.
    pub fn parent(&self) -> &Self {
        Self::new(self.0.rsplit_once('/').map_or("", |(folder, _)| folder))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator('/')
    }

    /// The path of each name in turn: `a`, `a/b`, `a/b/c`.
    pub fn steps(&self) -> impl DoubleEndedIterator<Item = &Self> {
        let folders = self.0.match_indices('/').map(|(slash, _)| Self::new(&self.0[..slash]));
        folders.chain((!self.is_root()).then_some(self))
    }

    /// `names` comes from a listing or from our own code, and so needs no resolving.
    pub fn join(&self, names: &str) -> RelPathBuf {
        debug_assert!(
            !names.is_empty() && Self::parse(names).is_some(),
            "{names:?} is not a plain name"
        );
        let slash = if self.is_root() { "" } else { "/" };
        RelPathBuf([&self.0, slash, names].concat())
    }

    /// This path and then another. Either may be empty.
    pub fn extended(&self, below: &Self) -> RelPathBuf {
        if below.is_root() { self.to_owned() } else { self.join(&below.0) }
    }

    /// The path with a final slash, which is how a result shows a folder. Empty for the root.
    pub fn with_slash(&self) -> String {
        if self.is_root() { String::new() } else { [&self.0, "/"].concat() }
    }

    /// The rest of this path from a folder on. `None` unless it is that folder or lies below it.
    pub fn below(&self, folder: &Self) -> Option<&Self> {
        match self.0.strip_prefix(&folder.0)? {
            rest if rest.is_empty() || folder.is_root() => Some(Self::new(rest)),
            rest => rest.strip_prefix('/').map(Self::new),
        }
    }

    pub fn is_at_or_below(&self, folder: &Self) -> bool {
        self.below(folder).is_some()
    }
}

impl RelPathBuf {
    /// As [`RelPath::join`], in place.
    pub fn push(&mut self, name: &str) {
        if !self.0.is_empty() {
            self.0.push('/');
        }
        self.0.push_str(name);
    }

    /// Goes up to the parent.
    pub fn pop(&mut self) {
        self.0.truncate(self.parent().0.len());
    }
}

/// The order of two names or paths in a walk, each with whether it is a folder. A folder sorts as if it ended in a
/// slash, which is how the paths below it do.
pub fn walk_order((a, a_is_folder): (&str, bool), (b, b_is_folder): (&str, bool)) -> Ordering {
    let common = a.len().min(b.len());
    let rest = |path: &str, is_folder: bool| {
        path.as_bytes().get(common).copied().or(is_folder.then_some(b'/'))
    };
    let by_start = a.as_bytes()[..common].cmp(&b.as_bytes()[..common]);
    by_start
        .then_with(|| rest(a, a_is_folder).cmp(&rest(b, b_is_folder)))
        .then(a.len().cmp(&b.len()))
}

/// What follows the last slash of any path or glob.
pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

impl Deref for RelPathBuf {
    type Target = RelPath;

    fn deref(&self) -> &RelPath {
        RelPath::new(&self.0)
    }
}

impl Borrow<RelPath> for RelPathBuf {
    fn borrow(&self) -> &RelPath {
        self
    }
}

impl ToOwned for RelPath {
    type Owned = RelPathBuf;

    fn to_owned(&self) -> RelPathBuf {
        RelPathBuf(self.0.to_owned())
    }
}

impl From<RelPathBuf> for String {
    fn from(path: RelPathBuf) -> Self {
        path.0
    }
}

impl fmt::Display for RelPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::RelPath;
    use crate::testing::rel;

    #[test]
    fn only_plain_names_parse() {
        for odd in ["/a", "a/", "a//b", ".", "a/../b"] {
            assert_eq!(RelPath::parse(odd), None, "{odd}");
        }
    }

    #[test]
    fn a_folder_holds_only_paths_that_go_on_with_a_slash() {
        assert_eq!(rel("a/b/c").below(rel("a")), Some(rel("b/c")));
        assert_eq!(rel("a").below(RelPath::ROOT), Some(rel("a")));
        assert_eq!(rel("a").below(rel("a")), Some(RelPath::ROOT));
        assert_eq!(rel("ab").below(rel("a")), None);
    }

    #[test]
    fn steps_lead_from_the_root_to_the_path() {
        assert!(rel("a/b/c").steps().eq([rel("a"), rel("a/b"), rel("a/b/c")]));
        assert_eq!(RelPath::ROOT.steps().count(), 0);
    }
}
