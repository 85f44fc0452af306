//! The `options` resource of `rootbound:fs/session`.

use std::cell::RefCell;

use rootbound_agent::Session;
use rootbound_core::fs::Grant;
use rootbound_wit::host::Services;
use rootbound_wit::session::{
    GuestOptions, OtherRoot, OutsideFile, Purpose, SetupError, SetupProblem,
};
use rootbound_wit::tools::Modality;
use rootbound_wit::{Config, Dialect};

pub struct Options {
    /// A constructor cannot fail, so the name is checked when a session opens.
    dialect: String,
    config: RefCell<Config>,
}

impl Options {
    pub fn open(&self, services: Services) -> Result<Session, SetupError> {
        let mut config = self.config.borrow().clone();
        config.dialect = Dialect::named(&self.dialect).ok_or_else(|| SetupError {
            problem: SetupProblem::OptionValue,
            message: format!(
                "There is no dialect {}. There are {}.",
                self.dialect,
                Dialect::ALL.map(Dialect::name).join(", ")
            ),
        })?;
        Session::open(config, Grant::all(), services)
    }
}

impl GuestOptions for Options {
    fn new(dialect: String) -> Self {
        Self { dialect, config: RefCell::default() }
    }

    fn set_root(&self, folder: String) {
        self.config.borrow_mut().root = Some(folder);
    }

    fn add_root_alias(&self, path: String) {
        self.config.borrow_mut().root_aliases.get_or_insert_default().push(path);
    }

    fn add_root(&self, root: OtherRoot) {
        self.config.borrow_mut().other_roots.push(root);
    }

    fn protect(&self, rule: String) {
        self.config.borrow_mut().protect.push(rule);
    }

    fn set_read_only(&self) {
        self.config.borrow_mut().read_only = Some(true);
    }

    fn set_tools(&self, names: Vec<String>) {
        self.config.borrow_mut().tools = Some(names);
    }

    fn set_one_shot(&self) {
        self.config.borrow_mut().one_shot = Some(true);
    }

    fn deny(&self, rule: String) {
        self.config.borrow_mut().deny.get_or_insert_default().push(rule);
    }

    fn set_modalities(&self, modalities: Vec<Modality>) {
        self.config.borrow_mut().modalities = Some(modalities);
    }

    fn set_home_settings(&self, file: OutsideFile) {
        self.config.borrow_mut().home_settings = Some(file);
    }

    fn set_system_encoding(&self, name: String) {
        self.config.borrow_mut().system_encoding = Some(name);
    }

    fn set_windows(&self) {
        self.config.borrow_mut().windows = Some(true);
    }

    fn set_search_time_limit(&self, milliseconds: u32) {
        self.config.borrow_mut().search_time_limit = Some(milliseconds);
    }

    fn offer_model(&self, purpose: Purpose) {
        self.config.borrow_mut().models.push(purpose);
    }
}
