//! What a search wants: which entries it takes, and which lines.

use rootbound_text::glob::{self, Glob};
use rootbound_text::search::{LinePattern, PatternError, PatternOptions};
use rootbound_wit::tools::{GlobRequest, GrepRequest, Limit, ToolError};
use rootbound_wit::{invalid, limits};
use serde::{Deserialize, Serialize};

use super::budget::Budget;
use crate::fs::Kind;
use crate::rules::Entry;

#[derive(Clone, Serialize, Deserialize)]
pub enum Goal {
    /// The patterns start at the search's folder, and those to exclude at the root.
    Names(GlobRequest),
    Lines(GrepRequest),
}

/// A compiled goal.
pub struct Query {
    pub goal: Goal,
    /// Where the search starts, with a final slash if it is a folder below the root.
    pub start: String,
    wanted: Vec<Glob>,
    unwanted: Vec<Glob>,
    pub lines: Option<Lines>,
}

pub struct Lines {
    pub pattern: LinePattern,
    pub exclude: Option<LinePattern>,
    pub max_per_file: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Take,
    /// It would be taken but for an ignore file, and such entries are counted.
    Count,
    Leave,
}

impl Query {
    pub fn new(goal: Goal, start: String) -> Result<Self, ToolError> {
        let (mut wanted, mut unwanted, mut lines) = (Vec::new(), Vec::new(), None);
        match &goal {
            Goal::Names(request) => {
                let case_sensitive = request.case_sensitive == Some(true);
                let compile = |name, patterns: &[String]| {
                    limits::GLOBS.check(patterns.len())?;
                    patterns
                        .iter()
                        .map(|pattern| compile_glob(name, pattern, case_sensitive))
                        .collect::<Result<_, _>>()
                };
                wanted = compile("patterns", &request.patterns)?;
                unwanted = compile("exclude", request.exclude.as_deref().unwrap_or_default())?;
            }
            Goal::Lines(request) => {
                if let Some(filter) = &request.filter {
                    let (globs, rule) = filter
                        .strip_prefix('!')
                        .map_or((&mut wanted, &**filter), |rule| (&mut unwanted, rule));
                    globs.push(compile_glob("filter", &filter_as_glob(rule), true)?);
                }
                let options = PatternOptions {
                    case_sensitive: request.case_sensitive == Some(true),
                    fixed_string: request.fixed_strings == Some(true),
                    max_steps: limits::BACKTRACKING.maximum as usize,
                    max_bytes: limits::COMPILED_PATTERN.maximum as usize,
                };
                let exclude = |pattern| {
                    compile_pattern(
                        "exclude-pattern",
                        pattern,
                        PatternOptions { fixed_string: false, ..options },
                    )
                };
                lines = Some(Lines {
                    pattern: compile_pattern("pattern", &request.pattern, options)?,
                    exclude: request.exclude_pattern.as_deref().map(exclude).transpose()?,
                    max_per_file: request.max_per_file.map_or(u64::MAX, u64::from),
                });
            }
        }
        Ok(Self { goal, start, wanted, unwanted, lines })
    }

    pub fn budget(&self) -> Budget {
        match &self.goal {
            Goal::Names(_) => Budget::UNLIMITED,
            Goal::Lines(request) => Budget::for_lines(
                request.max_matches.unwrap_or(1000).into(),
                request.max_characters,
            ),
        }
    }

    /// A quick test that spares building a file's path. False means that [`Self::choose`] leaves it.
    pub fn may_take(&self, name: &str) -> bool {
        self.wanted.is_empty() || self.wanted.iter().any(|glob| glob.may_match_name(name))
    }

    /// `path` is the entry's, without a final slash.
    pub fn choose(&self, entry: &Entry, path: &str) -> Choice {
        let is_folder = entry.kind == Kind::Folder;
        let below = &path[self.start.len()..];
        let is_skipped = |names: &Option<Vec<String>>| {
            entry.is_git()
                || names.iter().flatten().any(|pattern| match pattern.contains('*') {
                    true => glob::name_matches(pattern, &entry.name),
                    false => is_folder && **pattern == *entry.name,
                })
        };
        let fits = |path: &str| {
            self.wanted
                .iter()
                .any(|glob| if is_folder { glob.may_match_below(path) } else { glob.matches(path) })
        };
        let is_unwanted = |path: &str| self.unwanted.iter().any(|glob| glob.matches(path));
        match &self.goal {
            Goal::Names(request) => {
                let is_eligible = matches!(entry.kind, Kind::File | Kind::Folder)
                    || (entry.kind == Kind::Link && request.links == Some(true));
                if !is_eligible
                    || !fits(below)
                    || is_skipped(&request.skip_names)
                    || is_unwanted(path)
                {
                    return Choice::Leave;
                }
                let (git, agent) = request
                    .show
                    .map_or((false, false), |show| (show.git_ignored, show.agent_ignored));
                match (entry.git_ignored && !git) || (entry.agent_ignored && !agent) {
                    false => Choice::Take,
                    true if request.count_ignored == Some(true) => Choice::Count,
                    true => Choice::Leave,
                }
            }
            Goal::Lines(request) => {
                let is_secret =
                    !is_folder && (&*entry.name == ".env" || entry.name.starts_with(".env."));
                let is_taken = matches!(entry.kind, Kind::File | Kind::Folder)
                    && !(entry.agent_ignored || is_secret || is_skipped(&request.skip_names))
                    && (!entry.search_ignored || request.git_ignored == Some(true))
                    && (self.wanted.is_empty()
                        || fits(below)
                        || (!self.start.is_empty() && fits(path)))
                    && !(is_unwanted(below) || is_unwanted(path));
                if is_taken { Choice::Take } else { Choice::Leave }
            }
        }
    }
}

/// As in gitignore, a rule without a slash holds at any depth, and one that ends in a slash names a folder.
fn filter_as_glob(rule: &str) -> String {
    let depth = if rule.trim_end_matches('/').contains('/') { "" } else { "**/" };
    let contents = if rule.ends_with('/') { "**" } else { "" };
    [depth, rule.trim_start_matches("./").trim_start_matches('/'), contents].concat()
}

fn compile_glob(name: &str, pattern: &str, case_sensitive: bool) -> Result<Glob, ToolError> {
    limits::PATH.check(pattern.len())?;
    Glob::new(pattern, case_sensitive).map_err(|problem| invalid(name, problem))
}

fn compile_pattern(
    name: &str,
    pattern: &str,
    options: PatternOptions,
) -> Result<LinePattern, ToolError> {
    limits::PATTERN.check(pattern.len())?;
    LinePattern::new(pattern, options).map_err(|error| pattern_error(name, error))
}

pub fn pattern_error(name: &str, error: PatternError) -> ToolError {
    let problem = match error {
        PatternError::Invalid(why) => format!(
            "is not a valid regular expression: {why}. Put a backslash before any of ( ) [ ] {{ }} . * + ? | that is meant literally"
        ),
        PatternError::SpansLines => {
            "holds a line break, but lines are searched one at a time. Search for one of the lines and ask for context".to_owned()
        }
        PatternError::TooLarge => format!("is too complex: {}. Use smaller repetition counts", Limit::from(limits::COMPILED_PATTERN)),
        PatternError::TooManySteps => format!(
            "needs too much backtracking: {}. Do without look-around and back-references, or anchor the pattern",
            Limit::from(limits::BACKTRACKING)
        ),
    };
    invalid(name, problem)
}
