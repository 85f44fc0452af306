//! The component under a plain WASI host, whose file system can be made to fail at any step.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rootbound::{COMPONENT, Reply, Value};
use rootbound_wit::bindings::ComponentPre;
use rootbound_wit::host::{Answer, Call, Request, Services, Step, TempFileRequest};
use rootbound_wit::session::Approval;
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
    /// Whether the host makes temporary files. Without them the guest takes its portable path.
    pub temp_files: bool,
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
        Self { root: root.to_owned(), temp_files: false, fault: None }
    }

    /// Makes one call in a new instance, as a process of its own would.
    pub fn call(&self, tool: &str, arguments: &Value) -> Run {
        static LINKED: LazyLock<ComponentPre<State>> = LazyLock::new(|| link().unwrap());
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
        let settings = exports.rootbound_fs_session().options();
        let options = settings.call_constructor(&mut store, "qwen").unwrap();
        settings.call_set_one_shot(&mut store, options).unwrap();
        let guest = exports.rootbound_host_workers().worker();
        let services = Services { temp_files: self.temp_files, ..Services::NONE };
        let worker = guest.call_open(&mut store, options, services).unwrap().unwrap();
        let call = Call::Named((tool.to_owned(), arguments.to_string()));
        let mut step = guest.call_call(&mut store, worker, 1, &call, Approval::Auto);
        let reply = loop {
            match step {
                Ok(Step::Done(outcome)) => break Some(outcome.into_reply()),
                Ok(Step::Paused(Request::TempFiles(wanted))) => {
                    wanted.iter().for_each(|request| self.make(request));
                    step = guest.call_resume(&mut store, worker, 1, &Answer::TempFiles(None));
                }
                Err(_) if matches!(self.fault, Some((Fault::Death, _))) => break None,
                other => panic!("{other:?}"),
            }
        };
        Run { reply, steps: store.into_data().steps }
    }

    fn make(&self, request: &TempFileRequest) {
        let folder = self.root.join(&request.folder.path);
        _ = fs::remove_file(folder.join(&request.name));
        let file = File::create_new(folder.join(&request.name)).unwrap();
        if let Some(Ok(target)) = request.replaces.as_ref().map(|name| folder.join(name).metadata())
        {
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

fn link() -> wasmtime::Result<ComponentPre<State>> {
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
    intercept!(symlink_at(fd: Fd, target: String, path: String), needs_space: true);
    intercept!(set_size(fd: Fd, size: u64), needs_space: false);
    intercept!(sync(fd: Fd), needs_space: false);
    intercept!(rename_at(fd: Fd, old: String, to: Fd, new: String), needs_space: false);
    intercept!(unlink_file_at(fd: Fd, path: String), needs_space: false);
    ComponentPre::new(linker.instantiate_pre(&Component::new(&engine, COMPONENT)?)?)
}
