//! Builds the component that the host embeds.
//!
//! A packaged crate has no guest sources and carries the component ready-made, in `packaged/`.
//! `ROOTBOUND_COMPONENT` names another ready-made one.

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

const TARGET: &str = "wasm32-wasip2";

fn main() -> Result<(), Box<dyn Error>> {
    let (here, out) =
        (PathBuf::from(env::var("CARGO_MANIFEST_DIR")?), PathBuf::from(env::var("OUT_DIR")?));
    let workspace =
        here.parent().filter(|workspace| workspace.join("guest/component/Cargo.toml").exists());
    println!("cargo::rerun-if-env-changed=ROOTBOUND_COMPONENT");
    let ready_made = env::var_os("ROOTBOUND_COMPONENT").map(PathBuf::from);
    let component = match (ready_made, workspace) {
        (None, Some(workspace)) => build(workspace, &out)?,
        (ready_made, _) => {
            let path = ready_made.unwrap_or_else(|| here.join("packaged/rootbound.wasm"));
            println!("cargo::rerun-if-changed={}", path.display());
            path
        }
    };
    let bytes = std::fs::read(&component).map_err(|error| {
        format!("{}: {error}. `just package` makes a crate that holds it", component.display())
    })?;
    println!(
        "cargo::rustc-env=ROOTBOUND_COMPONENT_HASH={:032x}",
        xxhash_rust::xxh3::xxh3_128(&bytes)
    );
    Ok(std::fs::write(out.join("rootbound.wasm"), bytes)?)
}

fn build(workspace: &Path, out: &Path) -> Result<PathBuf, Box<dyn Error>> {
    for source in ["guest", "wit", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", workspace.join(source).display());
    }
    ensure_target()?;
    // The outer build holds the lock on its own folder. This one lies beside it, shared by every profile.
    let target_dir = out.ancestors().nth(4).unwrap_or(out).join("component");
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(workspace).args([
        "build",
        "--package",
        "rootbound-component",
        "--profile",
        "guest",
        "--target",
        TARGET,
    ]);
    cargo
        .arg("--target-dir")
        .arg(&target_dir)
        .env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+simd128");
    // Under clippy this names the linter, which builds nothing.
    cargo.env_remove("RUSTC_WORKSPACE_WRAPPER");
    if !cargo.status()?.success() {
        return Err("the component did not build".into());
    }
    Ok(target_dir.join(TARGET).join("guest/rootbound_component.wasm"))
}

fn ensure_target() -> Result<(), Box<dyn Error>> {
    let libraries = Command::new(env::var("RUSTC")?)
        .args(["--print", "target-libdir", "--target", TARGET])
        .output()?;
    if Path::new(String::from_utf8(libraries.stdout)?.trim()).exists() {
        return Ok(());
    }
    println!("cargo::warning=adding the {TARGET} target with rustup");
    match Command::new("rustup").args(["target", "add", TARGET]).status() {
        Ok(status) if status.success() => Ok(()),
        _ => Err(format!(
            "the {TARGET} target is missing; install it with `rustup target add {TARGET}`"
        )
        .into()),
    }
}
