//! The options of a workspace.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use rootbound_front::Backend;
use rootbound_wit::host::Services;
use rootbound_wit::session::{Decision, OtherRoot, Proposal, Purpose};
use rootbound_wit::tools::Modality;
use rootbound_wit::{Config, Dialect, limits};

use crate::backend::SessionBackend;
use crate::code_cache;
use crate::engine::Engine;
use crate::error::Error;
use crate::history::{History, Recorder};
use crate::index::Index;
use crate::indexing::Indexing;
use crate::model::Model;
use crate::outside::{self, AgentFileReader, Git, real_path, with_slashes};
use crate::root::{Root, Roots};
use crate::sandbox::Bounds;
use crate::session::{Searches, Session, SharedState, WorkerSpec};
use crate::threads::outside_async;
use crate::workspace::{Approver, Workspace};

/// More instances than this gain little for one search, and each costs memory.
const MOST_SCANNERS: usize = 8;

/// Describes a [`Workspace`]. The defaults are [`Dialect::default`] and no change without approval.
#[must_use]
pub struct Builder {
    root: PathBuf,
    config: Config,
    approver: Option<Approver>,
    model: Option<Arc<dyn Model>>,
    engine: Option<Engine>,
    compiler: Option<Command>,
    indexing: Indexing,
    index_folder: Option<PathBuf>,
    history: Option<History>,
    reads_user_files: bool,
    takes_agent_roots: bool,
    scanners: Option<usize>,
    bounds: Bounds,
}

impl Workspace {
    /// Starts to describe a workspace whose tools reach `root`, and nothing else unless more roots are added.
    pub fn builder(root: impl AsRef<Path>) -> Builder {
        Builder::new(root.as_ref())
    }
}

impl Builder {
    fn new(root: &Path) -> Self {
        let mut config = Config::default();
        config.windows = Some(cfg!(windows));
        config.system_encoding = outside::system_encoding();
        Self {
            root: root.to_owned(),
            config,
            approver: Some(Arc::new(|_| Decision::Decline)),
            model: None,
            engine: None,
            compiler: None,
            indexing: Indexing::default(),
            index_folder: None,
            history: None,
            reads_user_files: true,
            takes_agent_roots: false,
            scanners: None,
            bounds: Bounds { memory: limits::INSTANCE_BYTES, time: limits::CALL_TIME },
        }
    }

    /// Whose tool names, parameters and layouts to use.
    pub fn dialect(self, dialect: Dialect) -> Self {
        self.configure(|config| config.dialect = dialect)
    }

    /// Adds a root that may be written. Relative paths still start at the first.
    pub fn root(self, folder: impl AsRef<Path>) -> Self {
        self.configure(|config| config.other_roots.push(other_root(folder.as_ref(), false)))
    }

    /// Adds a root that the sandbox grants read-only.
    pub fn read_root(self, folder: impl AsRef<Path>) -> Self {
        self.configure(|config| config.other_roots.push(other_root(folder.as_ref(), true)))
    }

    /// Adds the roots that the user's own settings name for the dialect's agent.
    pub fn agent_roots(self) -> Self {
        Self { takes_agent_roots: true, ..self }
    }

    /// Lets what a rule in gitignore syntax matches be read and not changed.
    pub fn protect(self, rule: impl Into<String>) -> Self {
        self.configure(|config| config.protect.push(rule.into()))
    }

    /// Also saves each change there, so that another process can list it and take it back.
    pub fn history(self, history: History) -> Self {
        Self { history: Some(history), ..self }
    }

    /// Offers no tool that writes, and grants the roots read-only.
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

    /// Sets any other field of [`Config`]. The first root and the models are the host's to set.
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

