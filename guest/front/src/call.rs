//! The `call` subcommand: one tool call, with approval on the terminal.

use std::io::{IsTerminal, Read, stderr, stdin, stdout};
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::Args;
use clap::error::ErrorKind;
use rootbound_wit::limits;
use rootbound_wit::session::{Approval, Decision, Part, Proposal, Reply};
use serde_json::{Map, Value, json};

use crate::backend::{Backend, Outcome, Watch};
use crate::{CommandError, show};

const QUIET_TIME: Duration = Duration::from_millis(300);
const CLEAR_LINE: &str = "\r\u{1B}[K";

#[derive(Args)]
pub struct Call {
    /// The tool's name; `rootbound tools` lists them
    tool: String,
    /// A JSON object, `-` for one on standard input, or KEY=VALUE pairs
    #[arg(value_parser = argument)]
    arguments: Vec<String>,
    /// Print the diff of a change and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the structured result
    #[arg(long)]
    json: bool,
}

fn argument(text: &str) -> Result<String, &'static str> {
    if is_json(text) || text.contains('=') {
        Ok(text.to_owned())
    } else {
        Err("expected KEY=VALUE, a JSON object or -")
    }
}

fn is_json(argument: &str) -> bool {
    argument == "-" || argument.trim_start().starts_with('{')
}

impl Call {
    /// For a subcommand that is one tool.
    pub fn of(tool: &str, arguments: &Value, dry_run: bool) -> Self {
        Self { tool: tool.to_owned(), arguments: vec![arguments.to_string()], dry_run, json: false }
    }

    pub fn run(&self, backend: &dyn Backend, approval: Approval) -> Result<(), CommandError> {
        let (approval, started) =
            (if self.dry_run { Approval::Ask } else { approval }, Instant::now());
        let shows_progress = move || started.elapsed() > QUIET_TIME && stderr().is_terminal();
        let progress = move |files| {
            if shows_progress() {
                eprint!("{CLEAR_LINE}{files} files searched");
            }
        };
        let watch = Watch { progress: Arc::new(progress), ..Watch::default() };
        let mut outcome = backend.call(self.tool.clone(), self.arguments()?, approval, &watch);
        if shows_progress() {
            eprint!("{CLEAR_LINE}");
        }
        loop {
            outcome = match outcome {
                Outcome::Done(reply) => return self.report(&reply),
                Outcome::Proposed(change) if self.dry_run => {
                    return self.preview(change.proposal());
                }
                Outcome::Proposed(change) if stdin().is_terminal() && stderr().is_terminal() => {
                    let decision = ask(change.proposal());
                    change.decide(decision, &watch)
                }
                Outcome::Proposed(change) => {
                    self.preview(change.proposal())?;
                    return Err("Nothing was written: there is no terminal on which to ask. To write this change, add --approve auto.".into());
                }
            };
        }
    }

    fn arguments(&self) -> Result<String, CommandError> {
        match self.arguments.as_slice() {
            [dash] if dash == "-" => {
                let mut json = String::new();
                let read = stdin().take(limits::REQUEST.maximum + 1).read_to_string(&mut json);
                read.map(|_| json).map_err(|error| {
                    format!("Cannot read the arguments from standard input: {error}").into()
                })
            }
            [json] if is_json(json) => Ok(json.clone()),
            pairs => {
                let mut members = Map::new();
                for pair in pairs {
                    let Some((key, value)) = pair.split_once('=').filter(|_| !is_json(pair)) else {
                        clap::Error::raw(
                            ErrorKind::ArgumentConflict,
                            "give one JSON object or KEY=VALUE pairs, not both\n",
                        )
                        .exit()
                    };
                    // A key that is repeated makes a list.
                    match members.entry(key).or_insert(Value::Null) {
                        first @ Value::Null => *first = value.into(),
                        Value::Array(list) => list.push(value.into()),
                        second => *second = json!([second.take(), value]),
                    }
                }
                Ok(Value::Object(members).to_string())
            }
        }
    }

    fn preview(&self, change: &Proposal) -> Result<(), CommandError> {
        if let Some(model) =
            change.corrected_by.as_ref().filter(|_| self.json || !stdout().is_terminal())
        {
            eprintln!("The edit was corrected by {}.", show::visible(model));
        }
        if self.json {
            let files: Vec<_> = change.files.iter().flat_map(|file| file.paths()).collect();
            return show::print(&json!({"written": false, "path": change.path, "creates": change.creates, "files": files, "diff": change.diff}).to_string());
        }
        // Through a pipe the diff stays exact, for `patch`.
        if stdout().is_terminal() {
            show::print_coloured(&show::proposal(change))
        } else {
            show::print(&change.diff)
        }
    }

    fn report(&self, reply: &Reply) -> Result<(), CommandError> {
        if self.json {
            let part = |part: &Part| match part {
                Part::Text(text) => json!({"text": text}),
                Part::InlineData(media) => {
                    json!({"inlineData": {"mimeType": media.mime_type, "data": media.data}})
                }
            };
            let parts: Value = reply.parts.iter().map(part).collect();
            show::print(&json!({"isError": reply.is_error, "parts": parts, "display": reply.display, "disclosures": reply.disclosures}).to_string())?;
        } else if !reply.is_error {
            let part = |part: &Part| match part {
                Part::Text(text) if stdout().is_terminal() => show::visible(text).into_owned(),
                Part::Text(text) => text.clone(),
                Part::InlineData(media) => format!(
                    "[{}, about {} bytes; --json gives the data]",
                    media.mime_type,
                    media.data.len() / 4 * 3
                ),
            };
            show::print(&reply.parts.iter().map(part).collect::<Vec<_>>().join("\n"))?;
        }
        reply.disclosures.iter().for_each(|disclosure| eprintln!("{}", show::visible(disclosure)));
        if reply.is_error { Err(reply.text().into()) } else { Ok(()) }
    }
}

fn ask(proposal: &Proposal) -> Decision {
    anstream::eprint!("{}Write this change? [y/N] ", show::proposal(proposal));
    let mut answer = String::new();
    let is_yes = stdin().read_line(&mut answer).is_ok()
        && matches!(answer.trim().to_lowercase().as_str(), "y" | "yes");
    if is_yes { Decision::Accept } else { Decision::Decline }
}
