//! A session's root and options, and the settings and rules that it reads afresh for each call.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use rootbound_core::fs::{Grant, NoRoot, Root};
use rootbound_core::path::RootId;
use rootbound_core::rules::{Access, GitState, Policy};
use rootbound_core::scope::{Conventions, Scope};
use rootbound_core::workspace::Workspace;
use rootbound_text::charset::Locale;
use rootbound_wit::Config;
use rootbound_wit::host::{AgentFiles, Repository};
use rootbound_wit::session::{SetupError, SetupProblem};
use rootbound_wit::tools::{Cause, RulesError};

use crate::call::Reload;
use crate::dialect::{self, Settings, Toolbox};

pub struct Setup {
    pub toolbox: Toolbox,
    root: Rc<Root>,
    conventions: Conventions,
    git: RefCell<Rc<GitState>>,
    agent_files: RefCell<AgentFiles>,
    last: RefCell<Option<Loaded>>,
}

/// The settings and rules of one call, whose parsed and compiled forms the next may reuse.
struct Loaded {
    settings: Rc<Settings>,
    policy: Rc<Policy>,
    access: Rc<Access>,
}

impl Setup {
    pub fn new(config: Config, grants: Vec<Grant>) -> Result<Self, SetupError> {
        let wanted = config.root.as_deref();
        let grant = Grant::choose(grants, wanted).map_err(|error| no_root(error, wanted))?;
        let description = dialect::description(config.dialect);
        let aliases = config.root_aliases.as_deref().unwrap_or_default();
        Ok(Self {
            root: Rc::new(Root::new(RootId::FIRST, grant, aliases, config.windows == Some(true))),
            conventions: conventions(&config),
            toolbox: Toolbox::new(config, description, dialect::rules_of_all())?,
            git: RefCell::default(),
            agent_files: RefCell::default(),
            last: RefCell::default(),
        })
    }

    pub fn set_repository(&self, repository: Repository) {
        self.git.replace(Rc::new(GitState::new(repository)));
    }

    pub fn set_agent_files(&self, files: AgentFiles) {
        self.agent_files.replace(files);
        self.last.take();
    }

    /// The settings, and the root under the rules, as they are now.
    pub fn load(&self) -> Result<(Rc<Settings>, Workspace), RulesError> {
        let (files, locale) = (self.agent_files.borrow(), self.conventions.locale);
        let last = self.last.take();
        let settings = self.toolbox.settings(
            &self.root,
            &files,
            locale,
            last.as_ref().map(|last| last.settings.clone()),
        )?;
        let (policy, last_access) = match last {
            Some(last) if Rc::ptr_eq(&last.settings, &settings) => (last.policy, Some(last.access)),
            _ => (Rc::new(self.toolbox.rules(&settings, &files, locale)), None),
        };
        let access = Access::load(&self.root, policy.clone(), locale, last_access)?;
        self.last.replace(Some(Loaded {
            settings: settings.clone(),
            policy,
            access: access.clone(),
        }));
        let conventions = self.toolbox.conventions(&settings, self.conventions);
        let scope = Scope::new(self.root.clone(), access, self.git.borrow().clone(), conventions);
        Ok((settings, Workspace::new(vec![scope])))
    }

    /// As [`Self::load`], but fails if the tool is off by now.
    pub fn load_for(&self, tool: &str) -> Result<Workspace, Cause> {
        let (settings, workspace) = self.load()?;
        self.toolbox.find(&settings, tool).map_err(|refusal| Cause::Other(refusal.text()))?;
        Ok(workspace)
    }
}

/// Loads the only grant under the rules that hold when no dialect is chosen.
pub fn without_dialect(grants: Vec<Grant>) -> Reload {
    let root = Grant::choose(grants, None)
        .ok()
        .map(|grant| Rc::new(Root::new(RootId::FIRST, grant, &[], false)));
    Box::new(move || {
        let root = root.clone().ok_or(Cause::NoRoot)?;
        let access = Access::load(&root, dialect::rules_of_all().into(), Locale::default(), None)?;
        Ok(Workspace::new(vec![Scope::new(root, access, Rc::default(), Conventions::default())]))
    })
}

fn conventions(config: &Config) -> Conventions {
    let mut conventions = Conventions::default();
    if let Some(name) = &config.system_encoding {
        let is_utf8 = name == "65001" || name.to_lowercase().replace('-', "").contains("utf8");
        conventions.legacy_code_page = config.windows == Some(true) && !is_utf8;
        conventions.locale = Locale::named(name);
    }
    if let Some(milliseconds) = config.search_time_limit {
        conventions.search_time = Duration::from_millis(milliseconds.into());
    }
    conventions
}

fn no_root(error: NoRoot, wanted: Option<&str>) -> SetupError {
    let message = match error {
        NoRoot::NothingGranted => "No directory is granted.".to_owned(),
        NoRoot::SeveralGranted(names) => {
            format!("Several directories are granted ({}).", names.join(", "))
        }
        NoRoot::NotGranted(names) => {
            format!(
                "The root {} is not a folder in what is granted ({}).",
                wanted.unwrap_or_default(),
                names.join(", ")
            )
        }
    };
    SetupError { problem: SetupProblem::Root, message }
}
