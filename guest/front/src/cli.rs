//! The subcommands and their options.

use std::io::Write;
use std::sync::Arc;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand, ValueEnum};
use rootbound_wit::session::{Approval, OtherRoot};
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
        /// More roots, as with --root [default: the client's roots, or else the current folder]
        #[arg(value_name = "DIR")]
        folders: Vec<String>,
        #[command(flatten)]
        common: Common<Host>,
    },
}

/// The options of every subcommand.
#[derive(Args)]
pub struct Common<Host: Args> {
    /// A directory that the tools can reach; repeatable, and relative paths start at the first [default: the current
    /// one, or every preopen]
    #[arg(long, value_name = "DIR")]
    root: Vec<String>,
    /// A directory that they can only read; repeatable
    #[arg(long, value_name = "DIR")]
    read_root: Vec<String>,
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
    /// Let paths be read and not changed; gitignore syntax, repeatable
    #[arg(long, value_name = "GLOB")]
    protect: Vec<String>,
    /// The tools to offer, or `all`, whatever settings.json says
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub tools: Option<Vec<String>>,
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

/// Opens sessions in one kind of host.
pub trait Opener: Args + Send + Sync + 'static {
    /// Whether it can open any folder that an MCP client names. Otherwise it has only what it was granted.
    const TAKES_CLIENT_ROOTS: bool = false;

    fn open(&self, config: Config) -> Result<Arc<dyn Backend>, String>;

    /// The folder that a client's root stands for, if it is one.
    fn folder_of(_uri: &str) -> Option<String> {
        None
    }
}

impl<Host: Opener> Command<Host> {
    /// Returns whether it succeeded.
    pub fn run(self) -> bool {
        let (Self::Call { common, .. } | Self::Tools { common, .. } | Self::Mcp { common, .. }) =
            &self;
        if common.verbose {
            env_logger::Builder::new().filter_module("rootbound", log::LevelFilter::Debug).init();
        }
        let approval = match common.approve {
            Some(Approve::Ask) => Approval::Ask,
            Some(Approve::Auto) => Approval::Auto,
            None => Approval::BySettings,
        };
        let outcome = match self {
            Self::Call { call, common } => {
                common.open_once().and_then(|backend| call.run(&*backend, approval))
            }
            Self::Tools { format, common } => common.open_once().and_then(|backend| {
                let declarations = backend.declarations().map_err(|error| error.message)?;
                show::print(&format!("{:#}", declare(&declarations, format)))
            }),
            Self::Mcp { folders, common } => common.serve(folders, approval),
        };
        outcome
            .map_err(|error| writeln!(std::io::stderr(), "{}", show::visible(&error.to_string())))
            .is_ok()
    }
}

impl<Host: Opener> Common<Host> {
    pub fn config_for_one_call(&self) -> Config {
        let mut config = self.config(&self.root);
        config.one_shot = Some(true);
        config
    }

    fn open_once(&self) -> Result<Arc<dyn Backend>, CommandError> {
        Ok(self.host.open(self.config_for_one_call())?)
    }

    fn serve(self, folders: Vec<String>, approval: Approval) -> Result<(), CommandError> {
        let named = [self.root.clone(), folders].concat();
        let started = self.host.open(self.config(&named));
        if !named.is_empty() || !Host::TAKES_CLIENT_ROOTS {
            return mcp::serve(mcp::Roots::fixed(started?), approval);
        }
        let open = move |uris: &[String]| {
            let folders: Vec<_> = uris.iter().filter_map(|uri| Host::folder_of(uri)).collect();
            if folders.is_empty() {
                return Err(format!(
                    "None of the client's roots is a folder here: {}.",
                    uris.join(", ")
                ));
            }
            self.host.open(self.config(&folders))
        };
        mcp::serve(mcp::Roots::of_client(started, open), approval)
    }

    /// `roots` are those that may be written.
    fn config(&self, roots: &[String]) -> Config {
        let kinds = [
            (Input::Image, Modality::Image),
            (Input::Audio, Modality::Audio),
            (Input::Video, Modality::Video),
            (Input::Pdf, Modality::Pdf),
        ];
        let mut config = Config::new(self.dialect);
        let other = |folder: &String, read_only| OtherRoot {
            folder: folder.clone(),
            aliases: Vec::new(),
            read_only,
        };
        config.root = roots.first().cloned();
        config.other_roots.extend(roots.iter().skip(1).map(|folder| other(folder, false)));
        config.other_roots.extend(self.read_root.iter().map(|folder| other(folder, true)));
        config.protect = self.protect.clone();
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
