//! `rootbound index`: builds and saves the index that calls with the same options use.

use std::io::Write;

use rootbound::{Error, Indexing, SavedIndex};
use rootbound_front::Common;

use crate::options::{self, HostOptions};

pub fn build(common: &Common<HostOptions>) -> Result<(), String> {
    if common.host.index == Indexing::Off {
        return Err("No index is built under --index off.".to_owned());
    }
    let SavedIndex { folder, files, saved_files, failure, .. } =
        save(common).map_err(|error| error.to_string())?;
    let folder = folder
        .ok_or("No index can be saved: there is no private cache folder, or this is Windows.")?;
    if let Some(failure) = failure {
        return Err(format!("The index cannot be saved in {}: {failure}.", folder.display()));
    }
    let mut report = format!("{saved_files} of {files} files are indexed in {}.", folder.display());
    if saved_files < files {
        report += " Searches read the rest: less than 16 MiB of text is not worth saving, nor is a file whose \
                   changes could go unseen.";
    }
    writeln!(std::io::stdout(), "{report}").map_err(|error| error.to_string())
}

fn save(common: &Common<HostOptions>) -> Result<SavedIndex, Error> {
    let builder = options::builder(common.config_for_one_call(), &common.host)?;
    // This process is about to end, so watches would be of no use.
    let workspace = builder.indexing(Indexing::Sweep).open()?;
    // This fails if the settings cannot be read.
    workspace.declarations()?;
    workspace.wait_for_index();
    Ok(workspace.saved_index())
}
