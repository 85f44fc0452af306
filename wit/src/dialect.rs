//! The names of the dialects. All else about one is in its folder in `guest/agent/src/dialect`.

/// Whose tool names, parameters, layouts and limits to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// Qwen Code's.
    #[default]
    Qwen,
    /// Gemini CLI's.
    Gemini,
}

impl Dialect {
    pub const ALL: [Self; 2] = [Self::Qwen, Self::Gemini];

    /// As the command line and the WIT spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Qwen => "qwen",
            Self::Gemini => "gemini",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|dialect| dialect.name() == name)
    }
}
