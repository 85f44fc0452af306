//! The notes that follow a listing or a search: what it left out, and how to get that.

use std::cmp::Reverse;

use rootbound_text::lines;
use rootbound_text::names::on_one_line;
use rootbound_wit::tools::{FolderCount, GlobResult, Location, Omission, PassedOver, Skip};

use super::tool::{Context, Output};
use crate::{fs, search};

const LISTED_SKIPS: usize = 10;
const LISTED_PATHS: usize = 4;
const PATH_CHARACTERS: usize = 100;

pub fn note(text: &str) -> String {
    format!("\n\n[{text}]")
}

/// What a search passed over. Beside matches, only what the user has not asked to ignore is worth a note.
///
/// `lift` completes "set", for the argument that lifts git's rules.
pub fn passed_over(
    context: &Context,
    groups: &[PassedOver],
    found_any: bool,
    lift: &str,
) -> String {
    let groups: Vec<_> =
        groups.iter().filter(|group| !found_any || group.why == Omission::Generated).collect();
    let has = |reasons: &[Omission]| groups.iter().any(|group| reasons.contains(&group.why));
    let mut sentences = Vec::new();
    if let Some(folders) = groups.iter().find(|group| group.why == Omission::Folder) {
        sentences.push(format!("Only folders match: {}. End the pattern with / for folders, or with /** for their files.", listed(folders)));
    }
    let described: Vec<_> = groups.iter().filter_map(|group| describe(group)).collect();
    if !described.is_empty() {
        sentences.push(format!("Not searched: {}.", described.join("; ")));
    }
    let path = context.about.spell("path");
    if has(&[Omission::GitIgnored]) {
        sentences.push(format!("To search one, name it in {path} or set {lift}."));
    } else if groups
        .iter()
        .any(|group| !matches!(group.why, Omission::AgentIgnored | Omission::Folder))
    {
        sentences.push(format!("To search one, name it in {path}."));
    }
    if sentences.is_empty() { String::new() } else { note(&sentences.join(" ")) }
}

fn describe(group: &PassedOver) -> Option<String> {
    let why = match group.why {
        Omission::Folder => return None,
        Omission::AgentIgnored => {
            return Some(format!("{} path(s) that the agent's ignore files hide", group.count));
        }
        Omission::GitIgnored => "ignored",
        Omission::SkippedName | Omission::Generated => "skipped by name",
        Omission::Secret => "may hold secrets",
        Omission::Link => "link",
    };
    Some(format!("{} ({why})", listed(group)))
}

fn listed(group: &PassedOver) -> String {
    first_few(group.paths.iter().map(|path| short(path)), group.count, LISTED_PATHS)
}

/// The text after a glob's paths, of which the first `shown` fit.
pub fn after_glob(context: &Context, text: String, result: &GlobResult, shown: usize) -> Output {
    let mut text = text
        + &passed_over(
            context,
            &result.passed_over,
            result.total > 0,
            "respect_git_ignore to false",
        );
    if (shown as u64) < result.total {
        let rest =
            rest(&result.location, result.paths[shown..].iter().map(String::as_str), &result.rest);
        text += &note(&format!(
            "To see more, narrow pattern or {}.{rest}",
            context.about.spell("path")
        ));
    }
    with_gaps(text, &result.skipped, result.timed_out)
}

/// Follows a listing that is cut.
pub fn after_cut_listing() -> String {
    note("To see more, use glob with a pattern such as a* or */, or leave names out with ignore.")
}

/// A sentence that counts matches by top folder: the `unshown` ones, and those that were not returned.
pub fn rest<'a>(
    start: &Location,
    unshown: impl Iterator<Item = &'a str>,
    unreturned: &'a [FolderCount],
) -> String {
    let matches = unshown
        .map(|path| (path, 1))
        .chain(unreturned.iter().map(|share| (share.folder.as_str(), share.count)));
    let start = fs::join(&start.real_path, "");
    let mut shares = search::by_folder(&start, matches);
    if shares.iter().all(|share| share.folder.is_empty()) {
        return String::new();
    }
    shares.sort_by_key(|share| Reverse(share.count));
    let counted = |share: &FolderCount| match share.folder.as_str() {
        "" => format!("{} at the top", share.count),
        folder => format!("{} in {}", share.count, short(folder)),
    };
    format!(
        " The rest: {}.",
        first_few(shares.iter().map(counted), shares.len() as u64, 2 * LISTED_PATHS)
    )
}

/// A result, followed by what makes it partial.
pub fn with_gaps(mut text: String, skipped: &[Skip], timed_out: bool) -> Output {
    if timed_out {
        text += &note(
            "The search reached its time limit, so this result is partial. Narrow the path or the pattern.",
        );
    }
    if !skipped.is_empty() {
        let name = |skip: &Skip| {
            format!(
                "{} ({})",
                short(if skip.path.is_empty() { "./" } else { &skip.path }),
                skip.reason
            )
        };
        text += &note(&format!(
            "Skipped: {}",
            first_few(skipped.iter().map(name), skipped.len() as u64, LISTED_SKIPS)
        ));
    }
    Output::text(text)
}

/// Up to `most` of `total` items, and how many more there are.
pub fn first_few(items: impl Iterator<Item = String>, total: u64, most: usize) -> String {
    let shown: Vec<_> = items.take(most).collect();
    match total - shown.len() as u64 {
        0 => shown.join(", "),
        more => format!("{}, and {more} more", shown.join(", ")),
    }
}

pub fn short(path: &str) -> String {
    let path = on_one_line(path);
    lines::clip(&path, PATH_CHARACTERS, || path.len()..path.len())
}
