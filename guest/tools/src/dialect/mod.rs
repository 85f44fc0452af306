//! The two dialects: their tools' names, parameters and layouts, and a few policies. No tool logic is here.

mod arguments;
mod changes;
mod excerpts;
mod explain;
mod gemini;
mod grep;
mod media;
mod notes;
mod qwen;
mod readings;
mod schema;
mod searches;
mod settings;
mod tool;

use std::rc::Rc;

use rootbound_wit::session::{Approval, Config, Declaration, Dialect, Effect, Reply};

pub use settings::Settings;

use crate::call::{Asking, Call, Terms};
use crate::rules::Policy;
use tool::{Context, Entry};

/// A dialect's tools.
pub struct Toolbox {
    dialect: Dialect,
    entries: Vec<Entry>,
}

impl Toolbox {
    pub fn new(config: &Config) -> Result<Self, String> {
        let entries = match config.dialect {
            Dialect::Qwen => qwen::tools(),
            Dialect::Gemini => gemini::tools(),
        };
        let is_known = |name: &&String| {
            *name == "all" || entries.iter().any(|entry| entry.about.answers_to(name))
        };
        match config.tools.iter().flatten().find(|name| !is_known(name)) {
            Some(unknown) => Err(format!(
                "There is no tool {unknown}. This dialect has {}.",
                names(entries.iter())
            )),
            None => Ok(Self { dialect: config.dialect, entries }),
        }
    }

    pub fn policy(&self, config: &Config, settings: &Settings) -> Policy {
        let (own, policy) = match self.dialect {
            Dialect::Qwen => (".qwenignore", Policy::default()),
            Dialect::Gemini => (".geminiignore", gemini::policy()),
        };
        Policy {
            ignore_files: [own.to_owned()]
                .into_iter()
                .chain(settings.custom_ignore_files())
                .collect(),
            deny: config.deny.clone().unwrap_or_default(),
            permissions: settings.permissions(),
            ..policy
        }
    }

    pub fn terms(
        &self,
        config: &Config,
        settings: &Settings,
        tool: &str,
        approval: Approval,
    ) -> Terms {
        let entry = self.entries.iter().find(|entry| entry.about.name == tool);
        Terms {
            remembers: config.one_shot != Some(true),
            demands_prior_read: self.dialect == Dialect::Qwen && config.one_shot != Some(true),
            guards_notebooks: self.dialect == Dialect::Qwen,
            asking: match approval {
                Approval::Auto => Asking::Never,
                Approval::BySettings
                    if entry.is_some_and(|entry| settings.preapproves(&entry.about)) =>
                {
                    Asking::ForBuildFiles
                }
                Approval::Ask | Approval::BySettings => Asking::Always,
            },
            corrects_edits: config.services.is_some_and(|services| services.correction)
                && settings.allows_correction(),
            modalities: config.modalities.clone(),
            vision_model: settings.vision_model(),
            vision_time_limit: settings.vision_time_limit(),
        }
    }

    pub fn declarations(&self, config: &Config, settings: &Settings) -> Vec<Declaration> {
        self.offered(config, settings).map(Entry::declaration).collect()
    }

    pub fn effects(&self) -> Vec<(String, Effect)> {
        self.entries.iter().map(|entry| (entry.about.name.to_owned(), entry.about.effect)).collect()
    }

    /// Checks the name and the arguments, and returns the call, not yet begun.
    pub fn start(
        &self,
        config: &Config,
        settings: Rc<Settings>,
        call: Call,
        tool: &str,
        arguments: &str,
    ) -> Result<impl Future<Output = Reply> + use<>, String> {
        let entry = self.find(config, &settings, tool)?;
        entry.start(Context { call, settings, about: entry.about }, arguments)
    }

    /// Fails unless the tool exists and is on.
    pub fn find(&self, config: &Config, settings: &Settings, tool: &str) -> Result<&Entry, String> {
        let entry = self.entries.iter().find(|entry| entry.about.name == tool);
        let refusal = match entry.map(|entry| (entry, why_off(entry, config, settings))) {
            Some((entry, None)) => return Ok(entry),
            Some((_, Some(reason))) => format!("The tool {tool} is off: {reason}."),
            None => format!("There is no tool {tool:?}."),
        };
        Err(format!("{refusal} These are available: {}.", names(self.offered(config, settings))))
    }

    fn offered(&self, config: &Config, settings: &Settings) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| why_off(entry, config, settings).is_none())
    }
}

fn why_off(entry: &Entry, config: &Config, settings: &Settings) -> Option<&'static str> {
    if entry.about.effect == Effect::Writes && config.read_only == Some(true) {
        return Some("the root is read-only");
    }
    settings.why_forbidden(&entry.about).or_else(|| match &config.tools {
        Some(chosen) => (!chosen.iter().any(|name| name == "all" || entry.about.answers_to(name)))
            .then_some("--tools does not list it"),
        None => settings.why_off(&entry.about),
    })
}

fn names<'a>(entries: impl Iterator<Item = &'a Entry>) -> String {
    entries.map(|entry| entry.about.name).collect::<Vec<_>>().join(", ")
}
