//! Where a path leads. The sandbox would stop an escape anyway; this words the refusal, and tells the
//! rules which file a link really names.

use rootbound_wit::tools::{Cause, Location, PathError};
use rootbound_wit::{invalid, limits};

use super::root::Root;
use super::stat::{Kind, Stat};
use crate::path::{RelPath, RelPathBuf, RootId};

const MAX_LINKS: usize = 40;

/// A path that stays inside its root. It permits nothing: see [`Readable`](super::Readable).
#[derive(Clone, Debug)]
pub struct ResolvedPath {
    /// As it was named, without `.` and `..`.
    pub named: RelPathBuf,
    /// With every link resolved.
    pub real: RelPathBuf,
    /// `None` if nothing is there.
    pub stat: Option<Stat>,
}

/// Where a path ends up, seen from one root.
pub enum Destination {
    Inside(ResolvedPath),
    /// It leaves the root, and goes on as this path, which may lie in another.
    Outside(String),
}

impl Root {
    pub(crate) fn resolve(&self, path: &str) -> Result<ResolvedPath, Cause> {
        self.resolve_guarded(path, |_, _| Ok(()))
    }

    /// A relative path starts at `folder`.
    pub(crate) fn resolve_from(&self, folder: &RelPath, path: &str) -> Result<ResolvedPath, Cause> {
        if self.is_absolute(path) {
            self.resolve(path)
        } else {
            self.resolve(&(folder.with_slash() + path))
        }
    }

    /// `guard` may refuse each folder and link on the way. It is given the real path, and whether more names follow.
    pub(crate) fn resolve_guarded(
        &self,
        path: &str,
        guard: impl Fn(&RelPath, bool) -> Result<(), Cause>,
    ) -> Result<ResolvedPath, Cause> {
        match self.destination(path, guard)? {
            Destination::Inside(resolved) => Ok(resolved),
            Destination::Outside(_) => Err(PathError::OutsideRoot.into()),
        }
    }

    pub(crate) fn destination(
        &self,
        path: &str,
        guard: impl Fn(&RelPath, bool) -> Result<(), Cause>,
    ) -> Result<Destination, Cause> {
        self.check_spelling(path)?;
        let path = self.with_slashes(path);
        let names: Vec<_> = split(self.relative(&path).ok_or(PathError::OutsideRoot)?).collect();
        self.follow(&names, guard)
    }

    /// Fails for what cannot be a path at all.
    pub(crate) fn check_spelling(&self, path: &str) -> Result<(), Cause> {
        limits::PATH.check(path.len())?;
        if path.contains('\0')
            || (self.windows && path.get(2..).is_some_and(|rest| rest.contains(':')))
        {
            return Err(invalid("path", "holds a character that no file name can"));
        }
        Ok(())
    }

    fn follow(
        &self,
        names: &[&str],
        guard: impl Fn(&RelPath, bool) -> Result<(), Cause>,
    ) -> Result<Destination, Cause> {
        let mut pending: Vec<_> = names.iter().rev().map(|name| name.to_string()).collect();
        let mut real = RelPathBuf::default();
        let mut stat: Option<Stat> = None;
        let mut is_absent = false;
        let mut links = 0;
        while let Some(name) = pending.pop() {
            if stat.take().is_some_and(|stat| stat.kind != Kind::Folder) {
                guard(&real, false)?;
                return Err(PathError::NotFolder(self.shown(real.as_str())).into());
            }
            if name == ".." {
                if real.is_root() {
                    pending.push(name);
                    return Ok(Destination::Outside(go_on(&self.names()[0], pending)));
                }
                real.pop();
                is_absent = !self.exists(&real);
                continue;
            }
            real.push(&name);
            let leads_on = !pending.is_empty();
            if leads_on {
                guard(&real, true)?;
            }
            if is_absent {
                continue;
            }
            match self.stat(&real) {
                Ok(found) if found.kind == Kind::Link => {
                    guard(&real, leads_on)?;
                    links += 1;
                    if links > MAX_LINKS {
                        return Err(PathError::LinkLoop.into());
                    }
                    let target = self.with_slashes(&self.link_text(&real)?);
                    real.pop();
                    let mut way = target.as_str();
                    if self.is_absolute(way) {
                        let Some(inside) = self.relative(way) else {
                            return Ok(Destination::Outside(go_on(way, pending)));
                        };
                        (real, way) = (RelPathBuf::default(), inside);
                    }
                    pending.extend(split(way).rev().map(str::to_owned));
                }
                Ok(found) => stat = Some(found),
                // A model that writes `~/x` means the home folder, not a new one called `~`.
                Err(error) if error.is_absent() && real.as_str() == "~" => {
                    return Err(PathError::OutsideRoot.into());
                }
                Err(error) if error.is_absent() => is_absent = true,
                Err(error) => return Err(error.into()),
            }
        }
        if stat.is_none() && !is_absent {
            stat = self.stat(&real).ok();
        }
        // After a link, `..` does not undo the name before it.
        let named =
            RelPath::parse(&names.join("/")).map_or_else(|| real.clone(), RelPath::to_owned);
        Ok(Destination::Inside(ResolvedPath { named, real, stat }))
    }

