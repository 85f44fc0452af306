//! Asks another model, and tells the user so.

use rootbound_wit::host::{Answer, Request};
use rootbound_wit::session::Prompt;
use rootbound_wit::tools::Cause;

use super::Call;

pub struct ModelAnswer {
    pub text: String,
    /// Its name and endpoint.
    pub model: String,
    pub is_cut: bool,
}

impl Call {
    /// `task` says what is sent. Returns `None` if the model gave no answer.
    pub(super) async fn consult(
        &self,
        task: &str,
        prompt: Prompt,
    ) -> Result<Option<ModelAnswer>, Cause> {
        let Answer::Completion(completion) = self.host.ask(Request::Consult(prompt)).await else {
            return Err(Cause::Cancelled);
        };
        let model = format!("{} at {}", completion.model, completion.endpoint);
        let text = completion.text.filter(|text| !text.trim().is_empty());
        let outcome = match (&text, &completion.failure) {
            (Some(_), None) => String::new(),
            (Some(_), Some(why)) => format!(", whose answer is cut off: {why}"),
            (None, why) => {
                format!(", which failed: {}", why.as_deref().unwrap_or("an empty answer"))
            }
        };
        self.disclosures.borrow_mut().push(format!("Sent {task} to {model}{outcome}."));
        self.check_same_rules()?;
        Ok(text.map(|text| ModelAnswer { text, model, is_cut: completion.failure.is_some() }))
    }
}
