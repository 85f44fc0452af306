//! What git knows that cannot be seen from the root.

use std::convert::Infallible;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gix_config::Source;
use gix_config::file::includes::{self, conditional};
use gix_config::file::{Metadata, init};
use gix_config::path::interpolate;
use rootbound_wit::host::{OuterRules, Repository};
use rootbound_wit::limits;
use rootbound_wit::session::OutsideFile;

use super::from_files::{FromFiles, Sources};
use super::paths::with_slashes;

pub struct Git {
    root: PathBuf,
    reads_user_files: bool,
    repository: FromFiles<Repository>,
}

struct Worktree<'a> {
    top: &'a Path,
    /// The git folder that holds the index.
    own: PathBuf,
    /// The one that holds the settings. For a linked worktree it is the main one's.
    common: PathBuf,
}

impl Git {
    pub fn new(root: PathBuf, reads_user_files: bool) -> Self {
        Self { root, reads_user_files, repository: FromFiles::new() }
    }

    /// As it is now.
    pub fn repository(&self) -> Arc<Repository> {
        let Ok(repository) = self.repository.get(|sources| Ok::<_, Infallible>(self.read(sources)));
        repository
    }

    fn read(&self, sources: &mut Sources) -> Repository {
        let top = self.root.ancestors().find(|folder| sources.exists(&folder.join(".git")));
        let worktree = top.map(|top| Worktree::at(top, sources));
        let config = self.config(worktree.as_ref(), sources);
        let home = env::home_dir();
        let configured = config.path("core.excludesFile").map(|path| {
            let path = path.interpolate(interpolate::Context {
                home_dir: home.as_deref(),
                ..Default::default()
            });
            top.unwrap_or(&self.root).join(path.unwrap_or_default())
        });
        let config_home = env::var_os("XDG_CONFIG_HOME")
            .filter(|folder| !folder.is_empty())
            .map(PathBuf::from)
            .or_else(|| Some(home.as_ref()?.join(".config")));
        let usual =
            config_home.filter(|_| self.reads_user_files).map(|folder| folder.join("git/ignore"));
        let repository = Repository {
            global_rules: configured
                .or(usual)
                .and_then(|file| bytes(sources, &file))
                .unwrap_or_default(),
            ignore_case: Some(config.boolean("core.ignoreCase").ok().flatten() == Some(true)),
            contains_root: top.is_some(),
            ..Repository::default()
        };
        // The guest reads what lies under the root itself.
        let is_inside = self.root.join(".git").symlink_metadata().is_ok_and(|git| git.is_dir());
        match worktree.filter(|_| !is_inside) {
            Some(worktree) => Repository {
                root: self.way_from(worktree.top),
                rules: self.outer_rules(&worktree, sources),
                index: worktree.index(sources).unwrap_or_default(),
                ..repository
            },
            None => repository,
        }
    }

    /// A file that does not parse sets nothing.
    fn config(&self, worktree: Option<&Worktree>, sources: &mut Sources) -> gix_config::File {
        let levels = [Source::System, Source::Git, Source::User]
            .into_iter()
            .filter(|_| self.reads_user_files);
        let mut files: Vec<_> = levels
            .filter_map(|level| {
                Some((level, level.storage_location(&mut |name| env::var_os(name))?))
            })
            .collect();
        if let Some(Worktree { own, common, .. }) = worktree {
            files.extend([
                (Source::Local, common.join("config")),
                (Source::Worktree, own.join("config.worktree")),
            ]);
        }
        let home = env::home_dir();
        let head = worktree.and_then(|worktree| bytes(sources, &worktree.own.join("HEAD")));
        let branch =
            head.as_deref().and_then(|head| std::str::from_utf8(head).ok()?.strip_prefix("ref:"));
        let includes = includes::Options::follow(
            interpolate::Context { home_dir: home.as_deref(), ..Default::default() },
            conditional::Context {
                git_dir: worktree.map(|worktree| &*worktree.own),
                current_dir: Some(&self.root),
                branch_name: branch.and_then(|name| name.trim().try_into().ok()),
                ..Default::default()
            },
        );
        let options = init::Options {
            includes: includes::Options { err_on_interpolation_failure: false, ..includes },
            ..Default::default()
        };
        let mut config = gix_config::File::default();
        for (level, path) in
            files.into_iter().filter(|(_, path)| sources.exists(path) && path.is_file())
        {
            if let Ok(Some(file)) = gix_config::File::from_paths_metadata(
                [Metadata::from(level).at(path)],
                init::Options::default(),
            ) {
                _ = config.append(file);
            }
        }
        if self.reads_user_files
            && let Ok(Some(from_variables)) = gix_config::File::from_env(init::Options::default())
        {
            _ = config.append(from_variables);
        }
        // A condition in one file may be about a remote in another, so includes come last.
        _ = config.resolve_includes(options);
        let mut included: Vec<_> = config
            .sections()
            .filter(|section| section.meta().level > 0)
            .filter_map(|section| section.meta().path.clone())
            .collect();
        included.dedup();
        included.iter().for_each(|path| _ = sources.exists(path));
        config
    }

    fn outer_rules(&self, worktree: &Worktree, sources: &mut Sources) -> Vec<OuterRules> {
        let above =
            self.root.ancestors().skip(1).take_while(|folder| folder.starts_with(worktree.top));
        let mut files: Vec<_> = above.map(|folder| (folder, folder.join(".gitignore"))).collect();
        files.push((worktree.top, worktree.common.join("info/exclude")));
        let rules = |(folder, file): (&Path, PathBuf)| {
            Some(OuterRules { root: self.way_from(folder), bytes: bytes(sources, &file)? })
        };
        files.into_iter().rev().filter_map(rules).collect()
    }

    /// The root, relative to a folder above it.
    fn way_from(&self, folder: &Path) -> String {
        self.root.strip_prefix(folder).map(with_slashes).unwrap_or_default()
    }
}

impl<'a> Worktree<'a> {
    /// In a linked worktree or a submodule, `.git` is a file that points to the real folder.
    fn at(top: &'a Path, sources: &mut Sources) -> Self {
        let mut follow = |folder: &Path, pointer: &str, prefix: &str| {
            let text = String::from_utf8(bytes(sources, &folder.join(pointer))?).ok()?;
            Some(folder.join(text.strip_prefix(prefix)?.trim()))
        };
        let own = follow(top, ".git", "gitdir:").unwrap_or_else(|| top.join(".git"));
        Self { top, common: follow(&own, "commondir", "").unwrap_or_else(|| own.clone()), own }
    }

    fn index(&self, sources: &mut Sources) -> Option<Vec<OutsideFile>> {
        let is_shared = |path: &PathBuf| {
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("sharedindex."))
        };
        let shared: Vec<_> = sources.list(&self.own).into_iter().filter(is_shared).collect();
        // The session reports an empty index as one that could not be read.
        let unreadable = || Some(OutsideFile { path: String::new(), bytes: Vec::new() });
        let mut read =
            |path: &Path| sources.read(path, limits::GIT_INDEX).unwrap_or_else(|_| unreadable());
        let mut files = vec![read(&self.own.join("index"))?];
        files.extend(shared.iter().filter_map(|path| read(path)));
        Some(files)
    }
}

fn bytes(sources: &mut Sources, path: &Path) -> Option<Vec<u8>> {
    Some(sources.read(path, limits::RULE_FILE).ok()??.bytes)
}
