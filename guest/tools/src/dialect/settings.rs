//! `settings.json`, from the user's home and from the project. The project's overrides key by key, but has no
//! say in approval or in which model is consulted.

use std::rc::Rc;

use jsonc_parser::ParseOptions;
use rootbound_text::Text;
use rootbound_text::charset::{Hints, Locale};
use rootbound_wit::session::{Config, Dialect};
use rootbound_wit::tools::Visibility;
use serde::Deserialize;

use super::tool::About;
use crate::fs::Root;
use crate::rules::read_rule_file;

pub struct Settings {
    dialect: Dialect,
    home: File,
    project: File,
    project_text: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct File {
    general: General,
    context: Context,
    tools: Tools,
    core_tools: Option<Vec<String>>,
    exclude_tools: Option<Vec<String>>,
    vision_model: Option<String>,
    vision_bridge_timeout_ms: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct General {
    default_file_encoding: Option<NewFileEncoding>,
    default_approval_mode: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
enum NewFileEncoding {
    #[serde(rename = "utf-8", alias = "UTF-8")]
    Plain,
    #[serde(rename = "utf-8-bom", alias = "UTF-8-BOM")]
    Marked,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Context {
    file_name: Option<serde_json::Value>,
    file_filtering: FileFiltering,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FileFiltering {
    respect_git_ignore: Option<bool>,
    respect_qwen_ignore: Option<bool>,
    respect_gemini_ignore: Option<bool>,
    custom_ignore_files: Option<Vec<String>>,
    custom_ignore_file_paths: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Tools {
    core: Option<Vec<String>>,
    exclude: Option<Vec<String>>,
    allowed: Option<Vec<String>>,
    confirmation_required: Option<Vec<String>>,
    list_directory: ListDirectory,
    truncate_tool_output_lines: Option<f64>,
    truncate_tool_output_threshold: Option<f64>,
    #[serde(rename = "disableLLMCorrection")]
    disable_llm_correction: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ListDirectory {
    enabled: Option<bool>,
}

impl Settings {
    /// Reads the project's file afresh. Fails with a message for the user.
    pub fn load(
        root: &Root,
        config: &Config,
        locale: Locale,
        last: Option<Rc<Self>>,
    ) -> Result<Rc<Self>, String> {
        let path = match config.dialect {
            Dialect::Qwen => ".qwen/settings.json",
            Dialect::Gemini => ".gemini/settings.json",
        };
        let project_text = read_rule_file(root, path, locale)?;
        if let Some(last) = last.filter(|last| last.project_text == project_text) {
            return Ok(last);
        }
        let home = config.home_settings.as_ref().map(|file| {
            parse(
                &file.path,
                Text::decode(file.bytes.clone(), &Hints { locale, configured: None }).as_str(),
            )
        });
        let project = project_text.as_ref().map(|text| parse(&root.absolute(path), text));
        let (home, project) =
            (home.transpose()?.unwrap_or_default(), project.transpose()?.unwrap_or_default());
        Ok(Rc::new(Self { dialect: config.dialect, home, project, project_text }))
    }

    fn get<'a, T>(&'a self, key: impl Fn(&'a File) -> Option<T>) -> Option<T> {
        key(&self.project).or_else(|| key(&self.home))
    }

    pub fn new_file_bom(&self) -> Option<bool> {
        self.get(|file| file.general.default_file_encoding)
            .map(|encoding| encoding == NewFileEncoding::Marked)
    }

    pub fn custom_ignore_files(&self) -> Vec<String> {
        let listed = match self.dialect {
            Dialect::Qwen => self
                .get(|file| file.context.file_filtering.custom_ignore_files.clone())
                .unwrap_or_else(|| vec![".agentignore".to_owned(), ".aiignore".to_owned()]),
            Dialect::Gemini => self
                .get(|file| file.context.file_filtering.custom_ignore_file_paths.clone())
                .unwrap_or_default(),
        };
        let stays_inside = |path: &String| {
            !path.is_empty()
                && !path.starts_with(['/', '~'])
                && !path.split('/').any(|name| name == "..")
        };
        listed.into_iter().filter(stays_inside).collect()
    }

    /// What is shown, given what a call says about respecting git's and the agent's ignore files.
    pub fn visibility(&self, respect_git: Option<bool>, respect_agent: Option<bool>) -> Visibility {
        let agent = |file: &File| match self.dialect {
            Dialect::Qwen => file.context.file_filtering.respect_qwen_ignore,
            Dialect::Gemini => file.context.file_filtering.respect_gemini_ignore,
        };
        Visibility {
            git_ignored: respect_git
                .or(self.get(|file| file.context.file_filtering.respect_git_ignore))
                == Some(false),
            agent_ignored: respect_agent.or(self.get(agent)) == Some(false),
        }
    }

    /// The names of the agent's memory files.
    pub fn context_files(&self) -> Vec<String> {
        let configured = self.get(|file| file.context.file_name.as_ref());
        let names = configured
            .map(|names| names.as_array().map_or(std::slice::from_ref(names), Vec::as_slice));
        names.map_or_else(
            || vec!["GEMINI.md".to_owned()],
            |names| names.iter().filter_map(|name| Some(name.as_str()?.to_owned())).collect(),
        )
    }

    pub fn max_lines(&self, default: u32) -> u32 {
        limit(self.get(|file| file.tools.truncate_tool_output_lines), default)
    }

    pub fn max_characters(&self) -> u64 {
        limit(self.get(|file| file.tools.truncate_tool_output_threshold), 25_000).into()
    }

    pub fn why_off(&self, tool: &About) -> Option<&'static str> {
        let core = self.get(|file| file.tools.core.as_ref().or(file.core_tools.as_ref()));
        // Qwen Code takes an empty list as no list.
        let core = core.filter(|core| self.dialect == Dialect::Gemini || !core.is_empty());
        let excludes =
            |file: &File| lists(file.tools.exclude.as_ref().or(file.exclude_tools.as_ref()), tool);
        let is_opt_in = self.dialect == Dialect::Qwen && tool.name == "list_directory";
        if excludes(&self.home) || excludes(&self.project) {
            Some("tools.exclude in settings.json lists it")
        } else if is_opt_in && self.get(|file| file.tools.list_directory.enabled) == Some(true) {
            None
        } else if core.is_some() {
            (!lists(core, tool)).then_some("tools.core in settings.json does not list it")
        } else {
            is_opt_in.then_some("tools.listDirectory.enabled in settings.json is not true. Use glob with the pattern *")
        }
    }

    pub fn only_plans(&self) -> bool {
        self.dialect == Dialect::Gemini
            && self.home.general.default_approval_mode.as_deref() == Some("plan")
    }

    pub fn preapproves(&self, tool: &About) -> bool {
        let File { general, tools, .. } = &self.home;
        // An entry that is narrowed to some arguments approves nothing here.
        let names_whole = |list: &Option<Vec<String>>| {
            list.iter().flatten().any(|name| !name.contains('(') && tool.answers_to(name))
        };
        let is_allowed = general.default_approval_mode.as_deref() == Some("auto_edit")
            || names_whole(&tools.allowed)
            || names_whole(&tools.core);
        self.dialect == Dialect::Gemini
            && is_allowed
            && !lists(tools.confirmation_required.as_ref(), tool)
    }

    pub fn allows_correction(&self) -> bool {
        ![&self.home, &self.project]
            .iter()
            .any(|file| file.tools.disable_llm_correction == Some(true))
    }

    pub fn vision_model(&self) -> Option<String> {
        self.home.vision_model.clone()
    }

    pub fn vision_time_limit(&self) -> u32 {
        self.get(|file| file.vision_bridge_timeout_ms).unwrap_or(30_000)
    }
}

fn parse(path: &str, text: &str) -> Result<File, String> {
    let options = ParseOptions {
        allow_missing_commas: false,
        allow_loose_object_property_names: false,
        ..ParseOptions::default()
    };
    let file: Option<File> = jsonc_parser::parse_to_serde_value(text, &options).map_err(|error| {
        format!("The settings in {path} are malformed: {error}. The file is untouched, and no tool runs until the user mends it.")
    })?;
    Ok(file.unwrap_or_default())
}

fn lists(list: Option<&Vec<String>>, tool: &About) -> bool {
    list.is_some_and(|list| list.iter().any(|name| tool.answers_to(name)))
}

/// Zero or less means no limit.
fn limit(setting: Option<f64>, default: u32) -> u32 {
    setting.map_or(default, |limit| if limit > 0.0 { limit.ceil() as u32 } else { u32::MAX })
}
