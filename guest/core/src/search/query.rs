//! What a search wants: which entries it takes, and which lines.

use rootbound_text::search::{LinePattern, PatternError, PatternOptions};
use rootbound_wit::tools::{Cause, GlobRequest, GrepRequest, Limit};
use rootbound_wit::{invalid, limits};
use serde::{Deserialize, Serialize};

use super::budget::Budget;
use super::selection::Selection;
use crate::path::RelPathBuf;

#[derive(Clone, Serialize, Deserialize)]
pub enum Goal {
    /// The patterns start at the search's folder, and those to exclude at the root.
    Names(GlobRequest),
    Lines(GrepRequest),
}

/// A compiled goal.
pub struct Query {
    pub goal: Goal,
    /// Where the search starts.
    pub start: RelPathBuf,
    pub selection: Selection,
    pub lines: Option<WantedLines>,
}

pub struct WantedLines {
    pub pattern: LinePattern,
    pub exclude: Option<LinePattern>,
    pub max_per_file: u64,
}

impl Query {
    pub fn new(goal: Goal, start: RelPathBuf) -> Result<Self, Cause> {
        let (selection, lines) = match &goal {
            Goal::Names(request) => (Selection::for_glob(request, &start)?, None),
            Goal::Lines(request) => {
                (Selection::for_grep(request, &start)?, Some(WantedLines::new(request)?))
            }
        };
        Ok(Self { goal, start, selection, lines })
    }

    pub fn budget(&self) -> Budget {
        match &self.goal {
            Goal::Names(_) => Budget::UNLIMITED,
            Goal::Lines(request) => Budget::for_lines(request),
        }
    }
}

impl WantedLines {
    pub fn excludes(&self, line: &str) -> Result<bool, PatternError> {
        self.exclude.as_ref().map_or(Ok(false), |exclude| exclude.is_match(line))
    }

    fn new(request: &GrepRequest) -> Result<Self, Cause> {
        limits::OFFSET.check(request.offset.unwrap_or(0))?;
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
        Ok(Self {
            pattern: compile_pattern("pattern", &request.pattern, options)?,
            exclude: request.exclude_pattern.as_deref().map(exclude).transpose()?,
            max_per_file: request.max_per_file.map_or(u64::MAX, u64::from),
        })
    }
}

fn compile_pattern(
    name: &str,
    pattern: &str,
    options: PatternOptions,
) -> Result<LinePattern, Cause> {
    limits::PATTERN.check(pattern.len())?;
    LinePattern::new(pattern, options).map_err(|error| pattern_error(name, error))
}

pub fn pattern_error(name: &str, error: PatternError) -> Cause {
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
