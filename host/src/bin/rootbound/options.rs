//! The options that only a native host has, and the workspace that they open.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, ValueEnum};
use rootbound::{Builder, Config, Error, History, Indexing, OpenAi, Workspace};
use rootbound_front::{Backend, Opener};

#[derive(Args)]
pub struct HostOptions {
    /// Whether changes are saved for `rootbound log` and `rootbound undo`
    #[arg(long, value_enum, default_value = "on")]
    history: Switch,
    /// How the search index learns of changes
    #[arg(long, value_enum, default_value_t)]
    pub index: Indexing,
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

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Switch {
    On,
    Off,
}

impl Opener for HostOptions {
    const TAKES_CLIENT_ROOTS: bool = true;

    fn open(&self, config: Config) -> Result<Arc<dyn Backend>, String> {
        let backend = builder(config, self).and_then(Builder::open_backend);
        Ok(Arc::new(backend.map_err(|error| error.to_string())?))
    }

    fn folder_of(uri: &str) -> Option<String> {
        let folder =
            url::Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()?;
        folder.is_dir().then_some(folder)?.into_os_string().into_string().ok()
    }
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

pub fn builder(given: Config, host: &HostOptions) -> Result<Builder, Error> {
    let is_server = !given.is_one_shot();
    if is_server && given.root.is_none() {
        check_unnamed_root()?;
    }
    let root = given.root.clone().unwrap_or_else(|| ".".to_owned());
    let mut builder =
        Workspace::builder(&root).indexing(host.index).index_in_user_cache().agent_roots();
    if let Some(history) = History::of_user().filter(|_| host.history == Switch::On) {
        builder = builder.history(history);
    }
    if is_server && let Ok(this_program) = std::env::current_exe() {
        let mut compiler = std::process::Command::new(this_program);
        compiler
            .args(["tools", "--root", &root])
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
    Ok(builder)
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
