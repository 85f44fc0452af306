//! A session's options, and the settings and rules that it reads afresh for each call.

use std::cell::RefCell;
use std::rc::Rc;

use rootbound_text::charset::Locale;
use rootbound_wit::session::{Config, Environment, OutsideFile, Repository};

use crate::dialect::{Settings, Toolbox};
use crate::fs::Root;
use crate::rules::{Access, Indexes, Policy, rule_text};
use crate::workspace::Workspace;

pub struct Setup {
    pub config: Config,
    pub toolbox: Toolbox,
    pub repository: RefCell<Rc<Repository>>,
    environment: RefCell<Environment>,
    indexes: Rc<Indexes>,
    root: Rc<Root>,
    /// The settings and rules of the last call, whose parsed and compiled forms the next may reuse.
    last: RefCell<Option<(Rc<Settings>, Rc<Access>)>>,
}

impl Setup {
    pub fn new(config: Config) -> Result<Self, String> {
        Ok(Self {
            root: Rc::new(Root::open(&config)?),
            toolbox: Toolbox::new(&config)?,
            repository: RefCell::new(Rc::new(Repository::unknown())),
            environment: RefCell::new(Environment::unknown()),
            indexes: Rc::default(),
            last: RefCell::default(),
            config,
        })
    }

    pub fn set_environment(&self, environment: Environment) {
        self.environment.replace(environment);
        self.last.take();
    }

    /// The settings, and the root under the agent's ignore files, as they are now.
    pub fn load(&self) -> Result<(Rc<Settings>, Workspace), String> {
        let (settings, access) = self.load_rules()?;
        let workspace = Workspace::new(
            self.root.clone(),
            access,
            self.repository.borrow().clone(),
            self.indexes.clone(),
            &self.config,
        );
        let workspace = Workspace { new_file_bom: settings.new_file_bom(), ..workspace };
        Ok((settings, workspace))
    }

    /// The rules as they are now. Fails if the tool is off.
    pub fn rules_for(&self, tool: &str) -> Result<Rc<Access>, String> {
        let (settings, access) = self.load_rules()?;
        self.toolbox.find(&self.config, &settings, tool)?;
        Ok(access)
    }

    fn load_rules(&self) -> Result<(Rc<Settings>, Rc<Access>), String> {
        let (settings, access) = self.last.take().unzip();
        let locale = self.config.system_encoding.as_deref().map(Locale::named).unwrap_or_default();
        let environment = self.environment.borrow();
        let settings = Settings::load(&self.root, &self.config, &environment, locale, settings)?;
        let text = |file: &OutsideFile| (file.path.clone(), rule_text(file.bytes.clone(), locale));
        let policy = Policy {
            outside_ignore_files: environment.ignore_files.iter().map(text).collect(),
            protected: environment.protected.clone(),
            ..self.toolbox.policy(&self.config, &settings)
        };
        let access = Access::load(&self.root, policy, locale, access)?;
        self.last.replace(Some((settings.clone(), access.clone())));
        Ok((settings, access))
    }
}
