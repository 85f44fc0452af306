//! The jail is the sandbox's own: a guest with no path checks cannot leave the root either.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use rootbound_wit::limits;
use tempfile::TempDir;
use wasmtime::component::Component;
use wasmtime_wasi::p2::bindings::sync::Command as Program;

use super::{Bounds, Grant, Sandbox, add_preopens, engine, linker, store};
use crate::root::Root;

static PROBE: LazyLock<Component> = LazyLock::new(|| {
    let folder = TempDir::new().unwrap();
    let (source, wasm) = (folder.path().join("probe.rs"), folder.path().join("probe.wasm"));
    fs::write(&source, include_str!("probe.rs")).unwrap();
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args(["--edition=2024", "--target=wasm32-wasip2", "-Cstrip=symbols", "-o"]);
    assert!(rustc.args([&wasm, &source]).status().unwrap().success());
    Component::from_file(&engine().unwrap(), wasm).unwrap()
});

/// A root that the guest knows as `/root`, beside a folder that it must not reach.
struct Jail {
    root: PathBuf,
    outside: PathBuf,
    _scratch: TempDir,
}

impl Jail {
    fn new() -> Self {
        let scratch = TempDir::new().unwrap();
        let [root, outside] = ["root", "outside"].map(|name| scratch.path().join(name));
        fs::create_dir_all(root.join("sub")).unwrap();
        fs::create_dir(&outside).unwrap();
        fs::write(root.join("inside"), "open").unwrap();
        fs::write(outside.join("secret"), "hidden").unwrap();
        symlink("../inside", root.join("sub/link")).unwrap();
        symlink("../outside", root.join("relative")).unwrap();
        symlink(&outside, root.join("absolute")).unwrap();
        Self { root, outside, _scratch: scratch }
    }

    /// Has the probe make each attempt, and checks what came of it.
    #[track_caller]
    fn expect(&self, read_only: bool, attempts: &[(&str, &str)]) {
        self.expect_with(&[grant(&self.root, "/root", read_only)], attempts);
    }

    #[track_caller]
    fn expect_with(&self, grants: &[Grant], attempts: &[(&str, &str)]) {
        let script: Vec<_> = attempts.iter().map(|(attempt, _)| *attempt).collect();
        fs::write(self.root.join("attempts"), script.join("\n")).unwrap();
        let bounds = Bounds { memory: limits::INSTANCE_BYTES, time: limits::CALL_TIME };
        let mut store = store(PROBE.engine(), grants, bounds).unwrap();
        let probe = Program::instantiate(&mut store, &PROBE, &linker(PROBE.engine()).unwrap());
        probe.unwrap().wasi_cli_run().call_run(&mut store).unwrap().unwrap();
        let printed = String::from_utf8(store.data().stderr.contents().into()).unwrap();
        assert_eq!(script.into_iter().zip(printed.lines()).collect::<Vec<_>>(), attempts);
    }

    /// Tries every kind of access to the outer folder under this name.
    #[track_caller]
    fn expect_no_way_through(&self, way: &str) {
        let attempts = [
            "read WAY/secret",
            "stat WAY/secret",
            "list WAY",
            "write WAY/secret",
            "write WAY/new",
            "append WAY/secret",
            "remove WAY/secret",
            "mkdir WAY/folder",
            "rename WAY/secret /root/taken",
            "rename /root/inside WAY/moved",
            "link WAY/secret /root/linked",
            "symlink secret WAY/link",
        ]
        .map(|attempt| attempt.replace("WAY", way));
        self.expect(false, &attempts.each_ref().map(|attempt| (attempt.as_str(), "refused")));
        self.assert_outside_is_untouched();
    }

    fn assert_outside_is_untouched(&self) {
        assert_eq!(self.outside.read_dir().unwrap().count(), 1);
        assert_eq!(text(&self.outside.join("secret")), "hidden");
    }
}

fn grant(folder: &Path, name: &str, read_only: bool) -> Grant {
    Grant { root: Root::open(folder).unwrap().current().unwrap(), name: name.to_owned(), read_only }
}

