//! What a dialect says about one of its tools, and how that tool is run by name.

use std::cell::OnceCell;
use std::pin::Pin;
use std::rc::Rc;

use rootbound_wit::session::{Declaration, Effect, Part, Reply};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Settings, arguments, explain};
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
    /// Other names for parameters, each with the name in the schema.
    pub aliases: &'static [(&'static str, &'static str)],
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
}

type Running = Pin<Box<dyn Future<Output = Reply>>>;

/// A tool with its type erased.
pub struct Entry {
    pub about: About,
    schema: OnceCell<(String, Value)>,
    make_schema: fn() -> (String, Value),
    start: fn(Context, Value) -> Result<Running, String>,
}

impl Entry {
    pub fn of<T: Tool>() -> Self {
        Self {
            about: T::ABOUT,
            schema: OnceCell::new(),
            make_schema: arguments::schema::<T>,
            start: start::<T>,
        }
    }

    pub fn declaration(&self) -> Declaration {
        let (description, schema) = self.schema.get_or_init(self.make_schema);
        Declaration {
            name: self.about.name.to_owned(),
            display_name: self.about.display_name.to_owned(),
            description: description.clone(),
            schema: schema.to_string(),
            effect: self.about.effect,
        }
    }

    pub fn start(&self, context: Context, arguments: &str) -> Result<Running, String> {
        let (_, schema) = self.schema.get_or_init(self.make_schema);
        let started = arguments::read(arguments, schema, self.about.aliases)
            .and_then(|arguments| (self.start)(context, arguments));
        let parameters = || arguments::summary(schema);
        started.map_err(|problem| {
            format!(
                "{} was not run: {problem}. Its parameters are {}.",
                self.about.name,
                parameters()
            )
        })
    }
}

fn start<T: Tool>(context: Context, arguments: Value) -> Result<Running, String> {
    let tool: T = serde_path_to_error::deserialize(arguments).map_err(|error| error.to_string())?;
    Ok(Box::pin(async move {
        let mut reply = match tool.run(&context).await {
            Ok(Output { parts, display }) => Reply {
                is_error: false,
                parts,
                display,
                disclosures: Vec::new(),
                sightings: Vec::new(),
            },
            Err(failure) => Reply::error(explain::failure(
                &context,
                tool.subject(),
                tool.listed_edits(),
                failure,
            )),
        };
        reply.disclosures = context.call.disclosures.take();
        reply.disclosures.iter().for_each(|disclosure| reply.display.extend(["\n", disclosure]));
        reply
    }))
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
        rootbound_text::names::on_one_line(&self.call.workspace.root.absolute(path)).into_owned()
    }
}

impl Output {
    /// The user is shown the text's first line.
    pub fn text(text: String) -> Self {
        let display = text.lines().next().unwrap_or_default().trim_end_matches(':').to_owned();
        Self { parts: vec![Part::Text(text)], display }
    }
}
