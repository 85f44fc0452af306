//! A session's roots and options, and the settings and rules that it reads afresh for each call.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use rootbound_core::fs::{Grant, Root};
use rootbound_core::rules::{Access, GitState, Policy};
use rootbound_core::scope::{Conventions, Scope};
use rootbound_core::workspace::Workspace;
use rootbound_text::charset::Locale;
use rootbound_wit::Config;
use rootbound_wit::host::{AgentFiles, Repository};
use rootbound_wit::session::SetupError;
use rootbound_wit::tools::{Cause, RulesError};

use crate::call::Reload;
use crate::dialect::{self, Settings, Toolbox};
use crate::roots;

pub struct Setup {
    pub toolbox: Toolbox,
    pub roots: Vec<Rc<Root>>,
    conventions: Conventions,
    /// One for each root.
    git: RefCell<Vec<Rc<GitState>>>,
    agent_files: RefCell<AgentFiles>,
    last: RefCell<Option<Loaded>>,
}

/// The settings and rules of one call, whose parsed and compiled forms the next may reuse.
struct Loaded {
    settings: Rc<Settings>,
    policy: Rc<Policy>,
    /// One for each root.
    access: Vec<Rc<Access>>,
}

impl Setup {
    pub fn new(config: Config, grants: Vec<Grant>) -> Result<Self, SetupError> {
        let roots = roots::open(&config, grants)?;
        let description = dialect::description(config.dialect);
        Ok(Self {
            git: RefCell::new(roots.iter().map(|_| Rc::default()).collect()),
            roots,
            conventions: conventions(&config),
            toolbox: Toolbox::new(config, description, dialect::rules_of_all())?,
            agent_files: RefCell::default(),
            last: RefCell::default(),
        })
    }

    pub fn set_repository(&self, root: usize, repository: Repository) {
        self.git.borrow_mut()[root] = Rc::new(GitState::new(repository));
    }

    pub fn set_agent_files(&self, files: AgentFiles) {
        self.agent_files.replace(files);
        self.last.take();
    }

    /// The settings, and the roots under the rules, as they are now. The first root is the project.
    pub fn load(&self) -> Result<(Rc<Settings>, Workspace), RulesError> {
        let (files, locale) = (self.agent_files.borrow(), self.conventions.locale);
        let last = self.last.take();
        let settings = self.toolbox.settings(
            &self.roots[0],
            &files,
            locale,
            last.as_ref().map(|last| last.settings.clone()),
        )?;
        let (policy, last_access) = match last {
            Some(last) if Rc::ptr_eq(&last.settings, &settings) => (last.policy, last.access),
            _ => (Rc::new(self.toolbox.rules(&settings, &files, locale)), Vec::new()),
        };
        let conventions = self.toolbox.conventions(&settings, self.conventions);
        let (mut access, mut scopes) = (Vec::new(), Vec::new());
        for (root, git) in self.roots.iter().zip(self.git.borrow().iter()) {
            let last = last_access.get(root.id.0).cloned();
            let rules = Access::load(root, &self.roots, policy.clone(), locale, last)?;
            scopes.push(Scope::new(root.clone(), rules.clone(), git.clone(), conventions));
            access.push(rules);
        }
        self.last.replace(Some(Loaded { settings: settings.clone(), policy, access }));
        Ok((settings, Workspace::new(scopes)))
    }

    /// As [`Self::load`], but fails if the tool is off by now.
    pub fn load_for(&self, tool: &str) -> Result<Workspace, Cause> {
        let (settings, workspace) = self.load()?;
        self.toolbox.find(&settings, tool).map_err(|refusal| Cause::Other(refusal.text()))?;
        Ok(workspace)
    }
}

/// Loads every grant under the rules that hold when no dialect is chosen.
pub fn without_dialect(grants: Vec<Grant>) -> Reload {
    let roots = roots::open(&Config::default(), grants).ok();
    Box::new(move || {
        let (roots, policy) =
            (roots.as_ref().ok_or(Cause::NoRoot)?, Rc::new(dialect::rules_of_all()));
        let mut scopes = Vec::new();
        for root in roots {
            let access = Access::load(root, roots, policy.clone(), Locale::default(), None)?;
            scopes.push(Scope::new(root.clone(), access, Rc::default(), Conventions::default()));
        }
        Ok(Workspace::new(scopes))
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
