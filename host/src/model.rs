//! The way to another model.

use rootbound_wit::session::{Completion, Prompt, Purpose};

/// A model that corrects failed edits and transcribes PDF pages. The component sees only its answers.
pub trait Model: Send + Sync {
    /// Whether to be asked for this at all.
    fn serves(&self, _purpose: Purpose) -> bool {
        true
    }

    /// Answers within the prompt's time limit. On a failure the tool's original error stands.
    fn complete(&self, prompt: &Prompt) -> Completion;
}
