//! The subcommands and their options.

use std::io::Write;

use clap::{Args, Subcommand, ValueEnum};
use rootbound_wit::session::{Approval, Config, Dialect};
use rootbound_wit::tools::Modality;

use crate::call::Call;
use crate::{Backend, Format, declare, mcp, show};

pub const EXAMPLES: &str = "\
Examples:
  rootbound call grep_search pattern=TODO glob='*.rs'
  rootbound call read_file '{\"file_path\": \"README.md\", \"limit\": 20}'
  rootbound call edit file_path=a.txt old_string=one new_string=two --dry-run
  rootbound tools --dialect gemini --format openai
  rootbound mcp --root ~/project --deny '*.pem'";

/// A subcommand. `Host` holds the options that only one host has.
#[derive(Subcommand)]
pub enum Command<Host: Args> {
    /// Call one tool and print its result
    #[command(after_help = EXAMPLES)]
    Call {
        #[command(flatten)]
        call: Call,
        #[command(flatten)]
        common: Common<Host>,
    },
    /// Print the tools' declarations as JSON
    Tools {
        /// The shape of the declarations
        #[arg(long, value_enum, default_value_t)]
        format: Format,
        #[command(flatten)]
        common: Common<Host>,
    },
    /// Serve the tools over MCP on standard input and output
    Mcp {
        #[command(flatten)]
        common: Common<Host>,
    },
}

/// The options of every subcommand.
#[derive(Args)]
pub struct Common<Host: Args> {
    /// The one directory that the tools can reach [default: the current one, or the preopen]
    #[arg(long, value_name = "DIR")]
    pub root: Option<String>,
    /// Whose tool names, parameters and layouts to use
    #[arg(long, value_enum, default_value = "qwen")]
    dialect: DialectName,
    /// Whether a change waits for approval [default: ask]
    #[arg(long, value_enum)]
    approve: Option<Approve>,
    /// Offer no tool that writes
    #[arg(long)]
    read_only: bool,
    /// Hide paths from every tool; gitignore syntax, repeatable
    #[arg(long, value_name = "GLOB")]
    deny: Vec<String>,
    /// The tools to offer, or `all`, whatever settings.json says
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    tools: Option<Vec<String>>,
    /// What the model takes besides text [default: all, and a PDF comes with its text]
    #[arg(long, value_enum, value_name = "KINDS", value_delimiter = ',')]
    modalities: Option<Vec<Input>>,
    /// After how long a search returns what it has [default: 30000]
    #[arg(long, value_name = "MS")]
    search_time_limit: Option<u32>,
    /// Log to standard error
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    pub host: Host,
}

#[derive(Clone, Copy, ValueEnum)]
enum DialectName {
    Qwen,
    Gemini,
}

#[derive(Clone, Copy, ValueEnum)]
enum Approve {
    Ask,
    Auto,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Input {
    Image,
    Audio,
    Video,
    Pdf,
    All,
    #[value(alias = "text")]
    None,
}

impl<Host: Args> Command<Host> {
    /// Runs against the backend that `open` makes of the options. Returns whether it succeeded.
    pub fn run<B: Backend>(
        self,
        open: impl FnOnce(Config, &Common<Host>) -> Result<B, String>,
    ) -> bool {
        let (Self::Call { common, .. } | Self::Tools { common, .. } | Self::Mcp { common }) = &self;
        if common.verbose {
            env_logger::Builder::new().filter_module("rootbound", log::LevelFilter::Debug).init();
        }
        let config =
            Config { one_shot: Some(!matches!(self, Self::Mcp { .. })), ..common.config() };
        let approval = match common.approve {
            Some(Approve::Ask) => Approval::Ask,
            Some(Approve::Auto) => Approval::Auto,
            None => Approval::BySettings,
        };
        let outcome = open(config, common).and_then(|backend| match &self {
            Self::Call { call, .. } => call.run(&backend, approval),
            Self::Tools { format, .. } => {
                show::print(&format!("{:#}", declare(&backend.declarations()?, *format)))
            }
            Self::Mcp { .. } => mcp::serve(&backend, approval),
        });
        outcome
            .map_err(|message| writeln!(std::io::stderr(), "{}", show::visible(&message)))
            .is_ok()
    }
}

impl<Host: Args> Common<Host> {
    fn config(&self) -> Config {
        let kinds = [
            (Input::Image, Modality::Image),
            (Input::Audio, Modality::Audio),
            (Input::Video, Modality::Video),
            (Input::Pdf, Modality::Pdf),
        ];
        Config {
            root: self.root.clone(),
            read_only: Some(self.read_only),
            tools: self.tools.clone(),
            deny: Some(self.deny.clone()),
            modalities: self.modalities.as_ref().map(|chosen| {
                kinds
                    .into_iter()
                    .filter(|(input, _)| chosen.contains(input) || chosen.contains(&Input::All))
                    .map(|(_, kind)| kind)
                    .collect()
            }),
            system_encoding: system_encoding(),
            search_time_limit: self.search_time_limit,
            ..Config::new(match self.dialect {
                DialectName::Qwen => Dialect::Qwen,
                DialectName::Gemini => Dialect::Gemini,
            })
        }
    }
}

/// The locale that names the user's encoding, from the environment.
pub fn system_encoding() -> Option<String> {
    ["LC_ALL", "LC_CTYPE", "LANG"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
}
