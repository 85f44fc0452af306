//! What both dialects' content searches share.

use rootbound_text::lines;
use rootbound_text::names::on_one_line;
use rootbound_text::search::{Suspicion, suspicion};
use rootbound_wit::limits;
use rootbound_wit::tools::{FoundFile, GrepRequest, GrepResult};
use schemars::JsonSchema;
use serde::Deserialize;

use super::notes;
use super::searches::{count, echo};
use super::tool::{Context, Output};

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
    /// How many matches to skip, to go on after a cut result.
    offset: Option<u32>,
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
            skip_names_outside_git: None,
            case_sensitive: self.case_sensitive,
            fixed_strings: self.fixed_strings,
            git_ignored: Some(
                self.no_ignore() || context.settings.visibility(None, None).git_ignored,
            ),
            before: lines_around(self.before),
            after: lines_around(self.after),
            max_per_file: if self.names_only() { Some(1) } else { self.max_matches_per_file },
            offset: self.offset,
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

/// A search's first line, without its colon.
pub fn header(request: &GrepRequest, result: &GrepResult, names_only: bool) -> String {
    let filter = request
        .filter
        .as_ref()
        .map_or_else(String::new, |filter| format!(" (filter: \"{}\")", echo(filter)));
    let what = format!(
        "for pattern \"{}\" in path \"{}\"{filter}",
        echo(&request.pattern),
        echo(request.path.as_deref().unwrap_or("."))
    );
    match result.total.value {
        0 => format!("No matches found {what}."),
        _ if names_only => format!("Found {} files with matches {what}", count(result.total)),
        1 => format!("Found 1 match {what}"),
        _ => format!("Found {} matches {what}", count(result.total)),
    }
}

/// The lines of a result that fit a reply.
pub struct Rows {
    /// Each row follows a newline.
    pub text: String,
    /// How many of them are matches.
    pub shown: u64,
    names_only: bool,
}

impl Rows {
    /// `row` lays out the line at an index of a file. The model has then seen those that fit.
    pub fn new(
        context: &Context,
        (files, names_only): (&[FoundFile], bool),
        (mut rows_left, max_characters): (u32, u32),
        row: impl Fn(&FoundFile, usize) -> String,
    ) -> Self {
        let (mut rows, mut characters_left) =
            (Self { text: String::new(), shown: 0, names_only }, max_characters as usize);
        for file in files {
            let mut whole_rows = 0;
            for (index, line) in file.lines.iter().enumerate() {
                let row = row(file, index);
                let fitting = lines::first_units(&row, characters_left);
                let is_cut = fitting.len() < row.len();
                if rows_left == 0 || characters_left == 0 || (is_cut && rows.shown > 0) {
                    break;
                }
                rows.text.extend(["\n", fitting, if is_cut { "..." } else { "" }]);
                characters_left = characters_left.saturating_sub(lines::units(fitting) + 1);
                rows_left -= 1;
                rows.shown += u64::from(line.matches);
                whole_rows += usize::from(!is_cut);
            }
            if !names_only {
                context.call.saw_hits(file, whole_rows);
            }
            if whole_rows < file.lines.len() {
                break;
            }
        }
        rows
    }

    /// How many matches follow those shown, as far as they were counted.
    pub fn left(&self, request: &GrepRequest, result: &GrepResult) -> u64 {
        result.total.value.saturating_sub(u64::from(request.offset.unwrap_or(0)) + self.shown)
    }

    /// The reply: `text`, then what it leaves out and how to get that.
    pub fn finish(
        &self,
        context: &Context,
        mut text: String,
        request: &GrepRequest,
        result: &GrepResult,
    ) -> Output {
        let (offset, total) = (u64::from(request.offset.unwrap_or(0)), result.total);
        if total.value == 0 {
            text += &why_empty(context, request, result);
        } else if total.value <= offset {
            text += &notes::note(&format!("offset {offset} is past the last match."));
        } else if self.left(request, result) > 0 || total.at_least {
            text += &notes::note(&self.go_on(context, offset + self.shown, result));
        }
        let name_it = format!("To search one, name it in {}", context.about.spell("path"));
        let advice = notes::Advice { name_it: &name_it, lift: "no_ignore to true" };
        text += &notes::passed_over(&result.passed_over, total.value > 0, advice);
        let is_one_file =
            result.files.first().is_some_and(|file| file.path == result.location.real_path);
        if is_one_file && request.filter.is_some() {
            let (filter, path) = (context.about.spell("filter"), context.about.spell("path"));
            text += &notes::note(&format!("Ignored {filter}: {path} names one file."));
        }
        if !self.names_only {
            text += &weak_guesses(&result.files);
        }
        notes::with_gaps(text, &result.skipped, result.timed_out)
    }

    fn go_on(&self, context: &Context, next: u64, result: &GrepResult) -> String {
        let matches = result.files.iter().flat_map(|file| {
            file.lines.iter().filter(|line| line.matches).map(|_| file.path.as_str())
        });
        let unshown = matches.skip(self.shown as usize).filter(|_| !result.total.at_least);
        let rest = notes::rest(&result.location, unshown, &result.rest);
        let narrow =
            format!("narrow {} or {}", context.about.spell("path"), context.about.spell("filter"));
        if self.shown == 0 {
            "Ask for less context.".to_owned()
        } else if limits::OFFSET.check(next).is_ok() {
            format!("To go on, set offset to {next}, or {narrow}.{rest}")
        } else {
            format!("To see more, {narrow}.{rest}")
        }
    }
}

fn why_empty(context: &Context, request: &GrepRequest, result: &GrepResult) -> String {
    if !result.any_file && request.filter.is_some() {
        return notes::note(&format!(
            "{} matched no file that is searched. Case counts in it; its forms are *.ts, src/ and *.ts,*.md.",
            context.about.spell("filter")
        ));
    }
    let advice = suspicion(&request.pattern, request.fixed_strings == Some(true)).map(|suspicion| match suspicion {
        Suspicion::BasicSyntax => r"Here \| \+ \{ are literal characters. For alternatives and repetition, leave the backslash out: a|b.",
        Suspicion::PlainCode => "The pattern is a regular expression. To find it as written, set fixed_strings to true.",
        Suspicion::AcrossLines => "Lines are searched one at a time. Search for one of them, and ask for context.",
        Suspicion::NotPlain => "With fixed_strings the pattern is plain text. Leave that out for a regular expression.",
    });
    let excluded = request
        .exclude_pattern
        .as_ref()
        .map(|_| "Lines that exclude_pattern matches were left out.");
    advice.or(excluded).map(notes::note).unwrap_or_default()
}

/// A note if non-ASCII text is shown from a file whose encoding is a weak guess.
fn weak_guesses(files: &[FoundFile]) -> String {
    let mut affected =
        files.iter().filter(|file| file.lines.iter().any(|line| !line.text.is_ascii()));
    let note = affected.find_map(|file| {
        super::readings::weak_guess(&on_one_line(&file.path), file.guess.as_ref()?)
    });
    note.map(|note| format!("\n\n{note}")).unwrap_or_default()
}
