//! The options of a workspace.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use rootbound_wit::limits;
use rootbound_wit::session::{Config, Decision, Dialect, Proposal, Purpose, Services};
use rootbound_wit::tools::Modality;

use crate::instance::{Blueprint, outside_async};
use crate::sandbox::Grant;
use crate::surroundings::{self, AgentFiles, Git, with_slashes};
use crate::workspace::{Approver, Calls};
use crate::{Engine, Error, Model, Workspace, code_cache};

/// More instances than this gain little for one search, and each costs memory.
const MOST_SCANNERS: usize = 8;

/// How the search index learns of changes. Results are the same either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Indexing {
    /// Watch files where the system can, and sweep the rest
    #[default]
    Watch,
    /// Compare every file's change time before each search
    Sweep,
    /// Keep no index: every search reads the files
    Off,
}

/// Describes a [`Workspace`]. The defaults are the Qwen dialect and no change without approval.
#[must_use]
pub struct Builder {
    root: PathBuf,
    config: Config,
    approver: Option<Approver>,
    model: Option<Arc<dyn Model>>,
    engine: Option<Engine>,
    compiler: Option<Command>,
    indexing: Indexing,
    reads_user_files: bool,
    scanners: Option<usize>,
    memory: usize,
    time: Duration,
}

impl Builder {
    pub(crate) fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            config: Config {
                windows: Some(cfg!(windows)),
                system_encoding: surroundings::system_encoding(),
                ..Config::new(Dialect::Qwen)
            },
            approver: Some(Arc::new(|_| Decision::Decline)),
            model: None,
            engine: None,
            compiler: None,
            indexing: Indexing::default(),
            reads_user_files: true,
            scanners: None,
            memory: limits::INSTANCE_BYTES,
            time: limits::CALL_TIME,
        }
    }

    /// Whose tool names, parameters and layouts to use.
    pub fn dialect(self, dialect: Dialect) -> Self {
        self.configure(|config| config.dialect = dialect)
    }

    /// Offers no tool that writes, and grants the root read-only.
    pub fn read_only(self) -> Self {
        self.configure(|config| config.read_only = Some(true))
    }

    /// Hides what a rule in gitignore syntax matches from every tool.
    pub fn deny(self, rule: impl Into<String>) -> Self {
        self.configure(|config| config.deny.get_or_insert_default().push(rule.into()))
    }

    /// What the model takes besides text. The default is everything, and a PDF then comes with its text.
    pub fn modalities(self, modalities: &[Modality]) -> Self {
        self.configure(|config| config.modalities = Some(modalities.to_vec()))
    }

    /// Sets any other field of the WIT's `config`. The root and the services are the host's to set.
    pub fn configure(mut self, change: impl FnOnce(&mut Config)) -> Self {
        change(&mut self.config);
        self
    }

    /// Has a callback accept, amend or decline each change. It may block, and other calls go on meanwhile.
    pub fn on_change(self, decide: impl Fn(&Proposal) -> Decision + Send + Sync + 'static) -> Self {
        Self { approver: Some(Arc::new(decide)), ..self }
    }

    /// Writes every change without asking.
    pub fn approve_all(self) -> Self {
        Self { approver: None, ..self }
    }

    /// Turns on edit correction and the vision bridge, as far as the model serves them.
    pub fn model(self, model: impl Model + 'static) -> Self {
        Self { model: Some(Arc::new(model)), ..self }
    }

    /// Uses this engine in place of the one that all workspaces of the process share.
    pub fn engine(self, engine: &Engine) -> Self {
        Self { engine: Some(engine.clone()), ..self }
    }

    /// If no compiled code is cached, first runs this program, which should open a workspace and exit. Compiling
    /// takes some 300 MB, which a process that lives long would not get back.
    pub fn compile_with(self, program: Command) -> Self {
        Self { compiler: Some(program), ..self }
    }

    /// How searches are sped up.
    pub fn indexing(self, indexing: Indexing) -> Self {
        Self { indexing, ..self }
    }

    /// Reads neither the agent's settings nor git's from the home folder or the system.
    pub fn without_user_files(self) -> Self {
        Self { reads_user_files: false, ..self }
    }

    /// How many cores one search may use. The default is all, up to eight.
    pub fn search_threads(self, threads: usize) -> Self {
        Self { scanners: Some(threads), ..self }
    }

    /// The memory of each instance, in bytes. The default is 2 GiB.
    pub fn memory_limit(self, memory: usize) -> Self {
        Self { memory, ..self }
    }

    /// How long the component may run without a pause. The default is a minute.
    pub fn time_limit(self, time: Duration) -> Self {
        Self { time, ..self }
    }

    /// Grants the root and starts the session. The first call in a process loads or compiles the component.
    pub fn open(self) -> Result<Workspace, Error> {
        let Self { root: given, mut config, model, .. } = self;
        let unopenable = |source| Error::Open { path: given.clone(), source };
        let root = dunce::canonicalize(&given)
            .and_then(|root| root.read_dir().map(|_| root))
            .map_err(unopenable)?;
        let engine = self.engine.map_or_else(|| Engine::shared(&root, self.compiler), Ok)?;
        let name = with_slashes(&root);
        config.root_aliases.get_or_insert_default().extend(
            spellings(&given).iter().map(|path| with_slashes(path)).filter(|alias| *alias != name),
        );
        // Compiled code runs outside the sandbox, so no tool may touch it.
        for cache in code_cache::all_folders().chain(engine.cache.clone()) {
            config
                .deny
                .get_or_insert_default()
                .extend(cache.strip_prefix(&root).map(rule_for_folder));
        }
        let agent_files = AgentFiles::new(root.clone(), &config, self.reads_user_files);
        agent_files.environment()?;
        let serves = |purpose| model.as_ref().is_some_and(|model| model.serves(purpose));
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let scanners = self.scanners.unwrap_or_else(cores).clamp(1, MOST_SCANNERS) as u32;
        config.services = Some(Services {
            correction: serves(Purpose::Correction),
            transcription: serves(Purpose::Transcription),
            drafts: cfg!(unix),
            scanners,
        });
        config.root = None;
        let indexing = if config.one_shot == Some(true) { Indexing::Off } else { self.indexing };
        let git = Git::new(root.clone(), self.reads_user_files);
        let grant = Grant {
            root,
            name,
            read_only: config.read_only == Some(true),
            memory: self.memory,
            time: self.time,
        };
        let calls = outside_async(|| {
            Calls::new(Blueprint { engine, grant, config, agent_files }, git, model, indexing)
        })?;
        Ok(Workspace { calls: Arc::new(calls), approver: self.approver })
    }
}

/// A rule in gitignore syntax for all that is in a folder of the root.
fn rule_for_folder(folder: &Path) -> String {
    let escaped: String = with_slashes(folder)
        .chars()
        .flat_map(|c| (c != '/').then_some('\\').into_iter().chain([c]))
        .collect();
    if escaped.is_empty() { "/*".to_owned() } else { format!("/{escaped}") }
}

/// How the user may spell a root that is reached through a link: as given, and as the shell has it.
fn spellings(given: &Path) -> Vec<PathBuf> {
    let real = dunce::canonicalize(given).ok();
    let in_shell = std::env::var_os("PWD").map(|folder| Path::new(&folder).join(given));
    let candidates = [std::path::absolute(given).ok(), in_shell]
        .into_iter()
        .flatten()
        .map(|path| path.components().collect::<PathBuf>());
    candidates.filter(|path| path.is_absolute() && dunce::canonicalize(path).ok() == real).collect()
}
