//! One root under the rules and conventions of one call. Tools get their paths from here.

use std::cell::OnceCell;
use std::rc::Rc;
use std::time::Duration;

use rootbound_text::charset::{Hints, Locale};
use rootbound_text::names::{self, Mistake};
use rootbound_wit::tools::{Cause, PathError};
use rootbound_wit::{invalid, limits};

use crate::fs::{File, Readable, ResolvedPath, Root, Writable};
use crate::path::{RelPath, RelPathBuf};
use crate::rules::{Access, EditorConfigs, GitState, Ignores, Need, Protected, WriteRules};

const MAX_SUGGESTIONS: usize = 5;

#[derive(Clone)]
pub struct Scope {
    pub root: Rc<Root>,
    pub conventions: Conventions,
    pub(crate) access: Rc<Access>,
    pub(crate) editor_configs: Rc<EditorConfigs>,
    git: Rc<GitState>,
    protected: Rc<OnceCell<Protected>>,
}

/// What the system and the user's settings prefer.
#[derive(Clone, Copy)]
pub struct Conventions {
    pub locale: Locale,
    /// Whether Windows PowerShell would misread a script in UTF-8 without a byte-order mark.
    pub legacy_code_page: bool,
    /// Whether new files get a byte-order mark, if the user has said.
    pub new_file_bom: Option<bool>,
    /// Starts the ID of a new notebook cell.
    pub cell_id_prefix: &'static str,
    pub search_time: Duration,
}

impl Default for Conventions {
    fn default() -> Self {
        Self {
            locale: Locale::default(),
            legacy_code_page: false,
            new_file_bom: None,
            cell_id_prefix: "new-cell-",
            search_time: limits::SEARCH_TIME,
        }
    }
}

impl Scope {
    pub fn new(
        root: Rc<Root>,
        access: Rc<Access>,
        git: Rc<GitState>,
        conventions: Conventions,
    ) -> Self {
        Self {
            editor_configs: Rc::new(EditorConfigs::new(root.clone())),
            root,
            conventions,
            access,
            git,
            protected: Rc::default(),
        }
    }

    /// What is known of the encoding of the file at a real path.
    pub(crate) fn hints(&self, path: &RelPath) -> Hints {
        let (configs, path) = (self.editor_configs.clone(), path.to_owned());
        Hints {
            locale: self.conventions.locale,
            configured: Some(Box::new(move || configs.charset(&path))),
        }
    }

    /// Git's rules as they reach the root.
    pub(crate) fn outer_ignores(&self) -> Rc<Ignores> {
        Ignores::outside(&self.git, self.access.fingerprint)
    }

    /// Where a path leads. A refusal tells nothing of a name that the rules hide.
    pub(crate) fn resolve(&self, path: &str, need: Need) -> Result<ResolvedPath, Cause> {
        self.access.resolve(&self.root, path, need)
    }

    /// An existing file or folder whose content may be read.
    pub fn readable(&self, path: &str) -> Result<(ResolvedPath, Readable), Cause> {
        let (resolved, permit) =
            self.access.permit_read(&self.root, path, || self.outer_ignores())?;
        Ok((self.existing(resolved)?, permit))
    }

    /// Opens a regular file. If the path is absent and one neighbour differs only in how it is typed, that one is
    /// opened, and the last value is true.
    pub(crate) fn open_file(&self, path: &str) -> Result<(ResolvedPath, File, bool), Cause> {
        let ((resolved, permit), is_neighbour) = match self.readable(path) {
            Err(absent @ Cause::Path(PathError::NotFound(_))) => {
                (self.readable(self.respelled(path).ok_or(absent)?.as_str())?, true)
            }
            other => (other?, false),
        };
        resolved.as_file()?;
        Ok((resolved, self.root.open(&permit)?, is_neighbour))
    }

    /// A path that may be written, whether anything is there or not.
    pub fn writable(&self, path: &str) -> Result<(ResolvedPath, Writable), Cause> {
        let resolved = self.resolve(path, Need::Content)?;
        let permit = self.write_rules().permit(&resolved)?;
        Ok((resolved, permit))
    }

