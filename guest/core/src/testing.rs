//! A real folder for the unit tests, granted as `/root`.

use std::fs;
use std::path::PathBuf;
use std::rc::Rc;

use tempfile::TempDir;

use crate::fs::{Grant, Root, Writable};
use crate::path::{RelPath, RootId, RootPath};
use crate::rules::{Access, Policy};
use crate::scope::{Conventions, Scope};
use crate::workspace::Workspace;

pub struct Tree(TempDir);

pub fn rel(path: &str) -> &RelPath {
    RelPath::parse(path).unwrap()
}

/// A permit that the rules would not give.
#[allow(clippy::disallowed_methods)]
pub fn unchecked(path: &str) -> Writable {
    Writable::unchecked(RootPath { root: RootId::FIRST, path: rel(path).to_owned() })
}

impl Tree {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let tree = Self(TempDir::new().unwrap());
        files.iter().for_each(|(path, text)| tree.put(path, text));
        tree
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn put(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    #[cfg(unix)]
    pub fn link(&self, path: &str, target: &str) {
        std::os::unix::fs::symlink(target, self.path(path)).unwrap();
    }

    /// Every file as `PATH: TEXT`, in order.
    pub fn files(&self) -> Vec<String> {
        let mut files = Vec::new();
        for entry in walkdir::WalkDir::new(self.0.path()).sort_by_file_name().into_iter().flatten()
        {
            if entry.file_type().is_file() {
                let path = entry.path().strip_prefix(self.0.path()).unwrap();
                files.push(format!(
                    "{}: {}",
                    path.display(),
                    fs::read_to_string(entry.path()).unwrap()
                ));
            }
        }
        files
    }

    pub fn root(&self) -> Root {
        self.root_as(RootId::FIRST, "/root")
    }

    pub fn root_as(&self, id: RootId, name: &str) -> Root {
        Root::new(id, Grant::open(self.0.path(), name).unwrap(), &[], false)
    }

    pub fn workspace(&self) -> Workspace {
        Workspace::new(vec![scope(self.root(), Policy::default())])
    }
}

pub fn scope(root: Root, policy: Policy) -> Scope {
    let access = Access::load(&root, &[], Rc::new(policy), Default::default(), None).unwrap();
    Scope::new(Rc::new(root), access, Rc::default(), Conventions::default())
}
