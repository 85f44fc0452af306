//! The dialects. Each is a folder that holds its tools' names, parameters and layouts, and one [`Description`].
//! The modules beside those folders hold what dialects share: layouts, errors, and the formats of settings and rules.
//! They ask the description, never which dialect it is. No tool logic is here.

mod about;
mod arguments;
mod description;
mod explain;
mod gemini;
mod layout;
mod phrases;
mod qwen;
mod recovery;
mod refactor;
mod schema;
mod settings;
mod tool;
mod toolbox;
mod writing;

use rootbound_core::rules::Policy;
use rootbound_wit::Dialect;
use rootbound_wit::host::DialectFacts;

pub use arguments::read as read_arguments;
pub use settings::Settings;
pub use toolbox::Toolbox;

use description::Description;

pub fn description(dialect: Dialect) -> &'static Description {
    match dialect {
        Dialect::Qwen => &qwen::DESCRIPTION,
        Dialect::Gemini => &gemini::DESCRIPTION,
    }
}

fn all() -> impl Iterator<Item = &'static Description> {
    Dialect::ALL.into_iter().map(description)
}

/// What a host must know of a dialect. `os` is as Rust names it.
pub fn describe(dialect: Dialect, os: &str) -> DialectFacts {
    let own = description(dialect);
    let effects =
        (own.tools)().into_iter().map(|tool| (tool.about.name.to_owned(), tool.about.effect));
    let mut paths = (own.paths)(os);
    for other in all().map(|other| (other.paths)(os)) {
        paths.protected.extend([
            other.default_settings,
            other.user_settings,
            other.system_settings,
        ]);
        paths.protected.extend([other.policies.paths, other.admin_policies.paths].concat());
    }
    DialectFacts { effects: effects.collect(), paths }
}

/// The rules that hold whichever agent is meant. No tool changes any agent's rules, since the user may switch.
pub fn rules_of_all() -> Policy {
    let ignore_files = all().flat_map(|own| {
        [own.settings.ignore_file]
            .into_iter()
            .chain(own.settings.default_ignore_files.iter().copied())
    });
    let ignore_files: Vec<_> = ignore_files.map(str::to_owned).collect();
    Policy {
        protected: ignore_files.clone(),
        ignore_files,
        protected_anywhere: all().flat_map(|own| own.settings.protected).copied().collect(),
        ..Policy::default()
    }
}
