//! The names of one tool and of its parameters.

use rootbound_wit::session::Effect;

#[derive(Clone, Copy)]
pub struct About {
    pub name: &'static str,
    pub display_name: &'static str,
    /// Other names under which settings list it.
    pub class_names: &'static [&'static str],
    pub effect: Effect,
    /// The WIT's names for arguments, each with this tool's, where they differ by more than a hyphen.
    pub spellings: &'static [(&'static str, &'static str)],
}

impl About {
    pub fn answers_to(&self, name: &str) -> bool {
        // Settings may narrow an entry with a pattern in parentheses.
        let name = name.split('(').next().unwrap_or(name).trim();
        name == self.name || name == self.display_name || self.class_names.contains(&name)
    }

    /// This tool's name for an argument of the WIT.
    pub fn spell(&self, name: &str) -> String {
        match self.spellings.iter().find(|(wit, _)| *wit == name) {
            Some((_, own)) => (*own).to_owned(),
            None => name.replace('-', "_"),
        }
    }
}