    /// Saves the search index in this folder, so that a later process need not build it. Keep the folder private.
    pub fn index_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { index_folder: Some(folder.into()), ..self }
    }

    /// Saves the search index in the user's cache folder, as the binary does.
    pub fn index_in_user_cache(self) -> Self {
        Self { index_folder: code_cache::folder_outside(&[]), ..self }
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
        Self { bounds: Bounds { memory, ..self.bounds }, ..self }
    }

    /// How long the component may run without a pause. The default is a minute.
    pub fn time_limit(self, time: Duration) -> Self {
        Self { bounds: Bounds { time, ..self.bounds }, ..self }
    }

    /// Grants the roots and starts the session. The first call in a process loads or compiles the component.
    pub fn open(mut self) -> Result<Workspace, Error> {
        let approver = self.approver.take();
        Ok(Workspace { session: Arc::new(outside_async(|| self.open_session())?), approver })
    }

    /// For the `rootbound` binary, whose front ends ask for approval themselves.
    #[doc(hidden)]
    pub fn open_backend(self) -> Result<impl Backend + use<>, Error> {
        Ok(SessionBackend(Arc::new(self.open_session()?)))
    }

    fn open_session(self) -> Result<Session, Error> {
        let Self { mut config, model, bounds, .. } = self;
        let mut roots = Roots(Vec::new());
        let mut named = Vec::new();
        add_root(&mut roots, &mut named, &self.root, config.is_read_only())?;
        for other in std::mem::take(&mut config.other_roots) {
            add_root(
                &mut roots,
                &mut named,
                other.folder.as_ref(),
                other.read_only || config.is_read_only(),
            )?;
        }
        let engine =
            self.engine.map_or_else(|| Engine::shared(&roots.paths(), self.compiler), Ok)?;
        config.models = vec![Purpose::Correction, Purpose::Transcription];
        config.models.retain(|purpose| model.as_ref().is_some_and(|model| model.serves(*purpose)));

        let (state, mut facts) = SharedState::start(&engine, config.dialect)?;
        if config.home_settings.is_some() {
            facts.paths.user_settings.clear();
        }
        let project = roots.0[0].path().to_owned();
        if self.takes_agent_roots && self.reads_user_files {
            for folder in AgentFileReader::more_roots(&project, &facts.paths)? {
                add_root(&mut roots, &mut named, &folder, config.is_read_only())?;
            }
        }
        config.root = Some(named[0].folder.clone());
        config.other_roots = named;
        // Compiled code runs outside the sandbox, and the history and the index tell of files. No tool may touch them.
        let histories = History::usual_folders()
            .chain(self.history.iter().map(|history| history.folder().to_owned()));
        let private = code_cache::all_folders()
            .chain(engine.cache.clone())
            .chain(self.index_folder.clone())
            .chain(histories)
            .map(|folder| real_path(&folder));
        let is_in_reach = |folder: &PathBuf| {
            roots.paths().iter().any(|root| folder.starts_with(root) || root.starts_with(folder))
        };
        let private = private.filter(is_in_reach).map(|folder| with_slashes(&folder)).collect();
        let history = self.history.map(|history| Recorder::new(history, &roots));
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let scanners = self.scanners.unwrap_or_else(cores).clamp(1, MOST_SCANNERS) as u32;
        let index_folder = self.index_folder.filter(|_| self.indexing != Indexing::Off);
        let index =
            Index::new(index_folder.as_deref(), &project, config.dialect, scanners as usize);
        let searches = Searches::new(index, self.indexing, config.is_one_shot());
        let spec = WorkerSpec {
            agent_files: AgentFileReader::new(
                &project,
                self.reads_user_files.then_some(facts.paths),
                private,
            ),
            git: roots
                .paths()
                .into_iter()
                .map(|root| Git::new(root.to_owned(), self.reads_user_files))
                .collect(),
            services: Services {
                temp_files: cfg!(unix),
                sync: cfg!(target_os = "linux"),
                modes: cfg!(unix),
                history: history.is_some(),
                scanners,
                sift: cfg!(unix),
                shared_state: true,
            },
            engine,
            roots,
            bounds,
            config,
        };
        Session::open(spec, state, facts.effects, model, history, searches)
    }
}

fn other_root(folder: &Path, read_only: bool) -> OtherRoot {
    OtherRoot { folder: folder.to_string_lossy().into_owned(), aliases: Vec::new(), read_only }
}

/// Opens a root, and adds to `named` how the guest is to know it. A folder that is given twice is one root, and
/// read-only if either says so.
fn add_root(
    roots: &mut Roots,
    named: &mut Vec<OtherRoot>,
    given: &Path,
    read_only: bool,
) -> Result<(), Error> {
    let root = Root::open(given)?;
    let position =
        roots.paths().iter().position(|path| *path == root.path()).unwrap_or(named.len());
    if position == named.len() {
        named.push(OtherRoot { folder: with_slashes(root.path()), aliases: Vec::new(), read_only });
        roots.0.push(root);
    }
    let (root, name) = (&mut roots.0[position], &mut named[position]);
    root.is_read_only |= read_only;
    name.read_only |= read_only;
    let aliases = spellings(given).into_iter().filter(|alias| alias != root.path());
    name.aliases.extend(aliases.map(|alias| with_slashes(&alias)));
    Ok(())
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
