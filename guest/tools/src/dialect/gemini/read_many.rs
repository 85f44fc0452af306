//! `read_many_files`.

use rootbound_text::glob::Glob;
use rootbound_text::lines;
use rootbound_text::names::{self, on_one_line};
use rootbound_wit::limits;
use rootbound_wit::session::{Effect, Part};
use rootbound_wit::tools::{
    Content, GlobRequest, GlobResult, Media, ReadRequest, Reading, ToolError, Visibility,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::read::{self, LAYOUTS};
use super::{Filtering, GENERATED, NOISE};
use crate::call::Failure;
use crate::dialect::notes::Advice;
use crate::dialect::tool::{About, Context, Output, Tool};
use crate::dialect::{explain, notes, readings};
use crate::rules::Need;
use crate::{fs, tool};

const CHARACTERS_AROUND_FILE: usize = 20;
const NOTE_CHARACTERS: usize = 300;
/// For the names of the files that do not fit.
const UNREAD_CHARACTERS: usize = 1000;

/// Reads every file that matches some globs, in the order of paths, each under a line with its path.
/// Images, audio and PDF come only if a pattern holds their name or extension.
#[derive(Deserialize, JsonSchema)]
pub struct ReadManyFiles {
    /// Globs or paths, relative to the root, such as src/**/*.ts.
    include: Vec<String>,
    /// Globs for files to leave out.
    exclude: Option<Vec<String>>,
    /// Whether to leave out build output and editor folders. Default: true.
    #[serde(rename = "useDefaultExcludes")]
    use_default_excludes: Option<bool>,
    /// Which ignore files apply.
    file_filtering_options: Option<Filtering>,
    /// Gemini CLI takes it, and lets the globs decide.
    #[schemars(extend("undeclared" = true))]
    #[serde(rename = "recursive")]
    _recursive: Option<bool>,
}

impl Tool for ReadManyFiles {
    const ABOUT: About = About {
        name: "read_many_files",
        display_name: "ReadManyFiles",
        class_names: &["ReadManyFilesTool"],
        effect: Effect::Searches,
        spellings: &[("patterns", "include"), ("path", "include")],
    };

    fn subject(&self) -> &str {
        "."
    }

    async fn run(&self, context: &Context) -> Result<Output, Failure> {
        let mut found = context.call.glob(&self.selection(context)).await?;
        found.paths.sort();
        let (mut parts, mut count, mut characters, mut media_bytes) = (Vec::new(), 0, 0, 0);
        let (mut unread, mut passed_over) = (&found.paths[..0], Vec::new());
        for (position, path) in found.paths.iter().enumerate() {
            let request = ReadRequest {
                text_only: Some(!self.names(path)),
                ..read::request(context, &context.call.workspace.root.absolute(path))
            };
            if names::is_secret(fs::split(path).1) && !self.names_secret(path) {
                passed_over.push(path);
                continue;
            }
            let reading = readings::fetch(context, &LAYOUTS, &request);
            if request.text_only == Some(true)
                && reading.as_ref().is_ok_and(|reading| reading.content == Content::Binary)
            {
                passed_over.push(path);
                continue;
            }
            let (text, media) =
                reading.as_ref().map_or((NOTE_CHARACTERS, 0), |reading| size(&reading.content));
            characters += text + request.path.len() + CHARACTERS_AROUND_FILE;
            media_bytes += media;
            if count > 0
                && (characters > context.settings.max_characters(None) as usize
                    || limits::MEDIA_SERIES.check(media_bytes).is_err())
            {
                unread = &found.paths[position..];
                break;
            }
            parts.extend(show(context, path, &request, reading));
            count += 1;
        }
        let mut end = if count == 0 {
            "No files that can be shown match include."
        } else {
            "\n--- End of content ---"
        }
        .to_owned();
        end += &unread_note(&found, unread);
        end += &self.missed_note(context, &found.paths);
        let advice = Advice {
            name_it: "Get one file with read_file",
            lift: "file_filtering_options.respect_git_ignore to false",
        };
        end += &notes::passed_over(&found.passed_over, count > 0, advice);
        if !passed_over.is_empty() {
            let paths = notes::first_few(
                passed_over.iter().map(|path| notes::short(path)),
                passed_over.len() as u64,
                4,
            );
            end += &notes::note(&format!(
                "Binary, media or .env files, read only if include names them: {paths}"
            ));
        }
        parts.extend(notes::with_gaps(end, &found.skipped, found.timed_out).parts);
        Ok(Output::new(parts, format!("Read {count} file(s)")))
    }
}

impl ReadManyFiles {
    fn selection(&self, context: &Context) -> GlobRequest {
        let mut exclude = self.exclude.clone().unwrap_or_default();
        let uses_defaults = self.use_default_excludes != Some(false);
        if uses_defaults {
            let names = context.settings.context_files().into_iter().chain([".DS_Store"]);
            exclude.extend(names.map(|name| format!("**/{}", Glob::escape(name))));
        }
        let with_contents =
            |pattern: &String| pattern.clone() + if pattern.ends_with('/') { "**" } else { "" };
        GlobRequest {
            exclude: Some(exclude),
            skip_names: uses_defaults.then(|| super::names(&[NOISE])),
            skip_names_outside_git: uses_defaults.then(|| super::names(&[GENERATED])),
            show: Some(Visibility {
                agent_ignored: false,
                ..self.file_filtering_options.unwrap_or_default().visibility(context)
            }),
            ..tool::glob::request(self.include.iter().map(with_contents).collect(), None)
        }
    }

    /// Whether a pattern that spells out `.env` matches this very file.
    fn names_secret(&self, path: &str) -> bool {
        self.include.iter().any(|pattern| {
            let (folder, name) = fs::split(pattern.trim_start_matches("./"));
            let matches = |glob: &str, text: &str| {
                Glob::new(glob, false).is_ok_and(|glob| glob.matches(text))
            };
            let is_here = folder.starts_with('/') || matches(&fs::join(folder, "*"), path);
            name.starts_with(".env") && is_here && matches(name, fs::split(path).1)
        })
    }

    /// A note on the plain paths in `include` that led to no file.
    fn missed_note(&self, context: &Context, found: &[String]) -> String {
        let is_missed = |pattern: &&String| {
            let place = context.call.workspace.target(pattern, Need::Content);
            let is_found = |path: &String| match &place {
                Some(place) => *path == place.real || *path == place.named,
                None => path.eq_ignore_ascii_case(pattern),
            };
            !pattern.contains(['*', '?', '[', '{'])
                && !pattern.ends_with('/')
                && !found.iter().any(is_found)
        };
        let missed: Vec<_> =
            self.include.iter().filter(is_missed).map(|path| notes::short(path)).collect();
        if missed.is_empty() {
            return String::new();
        }
        let count = missed.len() as u64;
        notes::note(&format!(
            "Not read: {}. read_file reads such a path or says why not. For a folder's files, end it with /**.",
            notes::first_few(missed.into_iter(), count, 10)
        ))
    }

    /// Whether a pattern holds the file's name or extension.
    fn names(&self, path: &str) -> bool {
        let (name, extension) =
            (fs::split(path).1.to_lowercase(), format!(".{}", names::extension(path)));
        let mut patterns = self.include.iter().map(|pattern| pattern.to_lowercase());
        patterns.any(|pattern| {
            pattern.contains(&name) || (extension.len() > 1 && pattern.contains(&extension))
        })
    }
}

/// The characters and the bytes of media that showing this takes, at most.
fn size(content: &Content) -> (usize, usize) {
    let bytes = |media: &Media| media.data.len() / 4 * 3;
    let (text, media) = match content {
        Content::Text(page) if readings::is_whole(page) && page.guess.is_none() => {
            return (lines::units(&page.text), 0);
        }
        Content::Text(page) => (page.text.as_str(), 0),
        Content::PdfText(text) => (text.as_str(), 0),
        Content::PdfDocument(pdf) => (pdf.text.as_str(), pdf.document.iter().map(bytes).sum()),
        Content::PdfImages(pictures) => ("", pictures.images.iter().map(bytes).sum()),
        Content::Media(media) => ("", bytes(media)),
        Content::ScaledImage(scaled) => ("", bytes(&scaled.image)),
        Content::Notebook(_) | Content::Binary => ("", 0),
    };
    (lines::units(text) + NOTE_CHARACTERS, media)
}

fn show(
    context: &Context,
    path: &str,
    request: &ReadRequest,
    reading: Result<Reading, ToolError>,
) -> Vec<Part> {
    let mut parts = match reading {
        Ok(reading) => readings::parts(context, &LAYOUTS, request, reading),
        Err(error) => vec![Part::Text(format!(
            "[{}]",
            explain::failure(context, &on_one_line(path), 0, error.into())
        ))],
    };
    if let Some(Part::Text(text)) = parts.first_mut() {
        *text = format!("--- {} ---\n\n{text}\n\n", context.absolute(path));
    }
    parts
}

fn unread_note(found: &GlobResult, unread: &[String]) -> String {
    if unread.is_empty() {
        return String::new();
    }
    let mut characters = 0;
    let named = unread.iter().map(|path| on_one_line(path).into_owned()).take_while(|path| {
        let is_first = characters == 0;
        characters += path.len() + 2;
        is_first || characters < UNREAD_CHARACTERS
    });
    let named: Vec<_> = named.collect();
    let rest = notes::rest(&found.location, unread[named.len()..].iter().map(String::as_str), &[]);
    let names = notes::first_few(named.into_iter(), unread.len() as u64, usize::MAX);
    notes::note(&format!(
        "Truncated at the limit for one reply. To go on, put these in include: {names}.{rest}"
    ))
}
