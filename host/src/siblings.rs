//! Reaches many paths in a root, most of them in the same folder as the one before.
//!
//! cap-std confines the folder. In it, one plain name is taken, and no link is followed.

use std::fs::File;
use std::io;

use cap_std::fs::Dir;
use rustix::fs::{AtFlags, Mode, OFlags};

use crate::file_status::Status;

pub struct Siblings<'a> {
    root: &'a Dir,
    last: Option<(String, Dir)>,
}

impl<'a> Siblings<'a> {
    pub fn new(root: &'a Dir) -> Self {
        Self { root, last: None }
    }

    /// For reading. It does not wait for a pipe.
    pub fn open(&mut self, path: &str) -> io::Result<File> {
        let flags =
            OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let (folder, name) = self.enter(path)?;
        Ok(rustix::fs::openat(folder, name, flags, Mode::empty())?.into())
    }

    pub fn status(&mut self, path: &str) -> io::Result<Status> {
        let (folder, name) = self.enter(path)?;
        Ok(rustix::fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW)?.into())
    }

    /// The folder of a path, and its last name.
    fn enter<'p>(&mut self, path: &'p str) -> io::Result<(&Dir, &'p str)> {
        let (folder, name) =
            path.rsplit_once('/').unwrap_or((".", if path.is_empty() { "." } else { path }));
        if name == ".." {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        let open = match self.last.take() {
            Some(last) if last.0 == folder => last,
            _ => (folder.to_owned(), self.root.open_dir(folder)?),
        };
        Ok((&self.last.insert(open).1, name))
    }
}

#[test]
fn no_path_and_no_link_leads_out_of_the_root() {
    let base = tempfile::tempdir().unwrap();
    let root = base.path().join("root");
    std::fs::create_dir(&root).unwrap();
    [base.path().join("secret"), root.join("own")].iter().for_each(|file| _ = File::create(file));
    std::os::unix::fs::symlink("..", root.join("up")).unwrap();
    std::os::unix::fs::symlink("../secret", root.join("link")).unwrap();
    let root = Dir::open_ambient_dir(root, cap_std::ambient_authority()).unwrap();
    let mut siblings = Siblings::new(&root);
    assert!(siblings.open("own").is_ok());
    let absolute = base.path().join("secret");
    for path in ["..", "../secret", "up/secret", "link", "/secret", absolute.to_str().unwrap()] {
        assert!(siblings.open(path).is_err(), "{path}");
        assert!(!siblings.status(path).is_ok_and(|status| status.is_file()), "{path}");
    }
}
