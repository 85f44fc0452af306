//! The notes that follow a listing or a search: what it left out, and how to get that.

use std::cmp::Reverse;

use rootbound_wit::tools::{
    FolderCount, GlobRequest, GlobResult, Location, Omission, PassedOver, Skip,
};

use crate::dialect::phrases::{first_few, short};
use crate::dialect::tool::{Context, Output};
use rootbound_core::search;

const LISTED_SKIPS: usize = 10;
const LISTED_PATHS: usize = 4;

pub fn note(text: &str) -> String {
    format!("\n\n[{text}]")
}

/// How one tool reaches what it passed over.
pub struct Advice<'a> {
    /// A sentence without its full stop.
    pub name_it: &'a str,
    /// Completes "set", for the argument that lifts git's rules, if the tool has one.
    pub lift: Option<&'a str>,
}

/// What a search passed over. Beside matches, only what the user has not asked to ignore is worth a note.
pub fn passed_over(
    groups: &[PassedOver],
    found_any: bool,
    Advice { name_it, lift }: Advice,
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
    if let Some(lift) = lift.filter(|_| has(&[Omission::GitIgnored])) {
        sentences.push(format!("{name_it} or set {lift}."));
    } else if groups.iter().any(|group| {
        !matches!(group.why, Omission::AgentIgnored | Omission::Folder | Omission::Binary)
    }) {
        sentences.push(format!("{name_it}."));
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
        Omission::Binary => "binary",
    };
    Some(format!("{} ({why})", listed(group)))
}

fn listed(group: &PassedOver) -> String {
    first_few(group.paths.iter().map(|path| short(path)), group.count, LISTED_PATHS)
}

/// The text after a glob's paths, of which the first `shown` fit.
pub fn after_glob(context: &Context, text: String, result: &GlobResult, shown: usize) -> Output {
    let name_it = format!(
        "To search a folder, move its name from pattern to {}",
        context.about.spell("path")
    );
    let advice = Advice { name_it: &name_it, lift: Some("respect_git_ignore to false") };
    let mut text = text + &passed_over(&result.passed_over, result.total > 0, advice);
    if (shown as u64) < result.total {
        let rest = rest(
            context,
            &result.location,
            result.paths[shown..].iter().map(String::as_str),
            &result.rest,
        );
        text += &note(&format!(
            "To see more, narrow pattern or {}.{rest}",
            context.about.spell("path")
        ));
    }
    with_gaps(text, &result.skipped, result.timed_out)
}

/// For a glob that found nothing, a note if the same pattern matches deeper down.
pub async fn deeper_matches(
    context: &Context,
    request: &GlobRequest,
    result: &GlobResult,
) -> String {
    let [pattern] = request.patterns.as_slice() else { return String::new() };
    if result.total > 0
        || result.timed_out
        || pattern.contains("**")
        || pattern.starts_with(['/', '.']) && pattern.contains('/')
    {
        return String::new();
    }
    let deeper = format!("**/{pattern}");
    let request = GlobRequest {
        patterns: vec![deeper.clone()],
        max_paths: Some(0),
        count_ignored: None,
        ..request.clone()
    };
    match context.call.glob(&request).await {
        Ok(GlobResult { total: total @ 1.., .. }) => {
            note(&format!("Only ** crosses folders: {} has {total} match(es).", short(&deeper)))
        }
        _ => String::new(),
    }
}

/// Follows a listing that is cut.
pub fn after_cut_listing(context: &Context) -> String {
    let (glob, hide) = (context.vocabulary.glob, context.about.spell("hide"));
    note(&format!(
        "To see more, use {glob} with a pattern such as a* or */, or leave names out with {hide}."
    ))
}

/// A sentence that counts matches by top folder: the `unshown` ones, and those that were not returned.
pub fn rest<'a>(
    context: &Context,
    start: &Location,
    unshown: impl Iterator<Item = &'a str>,
    unreturned: &'a [FolderCount],
) -> String {
    let matches = unshown
        .map(|path| (path, 1))
        .chain(unreturned.iter().map(|share| (share.folder.as_str(), share.count)));
    let mut shares = search::by_folder(&context.call.workspace, &start.real_path, matches);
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
    Output::text(text + &skips("Skipped", skipped))
}

/// The note on files in which nothing was replaced, though they match or may.
pub fn left_unchanged(skipped: &[Skip]) -> String {
    skips("Left unchanged", skipped)
}

fn skips(heading: &str, skipped: &[Skip]) -> String {
    if skipped.is_empty() {
        return String::new();
    }
    let name = |skip: &Skip| {
        format!("{} ({})", short(if skip.path.is_empty() { "./" } else { &skip.path }), skip.reason)
    };
    note(&format!(
        "{heading}: {}",
        first_few(skipped.iter().map(name), skipped.len() as u64, LISTED_SKIPS)
    ))
}
