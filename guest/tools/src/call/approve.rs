//! The user's say in a change.

use rootbound_text::names;
use rootbound_wit::session::{Answer, Decision, Proposal, Request};

use super::{Asking, Call, Change, Failure};
use crate::fs;

const BUILD_FILES: &[&str] = &[
    "build",
    "build.bazel",
    "build.gradle",
    "build.gradle.kts",
    "build.rs",
    "cargo.toml",
    "cmakelists.txt",
    "dockerfile",
    "gemfile",
    "gnumakefile",
    "go.mod",
    "justfile",
    "makefile",
    "package.json",
    "pom.xml",
    "pyproject.toml",
    "setup.py",
];

impl Call {
    pub(super) fn asks_for(&self, change: &Change) -> bool {
        let name = fs::split(&change.target.place.real).1.to_ascii_lowercase();
        let is_build_file = || {
            BUILD_FILES.contains(&name.as_str())
                || matches!(&*names::extension(&name), "mk" | "cmake" | "bzl")
        };
        let asks = self.terms.asking == Asking::Always
            || (self.terms.asking == Asking::ForBuildFiles && is_build_file());
        asks && !change.target.is_unchanged_by(&change.plan.after)
    }

    /// `accepted` holds the lines that the user has agreed to remove and add, which need no second question.
    pub(super) async fn approve(
        &self,
        change: &mut Change<'_>,
        instruction: Option<&str>,
        accepted: &mut Option<String>,
    ) -> Result<(), Failure> {
        let mut proposal = Proposal {
            path: change.target.place.real.clone(),
            creates: change.target.text().is_none(),
            diff: change.plan.diff.clone(),
            content: change.plan.after.as_str().to_owned(),
            instruction: instruction.map(str::to_owned),
            corrected_by: change.corrected_by.clone(),
        };
        if change.target.text().is_some_and(|before| before.as_str() == proposal.content) {
            proposal.diff += "\\ Only line endings or the byte-order mark change\n";
        }
        let changed_lines = proposal
            .diff
            .split_inclusive('\n')
            .filter(|line| line.starts_with(['-', '+']))
            .collect();
        if accepted.take().as_ref() == Some(&changed_lines) {
            *accepted = Some(changed_lines);
            return Ok(());
        }
        match self.host.ask(Request::Approve(proposal)).await {
            Answer::Decision(Decision::Accept) => {
                *accepted = Some(changed_lines);
                Ok(())
            }
            Answer::Decision(Decision::Amend(content)) => {
                change.amended = content != change.plan.after.as_str();
                change.plan =
                    change.target.plan_unchecked(change.target.with_content(&content)?)?;
                Ok(change.check_notebook()?)
            }
            _ => Err(Failure::Declined),
        }
    }
}
