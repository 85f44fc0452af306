//! The component under a plain WASI host, whose file system can be made to fail at any step.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rootbound::{COMPONENT, Config, Dialect, Reply, Value};
use rootbound_wit::bindings::RootboundPre;
use rootbound_wit::session::{Answer, Approval, Draft, Pause, Request, Services, Step};
use wasmtime::component::{Component, Linker, Resource, ResourceTable};
use wasmtime::{Engine, Store, StoreContextMut};
use wasmtime_wasi::filesystem::WasiFilesystemView;
use wasmtime_wasi::p2::bindings::sync::filesystem::types::{
    Descriptor, DescriptorFlags, ErrorCode, Host, HostDescriptor, OpenFlags, PathFlags,
};
use wasmtime_wasi::{FsPerms, WasiCtx, WasiCtxView, WasiView};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The guest stops dead, as under `kill -9`.
    Death,
    /// This one step fails.
    IoError,
    /// Every step from here on fails if it needs space. Overwriting does, as on btrfs and APFS.
    FullDisk,
}

pub struct Bare {
    pub root: PathBuf,
    /// Whether the host makes drafts. Without them the guest takes its portable path.
    pub drafts: bool,
    /// What goes wrong, and at which step.
    pub fault: Option<(Fault, usize)>,
}

pub struct Run {
    /// `None` if the guest died.
    pub reply: Option<Reply>,
    /// The file-system calls that could have been cut short.
    pub steps: Vec<&'static str>,
}

struct State {
    wasi: WasiCtx,
    table: ResourceTable,
    fault: Option<(Fault, usize)>,
    steps: Vec<&'static str>,
}

impl Bare {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), drafts: false, fault: None }
    }

    /// Makes one call in a new instance, as a process of its own would.
    pub fn call(&self, tool: &str, arguments: &Value) -> Run {
        static LINKED: LazyLock<RootboundPre<State>> = LazyLock::new(|| link().unwrap());
        let mut wasi = WasiCtx::builder();
        wasi.allow_blocking_current_thread(true);
        wasi.preopened_dir(&self.root, "/root", FsPerms::ReadWrite).unwrap();
        let state = State {
            wasi: wasi.build(),
            table: ResourceTable::new(),
            fault: self.fault,
            steps: Vec::new(),
        };
        let mut store = Store::new(LINKED.engine(), state);
        let exports = LINKED.instantiate(&mut store).unwrap();
        let guest = exports.rootbound_fs_session().session();
        let services =
            Services { drafts: true, correction: false, transcription: false, scanners: 0 };
        let config = Config {
            one_shot: Some(true),
            services: self.drafts.then_some(services),
            ..Config::new(Dialect::Qwen)
        };
        let session = guest.call_open(&mut store, &config).unwrap().unwrap();
        let mut step =
            guest.call_call(&mut store, session, tool, &arguments.to_string(), Approval::Auto);
        let reply = loop {
            match step {
                Ok(Step::Done(reply)) => break Some(reply),
                Ok(Step::Paused(Pause { call, request: Request::Draft(draft) })) => {
                    self.make(&draft);
                    step = guest.call_resume(&mut store, session, call, &Answer::Drafted(None));
                }
                Err(_) if matches!(self.fault, Some((Fault::Death, _))) => break None,
                other => panic!("{other:?}"),
            }
        };
        Run { reply, steps: store.into_data().steps }
    }

    fn make(&self, draft: &Draft) {
        let folder = self.root.join(&draft.folder);
        _ = fs::remove_file(folder.join(&draft.name));
        let file = File::create_new(folder.join(&draft.name)).unwrap();
        if let Ok(target) = folder.join(&draft.target).metadata() {
            file.set_permissions(target.permissions()).unwrap();
        }
    }
}

impl State {
    /// Counts a step, and returns the error that it must end in.
    fn step(
        &mut self,
        name: &'static str,
        needs_space: bool,
    ) -> wasmtime::Result<Option<ErrorCode>> {
        let now = self.steps.len();
        self.steps.push(name);
        Ok(match self.fault {
            Some((Fault::Death, at)) if now == at => return Err(wasmtime::Error::msg("killed")),
            Some((Fault::IoError, at)) if now == at => Some(ErrorCode::Io),
            Some((Fault::FullDisk, at)) if now >= at && needs_space => {
                Some(ErrorCode::InsufficientSpace)
            }
            _ => None,
        })
    }
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

fn link() -> wasmtime::Result<RootboundPre<State>> {
    type Fd = Resource<Descriptor>;
    let engine = Engine::default();
    let mut linker = Linker::new(&engine);
    wasmtime_wasi::p2::add_to_linker_sync(&mut linker)?;
    // The version is the one under which wasmtime-wasi defines the interface.
    let mut types = linker.allow_shadowing(true).instance("wasi:filesystem/types@0.2.12")?;
    macro_rules! intercept {
        ($method:ident($($argument:ident: $type:ty),*), needs_space: $needs_space:expr) => {
            types.func_wrap(
                &format!("[method]descriptor.{}", stringify!($method).replace('_', "-")),
                |mut store: StoreContextMut<State>, ($($argument,)*): ($($type,)*)| {
                    if let Some(code) = store.data_mut().step(stringify!($method), $needs_space)? {
                        return Ok((Err(code),));
                    }
                    let mut real = store.data_mut().filesystem();
                    Ok((match HostDescriptor::$method(&mut real, $($argument),*) {
                        Ok(value) => Ok(value),
                        Err(error) => Err(real.convert_error_code(error)?),
                    },))
                },
            )?
        };
    }
    intercept!(
        open_at(fd: Fd, follow: PathFlags, path: String, how: OpenFlags, access: DescriptorFlags),
        needs_space: how.contains(OpenFlags::CREATE)
    );
    intercept!(write(fd: Fd, bytes: Vec<u8>, offset: u64), needs_space: true);
    intercept!(link_at(fd: Fd, follow: PathFlags, old: String, to: Fd, new: String), needs_space: true);
    intercept!(create_directory_at(fd: Fd, path: String), needs_space: true);
    intercept!(set_size(fd: Fd, size: u64), needs_space: false);
    intercept!(sync(fd: Fd), needs_space: false);
    intercept!(rename_at(fd: Fd, old: String, to: Fd, new: String), needs_space: false);
    intercept!(unlink_file_at(fd: Fd, path: String), needs_space: false);
    RootboundPre::new(linker.instantiate_pre(&Component::new(&engine, COMPONENT)?)?)
}
