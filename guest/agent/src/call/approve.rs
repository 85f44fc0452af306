//! The user's say in a change.

use rootbound_text::names;
use rootbound_wit::host::{Answer, Request};
use rootbound_wit::session::{Decision, FileAction, Proposal, ProposedFile};
use rootbound_wit::tools::{Cause, WriteError};

use super::Call;
use super::change::Change;
use super::policy::Asking;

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
        let asks = match self.policy.asking {
            Asking::Always => true,
            Asking::ForBuildFiles => is_build_file(change.target.path.real.name()),
            Asking::Never => false,
        };
        asks && !change.target.is_unchanged_by(&change.plan.after)
    }

    /// `accepted` holds the lines that the user has agreed to remove and add, which need no second question.
    pub(super) async fn approve(
        &self,
        change: &mut Change,
        instruction: Option<&str>,
        accepted: &mut Option<String>,
    ) -> Result<(), Cause> {
        let changed_lines = change
            .plan
            .diff
            .split_inclusive('\n')
            .filter(|line| line.starts_with(['-', '+']))
            .collect();
        if accepted.as_ref() == Some(&changed_lines) {
            return Ok(());
        }
        *accepted = None;
        match self.host.ask(Request::Approve(proposal(change, instruction))).await {
            Answer::Decision(Decision::Accept) => *accepted = Some(changed_lines),
            Answer::Decision(Decision::Amend(content)) => change.amend(&content)?,
            _ => return Err(WriteError::Declined.into()),
        }
        Ok(())
    }
}

fn is_build_file(name: &str) -> bool {
    BUILD_FILES.contains(&name.to_ascii_lowercase().as_str())
        || matches!(&*names::extension(name), "mk" | "cmake" | "bzl")
}

fn proposal(
    Change { target, plan, corrected_by, .. }: &Change,
    instruction: Option<&str>,
) -> Proposal {
    let creates = target.text().is_none();
    let mut diff = plan.diff.clone();
    if !creates && target.old_text() == plan.after.as_str() {
        diff += "\\ Only line endings or the byte-order mark change\n";
    }
    let file = ProposedFile {
        path: target.path.real.to_string(),
        action: if creates { FileAction::Create } else { FileAction::Modify },
        lines_added: plan.hunks.iter().map(|hunk| hunk.new.len() as u64).sum(),
        lines_removed: plan.hunks.iter().map(|hunk| hunk.old.len() as u64).sum(),
    };
    Proposal {
        path: file.path.clone(),
        files: vec![file],
        creates,
        diff,
        content: plan.after.as_str().to_owned(),
        instruction: instruction.map(str::to_owned),
        corrected_by: corrected_by.clone(),
    }
}
