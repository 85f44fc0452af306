//! Conveniences on calls, replies and results.

use crate::host::{Call, ChangeRequest, Outcome};
use crate::limits;
use crate::session::{Part, Reply};
use crate::tools::{
    Cause, Change, ChangeReport, ChangedFile, FileAction, GlobResult, GrepResult, Listing, Reading,
    TextPage, ToolError,
};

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
            Self::Edit((request, _)) => Some(&request.path),
            Self::Change((request, _)) => match request {
                ChangeRequest::Files(files) => files.first().map(|file| &file.path),
                ChangeRequest::Move((source, _)) => Some(source),
                ChangeRequest::Delete(request) => Some(&request.path),
                ChangeRequest::Replace(request) => request.path.as_ref(),
                ChangeRequest::Undo(path) => path.as_ref(),
            },
            Self::Recover => None,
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

results!(
    Listing(Listing),
    Reading(Reading),
    Paths(GlobResult),
    Lines(GrepResult),
    Edited(Change),
    Changed(ChangeReport)
);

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

impl ChangedFile {
    /// Its path and, for a move, the one that it comes from.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        let source =
            if let FileAction::MoveFrom(source) = &self.action { Some(source) } else { None };
        source.into_iter().chain([&self.path])
    }

    /// What happens to it, as `changed a.txt (+1 -2)`. `show` writes a path.
    pub fn describe(&self, show: impl Fn(&str) -> String) -> String {
        let what = match &self.action {
            FileAction::Create => format!("created {}", show(&self.path)),
            FileAction::Modify => format!("changed {}", show(&self.path)),
            FileAction::MoveFrom(source) => {
                format!("moved {} to {}", show(source), show(&self.path))
            }
            FileAction::Delete => format!("deleted {}", show(&self.path)),
        };
        match (self.lines_added, self.lines_removed) {
            (0, 0) => what,
            (added, removed) => format!("{what} (+{added} -{removed})"),
        }
    }
}