    /// A path or a glob without the root in front. `None` if it is absolute and starts elsewhere.
    pub(crate) fn relative<'a>(&self, path: &'a str) -> Option<&'a str> {
        if self.is_absolute(path) {
            return self.below_name(path);
        }
        if self.id != RootId::FIRST {
            return self.below_name(path).or(Some(path));
        }
        // A root granted under a relative name is shown in front of paths, which then come back.
        let name = &self.names()[0];
        match path.strip_prefix(name).and_then(|rest| rest.strip_prefix('/')) {
            Some(rest) if !RelPath::parse(name).is_some_and(|name| self.exists(name)) => Some(rest),
            _ => Some(path),
        }
    }

    /// The rest of a path that starts with one of the root's names.
    pub(crate) fn below_name<'a>(&self, path: &'a str) -> Option<&'a str> {
        self.names().iter().find_map(|name| self.strip_name(path, name))
    }

    fn strip_name<'a>(&self, path: &'a str, name: &str) -> Option<&'a str> {
        let (head, rest) = path.split_at_checked(name.len())?;
        let is_root = head == name || (self.windows && head.eq_ignore_ascii_case(name));
        (is_root && (rest.is_empty() || rest.starts_with('/')))
            .then(|| rest.trim_start_matches('/'))
    }

    pub(crate) fn is_absolute(&self, path: &str) -> bool {
        path.starts_with('/') || (self.windows && path.as_bytes().get(1) == Some(&b':'))
    }

    pub(crate) fn with_slashes(&self, path: &str) -> String {
        if self.windows { path.replace('\\', "/") } else { path.to_owned() }
    }

    pub(crate) fn link_text(&self, link: &RelPath) -> Result<String, Cause> {
        match self.dir.read_link(link.as_str()) {
            Ok(target) => Ok(target),
            // Stock wasmtime refuses to read an absolute link.
            Err(error) if error.is_refusal() => {
                Err(PathError::AbsoluteLink(self.shown(link.as_str())).into())
            }
            Err(error) => Err(error.into()),
        }
    }
}

/// A path outside the root, from `start` and the names that are left, the next one last.
///
/// Nothing is looked up there, so `..` takes back the name before it.
fn go_on(start: &str, mut pending: Vec<String>) -> String {
    let mut names: Vec<_> = start.split('/').filter(|name| *name != ".").collect();
    while pending.last().is_some_and(|next| next == "..")
        && names.last().is_some_and(|last| !matches!(*last, "" | ".."))
    {
        names.pop();
        pending.pop();
    }
    names.extend(pending.iter().rev().map(String::as_str));
    names.join("/")
}

/// The names of a path that lead somewhere.
fn split(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/').filter(|name| !matches!(*name, "" | "."))
}

impl ResolvedPath {
    pub fn kind(&self) -> Option<Kind> {
        self.stat.map(|stat| stat.kind)
    }

    pub fn is_folder(&self) -> bool {
        self.kind() == Some(Kind::Folder)
    }

    pub fn location(&self, root: &Root) -> Location {
        Location {
            path: root.absolute(self.named.as_str()),
            real_path: root.shown(self.real.as_str()),
        }
    }

    /// Fails unless this is a regular file.
    pub fn as_file(&self) -> Result<Stat, PathError> {
        match self.stat {
            Some(stat) if stat.kind == Kind::File => Ok(stat),
            Some(stat) if stat.kind == Kind::Folder => Err(PathError::IsFolder),
            Some(_) => Err(PathError::SpecialFile),
            None => Err(PathError::NotFound(Vec::new())),
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use rootbound_wit::tools::{Cause, PathError};

    use crate::testing::Tree;

    fn tree() -> Tree {
        let tree = Tree::with(&[("a/b/file", ""), ("top", "")]);
        for (link, target) in [
            ("deep", "a/b"),
            ("a/up", "../top"),
            ("out", "../x"),
            ("abs", "/root/top"),
            ("abs-out", "/elsewhere/top"),
            ("loop", "loop"),
        ] {
            tree.link(link, target);
        }
        tree
    }

    #[test]
    fn a_path_has_the_name_that_was_given_and_a_real_one() {
        let root = tree();
        for (path, named, real, exists) in [
            ("./a//b/", "a/b", "a/b", true),
            ("/root/a/up", "a/up", "top", true),
            ("/root", "", "", true),
            ("abs", "abs", "top", true),
            ("deep/file", "deep/file", "a/b/file", true),
            ("deep/../b", "a/b", "a/b", true),
            ("deep/new/x", "deep/new/x", "a/b/new/x", false),
            ("new/../top", "top", "top", true),
        ] {
            let found = root.root().resolve(path).unwrap();
            assert_eq!(
                (found.named.as_str(), found.real.as_str(), found.stat.is_some()),
                (named, real, exists)
            );
        }
    }

    #[test]
    fn each_way_out_has_its_error() {
        let root = tree();
        for (path, error) in [
            ("..", PathError::OutsideRoot),
            ("/rootless/top", PathError::OutsideRoot),
            ("~/x", PathError::OutsideRoot),
            ("out", PathError::OutsideRoot),
            ("abs-out", PathError::OutsideRoot),
            ("loop", PathError::LinkLoop),
            ("a/up/x", PathError::NotFolder("top".to_owned())),
        ] {
            assert_eq!(root.root().resolve(path).unwrap_err(), Cause::Path(error), "{path}");
        }
    }

    #[test]
    fn the_guard_sees_a_folder_before_anything_in_it_is_looked_up() {
        let refuse_b = |step: &crate::path::RelPath, _| {
            if step.name() == "b" { Err(Cause::Cancelled) } else { Ok(()) }
        };
        for path in ["a/b/../../top", "deep/file/x", "deep/absent"] {
            assert_eq!(
                tree().root().resolve_guarded(path, refuse_b).unwrap_err(),
                Cause::Cancelled
            );
        }
    }
}
