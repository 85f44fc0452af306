//! A dialect under one session's options: which tools are on, and under which rules they run.

use std::rc::Rc;

use rootbound_core::fs::Root;
use rootbound_core::rules::{Permission, Policy, Subject, rule_text};
use rootbound_core::scope::Conventions;
use rootbound_text::charset::Locale;
use rootbound_text::glob::Glob;
use rootbound_wit::Config;
use rootbound_wit::host::AgentFiles;
use rootbound_wit::session::{
    Approval, Declaration, Effect, Purpose, Reply, SetupError, SetupProblem,
};
use rootbound_wit::tools::RulesError;

use super::about::About;
use super::description::Description;
use super::explain::Vocabulary;
use super::refactor;
use super::settings::Settings;
use super::tool::{AnyTool, Context, Running};
use crate::call::{Asking, Call, CallPolicy};

pub struct Toolbox {
    pub config: Config,
    description: &'static Description,
    tools: Vec<AnyTool>,
    /// The rules that need no settings.
    fixed_rules: Policy,
}

impl Toolbox {
    /// `rules` are those that hold in every dialect.
    pub fn new(
        config: Config,
        description: &'static Description,
        mut rules: Policy,
    ) -> Result<Self, SetupError> {
        let tools = (description.tools)();
        for name in config.tools.iter().flatten() {
            if name != "all" && !tools.iter().any(|tool| tool.about.answers_to(name)) {
                let message =
                    format!("There is no tool {name}. This dialect has {}.", names(tools.iter()));
                return Err(SetupError { problem: SetupProblem::OptionValue, message });
            }
        }
        rules.ignore_files = vec![description.settings.ignore_file.to_owned()];
        rules.deny = config.deny.clone().unwrap_or_default();
        rules.deny_source = "--deny";
        rules.protect = config.protect.clone();
        rules.protect_source = "--protect";
        (description.add_rules)(&mut rules);
        Ok(Self { config, description, tools, fixed_rules: rules })
    }

    /// Reads the project's settings afresh. Returns `last` if they are the same.
    pub fn settings(
        &self,
        root: &Root,
        files: &AgentFiles,
        locale: Locale,
        last: Option<Rc<Settings>>,
    ) -> Result<Rc<Settings>, RulesError> {
        Settings::load(
            &self.description.settings,
            root,
            self.config.home_settings.as_ref(),
            files,
            locale,
            last,
        )
    }

    pub fn rules(&self, settings: &Settings, files: &AgentFiles, locale: Locale) -> Policy {
        let mut rules = self.fixed_rules.clone();
        rules.ignore_files.extend(settings.custom_ignore_files());
        for file in &files.ignore_files {
            rules
                .outside_ignore_files
                .push((file.path.clone(), rule_text(file.bytes.clone(), locale)));
        }
        rules.permissions = settings.permissions();
        for folder in &files.private {
            let subject = Subject::Paths(Glob::escape(folder) + "/**");
            rules.permissions.push(Permission { source: "rootbound itself", hides: true, subject });
        }
        rules.protected.extend(files.protected.iter().chain(&files.private).cloned());
        rules
    }

    pub fn conventions(&self, settings: &Settings, system: Conventions) -> Conventions {
        Conventions {
            new_file_bom: settings.new_file_bom(),
            cell_id_prefix: self.description.cell_id_prefix.unwrap_or(system.cell_id_prefix),
            ..system
        }
    }

