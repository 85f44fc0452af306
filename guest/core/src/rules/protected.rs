//! Where no tool writes. It must not plant a git hook, which runs outside the sandbox, nor lift its own limits.

use std::cell::RefCell;

use super::git_folder::GitFolder;
use super::permissions::split_glob;
use super::policy::Policy;
use crate::fs::{ResolvedPath, Root};
use crate::path::RelPath;

/// The protected paths of a root, as they are during one call. Each is a canonical spelling, with its name for the user.
#[derive(Default)]
pub struct Protected {
    anywhere: Vec<(String, &'static str)>,
    /// Where the root lies in the outermost root that holds it, since such names may begin above it.
    in_outer_root: String,
    /// From the root on.
    fixed: Vec<(String, String)>,
    /// The folders and links through which those are reached.
    on_the_way: Vec<(String, String)>,
}

impl Protected {
    /// `inner_roots` are written only as roots of their own. `in_outer_roots` are this root's paths in those that hold it.
    pub fn find_all(
        root: &Root,
        policy: &Policy,
        inner_roots: &[&RelPath],
        in_outer_roots: &[&RelPath],
    ) -> Self {
        let outermost = in_outer_roots.iter().max_by_key(|path| path.as_str().len());
        let anywhere = policy.protected_anywhere.iter().chain(policy.dependencies);
        let mut protected = Self {
            // `git~1` is the short name that Windows gives `.git`.
            anywhere: vec![(canonical(".git"), ".git"), (canonical("git~1"), ".git")],
            in_outer_root: outermost.map_or_else(String::new, |path| path.with_slash()),
            ..Self::default()
        };
        protected.anywhere.extend(anywhere.map(|names| (canonical(names), *names)));
        let configured = policy.ignore_files.iter().filter(|file| !policy.protected.contains(file));
        let configured = policy.protected.iter().chain(configured).map(String::as_str);
        for file in configured.chain(policy.protected_anywhere.iter().copied()) {
            if let Some(path) = root.relative(file) {
                protected.add(root, path, file);
            }
            for path in in_outer_roots.iter().filter_map(|own| file.strip_prefix(&own.with_slash()))
            {
                protected.add(root, path, file);
            }
        }
        // A rule that is spelled through a link holds for its target only as long as the link is there.
        for rule in &policy.permissions {
            if let Some((start, _)) = split_glob(rule) {
                protected.add_way(root, start, &format!("paths in {}", rule.source));
            }
        }
        for inner in inner_roots {
            protected.fixed.push((canonical(inner.as_str()), "a root".to_owned()));
        }
        protected
    }

    /// A rule file may itself be a link, whose target is then just as protected.
    fn add(&mut self, root: &Root, path: &str, name: &str) {
        let target = self.add_way(root, path, name);
        self.fixed.push((canonical(path), name.to_owned()));
        self.fixed.extend(target.map(|target| (canonical(target.real.as_str()), name.to_owned())));
    }

    /// Returns where the path leads.
    fn add_way(&mut self, root: &Root, path: &str, name: &str) -> Option<ResolvedPath> {
        let steps = RefCell::new(Vec::new());
        let target = root.resolve_guarded(path, |step, _| {
            steps.borrow_mut().push((canonical(step.as_str()), name.to_owned()));
            Ok(())
        });
        self.on_the_way.extend(steps.take());
        target.ok()
    }

    /// The protected name that a path is, or lies in.
    pub fn holding(&self, path: &RelPath) -> Option<&str> {
        let from_outermost = canonical(&[&self.in_outer_root, path.as_str()].concat());
        let path = canonical(path.as_str());
        let anywhere = self.anywhere.iter().find(|(names, _)| from_outermost.contains(names));
        let fixed = || self.fixed.iter().find(|(start, _)| path.starts_with(start));
        anywhere.map(|(_, name)| *name).or_else(|| Some(fixed()?.1.as_str()))
    }

    /// The protected name that a link at this path would lead to. Moving or deleting such a link swaps the rules.
    pub fn reached_through(&self, root: &Root, link: &RelPath) -> Option<&str> {
        let path = canonical(link.as_str());
        if let Some((_, name)) = self.on_the_way.iter().find(|(step, _)| *step == path) {
            return Some(name);
        }
        let own_name = canonical(link.name());
        if let Some((_, name)) =
            self.anywhere.iter().find(|(names, _)| names.starts_with(&own_name))
        {
            return Some(name);
        }
        GitFolder::is_reached_through(root, link).then_some(".git")
    }
}

/// The spelling under which macOS or Windows would find the same file, with a slash on both sides of every name.
fn canonical(path: &str) -> String {
    let mut spelling = "/".to_owned();
    for name in path.split('/') {
        spelling += &name.trim_end_matches(['.', ' ']).to_lowercase();
        spelling.push('/');
    }
    spelling
}