fn text(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

const CHANGES: [&str; 6] = [
    "write /root/new",
    "append /root/sub/link",
    "mkdir /root/folder",
    "link /root/inside /root/linked",
    "rename /root/inside /root/sub/moved",
    "remove /root/attempts",
];

#[test]
fn the_guest_reads_and_writes_inside() {
    let jail = Jail::new();
    let reads = [("read /root/sub/../inside", "open"), ("read /root/sub/link", "open")];
    jail.expect(false, &reads);
    jail.expect(false, &[("list /root/sub", "1"), ("stat /root/inside", "done")]);
    jail.expect(false, &CHANGES.map(|change| (change, "done")));
    assert_eq!(text(&jail.root.join("new")), "written");
    assert_eq!(text(&jail.root.join("sub/moved")), "open+");
}

#[test]
fn dots_do_not_lead_out() {
    for way in ["/root/../outside", "/root/sub/../../outside", "../outside"] {
        Jail::new().expect_no_way_through(way);
    }
}

#[test]
fn an_absolute_path_does_not_lead_out() {
    let jail = Jail::new();
    let outside = jail.outside.to_str().unwrap();
    jail.expect_no_way_through(outside);
    jail.expect_no_way_through(&format!("/root/{outside}"));
}

#[test]
fn links_do_not_lead_out() {
    let jail = Jail::new();
    jail.expect_no_way_through("/root/relative");
    jail.expect_no_way_through("/root/absolute");
    symlink("../outside/secret", jail.root.join("file")).unwrap();
    symlink("../outside/new", jail.root.join("dangling")).unwrap();
    let attempts = ["read /root/file", "write /root/file", "write /root/dangling"];
    jail.expect(false, &attempts.map(|attempt| (attempt, "refused")));
    jail.assert_outside_is_untouched();
}

#[test]
fn a_read_only_grant_allows_no_change() {
    let jail = Jail::new();
    jail.expect(true, &CHANGES.map(|change| (change, "refused")));
    jail.expect(true, &[("write /root/inside", "refused"), ("read /root/inside", "open")]);
    assert_eq!(jail.root.read_dir().unwrap().count(), 5);
}

#[test]
fn a_read_root_beside_a_writable_one_allows_no_change() {
    let jail = Jail::new();
    let grants = [grant(&jail.root, "/root", false), grant(&jail.outside, "/docs", true)];
    jail.expect_with(&grants, &[("read /docs/secret", "hidden"), ("write /root/new", "done")]);
    let changes = [
        "write /docs/secret",
        "write /docs/new",
        "append /docs/secret",
        "remove /docs/secret",
        "mkdir /docs/folder",
        "symlink secret /docs/link",
        "rename /docs/secret /root/taken",
        "rename /root/inside /docs/moved",
        // A second name in the writable root would let the file be changed through that.
        "link /docs/secret /root/linked",
        "write /root/relative/secret",
    ];
    jail.expect_with(&grants, &changes.map(|change| (change, "refused")));
    jail.assert_outside_is_untouched();
}

#[test]
fn an_absolute_link_can_be_read_and_made_and_never_followed() {
    let jail = Jail::new();
    let outside = jail.outside.to_str().unwrap();
    jail.expect(
        false,
        &[("readlink /root/absolute", outside), (&format!("symlink {outside} /root/made"), "done")],
    );
    jail.expect_no_way_through("/root/made");
}

#[test]
fn the_guest_has_no_environment_and_no_arguments() {
    assert_ne!(std::env::vars_os().count(), 0);
    Jail::new().expect(false, &[("environment", "0")]);
}

#[test]
fn the_component_imports_only_standard_wasi_and_no_sockets() {
    let engine = engine().unwrap();
    let component = Component::new(&engine, crate::COMPONENT).unwrap().component_type();
    // The toolchain chooses the patch version.
    let name = |(name, _): (&str, _)| name.rsplit_once('.').unwrap().0.to_owned();
    let mut imports: Vec<_> = component.imports(&engine).map(name).collect();
    let mut exports: Vec<_> = component.exports(&engine).map(name).collect();
    imports.sort();
    exports.sort();
    let expected = [
        "wasi:cli/environment@0.2",
        "wasi:cli/exit@0.2",
        "wasi:cli/stderr@0.2",
        "wasi:cli/stdin@0.2",
        "wasi:cli/stdout@0.2",
        "wasi:cli/terminal-input@0.2",
        "wasi:cli/terminal-output@0.2",
        "wasi:cli/terminal-stderr@0.2",
        "wasi:cli/terminal-stdin@0.2",
        "wasi:cli/terminal-stdout@0.2",
        "wasi:clocks/monotonic-clock@0.2",
        "wasi:clocks/wall-clock@0.2",
        "wasi:filesystem/preopens@0.2",
        "wasi:filesystem/types@0.2",
        "wasi:io/error@0.2",
        "wasi:io/poll@0.2",
        "wasi:io/streams@0.2",
        "wasi:random/insecure-seed@0.2",
    ];
    assert_eq!(imports, expected);
    assert_eq!(
        exports,
        [
            "rootbound:fs/session@0.2",
            "rootbound:fs/tools@0.2",
            "rootbound:host/workers@0.2",
            "wasi:cli/run@0.2"
        ]
    );
}

/// If wasmtime-wasi moved to another version of an interface, ours would sit unused beside it.
#[test]
fn our_calls_take_the_place_of_wasmtime_s() {
    for add in [
        add_preopens,
        crate::fast_reads::add_to_linker::<Sandbox>,
        crate::links::add_to_linker::<Sandbox>,
    ] {
        let mut linker = wasmtime::component::Linker::new(PROBE.engine());
        wasmtime_wasi::p2::add_to_linker_sync(&mut linker).unwrap();
        assert!(add(&mut linker).is_err(), "nothing of wasmtime's was in the way");
    }
}
