//! Encodes the WIT's comments as a `package-docs` section, where plugin hosts find descriptions.

use std::error::Error;
use std::path::Path;

use wit_parser::{PackageMetadata, Resolve};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=plugin.wit");
    let mut resolve = Resolve::new();
    let package = resolve.push_file("plugin.wit")?;
    let docs = PackageMetadata::extract(&resolve, package).encode()?;
    Ok(std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("package-docs"), docs)?)
}
