//! Conveniences on calls, replies and results.

use crate::host::{Call, Outcome};
use crate::limits;
use crate::session::{Part, Reply};
use crate::tools::{Cause, Change, GlobResult, GrepResult, Listing, Reading, TextPage, ToolError};

const GONE: &str = "This call is no longer waiting, and nothing was written. Send it again.";
/// How much of each end of an overlong error is kept.
const ERROR_END_BYTES: usize = 500;

impl Reply {
    /// A failed call, told to the model and the user alike.
    pub fn error(message: impl Into<String>) -> Self {
        let mut message = message.into();
        // It may quote an argument of any size. Its end says what to do next.
        if message.len() > limits::USUAL_CHARACTERS as usize {
            let middle = message.floor_char_boundary(ERROR_END_BYTES)
                ..message.floor_char_boundary(message.len() - ERROR_END_BYTES);
            message.replace_range(middle, " ... ");
        }
        Self {
            is_error: true,
            parts: vec![Part::Text(message.clone())],
            display: message,
            disclosures: Vec::new(),
        }
    }

    /// The text parts, joined by newlines.
    pub fn text(&self) -> String {
        let texts = self.parts.iter().filter_map(|part| match part {
            Part::Text(text) => Some(text.as_str()),
            Part::InlineData(_) => None,
        });
        texts.collect::<Vec<_>>().join("\n")
    }
}

impl Call {
    /// The path that a call names. `None` if it is not a typed one.
    pub fn path(&self) -> Option<&str> {
        let path = match self {
            Self::Named(_) => return None,
            Self::ReadFile(request) => Some(&request.path),
            Self::Change(request) => Some(&request.path),
            Self::ListDirectory(request) => request.path.as_ref(),
            Self::Glob(request) => request.path.as_ref(),
            Self::Grep(request) => request.path.as_ref(),
        };
        Some(path.map_or(".", String::as_str))
    }
}

impl Outcome {
    /// For a call by name.
    pub fn into_reply(self) -> Reply {
        match self {
            Self::Reply(reply) => reply,
            _ => Reply::error(GONE),
        }
    }
}

/// Takes the result of a typed call out of its outcome.
macro_rules! results {
    ($($case:ident($result:ty)),*) => {$(
        impl TryFrom<Outcome> for $result {
            type Error = ToolError;

            fn try_from(outcome: Outcome) -> Result<Self, ToolError> {
                match outcome {
                    Outcome::$case(result) => Ok(result),
                    Outcome::Failed(error) => Err(error),
                    _ => Err(Cause::Other(GONE.to_owned()).at("")),
                }
            }
        }
    )*};
}

results!(Listing(Listing), Reading(Reading), Paths(GlobResult), Lines(GrepResult), Change(Change));

impl TextPage {
    /// Whether this is all of the file.
    pub fn is_whole(&self) -> bool {
        self.line_count == self.total_lines && !self.cut && !self.at_least
    }

    pub fn last_line(&self) -> u64 {
        self.first_line + self.line_count - 1
    }

    /// Whether lines follow.
    pub fn has_more(&self) -> bool {
        self.at_least || self.last_line() < self.total_lines
    }
}
