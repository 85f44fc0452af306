//! How a dialect's tool is declared and run by name.

use std::cell::OnceCell;
use std::pin::Pin;
use std::rc::Rc;

use rootbound_text::{lines, names};
use rootbound_wit::session::{Declaration, Effect, Part, Reply};
use rootbound_wit::tools::GrepRequest;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::about::About;
use super::arguments::{self, Arguments};
use super::explain::{Vocabulary, Wording};
use super::settings::Settings;
use super::{recovery, schema};
use crate::call::{Call, Failure};
use crate::ledger::Shown;

/// A tool is the type of its arguments. Its doc comments are the descriptions that the model reads.
pub trait Tool: DeserializeOwned + JsonSchema + 'static {
    const ABOUT: About;

    /// How many edits it was given as a list, so that an error can say which one failed.
    fn listed_edits(&self) -> usize {
        0
    }

    async fn run(&self, context: &Context) -> Result<Output, Failure>;
}

pub struct Context {
    pub call: Call,
    pub settings: Rc<Settings>,
    pub about: About,
    pub vocabulary: &'static Vocabulary,
    /// Makes a search leave out what the agent's own does.
    pub narrow_search: fn(&mut GrepRequest),
}

#[derive(Default)]
pub struct Output {
    pub parts: Vec<Part>,
    pub display: String,
    /// Whether the call failed in what it was asked, though it has something to show.
    pub is_error: bool,
    /// The lines of files that `parts` holds. The model has then seen them.
    pub shown: Vec<Shown>,
}

pub type Running = Pin<Box<dyn Future<Output = Reply>>>;

/// A tool with its type erased.
pub struct AnyTool {
    pub about: About,
    /// With the description in front.
    schema: OnceCell<(String, Value)>,
    make_schema: fn() -> (String, Value),
    start: fn(Context, Arguments) -> Result<Running, serde_path_to_error::Error<serde_json::Error>>,
}

impl AnyTool {
    pub fn of<T: Tool>() -> Self {
        Self {
            about: T::ABOUT,
            schema: OnceCell::new(),
            make_schema: schema::of::<T>,
            start: start::<T>,
        }
    }

    pub fn declaration(&self) -> Declaration {
        let (description, schema) = self.schema.get_or_init(self.make_schema);
        Declaration {
            name: self.about.name.to_owned(),
            display_name: self.about.display_name.to_owned(),
            description: description.clone(),
            schema: schema::declared(schema).to_string(),
            effect: self.about.effect,
        }
    }

    /// Fails with the reply if the arguments cannot be used.
    pub fn start(&self, context: Context, arguments: &str) -> Result<Running, Reply> {
        let (_, schema) = self.schema.get_or_init(self.make_schema);
        let refuse = |problem: String| {
            let parameters = schema::summary(&schema::declared(schema));
            Reply::error(format!(
                "{} was not run: {problem}. Its parameters are {parameters}.",
                self.about.name
            ))
        };
        let arguments = arguments::read(arguments, schema).map_err(|problem| refuse(problem.0))?;
        if arguments.unknown.is_empty() {
            return (self.start)(context, arguments).map_err(|error| refuse(error.to_string()));
        }
        let unknown = format!("unknown parameter {}", listed(&arguments.unknown));
        // A script is not there to read a note, and a write must not do other than it was asked.
        if self.about.effect == Effect::Writes || !context.call.state.remembers() {
            return Err(refuse(unknown));
        }
        (self.start)(context, arguments).map_err(|error| refuse(format!("{error}; {unknown}")))
    }
}

fn start<T: Tool>(
    context: Context,
    Arguments { known, unknown }: Arguments,
) -> Result<Running, serde_path_to_error::Error<serde_json::Error>> {
    let tool: T = serde_path_to_error::deserialize(known)?;
    Ok(Box::pin(async move {
        let outcome = tool.run(&context).await;
        finish(&context, outcome, tool.listed_edits(), &unknown).await
    }))
}

/// Records what the model is shown, and makes the reply.
async fn finish(
    context: &Context,
    outcome: Result<Output, Failure>,
    listed_edits: usize,
    unknown: &[String],
) -> Reply {
    let mut reply = match outcome {
        Ok(Output { parts, display, is_error, shown }) => {
            context.call.record(shown).await;
            Reply { is_error, parts, display, disclosures: Vec::new() }
        }
        Err(failure) => Reply::error(context.wording().explain(failure, listed_edits)),
    };
    if !unknown.is_empty() {
        reply.parts.push(ignored(&listed(unknown), "this tool has no such parameter"));
    }
    reply.parts.extend(recovery::note(&context.call));
    reply.disclosures = context.call.disclosures.take();
    for disclosure in &reply.disclosures {
        reply.display.extend(["\n", disclosure]);
    }
    reply
}

/// A few of the names that a model sent, each on one line and of a readable length.
fn listed(names: &[String]) -> String {
    let shown: Vec<_> = names
        .iter()
        .take(5)
        .map(|name| lines::clip(&names::on_one_line(name), 60, || 0..0))
        .collect();
    shown.join(", ") + if names.len() > shown.len() { ", ..." } else { "" }
}

/// The note on arguments that had no effect.
pub fn ignored(names: &str, why: &str) -> Part {
    Part::Text(format!("[Ignored {names}: {why}.]"))
}

impl Context {
    pub fn wording(&self) -> Wording<'_> {
        Wording { about: &self.about, vocabulary: self.vocabulary, workspace: &self.call.workspace }
    }

    /// A path from the root as results show it.
    pub fn absolute(&self, path: &str) -> String {
        self.wording().absolute(path)
    }
}

impl Output {
    /// The user is shown the text's first line.
    pub fn text(text: String) -> Self {
        let display = text.lines().next().unwrap_or_default().trim_end_matches(':').to_owned();
        Self { parts: vec![Part::Text(text)], display, ..Self::default() }
    }
}
