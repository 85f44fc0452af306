//! What a dialect says about one of its tools, and how that tool is run by name.

use std::cell::OnceCell;
use std::pin::Pin;
use std::rc::Rc;

use rootbound_text::{lines, names};
use rootbound_wit::session::{Declaration, Effect, Part, Reply};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::arguments::Arguments;
use super::{Settings, arguments, explain, schema};
use crate::call::{Call, Failure};

/// A tool is the type of its arguments. Its doc comments are the descriptions that the model reads.
pub trait Tool: DeserializeOwned + JsonSchema + 'static {
    const ABOUT: About;

    /// The path that an error is about.
    fn subject(&self) -> &str;

    /// How many edits it was given as a list, so that an error can say which one failed.
    fn listed_edits(&self) -> usize {
        0
    }

    async fn run(&self, context: &Context) -> Result<Output, Failure>;
}

#[derive(Clone, Copy)]
pub struct About {
    pub name: &'static str,
    pub display_name: &'static str,
    /// Other names under which settings list it.
    pub class_names: &'static [&'static str],
    pub effect: Effect,
    /// The WIT's names for arguments, each with this tool's, where they differ by more than a hyphen.
    pub spellings: &'static [(&'static str, &'static str)],
}

pub struct Context {
    pub call: Call,
    pub settings: Rc<Settings>,
    pub about: About,
}

pub struct Output {
    pub parts: Vec<Part>,
    pub display: String,
    /// Whether the call failed in what it was asked, though it has something to show.
    pub is_error: bool,
}

type Running = Pin<Box<dyn Future<Output = Reply>>>;

/// A tool with its type erased.
pub struct Entry {
    pub about: About,
    schema: OnceCell<(String, Value)>,
    make_schema: fn() -> (String, Value),
    start: fn(Context, Arguments) -> Result<Running, String>,
}

impl Entry {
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

    pub fn start(&self, context: Context, arguments: &str) -> Result<Running, String> {
        let (_, schema) = self.schema.get_or_init(self.make_schema);
        // A script is not there to read a note, and a write must not do other than it was asked.
        let is_strict = self.about.effect == Effect::Writes || !context.call.terms.remembers;
        let started = arguments::read(arguments, schema).and_then(|arguments| {
            match arguments.unknown.as_slice() {
                [_, ..] if is_strict => {
                    Err(format!("unknown parameter {}", listed(&arguments.unknown)))
                }
                _ => (self.start)(context, arguments),
            }
        });
        let parameters = || schema::summary(&schema::declared(schema));
        started.map_err(|problem| {
            format!(
                "{} was not run: {problem}. Its parameters are {}.",
                self.about.name,
                parameters()
            )
        })
    }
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

fn start<T: Tool>(
    context: Context,
    Arguments { known, unknown }: Arguments,
) -> Result<Running, String> {
    let tool: T =
        serde_path_to_error::deserialize(known).map_err(|error| match unknown.as_slice() {
            [] => error.to_string(),
            _ => format!("{error}; unknown parameter {}", listed(&unknown)),
        })?;
    Ok(Box::pin(async move {
        let mut reply = match tool.run(&context).await {
            Ok(Output { parts, display, is_error }) => {
                Reply { is_error, parts, display, disclosures: Vec::new(), sightings: Vec::new() }
            }
            Err(failure) => Reply::error(explain::failure(
                &context,
                tool.subject(),
                tool.listed_edits(),
                failure,
            )),
        };
        if !unknown.is_empty() {
            reply.parts.push(ignored(&listed(&unknown), "this tool has no such parameter"));
        }
        reply.disclosures = context.call.disclosures.take();
        reply.disclosures.iter().for_each(|disclosure| reply.display.extend(["\n", disclosure]));
        reply
    }))
}

/// The note on arguments that had no effect.
pub fn ignored(names: &str, why: &str) -> Part {
    Part::Text(format!("[Ignored {names}: {why}.]"))
}

impl About {
    pub fn answers_to(&self, name: &str) -> bool {
        // Settings may narrow an entry, as in `read_file(*.md)`.
        let name = name.split('(').next().unwrap_or(name).trim();
        name == self.name || name == self.display_name || self.class_names.contains(&name)
    }

    /// This tool's name for an argument of the WIT.
    pub fn spell(&self, name: &str) -> String {
        self.spellings
            .iter()
            .find(|(wit, _)| *wit == name)
            .map_or_else(|| name.replace('-', "_"), |(_, own)| (*own).to_owned())
    }
}

impl Context {
    /// A path from the root as results show it.
    pub fn absolute(&self, path: &str) -> String {
        names::on_one_line(&self.call.workspace.root.absolute(path)).into_owned()
    }
}

impl Output {
    pub fn new(parts: Vec<Part>, display: String) -> Self {
        Self { parts, display, is_error: false }
    }

    /// The user is shown the text's first line.
    pub fn text(text: String) -> Self {
        let display = text.lines().next().unwrap_or_default().trim_end_matches(':').to_owned();
        Self::new(vec![Part::Text(text)], display)
    }
}
