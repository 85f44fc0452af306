//! The root with the rules and conventions that hold for one call. Tools get their paths from here.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use rootbound_text::charset::{Basis, Detected, Hints, Locale};
use rootbound_text::names::{self, Mistake};
use rootbound_wit::session::{Config, Repository};
use rootbound_wit::tools::{EncodingGuess, ToolError};
use rootbound_wit::{invalid, limits};

use crate::fs::{self, Kind, Place, Root};
use crate::rules::{Access, EditorConfigs, Ignores, Listing};

const MAX_SUGGESTIONS: usize = 5;

#[derive(Clone)]
pub struct Workspace {
    pub root: Rc<Root>,
    pub access: Rc<Access>,
    pub repository: Rc<Repository>,
    pub locale: Locale,
    pub editor_configs: Rc<EditorConfigs>,
    /// Whether Windows PowerShell would misread a script in UTF-8 without a byte-order mark.
    pub legacy_code_page: bool,
    /// Whether new files get a byte-order mark, if the user has said.
    pub new_file_bom: Option<bool>,
    pub search_time: Duration,
}

impl Workspace {
    pub fn new(
        root: Rc<Root>,
        access: Rc<Access>,
        repository: Rc<Repository>,
        config: &Config,
    ) -> Self {
        let system = config.system_encoding.as_deref();
        let is_utf8 =
            |name: &str| name == "65001" || name.to_lowercase().replace('-', "").contains("utf8");
        Self {
            legacy_code_page: root.windows && system.is_some_and(|name| !is_utf8(name)),
            locale: system.map(Locale::named).unwrap_or_default(),
            editor_configs: Rc::new(EditorConfigs::new(root.clone())),
            new_file_bom: None,
            search_time: config
                .search_time_limit
                .map_or(limits::SEARCH_TIME, |ms| Duration::from_millis(ms.into())),
            root,
            access,
            repository,
        }
    }

    /// For a host that tells nothing of what lies outside the root.
    pub fn unknown_repository() -> Rc<Repository> {
        Rc::new(Repository { contains_root: false, global_rules: Vec::new(), rules: Vec::new() })
    }

    /// What is known of the encoding of the file at a real path.
    pub fn hints(&self, path: &str) -> Hints {
        let (configs, path) = (self.editor_configs.clone(), path.to_owned());
        Hints { locale: self.locale, configured: Some(Box::new(move || configs.charset(&path))) }
    }

    /// Git's rules as they reach the root.
    pub fn outer_ignores(&self) -> Rc<Ignores> {
        Ignores::outside(&self.repository, self.access.fingerprint)
    }

    /// Where a path leads. A refusal tells nothing of a name that the rules hide.
    pub fn place(&self, path: &str) -> Result<Place, ToolError> {
        Place::resolve(&self.root, path).or_else(|error| {
            if let ToolError::NotFolder(obstacle) | ToolError::AbsoluteLink(obstacle) = &error {
                self.access.check_read(&Place {
                    named: obstacle.clone(),
                    real: obstacle.clone(),
                    stat: None,
                })?;
            }
            Err(error)
        })
    }

    /// An existing place whose content may be read.
    pub fn readable(&self, path: &str) -> Result<Place, ToolError> {
        let place = self.place(path)?;
        self.access.check_read(&place)?;
        self.existing(place)
    }

    /// An existing folder whose names may be shown.
    pub fn folder(&self, path: Option<&str>, show_agent_ignored: bool) -> Result<Place, ToolError> {
        let place = self.place(path.unwrap_or_default())?;
        self.check_name(&place, show_agent_ignored)?;
        let place = self.existing(place)?;
        if place.kind() == Some(Kind::Folder) {
            Ok(place)
        } else {
            Err(ToolError::NotFolder(place.named))
        }
    }

    /// What a link in a listing leads to, if that exists and may be shown.
    pub fn link_target(&self, link: &str, show_agent_ignored: bool) -> Option<Place> {
        let target = Place::resolve(&self.root, link).ok()?;
        (target.stat.is_some() && self.check_name(&target, show_agent_ignored).is_ok())
            .then_some(target)
    }

    fn check_name(&self, place: &Place, show_agent_ignored: bool) -> Result<(), ToolError> {
        if show_agent_ignored {
            self.access.check_shown(place)
        } else {
            self.access.check_read(place)
        }
    }

