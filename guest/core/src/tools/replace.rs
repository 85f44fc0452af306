//! Plans one replacement in every file that a search finds.

use rootbound_text::search::{PatternOptions, ReplaceError, ReplaceOptions, Replacer};
use rootbound_wit::tools::{
    Cause, GrepRequest, GrepResult, PathError, ReplaceRequest, Skip, ToolError,
};
use rootbound_wit::{invalid, limits};

use super::notebook::parses_as_notebook;
use super::target::{Plan, Target, unwritable};
use crate::search::pattern_error;
use crate::workspace::Workspace;

/// A compiled request.
pub struct Replacing<'a> {
    request: &'a ReplaceRequest,
    replacer: Replacer,
}

#[derive(Default)]
pub struct Replacements {
    pub files: Vec<(Target, Plan)>,
    /// Files that match, or may, and stay as they are.
    pub skipped: Vec<Skip>,
    /// Whether a file matches, and would not change.
    pub has_idle_match: bool,
}

impl<'a> Replacing<'a> {
    pub fn new(request: &'a ReplaceRequest) -> Result<Self, Cause> {
        if request.pattern.is_empty() {
            return Err(invalid("pattern", "must not be empty"));
        }
        let is_plain = request.regex != Some(true) && request.ignore_case != Some(true);
        if is_plain && request.pattern == request.replacement {
            return Err(invalid("replacement", "is the same as pattern, so it makes no change"));
        }
        limits::PATTERN.check(request.pattern.len())?;
        let options = ReplaceOptions {
            pattern: PatternOptions {
                case_sensitive: request.ignore_case != Some(true),
                fixed_string: request.regex != Some(true),
                max_steps: limits::BACKTRACKING.maximum as usize,
                max_bytes: limits::COMPILED_PATTERN.maximum as usize,
            },
            whole_word: request.whole_word == Some(true),
            max_inserted: limits::CHANGED_FILE.maximum as usize,
        };
        Ok(Self {
            request,
            replacer: Replacer::new(&request.pattern, &request.replacement, options)
                .map_err(cause)?,
        })
    }

    /// The search for the files that may match. `usual` has what the caller's own searches leave out.
    pub fn search(&self, usual: GrepRequest) -> GrepRequest {
        GrepRequest {
            pattern: self.replacer.search_pattern().to_owned(),
            path: self.request.path.clone(),
            filter: self.request.filter.clone(),
            case_sensitive: Some(self.request.ignore_case != Some(true)),
            max_per_file: Some(1),
            max_matches: Some(limits::CHANGED_FILES.maximum as u32),
            ..usual
        }
    }

    /// With `guards_notebooks`, notebooks stay as they are.
    pub fn plan(
        &self,
        workspace: &Workspace,
        found: &GrepResult,
        guards_notebooks: bool,
    ) -> Result<Replacements, ToolError> {
        let start = self.request.path.as_deref().unwrap_or(".");
        if found.timed_out {
            return Err(invalid(
                "path",
                "holds too much to search within the time limit. Name a smaller folder",
            )
            .at(start));
        }
        if found.total.at_least || found.total.value > found.files.len() as u64 {
            return Err(limits::CHANGED_FILES.passed().at(start));
        }
        let mut all = Replacements { skipped: found.skipped.clone(), ..Replacements::default() };
        let mut bytes = 0;
        for path in found.files.iter().map(|file| &file.path) {
            let mut skip = |reason: &str| {
                all.skipped.push(Skip { path: path.clone(), reason: reason.to_owned() })
            };
            let target = match Target::open(workspace, path) {
                Err(Cause::Path(error @ (PathError::Protected(_) | PathError::ReadOnlyRoot)))
                    if *path != found.location.real_path =>
                {
                    skip(if error == PathError::ReadOnlyRoot {
                        "read-only root"
                    } else {
                        "protected"
                    });
                    continue;
                }
                outcome => outcome.map_err(|cause| cause.at(path))?,
            };
            let Some(plan) = self.plan_file(&target).map_err(|cause| cause.at(path))? else {
                continue;
            };
            if guards_notebooks && target.is_notebook() && parses_as_notebook(target.old_text()) {
                skip("a notebook");
            } else if target.is_unchanged_by(&plan.after) {
                all.has_idle_match = true;
            } else {
                bytes += plan.after.bytes().len().max(target.old_text().len());
                limits::CHANGED_BYTES.check(bytes).map_err(|cause| cause.at(start))?;
                all.files.push((target, plan));
            }
        }
        Ok(all)
    }

    /// `None` if nothing matches.
    fn plan_file(&self, target: &Target) -> Result<Option<Plan>, Cause> {
        let Some(text) = target.text() else { return Ok(None) };
        let mut splices = self.replacer.splices(text.as_str()).map_err(cause)?;
        if splices.is_empty() {
            return Ok(None);
        }
        splices.retain(|splice| text.as_str()[splice.range.clone()] != *splice.text);
        let mut plan = target.plan_unchecked(text.splice(&splices).map_err(unwritable)?)?;
        plan.replaced = splices.len();
        Ok(Some(plan))
    }
}

fn cause(error: ReplaceError) -> Cause {
    match error {
        ReplaceError::Pattern(error) => pattern_error("pattern", error),
        ReplaceError::Replacement(problem) => invalid("replacement", problem),
        ReplaceError::TooMuchText => limits::CHANGED_FILE.passed(),
    }
}
