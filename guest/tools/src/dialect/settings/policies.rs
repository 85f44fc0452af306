//! The rules of Gemini CLI's policy files, as far as they are about file tools and paths.

use std::cmp::Reverse;

use rootbound_text::charset::Locale;
use rootbound_wit::session::Environment;
use serde::Deserialize;

use crate::dialect::tool::About;
use crate::rules::{Permission, Subject, rule_text, unusable};

/// The rule that wins comes first.
pub struct Policies(Vec<Rule>);

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    rule: Vec<Rule>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    tool_name: serde_json::Value,
    args_pattern: Option<String>,
    decision: String,
    priority: i64,
    modes: Vec<String>,
    // With any of these, a rule is about other calls.
    mcp_name: Option<String>,
    subagent: Option<String>,
    tool_annotations: Option<serde_json::Value>,
}

impl Policies {
    /// Fails with a message for the user.
    pub fn parse(environment: &Environment, locale: Locale) -> Result<Self, String> {
        let mut all = Vec::new();
        for tier in [&environment.admin_policies, &environment.policies] {
            let mut rules = Vec::new();
            for file in tier {
                let parsed = toml::from_str::<File>(&rule_text(file.bytes.clone(), locale));
                rules.extend(parsed.map_err(|error| unusable(&file.path, error.message()))?.rule);
            }
            rules.retain(Rule::is_for_built_in_tools);
            rules.sort_by_key(|rule| Reverse(rule.priority));
            all.append(&mut rules);
        }
        Ok(Self(all))
    }

    pub fn turn_off(&self, tool: &About) -> bool {
        self.about(tool.name).next().is_some_and(Rule::denies_all)
    }

    pub fn ask_for(&self, tool: &About) -> bool {
        self.about(tool.name).any(|rule| rule.decision == "ask_user")
    }

    pub fn permissions(&self) -> Vec<Permission> {
        let mut permissions = Vec::new();
        for (tool, hides) in [("read_file", true), ("write_file", false), ("replace", false)] {
            // Denying all of a tool is how one switches to another server's, which `--tools` then offers.
            let rules = self.about(tool).skip_while(|rule| rule.denies_all());
            // Nobody can be asked about a read.
            let denies = |rule: &Rule| {
                rule.decision == "deny"
                    || (hides && rule.decision == "ask_user" && rule.args_pattern.is_some())
            };
            let mut rules: Vec<_> = rules
                .map(|rule| {
                    (rule.args_pattern.clone().unwrap_or_else(|| "^".to_owned()), denies(rule))
                })
                .collect();
            rules
                .truncate(rules.iter().rposition(|(_, denies)| *denies).map_or(0, |last| last + 1));
            if !rules.is_empty() {
                permissions.push(Permission {
                    source: "Gemini CLI's policies",
                    hides,
                    subject: Subject::Arguments(rules),
                });
            }
        }
        permissions
    }

    fn about(&self, tool: &str) -> impl Iterator<Item = &Rule> {
        self.0.iter().filter(move |rule| {
            let names = rule
                .tool_name
                .as_array()
                .map_or(std::slice::from_ref(&rule.tool_name), Vec::as_slice);
            names.iter().any(|name| name == tool || name == "*")
        })
    }
}

impl Rule {
    fn is_for_built_in_tools(&self) -> bool {
        let is_active = self.modes.is_empty() || self.modes.iter().any(|mode| mode == "default");
        is_active
            && self.mcp_name.is_none()
            && self.subagent.is_none()
            && self.tool_annotations.is_none()
    }

    fn denies_all(&self) -> bool {
        self.decision == "deny" && self.args_pattern.is_none()
    }
}
