//! A scratch tree, and the ways to reach the tools on it.

mod listing;
mod mcp;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rootbound::{Builder, Dialect, Value, Workspace};
use tempfile::TempDir;

pub use listing::{Listing, everything_in};
pub use mcp::{Answer, Server};

/// A root, with a home folder beside it. Both are removed on drop.
pub struct Tree {
    pub base: PathBuf,
    pub root: PathBuf,
    /// Where the binary keeps its history. It lies elsewhere, so that nothing in `base` changes unasked.
    pub state: PathBuf,
    _scratch: TempDir,
}

impl Tree {
    pub fn new() -> Self {
        let scratch = TempDir::with_prefix("rootbound-test").unwrap();
        let top = scratch.path().canonicalize().unwrap();
        let base = top.join("base");
        for folder in ["root", "home"] {
            fs::create_dir_all(base.join(folder)).unwrap();
        }
        Self { root: base.join("root"), base, state: top.join("state"), _scratch: scratch }
    }

    pub fn with<B: AsRef<[u8]>>(files: &[(&str, B)]) -> Self {
        let tree = Self::new();
        files.iter().for_each(|(path, bytes)| tree.put(path, bytes));
        tree
    }

    /// Writes a file, with its folders. `../` leads beside the root.
    pub fn put(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn bytes(&self, path: &str) -> Vec<u8> {
        fs::read(self.root.join(path)).unwrap()
    }

    pub fn text(&self, path: &str) -> String {
        String::from_utf8(self.bytes(path)).unwrap()
    }

    /// The sorted names in a folder.
    pub fn names(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.root.join(folder)).unwrap();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().to_string_lossy().into_owned())
            .collect();
        names.sort();
        names
    }

    /// A workspace that approves every change and knows nothing of the real user.
    pub fn builder(&self, dialect: Dialect) -> Builder {
        let builder =
            Workspace::builder(&self.root).dialect(dialect).without_user_files().approve_all();
        builder.configure(|config| config.system_encoding = None)
    }

    pub fn open(&self, dialect: Dialect) -> Workspace {
        self.builder(dialect).open().unwrap()
    }

    /// The binary in the root, with this tree's home folder and the real cache of compiled code.
    pub fn command(&self) -> Command {
        // Compiling once here keeps every test's process from doing so at the same time.
        static WARM: std::sync::Once = std::sync::Once::new();
        let command = || {
            let mut command = Command::new(env!("CARGO_BIN_EXE_rootbound"));
            command
                .current_dir(&self.root)
                .env_clear()
                .env("HOME", self.base.join("home"))
                .env("XDG_STATE_HOME", &self.state)
                .env("LANG", "C.UTF-8");
            command.env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
            command
        };
        WARM.call_once(|| _ = command().arg("tools").output().unwrap());
        command()
    }

    /// `rootbound mcp` with these further arguments.
    pub fn serve(&self, arguments: &[&str]) -> Server {
        Server::start(self.command().arg("mcp").args(arguments))
    }
}

/// Calls whose outcome a test knows.
pub trait Calling {
    /// The text of a call that must succeed.
    fn ok(&self, tool: &str, arguments: Value) -> String;
    /// The text of a call that must fail.
    fn err(&self, tool: &str, arguments: Value) -> String;
}

impl Calling for Workspace {
    #[track_caller]
    fn ok(&self, tool: &str, arguments: Value) -> String {
        let reply = self.call(tool, &arguments);
        assert!(!reply.is_error, "{tool} failed: {}", reply.text());
        reply.text()
    }

    #[track_caller]
    fn err(&self, tool: &str, arguments: Value) -> String {
        let reply = self.call(tool, &arguments);
        assert!(reply.is_error, "{tool} succeeded: {}", reply.text());
        reply.text()
    }
}

pub fn fixture(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures").join(name)).unwrap()
}
