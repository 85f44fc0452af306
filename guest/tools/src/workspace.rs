//! The root with the rules and conventions that hold for one call. Tools get their paths from here.

use std::rc::Rc;
use std::time::Duration;

use rootbound_text::charset::{Basis, Detected, Hints, Locale};
use rootbound_text::names::{self, Mistake};
use rootbound_wit::session::{Config, Repository};
use rootbound_wit::tools::{EncodingGuess, ToolError};
use rootbound_wit::{invalid, limits};

use crate::fs::{self, Kind, Place, Root};
use crate::rules::{Access, EditorConfigs, Ignores, Indexes, Need};

const MAX_SUGGESTIONS: usize = 5;

#[derive(Clone)]
pub struct Workspace {
    pub root: Rc<Root>,
    pub access: Rc<Access>,
    pub repository: Rc<Repository>,
    pub indexes: Rc<Indexes>,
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
        indexes: Rc<Indexes>,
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
            indexes,
        }
    }

    /// What is known of the encoding of the file at a real path.
    pub fn hints(&self, path: &str) -> Hints {
        let (configs, path) = (self.editor_configs.clone(), path.to_owned());
        Hints { locale: self.locale, configured: Some(Box::new(move || configs.charset(&path))) }
    }

    /// Git's rules as they reach the root.
    pub fn outer_ignores(&self) -> Rc<Ignores> {
        Ignores::outside(&self.repository, &self.indexes, self.access.fingerprint)
    }

    /// Where a path leads. A refusal tells nothing of a name that the rules hide.
    pub fn place(&self, path: &str, need: Need) -> Result<Place, ToolError> {
        let guard = |step: &str, is_folder| self.access.check_step(step, is_folder, need);
        let place = Place::resolve_guarded(&self.root, path, guard)?;
        self.access.check(&self.root, &place, need)?;
        Ok(place)
    }

    /// An existing place whose content may be read.
    pub fn readable(&self, path: &str) -> Result<Place, ToolError> {
        let place = self.existing(self.place(path, Need::Content)?)?;
        if place.kind() == Some(Kind::File)
            && self.access.hides_as_secret(&self.root, &place.real, || self.outer_ignores())
        {
            return Err(ToolError::Ignored(".gitignore".to_owned()));
        }
        Ok(place)
    }

    /// An existing folder.
    pub fn folder(&self, path: Option<&str>, need: Need) -> Result<Place, ToolError> {
        let place = self.existing(self.place(path.unwrap_or_default(), need)?)?;
        if place.kind() == Some(Kind::Folder) {
            Ok(place)
        } else {
            Err(ToolError::NotFolder(place.named))
        }
    }

    /// What a path leads to, if that exists and may be shown.
    pub fn target(&self, path: &str, need: Need) -> Option<Place> {
        self.place(path, need).ok().filter(|target| target.stat.is_some())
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
            .filter(|path| self.exists(path));
        ToolError::NotFound(near.take(MAX_SUGGESTIONS).collect())
    }

    /// The one readable path that differs from an absent one only in how its names are typed.
    pub fn respelled(&self, path: &str) -> Option<Place> {
        let mut respelled = String::new();
        let place =
            self.place(path.trim().trim_start_matches('@').trim_start_matches("./"), Need::Content);
        for name in place
            .or_else(|_| self.place(path.trim_start_matches("@/"), Need::Content))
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
        self.target(&respelled, Need::Content)?;
        self.readable(&respelled).ok()
    }

    fn exists(&self, path: &str) -> bool {
        self.target(path, Need::Content).is_some()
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
