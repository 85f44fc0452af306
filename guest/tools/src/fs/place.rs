//! Where a path leads. The sandbox would stop an escape anyway; this words the refusal, and tells the
//! rules which file a link really names.

use rootbound_wit::tools::{Location, ToolError};
use rootbound_wit::{invalid, limits};

use super::{Kind, Root, Stat};

const MAX_LINKS: usize = 40;

/// A path that stays inside the root. Both spellings are relative to the root, and empty for the root itself.
#[derive(Clone, Debug)]
pub struct Place {
    /// As it was named, without `.` and `..`.
    pub named: String,
    /// With every link resolved.
    pub real: String,
    /// `None` if nothing is there.
    pub stat: Option<Stat>,
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() || folder.ends_with('/') {
        [folder, name].concat()
    } else {
        [folder, "/", name].concat()
    }
}

/// The folder and the name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub fn is_at_or_below(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl Place {
    pub fn resolve(root: &Root, path: &str) -> Result<Self, ToolError> {
        Self::resolve_guarded(root, path, |_, _| Ok(()))
    }

    /// A relative path starts at `folder`.
    pub fn resolve_from(root: &Root, folder: &str, path: &str) -> Result<Self, ToolError> {
        let is_absolute = path.starts_with('/') || (root.windows && path.get(1..2) == Some(":"));
        Self::resolve(root, &if is_absolute { path.to_owned() } else { join(folder, path) })
    }

    /// `guard` may refuse each folder and link on the way. It is given the real path, and whether more names follow.
    pub fn resolve_guarded(
        root: &Root,
        path: &str,
        guard: impl Fn(&str, bool) -> Result<(), ToolError>,
    ) -> Result<Self, ToolError> {
        limits::PATH.check(path.len())?;
        if path.contains('\0')
            || (root.windows && path.get(2..).is_some_and(|rest| rest.contains(':')))
        {
            return Err(invalid("path", "holds a character that no file name can"));
        }
        let path = if root.windows { path.replace('\\', "/") } else { path.to_owned() };
        let path = Self::relative(root, &path).ok_or(ToolError::OutsideRoot)?;
        let mut pending: Vec<String> = path.rsplit('/').map(str::to_owned).collect();
        let (mut real, mut stat, mut links) = (String::new(), None::<Stat>, 0);
        let mut is_absent = false;
        while let Some(name) = pending.pop() {
            if name.is_empty() || name == "." {
                continue;
            }
            if stat.take().is_some_and(|stat| stat.kind != Kind::Folder) {
                guard(&real, false)?;
                return Err(ToolError::NotFolder(real));
            }
            if name == ".." {
                if real.is_empty() {
                    return Err(ToolError::OutsideRoot);
                }
                real.truncate(split(&real).0.len());
                is_absent = root.stat(&real).is_err();
                continue;
            }
            let next = join(&real, &name);
            let leads_on = pending.iter().any(|name| !matches!(name.as_str(), "" | "."));
            if leads_on {
                guard(&next, true)?;
            }
            if is_absent {
                real = next;
                continue;
            }
            match root.stat(&next) {
                Ok(found) if found.kind == Kind::Link => {
                    guard(&next, leads_on)?;
                    links += 1;
                    if links > MAX_LINKS {
                        return Err(ToolError::LinkLoop);
                    }
                    pending.extend(link_target(root, next)?.rsplit('/').map(str::to_owned));
                    continue;
                }
                Ok(found) => stat = Some(found),
                // A model that writes `~/x` means the home folder, not a new one called `~`.
                Err(fault) if fault.is_absent() && next == "~" => {
                    return Err(ToolError::OutsideRoot);
                }
                Err(fault) if fault.is_absent() => is_absent = true,
                Err(fault) => return Err(fault.into()),
            }
            real = next;
        }
        let stat = stat.or_else(|| if is_absent { None } else { root.stat(&real).ok() });
        // After a link, `..` does not undo the name before it.
        let climbs = path.split('/').any(|name| name == "..");
        let names = path.split('/').filter(|name| !matches!(*name, "" | "."));
        Ok(Self {
            named: if climbs { real.clone() } else { names.collect::<Vec<_>>().join("/") },
            real,
            stat,
        })
    }

    /// A path without the root in front. `None` if it is absolute and starts elsewhere.
    pub fn relative<'a>(root: &Root, path: &'a str) -> Option<&'a str> {
        let has_drive = root.windows && path.as_bytes().get(1) == Some(&b':');
        if !path.starts_with('/') && !has_drive {
            // A root granted under a relative name is shown in front of paths, which then come back.
            let name = root.names()[0].as_str();
            let shown = path
                .strip_prefix(name)
                .filter(|_| !name.is_empty())
                .and_then(|rest| rest.strip_prefix('/'));
            return Some(shown.filter(|_| root.stat(name).is_err()).unwrap_or(path));
        }
        root.names().iter().find_map(|name| {
            let (head, rest) = path.split_at_checked(name.len())?;
            let is_root = head == name || (root.windows && head.eq_ignore_ascii_case(name));
            (is_root && (rest.is_empty() || rest.starts_with('/')))
                .then(|| rest.trim_start_matches('/'))
        })
    }

    /// The real path of a folder in the form that goes in front of its entries' names.
    pub fn prefix(&self) -> String {
        join(&self.real, "")
    }

    pub fn kind(&self) -> Option<Kind> {
        self.stat.map(|stat| stat.kind)
    }

    pub fn location(&self, root: &Root) -> Location {
        Location { path: root.absolute(&self.named), real_path: self.real.clone() }
    }

    /// Fails unless this is a regular file.
    pub fn as_file(&self) -> Result<Stat, ToolError> {
        match self.stat {
            Some(stat) if stat.kind == Kind::File => Ok(stat),
            Some(stat) if stat.kind == Kind::Folder => Err(ToolError::IsFolder),
            Some(_) => Err(ToolError::SpecialFile),
            None => Err(ToolError::NotFound(Vec::new())),
        }
    }
}

fn link_target(root: &Root, link: String) -> Result<String, ToolError> {
    match root.read_link(&link) {
        Ok(target) if !target.starts_with('/') => {
            Ok(if root.windows { target.replace('\\', "/") } else { target })
        }
        // wasmtime refuses to read an absolute link; other hosts return it.
        Err(fault) if !fault.is_refusal() => Err(fault.into()),
        _ => Err(ToolError::AbsoluteLink(link)),
    }
}
