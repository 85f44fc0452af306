//! What the dialect, the settings and the host ask of one call.

use rootbound_wit::session::Approval;
use rootbound_wit::tools::Modality;

#[derive(Default)]
pub struct CallPolicy {
    pub read_only: bool,
    pub demands_prior_read: bool,
    /// Whether notebooks change only cell by cell.
    pub guards_notebooks: bool,
    pub asking: Asking,
    pub corrects_edits: bool,
    pub transcribes: bool,
    pub modalities: Option<Vec<Modality>>,
    pub vision_model: Option<String>,
    /// In milliseconds.
    pub vision_time_limit: u32,
}

/// Which changes wait for approval.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Asking {
    #[default]
    Always,
    /// Only those to files that a build runs, and deletions that cannot be undone.
    IfRisky,
    Never,
}

impl CallPolicy {
    /// For a call that a program makes, and no model.
    pub fn typed(approval: Approval, read_only: bool) -> Self {
        let asking = if approval == Approval::Auto { Asking::Never } else { Asking::Always };
        Self { read_only, asking, ..Self::default() }
    }
}