    fn existing(&self, place: Place) -> Result<Place, ToolError> {
        if place.stat.is_some() {
            return Ok(place);
        }
        // A backslash may be a shell's escape, for which a read finds the name that was meant.
        if self.respelled(&place.named).is_none() {
            self.check_new_names(&place)?;
        }
        Err(self.absence(&place))
    }

    /// Fails if a name that does not exist yet is plainly something else, such as a URL.
    pub fn check_new_names(&self, place: &Place) -> Result<(), ToolError> {
        let mut end = 0;
        for name in place.named.split('/') {
            end += usize::from(end > 0) + name.len();
            let problem = match names::mistaken_for(name, end < place.named.len()) {
                None => continue,
                Some(_) if self.exists(&place.named[..end]) => continue,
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

    /// The error for a place where nothing is, with similar paths.
    pub fn absence(&self, place: &Place) -> ToolError {
        let missing = place.named.match_indices('/').map(|(at, _)| at).chain([place.named.len()]);
        let mut missing =
            missing.map(|end| &place.named[..end]).skip_while(|path| self.exists(path));
        let (folder, name) = fs::split(missing.next().unwrap_or_default());
        let name = name.to_lowercase();
        let likeness = |other: &str| strsim::jaro_winkler(&name, &other.to_lowercase());
        let mut near: Vec<_> = self
            .names_in(folder)
            .map(|other| (likeness(&other), other))
            .filter(|(score, _)| *score > 0.8)
            .collect();
        near.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        let near = near
            .into_iter()
            .map(|(_, name)| fs::join(folder, &name))
            .filter(|path| self.link_target(path, false).is_some());
        ToolError::NotFound(near.take(MAX_SUGGESTIONS).collect())
    }

    /// The one readable path that differs from an absent one only in how its names are typed.
    pub fn respelled(&self, path: &str) -> Option<Place> {
        let mut respelled = String::new();
        let place = Place::resolve(
            &self.root,
            path.trim().trim_start_matches('@').trim_start_matches("./"),
        );
        for name in place
            .or_else(|_| Place::resolve(&self.root, path.trim_start_matches("@/")))
            .ok()?
            .named
            .split('/')
        {
            let given = fs::join(&respelled, name);
            respelled = if self.exists(&given) {
                given
            } else {
                let mut alike =
                    self.names_in(&respelled).filter(|other| names::are_alike(name, other));
                fs::join(&respelled, &alike.next().filter(|_| alike.next().is_none())?)
            };
        }
        self.link_target(&respelled, false)
    }

    fn exists(&self, path: &str) -> bool {
        Place::resolve(&self.root, path).is_ok_and(|place| place.stat.is_some())
    }

    fn names_in(&self, folder: &str) -> impl Iterator<Item = String> + use<> {
        let names = Place::resolve(&self.root, folder)
            .ok()
            .and_then(|folder| self.root.list(&folder.real).ok());
        names.into_iter().flat_map(|names| names.entries).map(|(name, _)| name)
    }
}

/// `None` if the encoding is known.
pub fn guess(encoding: Detected) -> Option<EncodingGuess> {
    let weak = encoding.basis == Basis::WeakGuess;
    encoding.is_guess().then(|| EncodingGuess { name: encoding.charset.name().to_owned(), weak })
}

/// Reads folders in any order, and remembers the rules of those above them.
#[derive(Default)]
pub struct Folders(HashMap<String, Rc<Ignores>>);

impl Folders {
    /// `prefix` is the folder's path with a final slash, or empty for the root.
    pub fn read(&mut self, workspace: &Workspace, prefix: &str) -> Result<Listing, ToolError> {
        let outer = self.rules_above(workspace, prefix);
        let listing = Listing::read(&workspace.root, &workspace.access, prefix, &outer, None)?;
        if listing.entries.iter().any(|entry| entry.kind == Kind::Folder) {
            self.remember(prefix, &listing.ignores);
        }
        Ok(listing)
    }

    pub fn remember(&mut self, prefix: &str, ignores: &Rc<Ignores>) {
        self.0.insert(prefix.to_owned(), ignores.clone());
    }

    fn rules_above(&mut self, workspace: &Workspace, prefix: &str) -> Rc<Ignores> {
        let Some(folder) = prefix.strip_suffix('/') else { return workspace.outer_ignores() };
        let above = &prefix[..folder.rfind('/').map_or(0, |slash| slash + 1)];
        self.0.get(above).cloned().unwrap_or_else(|| {
            let ignores =
                self.rules_above(workspace, above).enter(&workspace.root, above, |_| true);
            self.remember(above, &ignores);
            ignores
        })
    }
}
