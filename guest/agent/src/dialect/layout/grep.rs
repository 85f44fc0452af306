//! What the dialects' content searches share.

use rootbound_text::lines;
use rootbound_text::names::on_one_line;
use rootbound_text::search::{Suspicion, suspicion};
use rootbound_wit::limits;
use rootbound_wit::tools::{FoundFile, GrepRequest, GrepResult};
use schemars::JsonSchema;
use serde::Deserialize;

use super::notes;
use super::searches::echo;
use crate::dialect::phrases::count;
use crate::dialect::tool::{Context, Output};
use crate::ledger::Shown;
use rootbound_core::tools::Hits;

// The options of a content search that have the same names in the dialects.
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
            path: path.clone(),
            filter: filter.clone(),
            exclude_pattern: self.exclude_pattern.clone(),
            case_sensitive: self.case_sensitive,
            fixed_strings: self.fixed_strings,
            git_ignored: Some(
                self.no_ignore() || context.settings.visibility(None, None).git_ignored,
            ),
            before: lines_around(self.before),
            after: lines_around(self.after),
            max_per_file: if self.names_only() { Some(1) } else { self.max_matches_per_file },
            offset: self.offset,
            ..GrepRequest::new(pattern)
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

/// How much a reply may hold.
pub struct Room {
    pub rows: u32,
    pub characters: u32,
}

/// The lines of a result that fit a reply.
pub struct Rows {
    /// Each row follows a newline.
    pub text: String,
    /// How many of them are matches.
    pub matches: u64,
    shown: Vec<Shown>,
    names_only: bool,
}

impl Rows {
    /// `row` lays out the line at an index of a file.
    pub fn new(
        context: &Context,
        hits: &Hits,
        names_only: bool,
        mut room: Room,
        row: impl Fn(&FoundFile, usize) -> String,
    ) -> Self {
        let mut rows = Self { text: String::new(), matches: 0, shown: Vec::new(), names_only };
        for (position, file) in hits.result.files.iter().enumerate() {
            let mut whole_rows = 0;
            for (index, line) in file.lines.iter().enumerate() {
                let row = row(file, index);
                let fitting = lines::first_units(&row, room.characters as usize);
                let is_cut = fitting.len() < row.len();
                if room.rows == 0 || room.characters == 0 || (is_cut && rows.matches > 0) {
                    break;
                }
                rows.text.extend(["\n", fitting, if is_cut { "..." } else { "" }]);
                room.characters = room.characters.saturating_sub(lines::units(fitting) as u32 + 1);
                room.rows -= 1;
                rows.matches += u64::from(line.matches);
                whole_rows += usize::from(!is_cut);
            }
            if !names_only
                && whole_rows > 0
                && let Some((path, fingerprint)) = context.call.version(hits, position)
            {
                let uncut =
                    file.lines[..whole_rows].iter().filter(|line| !lines::is_cut(&line.text));
                rows.shown.push(Shown::lines(
                    path,
                    fingerprint,
                    uncut.map(|line| line.number - 1..line.number).collect(),
                ));
            }
            if whole_rows < file.lines.len() {
                break;
            }
        }
        rows
    }

    /// How many matches follow those shown, as far as they were counted.
    pub fn left(&self, request: &GrepRequest, result: &GrepResult) -> u64 {
        result.total.value.saturating_sub(u64::from(request.offset.unwrap_or(0)) + self.matches)
    }

    /// The reply: `text`, then what it leaves out and how to get that.
    pub fn finish(
        self,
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
            text += &notes::note(&self.go_on(context, offset + self.matches, result));
        }
        let name_it = format!("To search one, name it in {}", context.about.spell("path"));
        let advice = notes::Advice { name_it: &name_it, lift: Some("no_ignore to true") };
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
        Output { shown: self.shown, ..notes::with_gaps(text, &result.skipped, result.timed_out) }
    }

    fn go_on(&self, context: &Context, next: u64, result: &GrepResult) -> String {
        let matches = result.files.iter().flat_map(|file| {
            file.lines.iter().filter(|line| line.matches).map(|_| file.path.as_str())
        });
        let unshown = matches.skip(self.matches as usize).filter(|_| !result.total.at_least);
        let rest = notes::rest(context, &result.location, unshown, &result.rest);
        let narrow =
            format!("narrow {} or {}", context.about.spell("path"), context.about.spell("filter"));
        if self.matches == 0 {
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
        Suspicion::LineEnding => "Lines are searched without their endings, so this does not tell whether a file has CRLF.",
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
