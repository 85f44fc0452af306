//! `rootbound log`.

use std::collections::HashSet;
use std::fmt::Write;
use std::io::{IsTerminal, stdout};
use std::path::PathBuf;

use clap::Args;
use rootbound::{History, LoggedChange, json};
use rootbound_front::{CommandError, show};

#[derive(Args)]
pub struct Options {
    /// The root whose changes to list; repeatable
    #[arg(long, value_name = "DIR", default_value = ".")]
    root: Vec<PathBuf>,
    /// Also print each diff
    #[arg(short, long)]
    patch: bool,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

/// A change as it is listed.
struct Row<'a> {
    change: &'a LoggedChange,
    is_undone: bool,
    /// The first root with a final slash. Paths in it are shown without that.
    root: &'a str,
}

pub fn print(options: &Options) -> Result<(), CommandError> {
    let mut roots = Vec::new();
    for root in &options.root {
        roots.push(
            dunce::canonicalize(root)
                .map_err(|error| format!("Cannot open {}: {error}", root.display()))?,
        );
    }
    let log = History::of_user().ok_or("There is no home folder, and so no history.")?.log(&roots);
    for file in &log.damaged {
        eprintln!(
            "{} is damaged or from a later version, so some changes may be missing.",
            file.display()
        );
    }
    if log.changes.is_empty() {
        eprintln!("No changes are saved for {}.", show::visible(&roots[0].to_string_lossy()));
    }
    let root = roots[0].join("").to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let mut undone = HashSet::new();
    for change in log.changes.iter().rev() {
        let row = Row { change, is_undone: undone.contains(change.id()), root: &root };
        undone.extend(change.undoes().filter(|_| !row.is_undone));
        let diff = options
            .patch
            .then(|| change.diff().unwrap_or_else(|| "[The diff is damaged.]\n".to_owned()));
        if options.json {
            show::print(&row.json(diff))?;
            continue;
        }
        show::print(&show::visible(&row.text()))?;
        match diff {
            Some(diff) if stdout().is_terminal() => show::print_coloured(&show::diff(&diff))?,
            // Through a pipe the diff stays exact, for `patch`.
            Some(diff) => show::print(&diff)?,
            None => {}
        }
    }
    Ok(())
}

impl Row<'_> {
    fn text(&self) -> String {
        let change = self.change;
        let mut text = format!("{}  {}  {}", change.id(), self.time(), change.tool());
        text.extend(change.undoes().map(|id| format!(" of {id}")));
        text += if self.is_undone { "  (undone)\n" } else { "\n" };
        for file in change.files() {
            _ = writeln!(
                text,
                "    {}",
                file.describe(|path| self.path(path).replace('\n', "\\n"))
            );
        }
        text
    }

    fn json(&self, diff: Option<String>) -> String {
        let (change, files) = (self.change, self.change.files());
        let mut row = json!({
            "id": change.id(),
            "time": self.time(),
            "tool": change.tool(),
            "files": files.iter().flat_map(|file| file.paths()).map(|path| self.path(path)).collect::<Vec<_>>(),
            "lines_added": files.iter().map(|file| file.lines_added).sum::<u64>(),
            "lines_removed": files.iter().map(|file| file.lines_removed).sum::<u64>(),
            "undoes": change.undoes(),
            "undone": self.is_undone,
        });
        if let Some(diff) = diff {
            row["diff"] = diff.into();
        }
        row.to_string()
    }

    /// In UTC.
    fn time(&self) -> String {
        jiff::Timestamp::try_from(self.change.time())
            .unwrap_or_default()
            .strftime("%FT%TZ")
            .to_string()
    }

    fn path<'a>(&self, absolute: &'a str) -> &'a str {
        absolute.strip_prefix(self.root).unwrap_or(absolute)
    }
}
