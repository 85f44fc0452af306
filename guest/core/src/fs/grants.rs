//! Finds the folder that the user names among those that the host has granted.

use super::backend::Grant;

impl Grant {
    pub fn is_called(&self, name: &str) -> bool {
        self.name.trim_end_matches('/') == name.trim_end_matches('/')
    }

    /// For each name, the grant that is called so, or the folder of that name below one. The names all differ.
    pub fn select(mut grants: Vec<Self>, wanted: &[&str]) -> Vec<Option<Self>> {
        let below = |name: &&str| {
            let is_granted = grants.iter().any(|grant| grant.is_called(name));
            grants.iter().filter(|_| !is_granted).find_map(|grant| grant.narrow(name))
        };
        let mut selected: Vec<_> = wanted.iter().map(below).collect();
        for (slot, name) in selected.iter_mut().zip(wanted) {
            if let Some(exact) = grants.iter().position(|grant| grant.is_called(name)) {
                *slot = Some(grants.remove(exact));
            }
        }
        selected
    }

    fn narrow(&self, folder: &str) -> Option<Self> {
        let own = self.name.trim_end_matches('/');
        let below = match folder.trim_end_matches('/') {
            absolute if folder.starts_with('/') => absolute.strip_prefix(own)?.strip_prefix('/')?,
            relative => relative,
        };
        let name = if below == "." {
            own.to_owned()
        } else {
            format!("{own}/{}", below.trim_start_matches("./"))
        };
        Some(Self { dir: self.dir.open_root(below).ok()?, name })
    }
}