    pub(crate) fn write_rules(&self) -> WriteRules<'_> {
        let protected = self.protected.get_or_init(|| self.access.protected(&self.root));
        WriteRules { root: &self.root, access: &self.access, protected }
    }

    /// An existing folder.
    pub(crate) fn folder(&self, path: &str, need: Need) -> Result<ResolvedPath, Cause> {
        let resolved = self.existing(self.resolve(path, need)?)?;
        if resolved.is_folder() {
            Ok(resolved)
        } else {
            Err(PathError::NotFolder(self.root.shown(resolved.named.as_str())).into())
        }
    }

    /// What a path leads to, if that exists and may be shown.
    pub(crate) fn find(&self, path: &str, need: Need) -> Option<ResolvedPath> {
        self.resolve(path, need).ok().filter(|target| target.stat.is_some())
    }

    fn existing(&self, resolved: ResolvedPath) -> Result<ResolvedPath, Cause> {
        if resolved.stat.is_some() {
            return Ok(resolved);
        }
        // A backslash may be a shell's escape, for which a read finds the name that was meant.
        if self.respelled(resolved.named.as_str()).is_none() {
            self.check_new_names(&resolved)?;
        }
        Err(self.not_found(&resolved))
    }

    /// Fails unless a path that does not exist may be made as it is spelled.
    pub(crate) fn check_new_path(&self, given: &str, resolved: &ResolvedPath) -> Result<(), Cause> {
        if given.contains(char::is_control) {
            let problem = "holds a line break or another control character. Send the name alone";
            return Err(invalid("path", problem));
        }
        self.check_new_names(resolved)
    }

    /// Fails if a name that does not exist yet is plainly something else, such as a URL.
    fn check_new_names(&self, resolved: &ResolvedPath) -> Result<(), Cause> {
        for step in resolved.named.steps() {
            let problem = match names::mistaken_for(step.name(), *step != *resolved.named) {
                None => continue,
                Some(_) if self.exists(step) => continue,
                Some(Mistake::Url) => "is a URL",
                Some(Mistake::Drive) => "names a Windows drive",
                Some(Mistake::Backslash) => "has a backslash, which parts no folders here",
                Some(Mistake::Variable) => "has a variable, which is not expanded",
            };
            let root = self.root.absolute("");
            return Err(invalid(
                "path",
                format!("{problem}. Send a plain path in {root}, with / between names"),
            ));
        }
        Ok(())
    }

    /// The error for a path where nothing is, with similar paths.
    pub(crate) fn not_found(&self, resolved: &ResolvedPath) -> Cause {
        let missing =
            resolved.named.steps().find(|step| !self.exists(step)).unwrap_or(RelPath::ROOT);
        let wanted = missing.name().to_lowercase();
        let mut similar = Vec::new();
        for name in self.names_in(missing.parent()) {
            let likeness = strsim::jaro_winkler(&wanted, &name.to_lowercase());
            if likeness > 0.8 {
                similar.push((likeness, missing.parent().join(&name)));
            }
        }
        similar.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        let shown = similar.into_iter().map(|(_, path)| path).filter(|path| self.exists(path));
        PathError::NotFound(
            shown.take(MAX_SUGGESTIONS).map(|path| self.root.shown(path.as_str())).collect(),
        )
        .into()
    }

    /// The one existing path that differs from an absent one only in how its names are typed.
    fn respelled(&self, path: &str) -> Option<RelPathBuf> {
        let bare = self
            .resolve(path.trim().trim_start_matches('@').trim_start_matches("./"), Need::Content);
        let given =
            bare.or_else(|_| self.resolve(path.trim_start_matches("@/"), Need::Content)).ok()?;
        let mut respelled = RelPathBuf::default();
        for name in given.named.names() {
            if self.exists(&respelled.join(name)) {
                respelled.push(name);
                continue;
            }
            let alike: Vec<_> =
                self.names_in(&respelled).filter(|other| names::are_alike(name, other)).collect();
            let [only] = alike.as_slice() else { return None };
            respelled.push(only);
        }
        self.exists(&respelled).then_some(respelled)
    }

    fn exists(&self, path: &RelPath) -> bool {
        self.find(path.as_str(), Need::Content).is_some()
    }

    fn names_in(&self, folder: &RelPath) -> impl Iterator<Item = String> + use<> {
        let names = self
            .root
            .resolve(folder.as_str())
            .ok()
            .and_then(|folder| self.root.list(&folder.real).ok());
        names.unwrap_or_default().entries.into_iter().map(|(name, _)| name)
    }
}
