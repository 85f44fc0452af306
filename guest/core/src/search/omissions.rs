//! What a walk passed over: how much for each reason, and the paths that say most about it.

use std::collections::BTreeSet;

use rootbound_wit::tools::{Omission, PassedOver, Skip};
use serde::{Deserialize, Serialize};

use crate::fs::Root;

const KEPT_PATHS: usize = 32;

#[derive(Default, Serialize, Deserialize)]
pub struct Omissions(Vec<Group>);

#[derive(Serialize, Deserialize)]
struct Group {
    why: Omission,
    count: u64,
    /// Folders first, then the shallowest, so that the same are kept however the work was split.
    paths: BTreeSet<(bool, usize, String)>,
}

impl Omissions {
    /// A folder's path ends in a slash.
    pub fn add(&mut self, why: Omission, path: String) {
        let group = self.group(why);
        group.count += 1;
        if why != Omission::AgentIgnored {
            group.keep((!path.ends_with('/'), path.matches('/').count(), path));
        }
    }

    pub fn append(&mut self, other: Self) {
        for Group { why, count, paths } in other.0 {
            let group = self.group(why);
            group.count += count;
            paths.into_iter().for_each(|path| group.keep(path));
        }
    }

    /// With the paths, which start at this root, as results give them.
    pub fn shown_from(mut self, root: &Root) -> Self {
        for group in &mut self.0 {
            let paths = std::mem::take(&mut group.paths).into_iter();
            group.paths =
                paths.map(|(is_file, depth, path)| (is_file, depth, root.shown(&path))).collect();
        }
        self
    }

    /// Links, folders and binary files are told only if nothing was found. `matters` tells the links that may hide something.
    pub fn into_list(mut self, found_any: bool, matters: impl Fn(&str) -> bool) -> Vec<PassedOver> {
        self.0.retain(|group| {
            !found_any || !matches!(group.why, Omission::Link | Omission::Folder | Omission::Binary)
        });
        if let Some(links) = self.0.iter_mut().find(|group| group.why == Omission::Link) {
            links.paths.retain(|(.., path)| matters(path));
            links.count = links.paths.len() as u64;
        }
        let listed = |Group { why, count, paths }| PassedOver {
            why,
            count,
            paths: paths.into_iter().map(|(.., path)| path).collect(),
        };
        self.0.into_iter().filter(|group| group.count > 0).map(listed).collect()
    }

    fn group(&mut self, why: Omission) -> &mut Group {
        let at = self.0.binary_search_by_key(&(why as u8), |group| group.why as u8).unwrap_or_else(
            |at| {
                self.0.insert(at, Group { why, count: 0, paths: BTreeSet::new() });
                at
            },
        );
        &mut self.0[at]
    }
}

impl Group {
    fn keep(&mut self, path: (bool, usize, String)) {
        if self.paths.len() < KEPT_PATHS || self.paths.last() > Some(&path) {
            self.paths.insert(path);
        }
        if self.paths.len() > KEPT_PATHS {
            self.paths.pop_last();
        }
    }
}

/// With the paths, which start at this root, as results give them.
pub fn shown_skips(root: &Root, skipped: Vec<Skip>) -> impl Iterator<Item = Skip> {
    skipped.into_iter().map(|skip| Skip { path: root.shown(&skip.path), ..skip })
}
