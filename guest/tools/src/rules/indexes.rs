//! Git's indexes, parsed once for as long as they stay the same.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use rootbound_text::git::Tracked;
use rootbound_wit::limits;
use rootbound_wit::session::Repository;
use rootbound_wit::tools::ToolError;

use crate::fs::{self, Kind, Root};

#[derive(Default)]
pub struct Indexes {
    /// By git folder.
    in_root: RefCell<HashMap<String, (Version, Rc<Tracked>)>>,
    outside: RefCell<Option<Told>>,
}

/// What the host has told, and what the index in it tracks unless that is damaged.
type Told = (Rc<Repository>, Option<Rc<Tracked>>);

#[derive(PartialEq)]
struct Version {
    size: u64,
    modified: u64,
    /// An index ends in its checksum.
    tail: Vec<u8>,
    ignore_case: bool,
}

impl Indexes {
    /// What the index in a git folder tracks. Fails with a phrase.
    pub fn in_root(
        &self,
        root: &Root,
        folder: &str,
        ignore_case: bool,
    ) -> Result<Rc<Tracked>, String> {
        let path = fs::join(folder, "index");
        let Some(stat) =
            root.stat(&path).ok().filter(|stat| stat.kind == Kind::File && stat.size > 0)
        else {
            return Ok(Rc::default());
        };
        let file = root.open_file(&path).map_err(|fault| phrase(fault.into()))?;
        let tail =
            file.read(stat.size.saturating_sub(32), 32).map_err(|fault| phrase(fault.into()))?;
        let version = Version { size: stat.size, modified: stat.modified, tail, ignore_case };
        if let Some((_, tracked)) =
            self.in_root.borrow().get(folder).filter(|(known, _)| *known == version)
        {
            return Ok(tracked.clone());
        }
        let shared = |name: &str| {
            root.open_file(&fs::join(folder, name)).ok()?.read_all(limits::GIT_INDEX).ok()
        };
        let tracked =
            Tracked::parse(file.read_all(limits::GIT_INDEX).map_err(phrase)?, ignore_case, shared);
        let tracked = Rc::new(tracked.ok_or("it is damaged")?);
        self.in_root.borrow_mut().insert(folder.to_owned(), (version, tracked.clone()));
        Ok(tracked)
    }

    /// What the index that the host has read tracks; `None` if that is damaged.
    pub fn outside(&self, repository: &Rc<Repository>, ignore_case: bool) -> Option<Rc<Tracked>> {
        let Some([index, shared @ ..]) = repository.index.as_deref() else {
            return Some(Rc::default());
        };
        let mut outside = self.outside.borrow_mut();
        outside.take_if(|(known, _)| !Rc::ptr_eq(known, repository));
        let named = |name: &str| {
            shared.iter().find(|file| file.path.ends_with(name)).map(|file| file.bytes.clone())
        };
        let parse = || {
            (
                repository.clone(),
                Tracked::parse(index.bytes.clone(), ignore_case, named).map(Rc::new),
            )
        };
        outside.get_or_insert_with(parse).1.clone()
    }
}

fn phrase(error: ToolError) -> String {
    match error {
        ToolError::TooLarge(limit) => limit.to_string(),
        ToolError::Io(reason) => reason,
        _ => "it cannot be read".to_owned(),
    }
}
