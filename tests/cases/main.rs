//! Runs each case in this folder as a test of its own. `../README.md` has their format.

#[cfg(unix)]
mod run;
#[cfg(unix)]
#[allow(dead_code, reason = "the main suite uses the rest")]
#[path = "../support/mod.rs"]
mod support;

#[cfg(not(unix))]
fn main() {}

#[cfg(unix)]
fn main() {
    use std::fs;
    use std::path::Path;

    use libtest_mimic::{Arguments, Trial};
    use rootbound::Value;

    let mut trials = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/cases")).unwrap()
    {
        let path = entry.unwrap().path();
        if path.extension().is_none_or(|extension| extension != "json") {
            continue;
        }
        for case in serde_json::from_slice::<Vec<Value>>(&fs::read(&path).unwrap()).unwrap() {
            let name = format!(
                "{}: {}",
                path.file_stem().unwrap().display(),
                case["name"].as_str().unwrap()
            );
            trials.push(Trial::test(name, move || {
                run::run(&case);
                Ok(())
            }));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
