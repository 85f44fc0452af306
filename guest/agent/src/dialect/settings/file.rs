//! One `settings.json`.

use jsonc_parser::ParseOptions;
use rootbound_wit::tools::RulesError;
use serde_json::Value;

use crate::dialect::about::About;

pub struct SettingsFile {
    values: Value,
    pub is_project: bool,
}

impl SettingsFile {
    pub fn parse(path: &str, text: &str, is_project: bool) -> Result<Self, RulesError> {
        let options = ParseOptions {
            allow_missing_commas: false,
            allow_loose_object_property_names: false,
            ..ParseOptions::default()
        };
        let values: Option<Value> = jsonc_parser::parse_to_serde_value(text, &options)
            .map_err(|error| RulesError::MalformedSettings((path.to_owned(), error.to_string())))?;
        Ok(Self { values: values.unwrap_or_default(), is_project })
    }

    /// `key` is a JSON pointer. Old files have some keys at the top.
    pub fn get(&self, key: &str) -> Option<&Value> {
        let old_key = match key {
            "/tools/core" => "/coreTools",
            "/tools/exclude" => "/excludeTools",
            "/tools/approvalMode" => "/approvalMode",
            _ => key
                .strip_prefix("/context")
                .filter(|rest| rest.starts_with("/fileFiltering"))
                .unwrap_or(key),
        };
        self.values.pointer(key).or_else(|| self.values.pointer(old_key))
    }

    /// One string counts as a list of one.
    pub fn list(&self, key: &str) -> Option<Vec<&str>> {
        match self.get(key)? {
            Value::Array(items) => Some(items.iter().filter_map(Value::as_str).collect()),
            other => Some(vec![other.as_str()?]),
        }
    }

    pub fn lists(&self, key: &str, tool: &About) -> bool {
        self.list(key).is_some_and(|list| list.iter().any(|name| tool.answers_to(name)))
    }
}
