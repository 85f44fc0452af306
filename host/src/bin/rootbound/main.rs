//! The `rootbound` binary: the shared front end over a workspace, and what only a native host can offer.

mod index;
mod log;
mod options;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use rootbound::{COMPONENT, WIT, json};
use rootbound_front::{Call, Command, Common, EXAMPLES};

use options::HostOptions;

/// File-system tools for coding agents, confined to their roots by a WebAssembly sandbox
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
    /// List the changes that were made in a root, newest first
    Log(log::Options),
    /// Take back the latest change in a root, from any session
    Undo {
        /// Another change, as `rootbound log` shows it
        id: Option<String>,
        /// Take back the latest change that touched this file or folder
        #[arg(long, conflicts_with = "id")]
        path: Option<String>,
        /// Print the diff and write nothing
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        common: Box<Common<HostOptions>>,
    },
    /// Build the search index now, so that `call` can use it; `mcp` builds it by itself
    ///
    /// It is saved in the user's cache folder. Give the same roots, --dialect, --deny and --protect as the calls: a
    /// search under other rules removes it. The other options change nothing here.
    Index(Box<Common<HostOptions>>),
    /// Write rootbound.wasm and its WIT into a folder, for other hosts
    Export {
        /// Created if it is missing
        #[arg(default_value = ".")]
        folder: PathBuf,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    #[cfg(unix)]
    prepare_process();
    let written = match Cli::parse().action {
        Action::Shared(command) => return exit_code(command.run()),
        Action::Log(options) => log::print(&options).map_err(|error| error.to_string()),
        Action::Undo { id, path, dry_run, mut common } => {
            // The agent's list of tools is for the model.
            common.tools = Some(vec!["undo".to_owned()]);
            let call = Call::of("undo", &json!({"id": id, "path": path}), dry_run);
            return exit_code(Command::Call { call, common: *common }.run());
        }
        Action::Index(common) => index::build(&common),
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
    exit_code(written.inspect_err(|message| eprintln!("{message}")).is_ok())
}

fn exit_code(succeeded: bool) -> ExitCode {
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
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

fn export(folder: &Path) -> std::io::Result<()> {
    let wit = folder.join("rootbound-wit");
    std::fs::create_dir_all(&wit)?;
    WIT.iter().try_for_each(|(name, source)| std::fs::write(wit.join(name), source))?;
    std::fs::write(folder.join("rootbound.wasm"), COMPONENT)
}
