//! What both dialects' listings and searches share.

use rootbound_text::names::on_one_line;
use rootbound_wit::tools::{Count, FoundFile, GlobResult, GrepRequest, GrepResult, Listing, Skip};
use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::{Context, Output};

const LISTED_SKIPS: usize = 10;

// The options of a content search that have the same names in both dialects.
#[derive(Deserialize, JsonSchema)]
pub struct GrepOptions {
    /// A regular expression for matching lines to leave out.
    exclude_pattern: Option<String>,
    /// Return only the paths of the files that match.
    names_only: Option<bool>,
    /// Whether letter case counts. Default: false.
    case_sensitive: Option<bool>,
    /// Take the pattern as plain text.
    fixed_strings: Option<bool>,
    /// Also search files that git ignores.
    no_ignore: Option<bool>,
    /// Lines to show before and after each match.
    context: Option<u32>,
    /// Lines to show before each match.
    before: Option<u32>,
    /// Lines to show after each match.
    after: Option<u32>,
    /// The most matches to take from one file.
    #[schemars(range(min = 1))]
    max_matches_per_file: Option<u32>,
}

impl GrepOptions {
    pub fn request(
        &self,
        context: &Context,
        pattern: &str,
        path: &Option<String>,
        filter: &Option<String>,
    ) -> GrepRequest {
        let lines_around = |side: Option<u32>| side.or(self.context).filter(|_| !self.names_only());
        GrepRequest {
            pattern: pattern.to_owned(),
            path: path.clone(),
            filter: filter.clone(),
            exclude_pattern: self.exclude_pattern.clone(),
            skip_names: None,
            case_sensitive: self.case_sensitive,
            fixed_strings: self.fixed_strings,
            git_ignored: Some(
                self.no_ignore() || context.settings.visibility(None, None).git_ignored,
            ),
            before: lines_around(self.before),
            after: lines_around(self.after),
            max_per_file: if self.names_only() { Some(1) } else { self.max_matches_per_file },
            max_matches: None,
            max_characters: None,
        }
    }

    pub fn names_only(&self) -> bool {
        self.names_only == Some(true)
    }

    pub fn no_ignore(&self) -> bool {
        self.no_ignore == Some(true)
    }
}

pub fn count(count: Count) -> String {
    format!("{}{}", if count.at_least { "at least " } else { "" }, count.value)
}

/// `1 line`, `2 lines`.
pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// A search's first line, without its colon.
pub fn grep_header(request: &GrepRequest, result: &GrepResult, names_only: bool) -> String {
    let filter = request
        .filter
        .as_ref()
        .map_or_else(String::new, |filter| format!(" (filter: \"{filter}\")"));
    let what = format!(
        "for pattern \"{}\" in path \"{}\"{filter}",
        request.pattern,
        request.path.as_deref().unwrap_or(".")
    );
    match result.total.value {
        0 => format!("No matches found {what}."),
        _ if names_only => format!("Found {} files with matches {what}", count(result.total)),
        1 => format!("Found 1 match {what}"),
        _ => format!("Found {} matches {what}", count(result.total)),
    }
}

/// A note if non-ASCII text is shown from a file whose encoding is a weak guess.
pub fn weak_guesses(files: &[FoundFile]) -> String {
    let mut affected =
        files.iter().filter(|file| file.lines.iter().any(|line| !line.text.is_ascii()));
    let note = affected.find_map(|file| {
        super::readings::weak_guess(&on_one_line(&file.path), file.guess.as_ref()?)
    });
    note.map(|note| format!("\n\n{note}")).unwrap_or_default()
}

/// A glob's first line. `aside` follows the folder.
pub fn glob_header(pattern: &str, result: &GlobResult, aside: &str) -> String {
    let what =
        format!("matching \"{pattern}\" within {}{aside}", on_one_line(&result.location.path));
    match result.total {
        0 => format!("No files found {what}"),
        total => {
            format!("Found {total} file(s) {what}, sorted by modification time (newest first):")
        }
    }
}

/// A listing's first line.
pub fn list_header(listing: &Listing) -> String {
    let path = on_one_line(&listing.location.path);
    let is_empty = listing.entries.is_empty()
        && listing.git_ignored + listing.agent_ignored == 0
        && listing.skipped.is_empty();
    if is_empty {
        format!("Directory {path} is empty.")
    } else {
        format!("Directory listing for {path}:")
    }
}

/// A result, followed by what makes it partial.
pub fn with_gaps(mut text: String, skipped: &[Skip], timed_out: bool) -> Output {
    if timed_out {
        text += "\n\n[The search reached its time limit, so this result is partial. Narrow the path or the pattern.]";
    }
    if !skipped.is_empty() {
        let name = |skip: &Skip| {
            format!(
                "{} ({})",
                on_one_line(if skip.path.is_empty() { "./" } else { &skip.path }),
                skip.reason
            )
        };
        let named: Vec<_> = skipped.iter().take(LISTED_SKIPS).map(name).collect();
        let more = skipped
            .get(LISTED_SKIPS..)
            .filter(|more| !more.is_empty())
            .map(|more| format!(", and {} more", more.len()));
        text += &format!("\n\n[Skipped: {}{}]", named.join(", "), more.unwrap_or_default());
    }
    Output::text(text)
}
