//! What is known of git between calls: what the host has read outside the root, and the parsed indexes.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use rootbound_text::git::Tracked;
use rootbound_wit::host::Repository;
use rootbound_wit::limits;
use rootbound_wit::tools::Cause;

use super::rule_file;
use crate::fs::{Kind, Root};
use crate::path::{RelPath, RelPathBuf};

#[derive(Default)]
pub struct GitState {
    pub(super) outside: Repository,
    /// `None` if the index from outside is damaged.
    outside_index: OnceCell<Option<Rc<Tracked>>>,
    /// By git folder. Each is parsed again only when its version changes.
    indexes: RefCell<HashMap<RelPathBuf, (Version, Rc<Tracked>)>>,
}

#[derive(PartialEq)]
struct Version {
    size: u64,
    modified: u64,
    /// An index ends in its checksum.
    tail: Vec<u8>,
    ignore_case: bool,
}

impl GitState {
    pub fn new(outside: Repository) -> Self {
        Self { outside, ..Self::default() }
    }

    /// What the index in a git folder tracks; `None` if it is damaged.
    pub(super) fn tracked_in(
        &self,
        root: &Root,
        folder: &RelPath,
        ignore_case: bool,
    ) -> Result<Option<Rc<Tracked>>, Cause> {
        let path = folder.join("index");
        let Some(stat) =
            root.stat(&path).ok().filter(|stat| stat.kind == Kind::File && stat.size > 0)
        else {
            return Ok(Some(Rc::default()));
        };
        let file = rule_file::open(root, &path)?;
        let tail = file.read(stat.size.saturating_sub(32), 32)?;
        let version = Version { size: stat.size, modified: stat.modified, tail, ignore_case };
        if let Some((known, tracked)) = self.indexes.borrow().get(folder)
            && *known == version
        {
            return Ok(Some(tracked.clone()));
        }
        let shared =
            |name: &str| rule_file::read_all(root, &folder.join(name), limits::GIT_INDEX).ok();
        let Some(tracked) = Tracked::parse(file.read_all(limits::GIT_INDEX)?, ignore_case, shared)
        else {
            return Ok(None);
        };
        let tracked = Rc::new(tracked);
        self.indexes.borrow_mut().insert(folder.to_owned(), (version, tracked.clone()));
        Ok(Some(tracked))
    }

    /// What the index that the host has read tracks; `None` if it is damaged.
    pub(super) fn tracked_outside(&self) -> Option<Rc<Tracked>> {
        let [index, shared @ ..] = self.outside.index.as_slice() else {
            return Some(Rc::default());
        };
        let named = |name: &str| {
            shared.iter().find(|file| file.path.ends_with(name)).map(|file| file.bytes.clone())
        };
        let ignore_case = self.outside.ignore_case == Some(true);
        self.outside_index
            .get_or_init(|| Tracked::parse(index.bytes.clone(), ignore_case, named).map(Rc::new))
            .clone()
    }
}
