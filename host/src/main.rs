//! The `rootbound` binary: the shared front end over a workspace, and what only a native host can offer.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, Stdio};
use std::time::Duration;

use clap::{Args, CommandFactory, Parser, Subcommand};
use rootbound::{COMPONENT, Config, Error, Indexing, OpenAi, WIT, Workspace};
use rootbound_front::{Backend, Command, Common, EXAMPLES};

/// File-system tools for coding agents, confined to one directory by a WebAssembly sandbox
#[derive(Parser)]
#[command(name = "rootbound", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    #[command(flatten)]
    Shared(Box<Command<HostOptions>>),
    /// Write rootbound.wasm and its WIT into a folder, for other hosts
    Export {
        /// Created if it is missing
        #[arg(default_value = ".")]
        folder: PathBuf,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
struct HostOptions {
    /// How the search index of `mcp` learns of changes
    #[arg(long, value_enum, default_value_t)]
    index: Indexing,
    /// An OpenAI-compatible API, such as http://localhost:8080/v1, for edit correction and PDF transcription
    #[arg(long, env = "ROOTBOUND_MODEL_URL", value_name = "URL", hide_env_values = true)]
    model_url: Option<String>,
    /// The model that corrects edits, and transcribes pages if no other is named
    #[arg(long, env = "ROOTBOUND_MODEL", value_name = "NAME", requires = "model_url")]
    model: Option<String>,
    /// The model that transcribes pages
    #[arg(long, env = "ROOTBOUND_VISION_MODEL", value_name = "NAME", requires = "model_url")]
    vision_model: Option<String>,
    /// The API's key; prefer the variable, which other users cannot see
    #[arg(long, env = "ROOTBOUND_MODEL_KEY", value_name = "KEY", hide_env_values = true)]
    model_key: Option<String>,
    /// How long the model may take for one request [default: 30000]
    #[arg(long, env = "ROOTBOUND_MODEL_TIME_LIMIT", value_name = "MS")]
    model_time_limit: Option<u32>,
}

fn main() -> ExitCode {
    #[cfg(unix)]
    prepare_process();
    let written = match Cli::parse().action {
        Action::Shared(command) => {
            let succeeded = command.run(|config, common| open(config, common).map_err(Into::into));
            return if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE };
        }
        Action::Export { folder } => export(&folder)
            .map_err(|error| format!("Cannot write into {}: {error}", folder.display())),
        Action::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "rootbound", &mut script);
            std::io::stdout()
                .write_all(&script)
                .map_err(|error| format!("Cannot write the script: {error}"))
        }
    };
    written.map_or_else(
        |message| {
            eprintln!("{message}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

#[cfg(unix)]
#[allow(unsafe_code, reason = "a system call")]
fn prepare_process() {
    // A write past `ulimit -f` then fails with an error, and does not end the process.
    // SAFETY: it installs no handler, and no other thread runs yet.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    // A parent may hand over pipes that do not block, on which a read would look like the end of input.
    _ = rustix::io::ioctl_fionbio(std::io::stdin(), false);
    _ = rustix::io::ioctl_fionbio(std::io::stdout(), false);
    _ = rustix::io::ioctl_fionbio(std::io::stderr(), false);
}

/// Desktop clients start their servers in the home folder or in `/`, which the user never meant to share.
fn check_unnamed_root() -> Result<(), Error> {
    let Ok(here) = dunce::canonicalize(".") else { return Ok(()) };
    let home = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
    if here.parent().is_some() && !home.is_some_and(|home| home.starts_with(&here)) {
        return Ok(());
    }
    Err(Error::Setup(format!(
        "rootbound mcp was started in {}, and will not serve all of that unasked. Name the project with --root DIR.",
        here.display()
    )))
}

fn open(
    given: Config,
    Common { root, host, .. }: &Common<HostOptions>,
) -> Result<impl Backend + use<>, Error> {
    let is_server = !given.is_one_shot();
    if is_server && root.is_none() {
        check_unnamed_root()?;
    }
    let root = root.as_deref().unwrap_or(".");
    let mut builder = Workspace::builder(root).indexing(host.index);
    if is_server && let Ok(this_program) = std::env::current_exe() {
        let mut compiler = std::process::Command::new(this_program);
        compiler
            .args(["tools", "--root", root])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        builder = builder.compile_with(compiler);
    }
    builder = builder.configure(|config| {
        // The builder knows the system better than the front end, which also runs in a sandbox.
        let system = std::mem::replace(config, given);
        (config.windows, config.system_encoding) = (system.windows, system.system_encoding);
    });
    if let Some(url) = &host.model_url {
        builder = builder.model(model_client(url, host)?);
    }
    builder.open_backend()
}

fn model_client(url: &str, options: &HostOptions) -> Result<OpenAi, Error> {
    let mut client = OpenAi::new(url)?;
    if let Some(name) = &options.model {
        client = client.model(name);
    }
    if let Some(name) = &options.vision_model {
        client = client.vision_model(name);
    }
    if let Some(key) = &options.model_key {
        client = client.key(key);
    }
    if let Some(milliseconds) = options.model_time_limit {
        client = client.time_limit(Duration::from_millis(milliseconds.into()));
    }
    Ok(client)
}

fn export(folder: &Path) -> std::io::Result<()> {
    let wit = folder.join("rootbound-wit");
    std::fs::create_dir_all(&wit)?;
    WIT.iter().try_for_each(|(name, source)| std::fs::write(wit.join(name), source))?;
    std::fs::write(folder.join("rootbound.wasm"), COMPONENT)
}
