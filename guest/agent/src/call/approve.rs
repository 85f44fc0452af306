//! The user's say in a change.

use rootbound_core::changes::Planned;
use rootbound_text::names;
use rootbound_wit::host::{Answer, Request};
use rootbound_wit::session::{Decision, Proposal};
use rootbound_wit::tools::{Caveat, ChangeReport, FileAction};

use super::Call;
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
    pub(super) fn asks_for(&self, planned: &Planned) -> bool {
        let asks = match self.policy.asking {
            Asking::Always => true,
            Asking::IfRisky => {
                planned.set.touches_name(is_build_file)
                    || planned.report.caveats.contains(&Caveat::NoUndo)
            }
            Asking::Never => false,
        };
        asks && !planned.set.changes().is_empty()
    }

    pub(super) async fn ask(&self, proposal: Proposal) -> Decision {
        match self.host.ask(Request::Approve(proposal)).await {
            Answer::Decision(decision) => decision,
            _ => Decision::Decline,
        }
    }
}

fn is_build_file(name: &str) -> bool {
    BUILD_FILES.contains(&name.to_ascii_lowercase().as_str())
        || matches!(&*names::extension(name), "mk" | "cmake" | "bzl")
}

/// The report must name a file.
pub fn proposal(report: &ChangeReport) -> Proposal {
    Proposal {
        files: report.files.clone(),
        path: report.files[0].path.clone(),
        creates: report.files[0].action == FileAction::Create,
        diff: report.diff.clone(),
        content: String::new(),
        instruction: None,
        corrected_by: None,
    }
}
