//! The subcommands and their options.

use std::io::Write;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand, ValueEnum};
use rootbound_wit::session::Approval;
use rootbound_wit::tools::Modality;
use rootbound_wit::{Config, Dialect};

use crate::backend::Backend;
use crate::call::Call;
use crate::declare::{Format, declare};
use crate::{CommandError, mcp, show};

pub const EXAMPLES: &str = "\
Examples:
  rootbound call grep_search pattern=TODO glob='*.rs'
  rootbound call read_file '{\"file_path\": \"README.md\", \"limit\": 20}'
  rootbound call edit file_path=a.txt old_string=one new_string=two --dry-run
  rootbound tools --format openai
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
    #[arg(long, value_parser = dialects(), default_value = Dialect::default().name())]
    dialect: Dialect,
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

fn dialects() -> impl TypedValueParser<Value = Dialect> {
    PossibleValuesParser::new(Dialect::ALL.map(Dialect::name))
        .map(|name| Dialect::named(&name).unwrap_or_default())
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
        open: impl FnOnce(Config, &Common<Host>) -> Result<B, CommandError>,
    ) -> bool {
        let (Self::Call { common, .. } | Self::Tools { common, .. } | Self::Mcp { common }) = &self;
        if common.verbose {
            env_logger::Builder::new().filter_module("rootbound", log::LevelFilter::Debug).init();
        }
        let mut config = common.config();
        config.one_shot = Some(!matches!(self, Self::Mcp { .. }));
        let approval = match common.approve {
            Some(Approve::Ask) => Approval::Ask,
            Some(Approve::Auto) => Approval::Auto,
            None => Approval::BySettings,
        };
        let outcome = open(config, common).and_then(|backend| match &self {
            Self::Call { call, .. } => call.run(&backend, approval),
            Self::Tools { format, .. } => show::print(&format!(
                "{:#}",
                declare(&backend.declarations().map_err(|error| error.message)?, *format)
            )),
            Self::Mcp { .. } => mcp::serve(backend, approval),
        });
        outcome
            .map_err(|error| writeln!(std::io::stderr(), "{}", show::visible(&error.to_string())))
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
        let mut config = Config::new(self.dialect);
        config.root = self.root.clone();
        config.read_only = Some(self.read_only);
        config.tools = self.tools.clone();
        config.deny = Some(self.deny.clone());
        config.modalities = self.modalities.as_ref().map(|chosen| {
            let taken = kinds
                .into_iter()
                .filter(|(input, _)| chosen.contains(input) || chosen.contains(&Input::All));
            taken.map(|(_, kind)| kind).collect()
        });
        config.system_encoding = system_encoding();
        config.search_time_limit = self.search_time_limit;
        config
    }
}

/// The locale that names the user's encoding, from the environment.
pub fn system_encoding() -> Option<String> {
    ["LC_ALL", "LC_CTYPE", "LANG"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
}
