//! A copy of a file, a link, or a folder with all that it holds, from which it can be made again.

use rootbound_wit::tools::{Cause, PathError};
use rootbound_wit::{invalid, limits};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::outline::Outline;
use super::services;
use crate::fs::{self, Kind, OpenFolder, Root};
use crate::path::{RelPath, RelPathBuf};
use crate::pause::Host;

/// In the order of its [`Outline`]. Part of a stored format: see [`Inverse`](super::Inverse).
#[derive(Clone, Serialize, Deserialize)]
pub struct Tree(pub(super) Vec<TreeEntry>);

#[derive(Clone, Serialize, Deserialize)]
pub struct TreeEntry {
    /// From the top.
    pub path: RelPathBuf,
    pub node: Node,
    /// `None` for a link, and where the host cannot tell.
    pub mode: Option<u32>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Node {
    Folder,
    File(#[serde(with = "serde_bytes")] Vec<u8>),
    /// Carries its target.
    Link(String),
}

impl Tree {
    /// It has no modes yet.
    pub(crate) fn read(root: &Root, outline: &Outline) -> Result<Self, Cause> {
        limits::KEPT_ENTRIES.check(outline.entries.len())?;
        let files = outline.entries.iter().filter(|(_, stat)| stat.kind == Kind::File);
        limits::KEPT_BYTES.check(files.map(|(_, stat)| stat.size).sum::<u64>())?;
        let mut folder = OpenFolder::default();
        let mut entries = Vec::with_capacity(outline.entries.len());
        for (entry, stat) in &outline.entries {
            let node = match stat.kind {
                Kind::Folder => Node::Folder,
                Kind::File => Node::File(
                    root.open_sibling(&entry.readable(), &mut folder)?
                        .read_all(limits::KEPT_BYTES)?,
                ),
                Kind::Link => Node::Link(root.link_text(&entry.path)?),
                Kind::Special => return Err(PathError::SpecialFile.into()),
            };
            entries.push(TreeEntry { path: outline.below_top(entry).to_owned(), node, mode: None });
        }
        Ok(Self(entries))
    }

    pub(crate) async fn add_modes(&mut self, host: &Host, outline: &Outline) {
        let modes = services::modes(host, outline.entries.iter().map(|(entry, _)| &**entry)).await;
        for (entry, mode) in self.0.iter_mut().zip(modes) {
            entry.mode = mode;
        }
    }

    pub(super) fn kind(&self) -> Kind {
        self.0[0].node.kind()
    }

    /// Whether it can be made again with the modes that it had.
    pub(super) fn has_modes(&self) -> bool {
        self.0.iter().all(|entry| entry.mode.is_some() || entry.node.kind() == Kind::Link)
    }

    /// Fails unless every entry lies in a folder that comes before it. One that was stored may hold anything.
    pub(super) fn check_shape(&self) -> Result<(), Cause> {
        let mut folders = std::collections::HashSet::new();
        let is_sound = !self.0.is_empty()
            && self.0.iter().enumerate().all(|(position, TreeEntry { path, node, .. })| {
                let is_placed = match position {
                    0 => path.is_root(),
                    _ => !path.is_root() && folders.contains(path.parent()),
                };
                folders.extend(matches!(node, Node::Folder).then_some(&**path));
                is_placed && RelPath::parse(path.as_str()).is_some()
            });
        if is_sound { Ok(()) } else { Err(invalid("path", "has a damaged record")) }
    }

    /// Changes with any name or content. It is stored, and so must never be worked out in another way.
    pub(super) fn digest(&self) -> u64 {
        digest(self.0.iter().map(|TreeEntry { path, node, .. }| match node {
            Node::Folder => (&**path, b'd', 0),
            Node::File(bytes) => (&**path, b'f', fs::fingerprint(bytes)),
            Node::Link(target) => (&**path, b'l', fs::fingerprint(target.as_bytes())),
        }))
    }

    /// The digest of a tree that is one file.
    pub(super) fn digest_of_file(fingerprint: u64) -> u64 {
        digest([(RelPath::ROOT, b'f', fingerprint)].into_iter())
    }
}

fn digest<'a>(entries: impl Iterator<Item = (&'a RelPath, u8, u64)>) -> u64 {
    let mut hasher = Xxh3Default::new();
    for (path, kind, fingerprint) in entries {
        hasher.update(path.as_str().as_bytes());
        hasher.update(&[0, kind]);
        hasher.update(&fingerprint.to_le_bytes());
    }
    hasher.digest()
}

impl Node {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Folder => Kind::Folder,
            Self::File(_) => Kind::File,
            Self::Link(_) => Kind::Link,
        }
    }
}