    pub fn policy_for(&self, settings: &Settings, tool: &str, approval: Approval) -> CallPolicy {
        // Whoever wants to be asked about the agent's own writes wants that for ours too.
        let asks_for_writes = || self.own_writers().any(|about| settings.demands_approval(about));
        let is_preapproved = || {
            self.named(tool).is_some_and(|AnyTool { about, .. }| {
                settings.preapproves(about) && !(refactor::is_one(about) && asks_for_writes())
            })
        };
        CallPolicy {
            read_only: self.config.is_read_only(),
            demands_prior_read: self.description.demands_prior_read && !self.config.is_one_shot(),
            guards_notebooks: self.description.guards_notebooks,
            asking: match approval {
                Approval::Auto => Asking::Never,
                Approval::BySettings if is_preapproved() => Asking::IfRisky,
                Approval::Ask | Approval::BySettings => Asking::Always,
            },
            corrects_edits: self.config.models.contains(&Purpose::Correction)
                && settings.allows_correction(),
            transcribes: self.config.models.contains(&Purpose::Transcription),
            modalities: self.config.modalities.clone(),
            vision_model: settings.vision_model(),
            vision_time_limit: settings.vision_time_limit(),
        }
    }

    pub fn declarations(&self, settings: &Settings) -> Vec<Declaration> {
        self.offered(settings).map(AnyTool::declaration).collect()
    }

    /// Checks the name and the arguments, and returns the call, not yet begun. Fails with the reply.
    pub fn start(
        &self,
        settings: Rc<Settings>,
        call: Call,
        tool: &str,
        arguments: &str,
    ) -> Result<Running, Reply> {
        let tool = self.find(&settings, tool)?;
        let Description { vocabulary, narrow_search, .. } = self.description;
        tool.start(
            Context {
                call,
                settings,
                about: tool.about,
                vocabulary,
                narrow_search: *narrow_search,
            },
            arguments,
        )
    }

    /// Fails with the reply unless the tool exists and is on.
    pub fn find(&self, settings: &Settings, name: &str) -> Result<&AnyTool, Reply> {
        let refusal = match self.named(name) {
            None => format!("There is no tool {name:?}."),
            Some(tool) => match self.why_off(tool, settings) {
                None => return Ok(tool),
                Some(reason) => format!("The tool {name} is off: {reason}."),
            },
        };
        Err(Reply::error(format!(
            "{refusal} These are available: {}.",
            names(self.offered(settings))
        )))
    }

    /// The agent's own tools for writing a file and for editing one.
    fn own_writers(&self) -> impl Iterator<Item = &About> {
        let Vocabulary { write, edit, .. } = self.description.vocabulary;
        [write, edit].into_iter().filter_map(|name| Some(&self.named(name)?.about))
    }

    fn named(&self, name: &str) -> Option<&AnyTool> {
        self.tools.iter().find(|tool| tool.about.name == name)
    }

    fn offered(&self, settings: &Settings) -> impl Iterator<Item = &AnyTool> {
        self.tools.iter().filter(|tool| self.why_off(tool, settings).is_none())
    }

    fn why_off(
        &self,
        AnyTool { about, .. }: &AnyTool,
        settings: &Settings,
    ) -> Option<&'static str> {
        if about.effect == Effect::Writes && self.config.is_read_only() {
            return Some("the root is read-only");
        }
        let by_settings = |why: fn(&Settings, &About) -> Option<&'static str>| {
            why(settings, about).or_else(|| self.why_no_writes(about, settings, why))
        };
        if let Some(reason) = by_settings(Settings::why_forbidden) {
            return Some(reason);
        }
        match &self.config.tools {
            Some(chosen) if chosen.iter().any(|name| name == "all" || about.answers_to(name)) => {
                None
            }
            Some(_) => Some("--tools does not list it"),
            None => by_settings(Settings::why_off),
        }
    }

    /// Settings that turn off both of the agent's own ways to write were not meant to leave ours on.
    fn why_no_writes(
        &self,
        about: &About,
        settings: &Settings,
        why: fn(&Settings, &About) -> Option<&'static str>,
    ) -> Option<&'static str> {
        let are_off = || self.own_writers().all(|own| why(settings, own).is_some());
        (refactor::is_one(about) && !settings.names_as_core(about) && are_off())
            .then_some("settings.json turns off writing and editing")
    }
}

fn names<'a>(tools: impl Iterator<Item = &'a AnyTool>) -> String {
    tools.map(|tool| tool.about.name).collect::<Vec<_>>().join(", ")
}
