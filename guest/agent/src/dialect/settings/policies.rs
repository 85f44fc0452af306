//! The rules of Gemini CLI's policy files, as far as they are about file tools and paths.

use std::cmp::Reverse;

use rootbound_text::charset::Locale;
use rootbound_wit::host::AgentFiles;
use rootbound_wit::tools::RulesError;
use serde::Deserialize;
use serde_json::Value;

use crate::dialect::about::About;
use rootbound_core::rules::{Permission, Subject, rule_text, unreadable};

/// Each tool, its parameter for a path, and whether a rule for it hides that path.
const PATH_PARAMETERS: [(&str, &str, bool); 7] = [
    ("read_file", "file_path", true),
    ("read_many_files", "include", true),
    ("grep_search", "dir_path", true),
    ("glob", "dir_path", true),
    ("list_directory", "dir_path", true),
    ("write_file", "file_path", false),
    ("replace", "file_path", false),
];

/// The rule that wins comes first.
pub struct Policies(Vec<Rule>);

#[derive(Deserialize)]
struct PolicyFile {
    #[serde(default)]
    rule: Vec<Rule>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    tool_name: Value,
    args_pattern: Option<String>,
    decision: String,
    priority: Value,
    modes: Value,
    // With any of these, a rule is about other calls.
    mcp_name: Option<String>,
    subagent: Option<String>,
    tool_annotations: Option<Value>,
}

impl Policies {
    pub fn parse(outside: &AgentFiles, locale: Locale) -> Result<Self, RulesError> {
        let mut all = Vec::new();
        for tier in [&outside.admin_policies, &outside.policies] {
            let mut rules = Vec::new();
            for file in tier {
                let parsed = toml::from_str::<PolicyFile>(&rule_text(file.bytes.clone(), locale));
                rules.extend(parsed.map_err(|error| unreadable(&file.path, error.message()))?.rule);
            }
            rules.retain(Rule::is_for_built_in_tools);
            rules.sort_by_key(|rule| Reverse(rule.priority()));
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
        for (tool, parameter, hides) in PATH_PARAMETERS {
            // Denying all of a tool is how one switches to another server's, which `--tools` then offers.
            let rules = self.about(tool).skip_while(|rule| rule.denies_all());
            // For a search, a rule without a pattern may only close a list of allowed queries.
            let rules =
                rules.filter(|rule| rule.args_pattern.is_some() || parameter == "file_path");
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
                    subject: Subject::Texts {
                        of_folders: parameter == "dir_path",
                        forms: forms(parameter),
                        patterns: rules,
                    },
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

/// What surrounds a path in the JSON that a rule's pattern is matched against.
fn forms(parameter: &str) -> Vec<(String, String)> {
    let (open, close) = if parameter == "include" { ("[", "]") } else { ("", "") };
    // Gemini CLI marks the top level of the JSON with NULs, and people write patterns with and without.
    ["\0", ""]
        .map(|mark| (format!("{{{mark}\"{parameter}\":{open}"), format!("{close}{mark}}}")))
        .into()
}

impl Rule {
    fn is_for_built_in_tools(&self) -> bool {
        let modes = self.modes.as_array().map_or(&[][..], Vec::as_slice);
        // The agent may switch to another mode at any time, so what one of them protects stays protected.
        let protects = self.decision == "deny" && self.args_pattern.is_some();
        let is_active = modes.is_empty()
            || modes.iter().any(|mode| mode == "default" || (protects && mode != "plan"));
        is_active
            && self.mcp_name.is_none()
            && self.subagent.is_none()
            && self.tool_annotations.is_none()
    }

    fn priority(&self) -> i64 {
        let number = self.priority.as_f64().or_else(|| self.priority.as_str()?.parse().ok());
        number.unwrap_or_default() as i64
    }

    fn denies_all(&self) -> bool {
        self.decision == "deny" && self.args_pattern.is_none()
    }
}
